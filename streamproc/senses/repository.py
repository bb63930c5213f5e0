"""Where terms' models and samples are kept. A saved model and a live system look the same."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from streamproc.posts.record import Post
from streamproc.senses.events import Event
from streamproc.senses.learning.counts import KeywordCounts
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings
from streamproc.senses.summary import UNSURE
from streamproc.text.folding import fold
from streamproc.text.spellings import distinct_terms, find_term, term_key

MOST_EVENTS = 1000
_MOST_VERSIONS = 8
_FITS_FOR_UNDO = 10


class Repository(Protocol):
    def settings(self) -> Settings: ...

    def tracked(self) -> dict[str, int]:
        """Each tracked term with the version of its model."""

    def track(self, term: str) -> str:
        """Returns the spelling that is tracked: that of a term known before, if it is one."""

    def untrack(self, term: str) -> None:
        """Drops the term's posts. Its model stays, so that tracking it again reuses no id."""

    def model(self, term: str, version: int | None = None) -> Model:
        """The current model, or a kept earlier one."""

    def versions(self, term: str) -> list[int]:
        """The versions that are kept, oldest first."""

    def publish(self, model: Model, events: Sequence[Event], answered: Sequence[Post]) -> bool:
        """Makes `model` current, unless its version is taken. `answered` join the sample."""

    def sample(self, term: str) -> list[Post]:
        """Oldest first."""

    def posts(self, term: str, ids: Collection[str]) -> dict[str, Post]:
        """Those of these posts that are in the sample."""

    def keyword_counts(self, term: str) -> KeywordCounts | None: ...

    def label_counts(self, term: str) -> dict[str, int]:
        """Labels by sense id, and `unsure`."""

    def history(self, term: str) -> list[Event]:
        """Oldest first."""

    def reserved_routes(self) -> set[str]:
        """Names that the stream itself reads from or writes to."""


def as_known(spellings: Sequence[str], known: Sequence[str]) -> list[str]:
    """Each spelling as the first of the known terms, or of the spellings, that it stands for."""
    alike: dict[str, list[str]] = {}
    for term in distinct_terms([*known, *spellings]):
        alike.setdefault(fold(term_key(term)), []).append(term)
    return [find_term(each, alike.get(fold(term_key(each)), ())) or each for each in spellings]


def worth_keeping(versions: Iterable[int], current: int) -> list[int]:
    """The last few versions, and ever fewer further back: refits are frequent, room is not."""

    def lifetime(version: int) -> int:
        span = 1
        while version and version % (span * 4) == 0:
            span *= 4
        return max(3, 4 * span)

    alive = sorted(each for each in versions if current - each < lifetime(each))
    # Of versions with the same lifetime, the oldest reaches furthest.
    oldest = {lifetime(each): each for each in reversed(alive)}
    return sorted({*oldest.values(), *alive[-3:]})[-_MOST_VERSIONS:]


def versions_to_keep(versions: Iterable[int], model: Model) -> set[int]:
    """With `model` published: those worth keeping, and those that undoing would go back to."""
    standing = [entry for entry in model.corrections.history if not entry.undone]
    refitted = [entry.model for entry in standing if entry.fitted_at is not None]
    return {
        *worth_keeping([*versions, model.version], model.version),
        *refitted[-_FITS_FOR_UNDO:],
        *(entry.model for entry in standing[-1:]),
    }


@dataclass
class TermState:
    models: list[Model]
    tracked: bool = True
    sample: list[Post] = field(default_factory=list)
    history: list[Event] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    counts: KeywordCounts | None = None


@dataclass
class MemoryRepository:
    """The repository of `label` and the Python API, and the content of a saved model."""

    learning: Settings
    terms: dict[str, TermState] = field(default_factory=dict)

    @classmethod
    def copy_of(cls, repository: Repository) -> "MemoryRepository":
        if isinstance(repository, MemoryRepository):
            return repository
        copy = cls(repository.settings())
        for term in repository.tracked():
            parts = repository.sample(term), repository.history(term), repository.label_counts(term)
            copy.terms[term] = TermState([repository.model(term)], True, *parts)
            copy.terms[term].counts = repository.keyword_counts(term)
        return copy

    def settings(self) -> Settings:
        return self.learning

    def tracked(self) -> dict[str, int]:
        return {term: each.models[-1].version for term, each in self.terms.items() if each.tracked}

    def track(self, term: str) -> str:
        if term not in self.terms:
            term = find_term(term, self.terms) or term
        self.terms.setdefault(term, TermState([Model(term)])).tracked = True
        return term

    def untrack(self, term: str) -> None:
        self.terms[term].tracked, self.terms[term].sample = False, []

    def model(self, term: str, version: int | None = None) -> Model:
        models = self.terms[term].models
        return next(model for model in reversed(models) if version in (None, model.version))

    def versions(self, term: str) -> list[int]:
        return [model.version for model in self.terms[term].models]

    def publish(self, model: Model, events: Sequence[Event], answered: Sequence[Post]) -> bool:
        state = self.terms[model.term]
        if model.version != state.models[-1].version + 1:
            return False
        kept = versions_to_keep(self.versions(model.term), model)
        state.models = [each for each in [*state.models, model] if each.version in kept]
        state.history = [*state.history, *events][-MOST_EVENTS:]
        state.sample = with_posts(state.sample, answered)
        return True

    def sample(self, term: str) -> list[Post]:
        return self.terms[term].sample

    def posts(self, term: str, ids: Collection[str]) -> dict[str, Post]:
        return {post.id: post for post in self.terms[term].sample if post.id in ids}

    def keyword_counts(self, term: str) -> KeywordCounts | None:
        return self.terms[term].counts

    def label_counts(self, term: str) -> dict[str, int]:
        return self.terms[term].labels

    def history(self, term: str) -> list[Event]:
        return self.terms[term].history

    def reserved_routes(self) -> set[str]:
        return set()

    def count(self, labels: Counter[tuple[str, str | None]]) -> None:
        """Sets the label counts, which are by term and sense."""
        for state in self.terms.values():
            state.labels = {}
        for (term, sense), count in labels.items():
            self.terms[term].labels[sense or UNSURE] = count

    def erase(self, ids: Collection[str]) -> None:
        for state in self.terms.values():
            state.sample = [post for post in state.sample if post.id not in ids]


def with_posts(sample: Sequence[Post], more: Sequence[Post]) -> list[Post]:
    """The sample with these posts in it. One that is there already keeps its author and time."""
    posts = {post.id: post for post in sample}
    posts |= {p.id: p for p in more if p.id not in posts or posts[p.id].text != p.text}
    return list(posts.values())
