"""Brings an archive up to the models in Redis: their names, merges and corrections."""

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from streamproc.archive import inbox
from streamproc.archive.archive import Archive
from streamproc.archive.terms import ArchiveStatus
from streamproc.errors import StreamprocError
from streamproc.store.database import Database
from streamproc.store.models.versions import model_versions

if TYPE_CHECKING:
    from streamproc.senses.model import Model

# A command relabels this many posts before it answers, which takes a few seconds.
MOST_WAITED_FOR = 150_000


class ModelFollower:
    """Its methods block, and raise RedisError. Models are slow to import, and are loaded only when
    there is news."""

    def __init__(self, archive: Archive, database: Database) -> None:
        self._archive, self._database = archive, database

    def follow(self, terms: Collection[str] | None = None) -> None:
        """Notes what has changed in these terms, or in all. It relabels nothing."""
        for term, _ in model_versions(self._database).items() - self._archive.followed().items():
            if terms is None or term in terms:
                self._archive.follow_model(self._model(term))

    def relabel_some(self, term: str, wait: bool = True) -> bool:
        """False if it could do nothing, as while Redis has lost the model."""
        from streamproc.senses.labelling.labeller import Labeller
        from streamproc.store.setup import read_setup

        model = self._model(term)
        self._archive.follow_model(model, wait)
        labeller = Labeller([model], read_setup(self._database).unsure_below)
        return self._archive.relabel_some(labeller, wait)

    def _model(self, term: str) -> "Model":
        from streamproc.store.models.repository import RedisRepository

        return RedisRepository(self._database).model(term)


def require_archive(state: Path) -> None:
    if not inbox.expects_archive(state):
        raise StreamprocError(
            f"{state} has no archive. Give the --state of an embedded run that keeps one or, "
            "on Kafka, of `streamproc archive`."
        )


def bring_up_to_date(
    archive: Archive,
    database: Database,
    terms: Collection[str],
    wait: bool,
    show: Callable[[str, ArchiveStatus], None] = lambda *_: None,
) -> None:
    """Relabels what is waiting, whether or not a follower is at it too. Without `wait` it leaves a
    term for which that would take long. `show` is told how far it is."""
    follower = ModelFollower(archive, database)
    follower.follow(terms)
    for term in terms:
        while 0 < archive.term(term).waiting <= (math.inf if wait else MOST_WAITED_FOR):
            if not follower.relabel_some(term):
                break
            if (status := archive.status(term)).waiting:
                show(term, status)


@contextmanager
def open_archive(
    state: Path, database: Database | None, terms: Collection[str], wait: bool = False
) -> Iterator[Archive]:
    """With all that a run has left for it, and these terms brought up to date."""
    require_archive(state)
    with closing(Archive(state)) as archive:
        inbox.take_in(state, archive)
        if database:
            bring_up_to_date(archive, database, terms, wait)
        yield archive
