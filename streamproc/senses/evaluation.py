"""Compares labels: with a user's own answers, or with those of another model."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from streamproc.posts.record import Post
from streamproc.senses.corrections.record import Correction
from streamproc.senses.corrections.senses import find_sense
from streamproc.senses.labelling.labeller import Labeller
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
    """Posts that go from one sense to another. Senses are given by user's name, or else by id.

    `changed` are those posts, and `examples` a few of their texts. If the sense was only
    `renamed`, they have kept its id.
    """

    before: str
    after: str
    posts: int
    examples: list[str]
    changed: list[Post] = []
    renamed: bool = False


class Effect(Struct):
    """What a correction, or undoing one, does to the posts in the term's sample.

    `number` and `summary` are from its entry in the history. One that changed nothing has none.
    """

    term: str
    sample_size: int
    shifts: list[Shift]
    number: int | None = None
    summary: str | None = None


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


def handles(model: Model) -> dict[str | None, str]:
    """What users call each sense id, and None."""
    called: dict[str | None, str] = {s.id: s.name if s.named else s.id for s in model.senses}
    return called | {None: UNSURE}


def senses_given(model: Model, posts: Sequence[Post]) -> dict[str, str | None]:
    """The sense id, or None if unsure, of each of these posts that holds the term, by its id."""
    return {label.id: label.sense for label in Labeller([model]).label(posts)} if posts else {}


def effect(old: Model, new: Model, sample: Sequence[Post], entry: Correction | None) -> Effect:
    before, after = senses_given(old, sample), senses_given(new, sample)
    was, now = handles(old), handles(new)
    moved: dict[tuple[str | None, str | None], list[Post]] = {}
    for post in sample:
        source, target = before.get(post.id), after.get(post.id)
        if source != target or was[source] != now[target]:
            moved.setdefault((source, target), []).append(post)
    shifts = [
        Shift(was[a], now[b], len(posts), [p.text for p in posts[-_EXAMPLES:]], posts, a == b)
        for (a, b), posts in sorted(moved.items(), key=lambda each: -len(each[1]))
    ]
    number, summary = (entry.number, entry.summary) if entry else (None, None)
    return Effect(old.term, len(sample), shifts, number, summary)
