"""Notices a state folder that was restored from a backup, and keeps its sense ids from a reuse.

Nothing in a backup says which ids were given out after it. Only the clock bounds their number.
"""

import logging
import time
from pathlib import Path

from msgspec.structs import replace

from streamproc.store.database import Database

log = logging.getLogger(__name__)
# A first model has fewer new senses than the first, and no term makes them at the second's rate.
_IDS_AT_ONCE, _IDS_A_SECOND = 100, 10


def write_stamped(database: Database, path: Path, text: str) -> None:
    """Writes a file, and notes in Redis when its inode changed, which no copy can reproduce."""
    path.write_text(text)
    database.redis.set(database.key("stamp"), path.stat().st_ctime_ns)


def was_ever_copied(database: Database) -> bool:
    return bool(database.redis.exists(database.key("skipped-ids")))


def skip_ids_if_restored(database: Database, path: Path) -> None:
    """`path` is the file that `write_stamped` wrote last."""
    stamp = int(database.redis.get(database.key("stamp")) or 0)
    if not stamp or (path.exists() and path.stat().st_ctime_ns == stamp):
        return
    skipped = _IDS_AT_ONCE + int(_IDS_A_SECOND * max(time.time() - stamp / 1e9, 0))
    log.info("%s is a copy: new senses get high numbers, which the original lacks", path.parent)

    from streamproc.senses.model import Model  # slow to import, and seldom needed
    from streamproc.store.models.repository import RedisRepository

    def skipping(model: Model) -> Model:
        senses, topics = model.senses_made + skipped, model.topics_made + skipped
        return replace(model, senses_made=senses, topics_made=topics)

    repository = RedisRepository(database)
    for term in database.numbers(database.key("versions")):
        repository.overwrite(term, skipping)
    database.redis.incrby(database.key("skipped-ids"), skipped)
