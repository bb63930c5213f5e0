"""The loop that feeds an archive, and its form for an embedded run."""

import logging
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from redis import RedisError

from streamproc.archive import inbox
from streamproc.archive.archive import Archive
from streamproc.errors import StreamprocError
from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository

log = logging.getLogger("streamproc.archive")

_IDLE_SECONDS, _RETRY_SECONDS = 0.25, 10


class ModelFollower:
    """Brings the names, merges and answers in Redis to an archive."""

    def __init__(self, archive: Archive, database: Database) -> None:
        self._archive, self._repository = archive, RedisRepository(database)
        self._revision, self._versions = -1, dict[str, int]()

    def catch_up(self) -> None:
        """Does nothing while Redis is down."""
        repository = self._repository
        with suppress(RedisError):
            if (revision := repository.revision()) != self._revision:
                for term, version in repository.tracked().items() - self._versions.items():
                    self._archive.follow_model(repository.model(term), repository.history(term))
                    self._versions[term] = version
                self._revision = revision


def keep_archive(
    folder: Path, database: Database | None, take_in: Callable[[Archive], bool]
) -> None:
    """Runs until `take_in`, which may wait a moment for labels, returns False."""
    with closing(Archive(folder)) as archive:
        models = ModelFollower(archive, database) if database else None
        goes_on = True
        while goes_on:
            goes_on = take_in(archive)
            archive.tidy()
            if models:
                models.catch_up()


def follow_embedded(state: Path, database: Database) -> None:
    """Never returns. A full disk is waited out, since the labels stay in the inbox."""

    def take_in(archive: Archive) -> bool:
        time.sleep(_IDLE_SECONDS)
        inbox.take_in(state, archive)
        return True

    while True:
        try:
            keep_archive(state, database, take_in)
        except StreamprocError as error:
            log.warning("%s Trying again in %d seconds.", error, _RETRY_SECONDS)
            time.sleep(_RETRY_SECONDS)


def finish_embedded(state: Path, database: Database) -> None:
    """Takes in the rest at the end of a run, so that no deleted post's text waits in the inbox."""

    def take_in(archive: Archive) -> bool:
        inbox.take_in(state, archive)
        return False

    keep_archive(state, database, take_in)
