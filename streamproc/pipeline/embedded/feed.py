"""A live feed as the input of an embedded run. It is a service of the app, on its event loop."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack

import msgspec

from streamproc.pipeline.embedded.source import GATHER_SECONDS, IDLE_SECONDS
from streamproc.pipeline.transport import Checkpoints
from streamproc.posts.messages import read_messages
from streamproc.posts.record import Batch, ReadOptions
from streamproc.services.feeds.feed import Feed


class FeedInput:
    repeatable = has_ended = _is_ending = False

    def __init__(self, name: str, url: str | None, reading: ReadOptions) -> None:
        self.name, self._url, self._reading = name, url, reading
        self._cursor, self._connection = "", AsyncExitStack()

    def start(self, checkpoints: Mapping[str, str]) -> None:
        self._cursor = checkpoints.get(f"input {self.name}", "")

    async def __aenter__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._feed = Feed(self.name, self._url, msgspec.json.decode(self._cursor or "null"))
        await self._connection.enter_async_context(self._feed)

    async def __aexit__(self, *_: object) -> None:
        await self._connection.aclose()

    def take(self, limit: int) -> tuple[Batch, Checkpoints]:
        time.sleep(GATHER_SECONDS)
        messages, cursor = asyncio.run_coroutine_threadsafe(self._take(limit), self._loop).result()
        if not messages:
            return Batch(), {}
        old, self._cursor = self._cursor, msgspec.json.encode(cursor).decode()
        return read_messages(messages, self._reading), {f"input {self.name}": (old, self._cursor)}

    def end(self) -> None:
        self._is_ending = True

    def close(self) -> None:
        pass

    async def _take(self, limit: int) -> tuple[list[bytes], object]:
        if is_ending := self._is_ending:
            await self._connection.aclose()
        messages, cursor = await self._feed.take(limit, IDLE_SECONDS)
        self.has_ended = is_ending and not messages
        return messages, cursor
