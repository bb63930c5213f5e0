"""The two passes over a finite input."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

from streamproc.errors import StreamprocError
from streamproc.learning.editor import Editor
from streamproc.posts.output import Writer
from streamproc.posts.record import Batch, Deletion
from streamproc.posts.spool import Spool
from streamproc.senses.corrections.given import Given
from streamproc.senses.corrections.record import Route
from streamproc.senses.corrections.senses import find_sense
from streamproc.senses.counts.recounting import Draw
from streamproc.senses.labelling.label import UNSURE, UNSURE_BELOW, Label
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.labelling.passed_over import PassedOverCounter
from streamproc.senses.labelling.routes import Router
from streamproc.senses.memory import MemoryRepository
from streamproc.senses.model import Model
from streamproc.senses.recent_deletions import RecentDeletions
from streamproc.senses.repository import track_checked
from streamproc.senses.settings import Settings

_OUTPUT = "output"
_ERASED_AT_ONCE = 100_000


@dataclass(frozen=True)
class Outcome:
    """`labels` counts this run's labels by term and sense id, and `written` those in its output."""

    repository: MemoryRepository
    posts: int
    unmatched: int
    labels: Mapping[tuple[str, str | None], int]
    written: int


@dataclass(frozen=True)
class FileJob:
    """Learns `terms`, or starts from the senses that were `learnt` before and corrects those.

    With `only`, just the labels of these senses are written. `watch` is shown each batch's number
    of posts and what was written of it, and `progress` each step and how far it has come.
    `revise` may correct the senses before any post is labelled.
    """

    terms: Sequence[str] = ()
    learnt: MemoryRepository | None = None
    settings: Settings = field(default_factory=Settings)
    given: Given = field(default_factory=Given)
    suggest: Callable[[str], Sequence[str]] | None = None
    unsure_below: float = UNSURE_BELOW
    only: Sequence[str] = ()
    with_unsure: bool = False
    will_be_saved: bool = False
    watch: Callable[[int, Sequence[Label], Sequence[Deletion]], None] | None = None
    progress: Callable[[str, str], None] = lambda step, detail: None
    revise: Callable[[MemoryRepository], None] | None = None

    def run(self, batches: Iterable[Batch], writer: Writer) -> Outcome:
        """Reads `batches` once. Where a first pass is needed, a temporary file keeps them."""
        with Spool() as spool:
            first_pass = map(spool.add, self._counted(batches, "Reading"))
            if self.learnt is None:
                return self._label(self._learn(first_pass), spool, writer)
            self._correct(self.learnt, first_pass if self.given.answers else ())
            return self._label(self.learnt, spool if self.given.answers else batches, writer)

    def _learn(self, batches: Iterable[Batch]) -> MemoryRepository:
        from streamproc.learning.file_learner import FileLearner  # slow to import

        learner = FileLearner(self.terms, self.settings, self.given)
        for batch in batches:
            learner.add(batch)
        for done, _ in enumerate(learner.learn(self.suggest), 1):
            self.progress("Learning", f"{done} of {len(self.terms)} terms")
        return learner.repository

    def _correct(self, repository: MemoryRepository, batches: Iterable[Batch]) -> None:
        if self.settings.kb:
            from streamproc.learning.refit import check_knowledge_base

            check_knowledge_base(self.settings)
            repository.learning = replace(repository.learning, kb=self.settings.kb)
        track_checked(repository, list(self.given.meanings))
        given = self.given.spelt_as(terms := list(repository.tracked()))
        wanted = {post for answers in given.answers.values() for post in answers}
        posts = {post.id: post for batch in batches for post in batch.posts if post.id in wanted}
        for term in terms:
            if edits := [*given.declarations(term), *given.answered(term, posts)]:
                Editor(repository, term).correct(edits)
            if given.teacher:
                Editor(repository, term).consult(given.teacher, given.questions)

    def _label(
        self, repository: MemoryRepository, batches: Iterable[Batch], writer: Writer
    ) -> Outcome:
        if self.revise:
            self.revise(repository)
        labeller = Labeller(map(repository.model, repository.tracked()), self.unsure_below)
        router = self._router(labeller.models) if self.only else None
        counts, draw, deletions = Counter[tuple[str, str | None]](), Draw(), list[Deletion]()
        deleted, passed_over = RecentDeletions(), PassedOverCounter()
        posts = unmatched = kept = 0
        for batch in self._counted(batches, "Labelling"):
            matches = labeller.matcher.match(deleted.admit(batch))
            labels = labeller.label_matches(matches).labels
            posts, unmatched = posts + len(batch.posts), unmatched + matches.unmatched()
            counts.update(map(attrgetter("term", "sense"), labels))
            passed_over.add(matches, batch.deletions)
            if self.will_be_saved:
                draw.add(matches, labels)
            written = router.route(labels)[_OUTPUT] if router else labels
            writer.write([*written, *batch.deletions])
            kept += len(written)
            if self.watch:
                self.watch(len(batch.posts), written, batch.deletions)
            deletions += batch.deletions
            if len(deletions) >= _ERASED_AT_ONCE:
                repository.count(_by_term(counts), draw.by_term, self.unsure_below)
                repository.erase(deletions)
                deletions.clear()
        repository.count(_by_term(counts), draw.by_term, self.unsure_below)
        repository.erase(deletions)
        for term in repository.tracked():
            repository.terms[term].passed_over = passed_over.counts(term)
        return Outcome(repository, posts, unmatched, counts, kept)

    def _router(self, models: Sequence[Model]) -> Router:
        routes = []
        for name in self.only:
            found = [
                (model.term, sense.id, Route(_OUTPUT, self.with_unsure))
                for model in models
                for sense in model.senses
                if sense.id == find_sense(model, name)
            ]
            if not found:
                raise StreamprocError(f"No sense has the name or id {name!r}.")
            routes += found
        return Router(routes)

    def _counted(self, batches: Iterable[Batch], step: str) -> Iterator[Batch]:
        posts = 0
        for batch in batches:
            posts += len(batch.posts)
            self.progress(step, f"{posts:,} posts")
            yield batch


def _by_term(counts: Mapping[tuple[str, str | None], int]) -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = {}
    for (term, sense), count in counts.items():
        found.setdefault(term, {})[sense or UNSURE] = count
    return found
