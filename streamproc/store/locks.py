"""Locks that lapse soon after their holder has died or frozen."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from uuid import uuid4

from redis import RedisError

from streamproc.store.database import Database

LAPSE_SECONDS = 6
Lock = AbstractContextManager[str | None]


@contextmanager
def hold(database: Database, key: str, wait: bool) -> Iterator[str | None]:
    """Gives the token that is now the key's value, or None if another has the lock."""
    lock = database.redis.lock(key, LAPSE_SECONDS, sleep=0.02, thread_local=False)
    token, done = uuid4().hex, threading.Event()

    def renew() -> None:
        with suppress(RedisError):
            while not done.wait(1):
                lock.reacquire()

    if not lock.acquire(blocking=wait, token=token):
        yield None
        return
    threading.Thread(target=renew, daemon=True).start()
    try:
        yield token
    finally:
        done.set()
        with suppress(RedisError):
            lock.release()


def learning(database: Database, term: str) -> Lock:
    """The lease of the one learner that may refit a term."""
    return hold(database, database.key_of("lease", term), wait=False)


def teaching(database: Database, term: str, wait: bool) -> Lock:
    return hold(database, database.key_of("teaching", term), wait)


def using_changelog(database: Database) -> Lock:
    return hold(database, database.key_of("changelog", "lock"), wait=True)
