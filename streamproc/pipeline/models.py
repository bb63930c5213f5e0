"""A worker's copy of the tracked terms' models, kept up to date from Redis."""

import logging
import time

from streamproc.pipeline.options import WorkerOptions
from streamproc.pipeline.transport import OutOfStepError, Transport
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.labelling.routes import Router
from streamproc.senses.model import Model
from streamproc.store.locks import hold
from streamproc.store.preparation import claim, configure, restore_models, restore_terms, verify
from streamproc.store.repository import RedisRepository
from streamproc.store.setup import Setup, save_setup

log = logging.getLogger(__name__)
_CHECK_SECONDS = 1


class LiveModels:
    def __init__(
        self, repository: RedisRepository, transport: Transport, options: WorkerOptions
    ) -> None:
        self._repository, self._transport, self._options = repository, transport, options
        self.by_term: dict[str, Model] = {}
        self.labeller, self.router = Labeller([], options.unsure_below), Router([])
        self._revision, self._token, self._checked = 0, "", 0.0

    def resume(self) -> None:
        """Makes sure of Redis, and restores from this copy whatever it has lost."""
        repository, options = self._repository, self._options
        emptied = not claim(repository.database)
        went_back = repository.revision() < self._revision
        if emptied or not self._token:
            configure(repository, options.terms, options.learning, self._transport.own_names())
            save_setup(repository.database, Setup(options.reading, options.unsure_below))
        if went_back:
            log.warning("Redis has come back %s", "empty" if emptied else "with older data")
            restore_terms(repository, self.by_term, self._revision)
        restore_models(repository, self.by_term)
        self._token = verify(repository, self._transport.announced)

    def refresh(self) -> None:
        """Takes up new models. Their events go out first, so no label names an unknown sense."""
        revision, now = self._repository.revision(), time.monotonic()
        if revision != self._revision or now - self._checked > _CHECK_SECONDS:
            if revision < self._revision or self._repository.database.verification() != self._token:
                raise OutOfStepError("Redis has restarted or been emptied")
            self._checked = now
        if revision == self._revision:
            return
        models = {}
        for term, version in self._repository.tracked().items():
            held = self.by_term.get(term)
            if held and held.version > version:
                raise OutOfStepError(f"Redis has lost a model of {term}")
            is_current = held and held.version == version
            models[term] = held if held and is_current else self._repository.model(term, version)
        self._announce()
        self.labeller.update(models.values())
        self.by_term, self.router, self._revision = models, Router.of(models.values()), revision

    def _announce(self) -> None:
        """One worker at a time, so that only a crash repeats an event."""
        repository = self._repository
        if repository.unannounced():
            with hold(repository.database, repository.database.key("announcing"), wait=True):
                if events := repository.unannounced():
                    self._transport.announce(events)
                    repository.announced(events)
