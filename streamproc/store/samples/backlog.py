"""How far the learner is behind on each term."""

from collections.abc import Collection
from dataclasses import dataclass

from streamproc.store.database import Database, as_numbers
from streamproc.store.keys import SharedKey

_KEYS: tuple[SharedKey, ...] = "waiting", "reviewed", "fitted-at", "reviewed-at", "looked"


@dataclass(frozen=True, slots=True)
class Backlog:
    """How many of a term's posts have come since the learner's last round, and before it.

    The learner has `looked` at that many of those waiting, and found nothing new in them.
    """

    waiting: int
    reviewed: int
    has_model: bool
    reviewed_at: int = 0
    looked: int = 0


def read_backlogs(database: Database, terms: Collection[str] | None = None) -> dict[str, Backlog]:
    """Those of these terms, or of all that have posts waiting."""
    if terms is None:
        waiting = as_numbers(database.redis.hgetall(database.key("waiting")))
        terms = [term for term, count in waiting.items() if count > 0]
    if not terms:
        return {}
    reads = database.redis.pipeline()
    for name in _KEYS:
        reads.hmget(database.key(name), list(terms))
    return {
        term: Backlog(int(new or 0), int(old or 0), int(fit or 0) > 0, int(at or 0), int(seen or 0))
        for term, new, old, fit, at, seen in zip(terms, *reads.execute(), strict=True)
    }
