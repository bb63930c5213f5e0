"""Brings state that an earlier release wrote up to today's format."""

import logging
from collections.abc import Callable

from streamproc.errors import StreamprocError
from streamproc.store.database import FORMAT, Database
from streamproc.store.ledger import keywords
from streamproc.store.locks import hold
from streamproc.store.recovery import format_1, format_2
from streamproc.store.samples import candidates

log = logging.getLogger(__name__)

# The steps that lead from each format to the next, in order. A crash repeats them all.
STEPS: dict[int, list[Callable[[Database], None]]] = {
    1: [format_1.upgrade_deletions, candidates.migrate_from_1, format_1.upgrade_terms],
    2: [format_2.upgrade_models, format_2.upgrade_inputs, keywords.migrate_from_2],
}


def migrate(database: Database) -> None:
    """Blocks while another process migrates. Raises StreamprocError for an unknown format."""
    redis, key = database.redis, database.key
    _stored_format(database)
    with hold(database, key("migrating"), wait=True):
        while (found := _stored_format(database)) < FORMAT:
            log.info("Upgrading the state in Redis from format %d to %d", found, found + 1)
            for step in STEPS[found]:
                step(database)
            writes = redis.pipeline().set(key("format"), found + 1)
            # With another token, workers of the earlier release look at the format again and stop.
            if token := redis.get(key("verified")):
                writes.set(key("verified"), token + b"+")
            writes.execute()


def _stored_format(database: Database) -> int:
    found = database.stored_format() or str(FORMAT)
    if found not in map(str, [*STEPS, FORMAT]):
        raise StreamprocError(
            f"The state in Redis has format {found}, which needs a newer streamproc."
        )
    return int(found)
