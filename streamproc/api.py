"""The Python API. The commands and the dashboard are built on it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.posts.values import PostLike, read_values
from streamproc.senses import saving
from streamproc.senses.corrections.editor import Editor
from streamproc.senses.corrections.edits import Edit, edited, find_sense
from streamproc.senses.corrections.record import Correction
from streamproc.senses.corrections.toml_file import (
    Meanings,
    export_corrections,
    parse_corrections,
    with_meanings,
)
from streamproc.senses.evaluation import Effect, SenseScore, handles, precision_and_recall
from streamproc.senses.events import Event
from streamproc.senses.labelling.labeller import UNSURE_BELOW, Label, Labeller
from streamproc.senses.model import Model
from streamproc.senses.repository import MemoryRepository, Repository
from streamproc.senses.settings import Settings
from streamproc.senses.summary import UNSURE, TermSummary, summarise
from streamproc.text.spellings import distinct_terms, find_term
from streamproc.text.terms import check_terms


class Senses:
    """The senses of some terms: learnt here, loaded from a file, or those of a live system.

    Use it from one thread at a time.
    """

    def __init__(self, repository: Repository, unsure_below: float = UNSURE_BELOW) -> None:
        self.repository = repository
        self._labeller = Labeller([], unsure_below)

    @classmethod
    def learn(
        cls,
        posts: Iterable[PostLike],
        terms: Iterable[str],
        settings: Settings | None = None,
        *,
        meanings: Meanings | None = None,
        answers: Mapping[str, Mapping[str, str]] | None = None,
        unsure_below: float = UNSURE_BELOW,
    ) -> Self:
        """Reads `posts` once. `answers` gives, for each term, the sense of some post ids."""
        from streamproc.senses.learning.file_learner import FileLearner

        terms = distinct_terms([*([terms] if isinstance(terms, str) else terms), *(meanings or {})])
        said = with_meanings({}, meanings or {}, terms)
        file_learner = FileLearner(terms, settings or Settings(), answers or {}, said)
        for batch in read_values(posts):
            file_learner.add(batch)
        list(file_learner.learn())
        return cls(file_learner.repository, unsure_below)

    @classmethod
    def load(cls, path: str | Path, *, unsure_below: float = UNSURE_BELOW) -> Self:
        return cls(saving.load(path), unsure_below)

    @classmethod
    def connect(
        cls, redis_url: str, prefix: str = "streamproc", *, unsure_below: float = UNSURE_BELOW
    ) -> Self:
        """Corrections made through it reach every worker within seconds."""
        from streamproc.store.database import Database
        from streamproc.store.repository import open_repository

        return cls(open_repository(Database(redis_url, prefix)), unsure_below)

    def save(self, path: str | Path) -> None:
        """The file holds the samples' posts, so that it can be corrected later."""
        saving.save(MemoryRepository.copy_of(self.repository), path)

    def terms(self) -> list[str]:
        return list(self.repository.tracked())

    def label(self, posts: Iterable[PostLike]) -> list[Label]:
        """One label for each post and tracked term in it, in the order of the posts."""
        labeller = self.labeller()
        return [label for batch in read_values(posts) for label in labeller.label(batch.posts)]

    def labeller(self) -> Labeller:
        """Holds the current models."""
        held = {model.term: model for model in self._labeller.models}
        self._labeller.update(
            held[term]
            if term in held and held[term].version == version
            else self.repository.model(term)
            for term, version in self.repository.tracked().items()
        )
        return self._labeller

    def model(self, term: str) -> Model:
        """`term` may be in any of its spellings."""
        terms = self.terms()
        if (found := find_term(term, terms)) is None:
            raise StreamprocError(f"{term!r} is not tracked. These are: {', '.join(terms[:20])}.")
        return self.repository.model(found)

    def describe(self, term: str) -> TermSummary:
        model = self.model(term)
        ids = {post for topic in model.topics for post in topic.examples}
        return summarise(
            model, self.repository.posts(model.term, ids), self.repository.label_counts(model.term)
        )

    def history(self, term: str) -> list[Event]:
        return self.repository.history(self.model(term).term)

    def questions(self, term: str, count: int = 10) -> list[Post]:
        """The posts whose answers would teach the most."""
        from streamproc.senses.learning.questions import questions

        model = self.model(term)
        return questions(model, self.repository.sample(model.term), count)

    def correct(self, term: str, *edits: Edit, dry_run: bool = False) -> Effect:
        """Applies the edits together, learns from them, and says which posts changed sense."""
        return self._editor(term, dry_run).correct(edits)

    def corrections(self, term: str) -> list[Correction]:
        """The history of the term's corrections, oldest first."""
        history = self.model(term).corrections.history
        return [replace(entry, removed=[], added=[]) for entry in history]

    def undo(self, term: str, number: int | None = None, *, dry_run: bool = False) -> Effect:
        """Takes back the correction with this number, by default the user's last that stands."""
        return self._editor(term, dry_run).undo(number)

    def roll_back(self, term: str, version: int | None = None, *, dry_run: bool = False) -> Effect:
        """Goes back to an earlier fit, by default the last, and freezes it. Corrections stay."""
        return self._editor(term, dry_run).roll_back(version)

    def start_with(self, meanings: Meanings) -> None:
        """For a worker's start: tracks these terms and describes their meanings, but for those
        that the last start gave too, which users may have corrected since."""
        for term, described in meanings.items():
            self._editor(self.add_term(term)).start_with(described)

    def add_term(self, term: str) -> str:
        """Returns the term as it is tracked, which may be by another of its spellings."""
        terms = self.terms()
        if tracked := find_term(term, terms):
            return tracked
        check_terms([*terms, term])
        return self.repository.track(term)

    def remove_term(self, term: str) -> None:
        """Its posts are dropped. Its counts and corrections stay, in case it is added again."""
        self.repository.untrack(self.model(term).term)

    def export_corrections(self) -> str:
        """Every term's corrections, as TOML."""
        models = [self.repository.model(term) for term in self.terms()]
        posts = {m.term: self.repository.posts(m.term, m.corrections.answers()) for m in models}
        return export_corrections(models, posts)

    def import_corrections(self, toml: str, *, dry_run: bool = False) -> list[Effect]:
        """Replaces the corrections of each term in the text, and tracks those that are new."""
        terms = parse_corrections(toml)
        check_terms({*self.terms(), *terms})
        for term, said in terms.items():
            edited(Model(term), [said])  # finds every mistake before anything changes
        for term in () if dry_run else terms:
            self.add_term(term)
        known = self.terms()
        return [self.correct(t, said, dry_run=dry_run) for t, said in terms.items() if t in known]

    def evaluate(self, term: str, answers: Iterable[tuple[PostLike, str]]) -> list[SenseScore]:
        """Precision and recall for each sense that the answers name, by its name or its id.

        An answer that names no sense, such as "other", is right for any sense that none names.
        """
        model, pairs = self.model(term), list(answers)
        called, labeller = handles(model), self.labeller()
        senses = {sense: called.get(find_sense(model, sense)) for _, sense in pairs}
        unknown = [sense for sense, known in senses.items() if not known]
        scored = []
        for post, sense in pairs:
            labels = labeller.label(next(read_values([post])).posts)
            given = next((called[each.sense] for each in labels if each.term == model.term), None)
            if given not in (None, UNSURE, *senses.values()) and len(unknown) == 1:
                given = unknown[0]
            if given:
                scored.append((senses[sense] or sense, given))
        return precision_and_recall(model.term, scored)

    def _editor(self, term: str, dry_run: bool = False) -> Editor:
        return Editor(self.repository, self.model(term).term, dry_run)
