"""Bluesky's Jetstream, in version 1 or 2 as the address says."""

import logging
import re
import time
from collections import deque
from collections.abc import AsyncGenerator, Sequence
from datetime import datetime

import aiohttp
import msgspec
from yarl import URL

from streamproc.errors import StreamprocError
from streamproc.posts.checks import MAX_MESSAGE_BYTES
from streamproc.posts.platforms.bluesky import COLLECTION
from streamproc.services.feeds.service import IN_STREAM, RefusedError, Service, parse_url, readable

DEFAULT_URL = "wss://jetstream2.us-east.bsky.network/subscribe"

_KEPT_SECONDS = 36 * 3600
_REWIND_US = 5_000_000  # Hosts see an event at slightly different times.
_ERROR_FRAME = re.compile(rb'\{\s*"\$type":\s*"error"')

log = logging.getLogger(__name__)


class _Payload(msgspec.Struct):
    seq: int | None = None
    time: datetime | None = None


class _Event(msgspec.Struct):
    time_us: int | None = None
    cursor: int | None = None  # the seq, which the newer server adds to version 1
    payload: _Payload | None = None


class Cursor(msgspec.Struct, frozen=True):
    """The last event taken. Its `seq` means nothing to another host."""

    host: str
    time_us: int
    seq: int | None
    format: int = 1


class Jetstream(Service):
    name = "Bluesky"
    silence = 30

    def __init__(self, url: str | None, cursor: str | None) -> None:
        self.url = parse_url(url or DEFAULT_URL)
        if self.url.path == "/":
            self.url = self.url.with_path("/subscribe", keep_query=True)
        self._is_v2 = "/xrpc/" in self.url.path
        self._host = f"{self.url.host}:{self.url.port}"
        self._cursor = _parse_cursor(cursor) if cursor else None
        self._latest: deque[bytes] = deque(maxlen=50)
        if self._cursor and self._cursor.time_us / 1e6 < time.time() - _KEPT_SECONDS:
            log.warning("Bluesky keeps about 36 hours of posts: some since the last run are gone.")

    async def events(self, session: aiohttp.ClientSession) -> AsyncGenerator[bytes | None, None]:
        resumed = self._cursor = self._last_cursor(self._latest) or self._cursor
        async with await self._connect(session) as socket:
            yield None
            async for message in socket:
                if message.type is aiohttp.WSMsgType.ERROR:
                    raise aiohttp.ClientError(message.data)
                event = message.data.encode() if isinstance(message.data, str) else message.data
                if _ERROR_FRAME.match(event):
                    raise RefusedError(IN_STREAM, readable(event.decode(errors="replace")))
                if resumed and (reached := self._last_cursor([event])):
                    if _was_taken(reached, resumed):
                        yield None
                        continue
                    if reached.time_us > resumed.time_us:
                        resumed = None
                self._latest.append(event)
                yield event

    def cursor_after(self, events: Sequence[bytes]) -> str | None:
        cursor = self._last_cursor(events)
        return msgspec.json.encode(cursor).decode() if cursor else None

    async def _connect(self, session: aiohttp.ClientSession) -> aiohttp.ClientWebSocketResponse:
        *others, last = self._addresses()
        try:
            for address in others:
                try:
                    return await session.ws_connect(address, max_msg_size=MAX_MESSAGE_BYTES)
                except aiohttp.WSServerHandshakeError as error:
                    if error.status != 400:
                        raise
                    log.warning(
                        "Bluesky refused the cursor as too old: some posts will be missing."
                    )
            return await session.ws_connect(last, max_msg_size=MAX_MESSAGE_BYTES)
        except aiohttp.WSServerHandshakeError as error:
            raise RefusedError(error.status) from None

    def _addresses(self) -> list[URL]:
        """Where to resume, best first: at the seq, at the time, and failing those, live."""
        name = "collections" if self._is_v2 else "wantedCollections"
        url = self.url if name in self.url.query else self.url.update_query({name: COLLECTION})
        cursor = self._cursor
        if cursor is None:
            return [url]
        if cursor.host != self._host:
            starts = [cursor.time_us - _REWIND_US]
        elif cursor.seq is not None:
            starts = [cursor.seq, cursor.time_us]
        else:
            starts = [cursor.time_us]
        return [*(url.update_query(cursor=start) for start in starts), url]

    def _last_cursor(self, events: Sequence[bytes]) -> Cursor | None:
        for raw in reversed(events):
            try:
                event = msgspec.json.decode(raw, type=_Event)
            except (ValueError, RecursionError):
                continue
            if event.payload and event.payload.seq is not None and event.payload.time:
                time_us = round(event.payload.time.timestamp() * 1e6)
                return Cursor(self._host, time_us, event.payload.seq)
            if event.time_us:
                return Cursor(self._host, event.time_us, event.cursor)
        return None


def _was_taken(event: Cursor, last: Cursor) -> bool:
    """A cursor is inclusive, and the newer server starts one that is a time up to an hour early."""
    if event.host != last.host:
        return event.time_us < last.time_us - _REWIND_US
    if event.seq is not None and last.seq is not None and event.seq > last.seq:
        return False
    return event.time_us <= last.time_us


def _parse_cursor(text: str) -> Cursor:
    try:
        cursor = msgspec.json.decode(text, type=Cursor)
    except ValueError:
        cursor = None
    if cursor is None or cursor.format != 1:
        raise StreamprocError(
            "The saved Bluesky cursor is not one this version can read: remove it."
        )
    return cursor
