"""Compares labels: with a user's own answers, or with those of another model."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from streamproc.posts.record import Post
from streamproc.senses.corrections.effect import Effect as Effect
from streamproc.senses.corrections.effect import effect as effect
from streamproc.senses.corrections.effect import handles as handles
from streamproc.senses.corrections.effect import senses_given as senses_given
from streamproc.senses.corrections.senses import find_sense
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model
from streamproc.senses.summary import UNSURE


class SenseScore(Struct):
    """`precision` is None for a sense that no label carries."""

    term: str
    sense: str
    answers: int
    labels: int
    precision: float | None
    recall: float


def evaluate(
    model: Model, answers: Sequence[tuple[Post, str]], unsure_below: float
) -> list[SenseScore]:
    """Posts that lack the term are left out."""
    called, labeller = handles(model), Labeller([model], unsure_below)
    senses = {sense: called.get(find_sense(model, sense)) for _, sense in answers}
    unknown = [sense for sense, known in senses.items() if not known]
    labelling, scored = labeller.label_matches(labeller.matcher.match([p for p, _ in answers])), []
    for at, label in zip(labelling.matches.post.tolist(), labelling.labels, strict=True):
        right, given = answers[at][1], called[label.sense]
        if given not in (UNSURE, *senses.values()) and len(unknown) == 1:
            given = unknown[0]
        scored.append((senses[right] or right, given))
    return precision_and_recall(model.term, scored)


def precision_and_recall(term: str, pairs: Sequence[tuple[str, str]]) -> list[SenseScore]:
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
        )
        for sense, _ in answers.most_common()
    ]
