"""Requests to relabel, on their way to whichever process writes an embedded run's files."""

from uuid import uuid4

import msgspec
from msgspec import Struct, field

from streamproc.store.database import Database

_REPLY_SECONDS = 600


class Request(Struct):
    """For these terms' posts from `since` on, or for all of them if it is None."""

    terms: list[str]
    since: str | None
    id: str = field(default_factory=lambda: uuid4().hex)


class Reply(Struct):
    """So many more labels are out. The last reply is `done`, or has an `error`."""

    labels: int = 0
    done: bool = False
    error: str | None = None


class Requests:
    def __init__(self, database: Database) -> None:
        self._redis, self._key_of = database.redis, database.key_of
        self._waiting = self._key_of("relabel", "requests")

    def send(self, request: Request) -> None:
        self._redis.rpush(self._waiting, msgspec.json.encode(request))

    def take(self) -> Request | None:
        found = self._redis.lpop(self._waiting)
        return msgspec.json.decode(found, type=Request) if found else None

    def reply(self, request: Request, reply: Reply) -> None:
        key = self._key_of("relabel", request.id)
        writes = self._redis.pipeline().rpush(key, msgspec.json.encode(reply))
        writes.expire(key, _REPLY_SECONDS).execute()

    def next_reply(self, request: Request) -> Reply | None:
        found = self._redis.lpop(self._key_of("relabel", request.id))
        return msgspec.json.decode(found, type=Reply) if found else None
