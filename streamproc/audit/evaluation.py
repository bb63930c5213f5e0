"""Compares a model's labels with answers that a user already has."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from streamproc.audit.intervals import proportion
from streamproc.audit.pool import Taught
from streamproc.posts.record import Post
from streamproc.senses.corrections.effect import handles
from streamproc.senses.corrections.senses import find_sense
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model
from streamproc.senses.summary import UNSURE


class SenseScore(Struct):
    """`precision` is None for a sense that no label carries. The 95% intervals hold if the
    answered posts are a simple random sample."""

    term: str
    sense: str
    answers: int
    labels: int
    precision: float | None
    recall: float
    precision_interval: tuple[float, float] | None
    recall_interval: tuple[float, float]


def evaluate(
    model: Model, answers: Sequence[tuple[Post, str]], unsure_below: float
) -> list[SenseScore]:
    """Posts that lack the term, or that have taught the model, are left out."""
    taught = Taught(model)
    answers = [(post, sense) for post, sense in answers if post not in taught]
    called, labeller = handles(model), Labeller([model], unsure_below)
    senses = {sense: called.get(find_sense(model, sense)) for _, sense in answers}
    unknown = [sense for sense, known in senses.items() if not known]
    labelling, scored = labeller.label_matches(labeller.matcher.match([p for p, _ in answers])), []
    for at, label in zip(labelling.matches.post.tolist(), labelling.labels, strict=True):
        right, given = answers[at][1], called[label.sense]
        if given not in (UNSURE, *senses.values()) and len(unknown) == 1:
            given = unknown[0]
        scored.append((senses[right] or right, given))
    return _precision_and_recall(model.term, scored)


def _precision_and_recall(term: str, pairs: Sequence[tuple[str, str]]) -> list[SenseScore]:
    """Each pair is a post's right sense and the one that it was given."""
    answers, labels = Counter(right for right, _ in pairs), Counter(given for _, given in pairs)
    hits = Counter(right for right, given in pairs if right == given)
    return [
        SenseScore(
            term,
            sense,
            answers[sense],
            labels[sense],
            round(hits[sense] / labels[sense], 3) if labels[sense] else None,
            round(hits[sense] / answers[sense], 3),
            _interval(hits[sense], labels[sense]) if labels[sense] else None,
            _interval(hits[sense], answers[sense]),
        )
        for sense, _ in answers.most_common()
    ]


def _interval(hits: int, trials: int) -> tuple[float, float]:
    estimate = proportion(hits, trials)
    return round(estimate.low, 3), round(estimate.high, 3)
