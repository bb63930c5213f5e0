"""What a correction does to the posts of a term's sample."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from streamproc.posts.record import Post
from streamproc.senses.corrections.record import Correction, Corrections, Phrase, SenseCorrections
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.labelling.matches import TermMatcher, spellings
from streamproc.senses.labelling.rules import Rules
from streamproc.senses.model import Model, Sense
from streamproc.senses.summary import UNSURE

_EXAMPLES = 3


class Shift(Struct):
    """Posts that go from one sense to another.

    `before` and `after` are what a command would take: the user's name for the sense, or else its
    id. The two names are those that its labels carry. `changed` are the posts, and `examples` a
    few of their texts. If the sense was only `renamed`, they have kept its id.
    """

    before: str
    after: str
    before_name: str
    after_name: str
    posts: int
    examples: list[str]
    changed: list[Post] = []
    renamed: bool = False


class Effect(Struct):
    """What a correction, or undoing one, does to the posts in the term's sample.

    `number` and `summary` are from its entry in the history. One that changed nothing has none.
    `phrases` says how many of the posts hold each phrase that it pinned or excluded.
    """

    term: str
    sample_size: int
    shifts: list[Shift]
    number: int | None = None
    summary: str | None = None
    phrases: dict[str, int] = {}


def handles(model: Model) -> dict[str | None, str]:
    """What a command takes for each sense id, and for None."""
    called: dict[str | None, str] = {s.id: s.name if s.named else s.id for s in model.senses}
    return called | {None: UNSURE}


def senses_given(model: Model, posts: Sequence[Post]) -> dict[str, str | None]:
    """The sense id, or None if unsure, of each of these posts that holds the term, by its id."""
    return {label.id: label.sense for label in Labeller([model]).label(posts)} if posts else {}


def effect(
    old: Model,
    new: Model,
    sample: Sequence[Post],
    entry: Correction | None,
    phrases: Sequence[Phrase] = (),
) -> Effect:
    before, after = senses_given(old, sample), senses_given(new, sample)
    was, now = handles(old), handles(new)
    moved: dict[tuple[str | None, str | None], list[Post]] = {}
    for post in sample:
        source, target = before.get(post.id), after.get(post.id)
        if source != target or was[source] != now[target]:
            moved.setdefault((source, target), []).append(post)
    shifts = [
        Shift(
            *(was[a], now[b], _name(old, a), _name(new, b)),
            posts=len(posts),
            examples=[post.whole_text for post in posts[-_EXAMPLES:]],
            changed=posts,
            renamed=a == b,
        )
        for (a, b), posts in sorted(moved.items(), key=lambda each: -len(each[1]))
    ]
    number, summary = (entry.number, entry.summary) if entry else (None, None)
    return Effect(old.term, len(sample), shifts, number, summary, _holding(new, phrases, sample))


def _holding(model: Model, phrases: Sequence[Phrase], sample: Sequence[Post]) -> dict[str, int]:
    """Counts by the labeller's own rules, as the posts that excluding each phrase would bar."""
    if not phrases:
        return {}
    barring = SenseCorrections(id="any", excludes=list(phrases))
    said = Corrections(aliases=spellings(model)[1:], senses=[barring])
    probe = Model(model.term, senses=[Sense("any", "")], corrections=said)
    rules = Rules([probe]).apply(TermMatcher([probe]).match(list(sample)))
    found = Counter(text for rule in rules.values() for text in set(rule.excluded_by))
    return {phrase.text: found[phrase.text] for phrase in phrases}


def _name(model: Model, sense: str | None) -> str:
    return next((each.name for each in model.senses if each.id == sense), UNSURE)
