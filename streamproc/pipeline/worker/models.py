"""A worker's copy of the tracked terms' models, kept up to date from Redis."""

import logging
import time
from collections.abc import Sequence

from streamproc.errors import StreamprocError
from streamproc.pipeline.options import WorkerOptions
from streamproc.pipeline.transport import OutOfStepError, Transport
from streamproc.pipeline.worker.isolation import OTHER_FAULTS, failing, rehearse
from streamproc.posts.record import Post
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.labelling.matches import TermMatcher, spellings
from streamproc.senses.labelling.routes import Router
from streamproc.senses.model import Model
from streamproc.store.ledger.editions import Editions
from streamproc.store.models import outbox
from streamproc.store.models.repository import RedisRepository
from streamproc.store.models.routes import forget_other_routes
from streamproc.store.monitoring.status import forget_set_aside, report_set_aside
from streamproc.store.recovery.preparation import claim, configure, disclaim, note_loss, verify
from streamproc.store.requirements import refuse_eviction
from streamproc.store.setup import Setup, save_setup

log = logging.getLogger(__name__)
_CHECK_SECONDS, _SAVE_SECONDS = 1, 60


class LiveModels:
    """Its methods block, and raise as those of the transport do."""

    def __init__(
        self, repository: RedisRepository, transport: Transport, options: WorkerOptions
    ) -> None:
        self._repository, self._transport, self._options = repository, transport, options
        self.by_term: dict[str, Model] = {}
        self.labeller, self.router = Labeller([], options.unsure_below), Router([])
        self._revision, self._token, self._checked, self._saved = 0, "", 0.0, 0.0
        self._edition: tuple[TermMatcher, int] | None = None
        self._set_aside: dict[str, int] = {}  # each term with the version that failed

    def resume(self) -> None:
        """Makes sure of Redis, and restores from the changelog whatever it has lost."""
        repository, options, transport = self._repository, self._options, self._transport
        database, emptied = repository.database, not claim(repository.database)
        if repository.revision() < self._revision:
            log.warning("Redis has come back %s", "empty" if emptied else "with older data")
            note_loss(database, self._token, self._revision)
        if transport.changelog:
            transport.changelog.restore()
        is_given = options.terms or options.kb or options.model
        if emptied and not (self._token or is_given or repository.tracked()):
            disclaim(database)  # or a second try would be let through
            raise StreamprocError("Nothing to track: give --term, --terms-file or --meaning.")
        if not self._token or database.verification() != self._token:
            configure(repository, options.terms, options.learning, transport.own_names())
            save_setup(
                database,
                Setup(
                    options.reading, options.unsure_below, transport.kafka_setup, file=options.file
                ),
            )
            forget_set_aside(database)
            # The models' numbers may now be those of other models.
            self.labeller.follow({}, repository.model)
        self._edition = None
        self._token = verify(repository, transport.announced)

    def refresh(self) -> None:
        """Takes up new models. Their events go out first, so no label names an unknown sense."""
        database = self._repository.database
        revision, now = self._repository.revision(), time.monotonic()
        if revision != self._revision or now - self._checked > _CHECK_SECONDS:
            if revision < self._revision or database.verification() != self._token:
                raise OutOfStepError("Redis has restarted or been emptied")
            refuse_eviction(database)
            self._checked = now
        if revision == self._revision and now - self._saved < _SAVE_SECONDS:
            return
        # Read first, so that the changelog and the events are never behind these models.
        try:
            self._follow()
        except OTHER_FAULTS:
            raise
        except Exception:
            if not self.set_failing_aside():
                raise
            self._follow()
        if self._transport.changelog:
            self._transport.changelog.save()
        outbox.announce(database, self._transport.announce)
        self.by_term = {model.term: model for model in self.labeller.models}
        self.router = Router.of(self.labeller.models)
        forget_other_routes(database, self.router.rows([]))
        report_set_aside(database, self._set_aside)
        self._revision, self._saved = revision, now

    def current(self) -> tuple[Labeller, Router]:
        """The latest models, once their senses have been announced."""
        self.refresh()
        return self.labeller, self.router

    def edition(self) -> int:
        """The number of the spellings that the labeller now looks for."""
        if not self._edition or self._edition[0] is not self.labeller.matcher:
            own = {model.term: spellings(model) for model in self.labeller.models}
            self._edition = self.labeller.matcher, Editions(self._repository.database).of(own)
        return self._edition[1]

    def set_failing_aside(self) -> bool:
        """Leaves out each term that cannot be labelled, until its model changes. False if none."""
        tracked = self._usable()

        def attempt(terms: Sequence[str]) -> None:
            labeller = Labeller([])
            labeller.follow({term: tracked[term] for term in terms}, self._repository.model)
            rehearse(labeller, [Post("", f"a {term} b") for term in terms])

        found = failing(list(tracked), attempt)
        for term, error in found.items():
            log.error(
                "%s gets no labels until its model changes. Once it does, `terms --add` with "
                "--since brings in what it has missed", term, exc_info=error,
            )  # fmt: skip
            self._set_aside[term], self._saved = tracked[term], -_SAVE_SECONDS
        return bool(found)

    def _usable(self) -> dict[str, int]:
        tracked = self._repository.tracked()
        return {term: own for term, own in tracked.items() if self._set_aside.get(term) != own}

    def _follow(self) -> None:
        self.labeller.follow(self._usable(), self._repository.model)
