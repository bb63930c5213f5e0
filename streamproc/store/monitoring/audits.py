"""The published figures of the feeds that a teacher watches."""

from collections.abc import Sequence

import msgspec

from streamproc.audit.watch import DAY, Watched
from streamproc.senses.counts.periods import iso_time
from streamproc.store.database import Database

_decode = msgspec.json.Decoder(list[Watched]).decode


def publish_watched(database: Database, term: str, feeds: Sequence[Watched]) -> None:
    if feeds:
        database.redis.hset(database.key("watched"), term, msgspec.json.encode(feeds))
    else:
        database.redis.hdel(database.key("watched"), term)


def read_watched(database: Database, terms: Sequence[str], now: float) -> dict[str, list[Watched]]:
    """Leaves out figures that no worker with a teacher has looked at for a day."""
    found = database.redis.hmget(database.key("watched"), terms) if terms else []
    return {
        term: [each for each in _decode(packed or b"[]") if each.updated > iso_time(now - DAY)]
        for term, packed in zip(terms, found, strict=True)
    }
