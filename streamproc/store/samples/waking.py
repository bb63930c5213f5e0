"""How a worker that waits for a learner wakes one."""

from streamproc.store.database import Database

_WAITING, _FINISHING = b"1", b"finishing"


def wake_learner(database: Database, is_finishing: bool = False) -> None:
    """A worker `is_finishing` once its input has ended."""
    key, word = database.key("wake"), _FINISHING if is_finishing else _WAITING
    database.redis.pipeline().lpush(key, word).ltrim(key, 0, 9).execute()


def wait_for_worker(database: Database, seconds: float) -> bool:
    """Sleeps until it is woken, or for so long. True if the worker that woke it is finishing."""
    woken = database.redis.blpop(database.key("wake"), seconds)
    return woken is not None and woken[1] == _FINISHING
