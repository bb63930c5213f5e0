"""The Python API. The commands and the dashboard are built on it."""

import dataclasses
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack, overload

from streamproc.audit.evaluation import SenseScore, evaluate
from streamproc.errors import StreamprocError
from streamproc.learning import saving
from streamproc.learning.editor import Editor
from streamproc.learning.transfer import adopt, import_all
from streamproc.posts.record import Post
from streamproc.posts.values import (
    Columns,
    FrameLike,
    PostLike,
    as_frame,
    options_for,
    read_any,
    read_value,
)
from streamproc.senses.corrections.edits import Edit
from streamproc.senses.corrections.effect import Effect
from streamproc.senses.corrections.given import Answers, Given, Meanings
from streamproc.senses.corrections.history import shown
from streamproc.senses.corrections.record import Correction
from streamproc.senses.corrections.toml_file import export_corrections, parse_corrections
from streamproc.senses.describing import describe
from streamproc.senses.display import as_html
from streamproc.senses.events import Event
from streamproc.senses.explanation import Explanation, explain
from streamproc.senses.labelling.label import UNSURE_BELOW, Label
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.memory import MemoryRepository
from streamproc.senses.model import Model
from streamproc.senses.repository import Repository, track_checked
from streamproc.senses.settings import Settings
from streamproc.senses.summary import TermSummary
from streamproc.senses.tabulating import label_frame, label_posts
from streamproc.senses.teacher import QUESTIONS, Teacher
from streamproc.text.spellings import distinct_terms, find_term

if TYPE_CHECKING:
    from streamproc.audit.record import Audit

_SHOWN = 20


class Senses:
    """The senses of some terms: learnt here, loaded from a file, or those of a live system.

    Use it from one thread at a time.
    """

    def __init__(self, repository: Repository, unsure_below: float = UNSURE_BELOW) -> None:
        self.repository = repository
        self._unsure_below, self._labeller = unsure_below, Labeller([], unsure_below)

    def __reduce__(self) -> tuple[Callable[..., "Senses"], tuple[bytes, float]]:
        """A pickle holds what `save` writes, so that of a live system is a copy of it."""
        saved = saving.dumps(MemoryRepository.copy_of(self.repository))
        return _unpickled, (saved, self._unsure_below)

    def __repr__(self) -> str:
        terms = self.terms()
        return (
            f"<Senses of {', '.join(map(repr, terms[:_SHOWN]))}{', ...' * (len(terms) > _SHOWN)}>"
        )

    def _repr_html_(self) -> str:
        terms = self.terms()
        return as_html([self.describe(term) for term in terms[:_SHOWN]], len(terms[_SHOWN:]))

    @classmethod
    def learn(
        cls,
        posts: Iterable[PostLike] | FrameLike,
        terms: Iterable[str] = (),
        settings: Settings | None = None,
        *,
        meanings: Meanings | None = None,
        answers: Answers | None = None,
        teacher: Teacher | None = None,
        questions: int = QUESTIONS,
        kb: str | Path | None = None,
        unsure_below: float = UNSURE_BELOW,
        **columns: Unpack[Columns],
    ) -> Self:
        """Reads `posts` once, and blocks while it learns and while the `teacher` answers.

        For each term, `meanings` gives the description of some names, and `answers` the sense of
        some post ids. The teacher is asked about at most `questions` posts a term.
        """
        from streamproc.learning.file_learner import FileLearner

        terms = distinct_terms([*([terms] if isinstance(terms, str) else terms), *(meanings or {})])
        given = Given({}, meanings or {}, answers or {}, teacher, questions)
        settings = settings or Settings()
        if kb := kb or settings.kb:
            settings = dataclasses.replace(settings, kb=str(Path(kb).resolve()))
        file_learner = FileLearner(terms, settings, given)
        for batch in read_any(posts, options_for(columns)):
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
        """Corrections made through it reach every worker within seconds. With no worker running,
        they are copied to Kafka's changelog before the call returns."""
        from streamproc.pipeline.connecting import observed_repository
        from streamproc.store.database import Database
        from streamproc.store.recovery.opening import require_state

        return cls(observed_repository(require_state(Database(redis_url, prefix))), unsure_below)

    def save(self, path: str | Path) -> None:
        """The file holds the samples' posts, so that it can be corrected later."""
        saving.save(MemoryRepository.copy_of(self.repository), path)

    def terms(self) -> list[str]:
        return list(self.repository.tracked())

    @overload
    def label(
        self, posts: FrameLike, *, likelihoods: bool = ..., **columns: Unpack[Columns]
    ) -> Any: ...

    @overload
    def label(
        self,
        posts: Iterable[PostLike] | PostLike,
        *,
        likelihoods: bool = ...,
        **columns: Unpack[Columns],
    ) -> list[Label]: ...

    def label(self, posts: Any, *, likelihoods: bool = False, **columns: Unpack[Columns]) -> Any:
        """One label for each post and tracked term in it, in the order of the posts.

        A frame or series gives a frame with every row, and the labels' columns beside them.
        """
        labeller, options = self.labeller(), options_for(columns)
        if frame := as_frame(posts, options):
            return label_frame(labeller, frame, likelihoods)
        batches = read_any(posts, options)
        return [x for batch in batches for x in label_posts(labeller, batch.posts, likelihoods)[0]]

    def labeller(self) -> Labeller:
        """Holds the current models."""
        self._labeller.follow(self.repository.tracked(), self.repository.model)
        return self._labeller

    def model(self, term: str) -> Model:
        """`term` may be in any of its spellings."""
        return self.repository.model(self._tracked(term))

    def describe(self, term: str) -> TermSummary:
        return describe(self.repository, self.model(term))

    def explain(self, term: str, post: PostLike) -> Explanation:
        """Why the post gets its label. A bare text stands for the sampled post that has it."""
        model = self.model(term)
        sample = self.repository.sample(model.term) if isinstance(post, str) else []
        same = [each for each in sample if each.text == post]
        same.sort(key=lambda each: each.id not in model.corrections.answered_texts)
        return explain(model, same[0] if same else read_value(post), self._unsure_below)

    def history(self, term: str) -> list[Event]:
        return self.repository.history(self._tracked(term))

    def questions(self, term: str, count: int = 10) -> list[Post]:
        """The posts whose answers would teach the most."""
        from streamproc.learning.teaching.questions import questions

        model = self.model(term)
        return questions(model, self.repository.sample(model.term), count)

    def audit(
        self,
        term: str,
        posts: Iterable[PostLike] | FrameLike,
        judge: Teacher,
        sense: str | None = None,
        questions: int = QUESTIONS,
        seed: int = 0,
        **columns: Unpack[Columns],
    ) -> "Audit":
        """Measures the feed of a sense, by default the described one, on a sample of `posts`.

        Blocks while the `judge` answers. It teaches nothing, and becomes the sense's `quality`.
        """
        from streamproc.audit.auditor import Auditor

        auditor = Auditor(self.repository, self.model(term), sense, seed)
        pool = auditor.pool(read_any(posts, options_for(columns)), self._unsure_below)
        return auditor.ask(judge, pool, questions)

    def quality(self, term: str, sense: str | None = None) -> "Audit | None":
        """The latest audit of a sense, by default the described one, or None if it has had none."""
        from streamproc.audit.stored import latest_audit

        return latest_audit(self.repository, self.model(term), sense)

    def consult(self, term: str, teacher: Teacher, questions: int = QUESTIONS) -> Effect:
        """Asks the teacher until it has answered this many of the term's posts in all."""
        return self._editor(term).consult(teacher, questions)

    def correct(self, term: str, *edits: Edit, dry_run: bool = False) -> Effect:
        """Applies the edits together, learns from them, and says which posts changed sense."""
        return self._editor(term, dry_run).correct(edits)

    def corrections(self, term: str) -> list[Correction]:
        """The history of the term's corrections, oldest first."""
        model = self.model(term)
        return shown(model, lambda ids: self.repository.posts(model.term, ids))

    def undo(self, term: str, number: int | None = None, *, dry_run: bool = False) -> Effect:
        """Takes back the correction with this number, by default the user's last that stands."""
        return self._editor(term, dry_run).undo(number)

    def roll_back(self, term: str, version: int | None = None, *, dry_run: bool = False) -> Effect:
        """Goes back to an earlier fit, by default the last, and freezes it. Corrections stay."""
        return self._editor(term, dry_run).roll_back(version)

    def adopt(self, other: "Senses") -> None:
        """Tracks the other's terms. Those with no senses yet start from its models and samples."""
        adopt(self.repository, other.repository)

    def add_term(self, term: str) -> str:
        """Returns the term as it is tracked, which may be by another of its spellings."""
        return track_checked(self.repository, [term])[0]

    def remove_term(self, term: str) -> None:
        """Its sample is dropped. Its counts, corrections and answers stay, for its return."""
        self.repository.untrack(self._tracked(term))

    def export_corrections(self) -> str:
        """Every term's corrections, as TOML."""
        models = [self.repository.model(term) for term in self.terms()]
        posts = {m.term: self.repository.posts(m.term, m.corrections.answers()) for m in models}
        return export_corrections(models, posts)

    def import_corrections(self, toml: str, *, dry_run: bool = False) -> list[Effect]:
        """Replaces the corrections of each term in the text, and tracks those that are new."""
        return import_all(self.repository, parse_corrections(toml), dry_run)

    def evaluate(self, term: str, answers: Iterable[tuple[PostLike, str]]) -> list[SenseScore]:
        """Precision and recall for each sense that the answers name, by its name or its id.

        An answer that names no sense, such as "other", is right for any sense that none names.
        """
        pairs = [(read_value(post), sense) for post, sense in answers]
        return evaluate(self.model(term), pairs, self._unsure_below)

    def _tracked(self, term: str) -> str:
        if self.repository.is_tracked(term):
            return term
        if (found := find_term(term, terms := self.terms())) is None:
            raise StreamprocError(f"{term!r} is not tracked. These are: {', '.join(terms[:20])}.")
        return found

    def _editor(self, term: str, dry_run: bool = False) -> Editor:
        return Editor(self.repository, self._tracked(term), dry_run)


def _unpickled(saved: bytes, unsure_below: float) -> Senses:
    return Senses(saving.loads(saved, "The pickled model"), unsure_below)
