"""Learning from a finite input: one pass that samples each term's posts, then a fit for each."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from streamproc.posts.record import Batch, Post
from streamproc.senses.corrections.edits import Answer, edited
from streamproc.senses.corrections.toml_file import TermCorrections
from streamproc.senses.events import changes
from streamproc.senses.learning.entity_names import Namer
from streamproc.senses.learning.file_samples import FileSamples
from streamproc.senses.learning.refit import refit
from streamproc.senses.model import Model
from streamproc.senses.repository import MemoryRepository, with_posts
from streamproc.senses.settings import Settings
from streamproc.text.terms import check_terms

log = logging.getLogger(__name__)

# For each term, the sense that the user gives to each post id.
Answers = Mapping[str, Mapping[str, str]]


class FileLearner:
    """Holds a bounded part of the input, however long that is."""

    def __init__(
        self,
        terms: Iterable[str],
        settings: Settings,
        answers: Answers,
        corrections: Mapping[str, TermCorrections],
    ) -> None:
        self.repository, self._answers, self._corrections = (
            MemoryRepository(settings),
            answers,
            corrections,
        )
        self._models: dict[str, Model] = {}
        check_terms(terms := list(terms))
        for term in terms:
            self.repository.track(term)
            said = [corrections[term]] if term in corrections else []
            self._models[term] = edited(Model(term, method=settings.method), said)
        self._samples = FileSamples(list(self._models.values()), settings.sample_size, answers)

    def add(self, batch: Batch) -> None:
        self._samples.add(batch)

    def learn(
        self, suggest: Callable[[str], Sequence[str]] | None = None, namer: Namer | None = None
    ) -> Iterator[str]:
        """Puts each term's first model on the repository, and yields the term."""
        for term, declared in self._models.items():
            said = self._corrections.get(term)
            drawn, counts = self._samples.of(term)
            self.repository.terms[term].counts = counts
            sample = with_posts(drawn, said.answered_posts() if said else [])
            model = edited(declared, self._answered(term, sample))
            thawed = replace(model, corrections=replace(model.corrections, frozen=False))
            suggestions = suggest(term) if suggest else ()
            model = refit(thawed, sample, self.repository.settings(), counts, suggestions, namer)
            corrections = replace(model.corrections, frozen=declared.corrections.frozen)
            model = replace(model, version=1, corrections=corrections)
            self.repository.publish(model, changes(Model(term), model), sample)
            yield term

    def _answered(self, term: str, sample: Sequence[Post]) -> list[Answer]:
        answers = self._answers.get(term, {})
        found = [Answer(post, answers[post.id]) for post in sample if post.id in answers]
        if missing := len(answers) - len(found):
            log.warning("%s: %d answers are for posts that are not in the input", term, missing)
        return found
