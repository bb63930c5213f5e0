"""Makes and undoes corrections in a repository: edit, refit, record and publish."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.senses.corrections.agreement import with_overruled_answers
from streamproc.senses.corrections.applying import on_fit
from streamproc.senses.corrections.edits import Answer, Describe, Edit, Move, Pin, edited
from streamproc.senses.corrections.effect import Effect, effect
from streamproc.senses.corrections.history import (
    ever_answered,
    is_reversal,
    recorded,
    teaches,
    was_learnt_upon,
    with_ended_claims,
)
from streamproc.senses.corrections.record import By, Correction, Phrase, checksum
from streamproc.senses.corrections.senses import changed
from streamproc.senses.corrections.toml_file import TermCorrections
from streamproc.senses.corrections.undoing import entry_to_undo, reversed_on
from streamproc.senses.corrections.wording import summary_of
from streamproc.senses.events import next_version
from streamproc.senses.model import Model
from streamproc.senses.repository import Repository, with_posts
from streamproc.senses.teacher import Teacher
from streamproc.text.query import is_query

# From the current model and sample to the next model, and the entry of the history concerned.
_Change = Callable[[Model, list[Post]], tuple[Model, Correction | None]]


class Editor:
    """Corrects one term. Each call blocks for a refit if there is something to learn, and raises
    StreamprocError, having changed nothing, for a mistake. A `dry_run` publishes nothing."""

    def __init__(self, repository: Repository, term: str, dry_run: bool = False) -> None:
        self._repository, self._term, self._dry_run = repository, term, dry_run

    def correct(self, edits: Sequence[Edit]) -> Effect:
        answered = [edit.post for edit in edits if isinstance(edit, Answer) and edit.sense]
        imported = [p for e in edits if isinstance(e, TermCorrections) for p in e.answered_posts()]
        if imported:
            # The text of a post that was answered here is stored, or has been edited or deleted.
            known = ever_answered(self._repository.model(self._term))
            answered += [post for post in imported if (post.id, checksum(post.text)) not in known]
        if deleted := answered and self._repository.deleted(answered):
            answered = [post for post in answered if post.id not in deleted]
        phrases = [
            Phrase(e.phrase, e.match_case) for e in edits if isinstance(e, Pin) and not e.remove
        ]
        _refuse_queries(phrases)
        return self._publish(partial(self._corrected, edits=edits), answered, phrases)

    def start_with(self, meanings: Mapping[str, str]) -> Effect:
        """Describes only what differs from the last start, so that live changes outlast one."""

        def change(old: Model, sample: list[Post]) -> tuple[Model, Correction | None]:
            last = old.corrections.started_with
            edits = [Describe(*each) for each in meanings.items() if each not in last.items()]
            new, entry = self._corrected(old, sample, edits)
            return changed(new, started_with={**last, **meanings}), entry

        return self._publish(change)

    def consult(self, teacher: Teacher, questions: int) -> Effect:
        """Also blocks on the teacher, and raises what that raises."""
        from streamproc.learning.teaching.teacher import consult  # slow to import

        model, sample = self._repository.model(self._term), self._repository.sample(self._term)
        return self.correct(consult(model, sample, teacher, questions))

    def roll_back(self, version: int | None) -> Effect:
        def change(old: Model, _: list[Post]) -> tuple[Model, Correction | None]:
            fit = self._earlier_fit(old, version)
            new = on_fit(fit, changed(with_ended_claims(old, fit), frozen=True))
            return _with_entry(old, new, f"Rolled back to model {fit.version}")

        return self._publish(change)

    def undo(self, number: int | None) -> Effect:
        def change(current: Model, sample: list[Post]) -> tuple[Model, Correction | None]:
            entry = entry_to_undo(current, number)
            if fit := self._fit_before(entry, current):
                return reversed_on(fit, current, entry), entry
            new = reversed_on(current, current, entry)
            relearns = entry.fits or teaches(current, new) or was_learnt_upon(entry, current)
            return self._refit(new, sample) if relearns else new, entry

        return self._publish(change)

    def _corrected(
        self, old: Model, sample: Sequence[Post], edits: Sequence[Edit]
    ) -> tuple[Model, Correction | None]:
        if any(isinstance(edit, Describe) for edit in edits):
            from streamproc.learning.teaching.known_words import (
                check_descriptions,
            )  # slow to import

            check_descriptions(old.term, edits, sample, self._repository.settings().kb)
        new = edited(old, edits)
        if any(isinstance(edit, Move) for edit in edits):
            new = with_overruled_answers(old, new, sample)
        if teaches(old, new):
            # Taking back just what the last correction taught leads to the fit from before it.
            last = old.corrections.history[-1:]
            fit = (
                self._fit_before(last[0], old) if last and is_reversal(old, new, last[0]) else None
            )
            new = on_fit(fit, new) if fit else self._refit(new, sample)
        by: By = "teacher" if {getattr(e, "by", "user") for e in edits} == {"teacher"} else "user"
        return _with_entry(old, new, summary_of(edits, old), by)

    def _fit_before(self, entry: Correction, current: Model) -> Model | None:
        """The fit that the correction replaced, if it is kept and nothing has been learnt since."""
        if entry.fits is None or entry.fits[1] != current.fitted_at:
            return None
        kept = [fit for fit in self._kept_fits() if fit.fitted_at == entry.fits[0]]
        return min(kept, key=lambda fit: abs(fit.version - entry.model), default=None)

    def _kept_fits(self) -> list[Model]:
        versions = self._repository.versions(self._term)
        return [self._repository.model(self._term, version) for version in versions]

    def _earlier_fit(self, current: Model, version: int | None) -> Model:
        fits = [fit for fit in self._kept_fits() if fit.topics and fit.version != current.version]
        wanted = [
            model
            for model in fits
            if model.version == version or (not version and model.fitted_at < current.fitted_at)
        ]
        if not wanted:
            known = ", ".join(str(model.version) for model in fits) or "none"
            raise StreamprocError(f"{self._term} has no such earlier model. Kept: {known}.")
        return max(wanted, key=lambda model: (model.fitted_at, model.version))

    def _refit(self, model: Model, sample: Sequence[Post]) -> Model:
        from streamproc.learning.refit import refit  # slow to import

        settings, counts = self._repository.settings(), self._repository.keyword_counts(self._term)
        return refit(model, sample, settings, counts, corrected=True)

    def _publish(
        self, change: _Change, answered: Sequence[Post] = (), phrases: Sequence[Phrase] = ()
    ) -> Effect:
        repository = self._repository
        while True:  # again if a learner or another user has published in between
            old = repository.model(self._term)
            sample = with_posts(repository.sample(self._term), answered)
            new, entry = change(old, sample)
            check_routes(old, new, repository.reserved_routes())
            new, events = next_version(old, new)
            is_same = new.corrections == old.corrections and not answered
            if self._dry_run or is_same or repository.publish(new, events, answered):
                return effect(old, new, sample, entry, phrases)


def check_routes(old: Model, new: Model, reserved: set[str]) -> None:
    """Kafka takes a dot and an underscore for the same in a topic's name."""
    own = {name.replace(".", "_") for name in reserved}
    for route in _routes(new) - _routes(old):
        if route.replace(".", "_") in own:
            raise StreamprocError(f"Cannot route to {route}: the stream itself uses it.")


def _refuse_queries(phrases: Sequence[Phrase]) -> None:
    """Imports are not checked, so that a file exported earlier always opens."""
    for phrase in phrases:
        if is_query(phrase.text):
            raise StreamprocError(
                f"{phrase.text[:100]!r} is written as a query, but a pin or an exclusion takes a "
                "plain phrase. Give each phrase by itself, with no quotes or operators."
            )


def _with_entry(
    old: Model, new: Model, summary: str, by: By = "user"
) -> tuple[Model, Correction | None]:
    entered = recorded(old, new, summary, by)
    return entered, None if entered is new else entered.corrections.history[-1]


def _routes(model: Model) -> set[str]:
    return {sense.route.to for sense in model.corrections.senses if sense.route}
