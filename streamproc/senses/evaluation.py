"""Compares labels: with a user's own answers, or with those of another model."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from streamproc.posts.record import Post
from streamproc.senses.labelling.labeller import Label, Labeller
from streamproc.senses.model import Model
from streamproc.senses.summary import UNSURE

_EXAMPLES = 3


class SenseScore(Struct):
    """`precision` is None for a sense that no label carries."""

    term: str
    sense: str
    answers: int
    labels: int
    precision: float | None
    recall: float


class Shift(Struct):
    """Posts that go from one sense to another. Senses are given by user's name, or else by id."""

    before: str
    after: str
    posts: int
    examples: list[str]


class Effect(Struct):
    """What a correction does to the posts in the term's sample."""

    term: str
    sample_size: int
    shifts: list[Shift]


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


def handles(model: Model) -> dict[str | None, str]:
    """What users call each sense id, and None."""
    called: dict[str | None, str] = {s.id: s.name if s.named else s.id for s in model.senses}
    return called | {None: UNSURE}


def effect(old: Model, new: Model, sample: Sequence[Post]) -> Effect:
    def senses(labels: list[Label]) -> dict[str, str | None]:
        return {label.id: label.sense for label in labels}

    before, after = (senses(Labeller([model]).label(sample)) for model in (old, new))
    was, now = handles(old), handles(new)
    moved: dict[tuple[str, str], list[str]] = {}
    for post in sample:
        source, target = before.get(post.id), after.get(post.id)
        if source != target or was[source] != now[target]:
            moved.setdefault((was[source], now[target]), []).append(post.text)
    shifts = [Shift(*pair, len(texts), texts[-_EXAMPLES:]) for pair, texts in moved.items()]
    return Effect(old.term, len(sample), sorted(shifts, key=lambda shift: -shift.posts))
