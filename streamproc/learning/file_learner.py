"""Learning from a finite input: one pass that samples each term's posts, then a fit for each."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from msgspec.structs import replace

from streamproc.learning.editor import Editor
from streamproc.learning.parallel import on_every_core, start_helpers
from streamproc.learning.sampling.file_samples import FileSamples, draw_sample
from streamproc.learning.warming import warm_up
from streamproc.posts.record import Batch, Post
from streamproc.senses.corrections.edits import Edit, edited
from streamproc.senses.corrections.given import Given
from streamproc.senses.corrections.history import recorded
from streamproc.senses.corrections.senses import changed
from streamproc.senses.corrections.wording import summary_of
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.events import changes
from streamproc.senses.memory import MemoryRepository
from streamproc.senses.model import Model
from streamproc.senses.repository import with_posts
from streamproc.senses.settings import Settings
from streamproc.text.terms import check_terms

# Learning from this many posts takes about as long as starting a process.
POSTS_WORTH_A_PROCESS = 5_000


class FileLearner:
    """Holds a bounded part of the input, however long that is.

    A mistake in the terms, or in the corrections or meanings given, is raised before any reading.
    """

    def __init__(self, terms: Sequence[str], settings: Settings, given: Given) -> None:
        self.repository = MemoryRepository(settings)
        terms = list(dict.fromkeys(self.repository.track_all(terms)))
        check_terms(terms)
        if settings.kb:
            from streamproc.learning.refit import check_knowledge_base

            check_knowledge_base(settings)
        self._given = given.spelt_as(terms)
        self._models = [
            _corrected(Model(term, method=settings.method), self._given.declarations(term))
            for term in terms
        ]
        self._samples = FileSamples(self._models, settings.sample_size, self._given.answers)
        self._start: Future[None] | None = None

    def add(self, batch: Batch) -> None:
        self._samples.add(batch)
        self.repository.note_deleted(batch.deletions)
        # The other cores are idle while the input is read, so helpers get ready meanwhile.
        if not self._start and (processes := self._processes()) > 1:
            self._start = start_helpers(warm_up, processes)

    def learn(self, suggest: Callable[[str], Sequence[str]] | None = None) -> Iterator[str]:
        """Puts each term's first model in the repository, and yields the term.

        Only the fits run in other processes, so `suggest` and the teacher may be any callables.
        """
        repository = self.repository
        candidates = [self._samples.candidates(model.term) for model in self._models]
        jobs = (
            (self._job(declared, posts, suggest),)
            for declared, posts in zip(self._models, candidates, strict=True)
        )
        if self._start:
            self._start.result()
        for model, sample, counts in on_every_core(_Job.run, jobs, self._processes()):
            term = model.term
            repository.terms[term].counts = counts
            repository.terms[term].passed_over = self._samples.passed_over.counts(term)
            repository.publish(model, changes(Model(term), model), sample)
            if self._given.teacher:
                Editor(repository, term).consult(self._given.teacher, self._given.questions)
            yield term

    def _processes(self) -> int:
        return min(len(self._models), len(self._samples) // POSTS_WORTH_A_PROCESS)

    def _job(
        self,
        declared: Model,
        candidates: list[Post],
        suggest: Callable[[str], Sequence[str]] | None,
    ) -> "_Job":
        term, imported = declared.term, self._imported(declared.term)
        answered = set(self._given.answers.get(term, ()))
        posts = with_posts([post for post in candidates if post.id in answered], imported)
        model = _corrected(declared, self._given.answered(term, {post.id: post for post in posts}))
        return _Job(
            self._given.declarations(term),
            declared,
            model,
            candidates,
            answered,
            imported,
            self.repository.learning,
            list(suggest(term)) if suggest else [],
        )

    def _imported(self, term: str) -> list[Post]:
        said = self._given.corrections.get(term)
        posts = said.answered_posts() if said else []
        deleted = self.repository.deleted(posts) if posts else set()
        return [post for post in posts if post.id not in deleted]


@dataclass(frozen=True)
class _Job:
    """All that one term is learnt from. `model` is the `declared` one with the answers in it."""

    declarations: list[Edit]
    declared: Model
    model: Model
    candidates: list[Post]
    answered: set[str]
    imported: list[Post]
    settings: Settings
    suggestions: list[str]

    def run(self) -> tuple[Model, list[Post], KeywordCounts]:
        # These are slow to import, and a parent whose helpers do the fits never needs them.
        from streamproc.learning.refit import refit
        from streamproc.learning.teaching.known_words import check_descriptions

        size = self.settings.sample_size
        drawn, counts = draw_sample(self.declared, self.candidates, size, self.answered)
        sample = with_posts(drawn, self.imported)
        check_descriptions(self.model.term, self.declarations, sample, self.settings.kb)
        thawed = changed(self.model, frozen=False)  # a frozen term has to have a model first
        model = refit(thawed, sample, self.settings, counts, self.suggestions, corrected=True)
        model = changed(model, frozen=self.declared.corrections.frozen)
        return replace(model, version=1), sample, counts


def _corrected(model: Model, edits: Sequence[Edit]) -> Model:
    return recorded(model, edited(model, edits), summary_of(edits, model))
