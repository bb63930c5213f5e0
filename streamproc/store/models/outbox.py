"""Sense events that have yet to be published."""

from collections.abc import Callable, Sequence

import msgspec

from streamproc.senses.events import Event
from streamproc.store.database import Database
from streamproc.store.locks import hold


def announce(database: Database, publish: Callable[[Sequence[Event]], None]) -> None:
    """Publishes the events that wait. One process at a time, so that only a crash repeats one."""
    outbox = database.key("outbox")
    if database.redis.llen(outbox):
        with hold(database, database.key("announcing"), wait=True):
            if events := database.redis.lrange(outbox, 0, -1):
                publish([msgspec.json.decode(each, type=Event) for each in events])
                writes = database.redis.pipeline()
                for event in events:
                    writes.lrem(outbox, 1, event)
                writes.execute()
