"""The loop that feeds an archive and relabels it, and its form for an embedded run."""

import logging
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from redis import RedisError

from streamproc.archive import inbox
from streamproc.archive.archive import Archive
from streamproc.errors import StreamprocError
from streamproc.pipeline.archiving.present import ModelFollower
from streamproc.store.database import Database

log = logging.getLogger("streamproc.archive")

_IDLE_SECONDS, _RETRY_SECONDS, _TIDY_SECONDS = 0.25, 10, 60


def keep_archive(
    folder: Path, database: Database, take_in: Callable[[Archive, float], bool]
) -> None:
    """Runs until `take_in` returns False. That is told how many seconds it may wait for labels.

    New labels and relabelling take turns, so a large term holds up neither them nor other terms.
    """
    with closing(Archive(folder)) as archive:
        follower, is_relabelling, tidy_at = ModelFollower(archive, database), False, 0.0
        while take_in(archive, 0 if is_relabelling else _IDLE_SECONDS):
            is_relabelling = False
            with suppress(RedisError):
                follower.follow()
                is_relabelling = any(
                    follower.relabel_some(x, wait=False) for x in archive.waiting()
                )
            if time.monotonic() >= tidy_at:  # posts grow old even while no new ones come
                archive.tidy()
                tidy_at = time.monotonic() + _TIDY_SECONDS
        with suppress(RedisError):
            follower.follow()


def follow_embedded(state: Path, database: Database) -> None:
    """Never returns. A full disk is waited out, since the labels stay in the inbox."""

    def take_in(archive: Archive, seconds: float) -> bool:
        time.sleep(seconds)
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

    def take_in(archive: Archive, _: float) -> bool:
        inbox.take_in(state, archive)
        archive.tidy()
        return False

    keep_archive(state, database, take_in)
