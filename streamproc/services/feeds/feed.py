"""A live feed: a connection that is kept up on the caller's event loop, and its waiting events."""

import asyncio
import logging
import time
from collections import Counter, deque
from contextlib import aclosing, suppress
from typing import Self

import aiohttp
from aiohttp.http import HttpProcessingError

from streamproc.errors import StreamprocError
from streamproc.services.addresses import is_loopback
from streamproc.services.agent import user_agent
from streamproc.services.feeds.bluesky import Jetstream
from streamproc.services.feeds.mastodon import Mastodon
from streamproc.services.feeds.service import RefusedError, Service
from streamproc.services.feeds.x import X

FEEDS = ("bluesky", "mastodon", "x")

MAX_QUEUED_BYTES = 32 * 2**20

log = logging.getLogger(__name__)


class Feed:
    """One of FEEDS, read from its usual address unless `url` is given.

    It is connected inside `async with`, and `take` still gives the waiting events afterwards.
    While too many wait the socket is not read, which holds the server back. `cursor` is one that
    `take` returned earlier. Raises StreamprocError for a missing token or a damaged cursor.
    """

    def __init__(self, name: str, url: str | None, cursor: str | None) -> None:
        self._service = _service(name, url, cursor)
        self._cursor = cursor
        self._queue: deque[bytes] = deque()
        self._queued_bytes = 0
        self._has_news, self._has_room = asyncio.Event(), asyncio.Event()
        self._has_connected = False
        self._failures: Counter[int | None] = Counter()  # in a row, by HTTP status
        self._reading: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        self._reading = asyncio.create_task(self._stay_connected())
        self._reading.add_done_callback(lambda _: self._has_news.set())
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._reading is not None:
            self._reading.cancel()
            await asyncio.gather(self._reading, return_exceptions=True)

    async def take(self, limit: int, timeout: float) -> tuple[list[bytes], str | None]:
        """Up to `limit` events, and the cursor to save once they are safe.

        Waits up to `timeout` seconds for the first one, and never for more. Raises
        StreamprocError, once no event waits, if reconnecting cannot help. Cancelling loses nothing.
        """
        reading = self._reading
        if not self._queue and not (reading and reading.done()):
            self._has_news.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await self._has_news.wait()
        if not self._queue and reading and reading.done() and not reading.cancelled():
            reading.result()
        events = [self._queue.popleft() for _ in range(min(limit, len(self._queue)))]
        self._queued_bytes -= sum(map(len, events))
        self._has_room.set()
        self._cursor = self._service.cursor_after(events) or self._cursor
        return events, self._cursor

    async def _stay_connected(self) -> None:
        # Not tenacity, which counts attempts: X asks for a count of each kind of failure, and a
        # connection that works starts them all again.
        service = self._service
        async with aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(),
            trust_env=not is_loopback(service.url.host),
            headers={"User-Agent": user_agent()},
        ) as session:
            while True:
                status, cause = await self._read_until_failure(session)
                self._failures[status] += 1
                delay = service.delay(status, self._failures[status])
                log.warning("%s: %s. Connecting again in %g s.", service.name, cause, delay)
                await asyncio.sleep(delay)

    async def _read_until_failure(self, session: aiohttp.ClientSession) -> tuple[int | None, str]:
        """The HTTP status, if the server gave one, and the cause in words."""
        service = self._service
        try:
            await self._read_connection(session)
        except TimeoutError:
            return None, f"nothing came for {service.silence:g} s"
        except RefusedError as error:
            if not self._has_connected and error.status < 500 and error.status not in (408, 429):
                raise StreamprocError(
                    f"{service.url.host} gave no {service.name} stream ({error}): "
                    "check the feed's address and settings."
                ) from None
            return error.status, str(error)
        except (aiohttp.ClientConnectorError, ConnectionError) as error:
            return None, f"cannot reach {service.url.host} ({error.strerror or 'no answer'})"
        except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
            # Only its kind, since the message may quote an address with a secret in it.
            return None, f"the connection broke ({type(error).__name__})"
        return None, "the server closed the connection"

    async def _read_connection(self, session: aiohttp.ClientSession) -> None:
        service = self._service
        async with aclosing(service.events(session)) as events:
            with suppress(StopAsyncIteration):
                async with asyncio.timeout(service.silence):
                    await anext(events)
                self._has_connected = True
                log.info("%s: connected to %s.", service.name, service.url.host)
                proven = time.monotonic() + service.silence
                while True:
                    async with asyncio.timeout(service.silence):
                        event = await anext(events)
                    # A server may accept, send a heartbeat and hang up, again and again.
                    if event is not None or time.monotonic() > proven:
                        self._failures.clear()
                    if event is not None:
                        await self._put(event)

    async def _put(self, event: bytes) -> None:
        self._queue.append(event)
        self._queued_bytes += len(event)
        self._has_news.set()
        while self._queued_bytes >= MAX_QUEUED_BYTES:
            self._has_room.clear()
            await self._has_room.wait()


def _service(name: str, url: str | None, cursor: str | None) -> Service:
    if name == "bluesky":
        return Jetstream(url, cursor)
    if name == "mastodon":
        return Mastodon(url, cursor)
    if name == "x":
        return X(url)
    raise StreamprocError(f"There is no feed called {name!r}: use one of {', '.join(FEEDS)}.")
