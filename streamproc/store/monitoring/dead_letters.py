"""Why messages became dead letters, for `status`."""

from collections import Counter
from collections.abc import Sequence

from streamproc.store.database import Database

# A reason may quote the input, so there is no end to them.
MOST_REASONS = 100


def count_reasons(database: Database, reasons: Sequence[str]) -> None:
    if reasons:
        key, writes = database.key("dead-letter-reasons"), database.redis.pipeline()
        for reason, count in Counter(reasons).most_common(MOST_REASONS):
            writes.zincrby(key, count, reason)
        writes.zremrangebyrank(key, 0, -1 - MOST_REASONS).execute()


def commonest_reason(database: Database) -> str | None:
    found = database.redis.zrevrange(database.key("dead-letter-reasons"), 0, 0)
    return found[0].decode() if found else None
