"""Requests to go through past input for some terms. They last until a worker has met them."""

import time
from collections.abc import Sequence
from typing import Literal
from uuid import uuid4

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from streamproc.store.database import Database
from streamproc.store.locks import Lock, hold
from streamproc.store.setup import read_setups

_KEPT_SECONDS = 86_400
State = Literal["waiting", "reading", "learning", "labelling", "done", "failed"]


class Progress(Struct):
    """`share` is of the work of that state, and `labels` counts those published so far.

    So many posts have `changed`, by gaining a term or losing one. `gap` says what part of the
    input could not be read again.
    """

    state: State = "waiting"
    share: float = 0.0
    labels: int = 0
    error: str | None = None
    changed: int = 0
    gap: str | None = None


class Request(Struct):
    """For the posts that these terms have missed or lost, or with `relabels` for all of theirs.

    `input` is a topic, or "" for an embedded run's file. A post with no time is never too old.
    """

    input: str
    terms: list[str]
    since: str | None = None
    relabels: bool = False
    id: str = field(default_factory=lambda: uuid4().hex)
    asked_at: float = field(default_factory=time.time)
    progress: Progress = field(default_factory=Progress)


_decode = msgspec.json.Decoder(Request).decode


class Requests:
    """Every method blocks, and may raise RedisError."""

    def __init__(self, database: Database) -> None:
        self._database, self._redis = database, database.redis
        self._all, self._open = database.key("pasts"), database.key("pasts-open")

    def add(self, request: Request) -> Request:
        """Also drops the old requests that turned out to have nothing to do."""
        for old in self.all():
            if old.progress == Progress("done", 1) and time.time() - old.asked_at > _KEPT_SECONDS:
                self.drop(old)
        writes = self._redis.pipeline().hset(self._all, request.id, msgspec.json.encode(request))
        # A new revision has workers copy the request to the changelog.
        writes.sadd(self._open, request.id).incr(self._database.key("revision")).execute()
        return request

    def all(self) -> list[Request]:
        """Oldest first."""
        return sorted(map(_decode, self._redis.hvals(self._all)), key=lambda each: each.asked_at)

    def open(self) -> list[Request]:
        ids = self._database.members(self._open)
        return [each for each in self.all() if each.id in ids] if ids else []

    def next_open(self, input: str) -> Request | None:
        return next((each for each in self.open() if each.input == input), None)

    def put_back(self, request: Request) -> None:
        """Opens a request again, if Redis has lost it."""
        if not self._redis.hget(self._all, request.id):
            self.add(replace(request, progress=Progress()))

    def report(self, request: Request) -> None:
        """Stores its progress. A request that is done or has failed is closed."""
        if self._redis.sismember(self._open, request.id):
            writes = self._redis.pipeline().hset(
                self._all, request.id, msgspec.json.encode(request)
            )
            if request.progress.state in ("done", "failed"):
                writes.srem(self._open, request.id)
            writes.execute()

    def drop(self, request: Request) -> None:
        writes = self._redis.pipeline().hdel(self._all, request.id).srem(self._open, request.id)
        writes.hdel(self._database.key("marks"), checkpoint_name(request)).execute()

    def lease(self, input: str, wait: bool) -> Lock:
        """That of the one process that may work on this input's requests."""
        return hold(self._database, self._database.key_of("past", input), wait)

    def is_leased(self, input: str, token: str) -> bool:
        return bool(self._redis.get(self._database.key_of("past", input)) == token.encode())


def checkpoint_name(request: Request) -> str:
    return f"past {request.id}"


def keeps_past(database: Database) -> bool:
    """Whether the workers read a topic or a file, and not a pipe or a live feed."""
    return any(setup.kafka or setup.file for setup in read_setups(database).values())


def ask_for_past(
    database: Database, terms: str | Sequence[str], since: str | None = None
) -> list[Request]:
    """Leaves a request for each input that keeps its past. Terms are spelt as they are tracked."""
    inputs = [name for name, setup in read_setups(database).items() if setup.kafka or setup.file]
    listed = [terms] if isinstance(terms, str) else list(terms)
    return [Requests(database).add(Request(name, listed, since)) for name in inputs]


def past_progress(database: Database) -> dict[str, Progress]:
    """That of each term's latest request."""
    asked = [request for request in Requests(database).all() if not request.relabels]
    return {term: request.progress for request in asked for term in request.terms}
