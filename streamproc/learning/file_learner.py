"""Learning from a finite input: one pass that samples each term's posts, then a fit for each."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from streamproc.learning.editor import Editor
from streamproc.learning.refit import check_knowledge_base, refit
from streamproc.learning.sampling.file_samples import FileSamples
from streamproc.posts.record import Batch, Post
from streamproc.senses.corrections.edits import Edit, edited
from streamproc.senses.corrections.given import Given
from streamproc.senses.corrections.history import recorded
from streamproc.senses.corrections.senses import changed
from streamproc.senses.corrections.wording import summary_of
from streamproc.senses.events import changes
from streamproc.senses.model import Model
from streamproc.senses.repository import MemoryRepository, with_posts
from streamproc.senses.settings import Settings
from streamproc.text.terms import check_terms


class FileLearner:
    """Holds a bounded part of the input, however long that is.

    A mistake in the terms, or in the corrections or meanings given, is raised before any reading.
    """

    def __init__(self, terms: Sequence[str], settings: Settings, given: Given) -> None:
        self.repository = MemoryRepository(settings)
        terms = list(dict.fromkeys(self.repository.track_all(terms)))
        check_terms(terms)
        check_knowledge_base(settings)
        self._given = given.spelt_as(terms)
        self._models = [
            _corrected(Model(term, method=settings.method), self._given.declarations(term))
            for term in terms
        ]
        self._samples = FileSamples(self._models, settings.sample_size, self._given.answers)

    def add(self, batch: Batch) -> None:
        self._samples.add(batch)
        self.repository.note_deleted(batch.deletions)

    def learn(self, suggest: Callable[[str], Sequence[str]] | None = None) -> Iterator[str]:
        """Puts each term's first model in the repository, and yields the term."""
        repository = self.repository
        for declared in self._models:
            term = declared.term
            drawn, counts = self._samples.of(term)
            sample = with_posts(drawn, self._imported(term))
            model = _corrected(declared, self._given.answered(term, {p.id: p for p in sample}))
            suggestions = suggest(term) if suggest else ()
            # A frozen term has to have a model first.
            model = refit(
                changed(model, frozen=False),
                sample,
                repository.learning,
                counts,
                suggestions,
                corrected=True,
            )
            model = replace(changed(model, frozen=declared.corrections.frozen), version=1)
            repository.terms[term].counts = counts
            repository.publish(model, changes(Model(term), model), sample)
            if self._given.teacher:
                Editor(repository, term).consult(self._given.teacher, self._given.questions)
            yield term

    def _imported(self, term: str) -> list[Post]:
        said = self._given.corrections.get(term)
        posts = said.answered_posts() if said else []
        deleted = self.repository.deleted(posts) if posts else set()
        return [post for post in posts if post.id not in deleted]


def _corrected(model: Model, edits: Sequence[Edit]) -> Model:
    return recorded(model, edited(model, edits), summary_of(edits, model))
