"""Terms' models and samples in memory: those of `label`, the Python API and a saved model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import ClassVar

from streamproc.posts.deletions import Deletions
from streamproc.posts.record import Deletion, Post
from streamproc.senses.counts.recounting import DrawnLabel, drawn_from, recounted
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.events import Event
from streamproc.senses.model import Model
from streamproc.senses.repository import MOST_EVENTS, Repository, as_known, with_posts
from streamproc.senses.settings import Settings
from streamproc.senses.versions import versions_to_keep

_DELETIONS_REMEMBERED = 100_000


@dataclass
class TermState:
    models: list[Model]
    tracked: bool = True
    sample: list[Post] = field(default_factory=list)
    history: list[Event] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    counts: KeywordCounts | None = None
    drawn: list[DrawnLabel] = field(default_factory=list)
    audits: dict[str, bytes] = field(default_factory=dict)
    passed_over: dict[str, int] = field(default_factory=dict)


@dataclass
class MemoryRepository:
    """The repository of `label` and the Python API, and the content of a saved model."""

    learning: Settings
    terms: dict[str, TermState] = field(default_factory=dict)
    deletions: list[Deletion | str] = field(default_factory=list)  # one with no time is its id
    unsure_below: float = 0.0  # with which the labels were counted
    is_live: ClassVar[bool] = False

    @classmethod
    def copy_of(cls, repository: Repository) -> "MemoryRepository":
        if isinstance(repository, MemoryRepository):
            return repository
        copy = cls(repository.settings())
        for term in repository.tracked():
            parts = repository.sample(term), repository.history(term), repository.label_counts(term)
            copy.terms[term] = TermState([repository.model(term)], True, *parts)
            copy.terms[term].counts = repository.keyword_counts(term)
            copy.terms[term].audits = repository.audits(term)
            copy.terms[term].passed_over = repository.passed_over(term)
        return copy

    def settings(self) -> Settings:
        return self.learning

    def tracked(self) -> dict[str, int]:
        return {term: each.models[-1].version for term, each in self.terms.items() if each.tracked}

    def is_tracked(self, term: str) -> bool:
        return term in self.terms and self.terms[term].tracked

    def track(self, term: str) -> str:
        return self.track_all([term])[0]

    def track_all(self, spellings: Sequence[str]) -> list[str]:
        terms = as_known(spellings, [*self.tracked(), *self.terms])
        for term in terms:
            self.terms.setdefault(term, TermState([Model(term)])).tracked = True
        return terms

    def untrack(self, term: str) -> None:
        state, kept = self.terms[term], self.model(term).corrections.kept_posts()
        state.labels, state.drawn, state.passed_over = self.label_counts(term), [], {}
        state.tracked, state.sample = False, [post for post in state.sample if post.id in kept]

    def forget(self, term: str) -> None:
        del self.terms[term]

    def model(self, term: str, version: int | None = None) -> Model:
        models = self.terms[term].models
        return next(model for model in reversed(models) if version in (None, model.version))

    def versions(self, term: str) -> list[int]:
        return [model.version for model in self.terms[term].models]

    def publish(self, model: Model, events: Sequence[Event], answered: Sequence[Post]) -> bool:
        state = self.terms[model.term]
        if model.version != state.models[-1].version + 1:
            return False
        if state.labels and not state.drawn:
            state.drawn = drawn_from(state.models[-1], state.sample, self.unsure_below)
        kept = versions_to_keep(self.versions(model.term), model)
        state.models = [each for each in [*state.models, model] if each.version in kept]
        state.history = [*state.history, *events][-MOST_EVENTS:]
        state.sample = with_posts(state.sample, answered)
        return True

    def sample(self, term: str) -> list[Post]:
        return self.terms[term].sample

    def posts(self, term: str, ids: Collection[str]) -> dict[str, Post]:
        return {post.id: post for post in self.terms[term].sample if post.id in ids}

    def deleted(self, posts: Sequence[Post]) -> set[str]:
        known = Deletions(Deletion.of(x) if isinstance(x, str) else x for x in self.deletions)
        return {post.id for post in compress(posts, known.covered(posts))}

    def keyword_counts(self, term: str) -> KeywordCounts | None:
        return self.terms[term].counts

    def weights(self, term: str) -> dict[str, float]:
        return (self.terms[term].counts or KeywordCounts()).weights

    def label_counts(self, term: str) -> dict[str, int]:
        state = self.terms[term]
        if not state.drawn:
            return state.labels
        return recounted(state.labels, state.drawn, state.models[-1], self.unsure_below)

    def passed_over(self, term: str) -> dict[str, int]:
        return self.terms[term].passed_over

    def history(self, term: str) -> list[Event]:
        return self.terms[term].history

    def audits(self, term: str) -> dict[str, bytes]:
        return dict(self.terms[term].audits)

    def keep_audits(self, term: str, records: Mapping[str, bytes | None]) -> None:
        changed = {**self.terms[term].audits, **records}
        self.terms[term].audits = {name: x for name, x in changed.items() if x is not None}

    def reserved_routes(self) -> set[str]:
        return set()

    def count(
        self,
        labels: Mapping[str, dict[str, int]],
        drawn: Mapping[str, list[DrawnLabel]],
        unsure_below: float,
    ) -> None:
        """Sets each term's label counts, and the draw of them by which they follow corrections."""
        self.unsure_below = unsure_below
        for term, state in self.terms.items():
            state.labels, state.drawn = labels.get(term, {}), drawn.get(term, [])

    def erase(self, deletions: Sequence[Deletion]) -> None:
        """Removes the posts that these cover. It takes a pass over every sample."""
        gone = Deletions(deletions)
        for state in self.terms.values():
            state.sample = gone.spared(state.sample)
            state.drawn[:] = compress(state.drawn, ~gone.covered([x.post for x in state.drawn]))
        self.note_deleted(deletions)

    def note_deleted(self, deletions: Sequence[Deletion]) -> None:
        self.deletions += [each if each.time else each.id for each in deletions]
        del self.deletions[:-_DELETIONS_REMEMBERED]
