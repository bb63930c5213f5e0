"""Live feeds: a connection that is kept up in a thread, and a queue for its events."""

import asyncio
import logging
import threading
from collections import Counter, deque
from contextlib import aclosing, suppress

import aiohttp
from aiohttp.http import HttpProcessingError

from streamproc.errors import StreamprocError
from streamproc.services.addresses import is_loopback
from streamproc.services.feeds.bluesky import Jetstream
from streamproc.services.feeds.mastodon import Mastodon
from streamproc.services.feeds.service import RefusedError, Service
from streamproc.services.feeds.x import X

FEEDS = ("bluesky", "mastodon", "x")

MAX_QUEUED_BYTES = 32 * 2**20

log = logging.getLogger(__name__)


def open_feed(name: str, url: str | None, cursor: str | None) -> "Feed":
    """Start reading one of FEEDS, from its usual address unless `url` is given.

    `cursor` is one that `take` returned earlier. Raises StreamprocError if a token is missing.
    """
    if name == "bluesky":
        return Feed(Jetstream(url, cursor), cursor)
    if name == "mastodon":
        return Feed(Mastodon(url))
    if name == "x":
        return Feed(X(url))
    raise StreamprocError(f"There is no feed called {name!r}: use one of {', '.join(FEEDS)}.")


class Feed:
    """A service's events, for a caller that is not asynchronous.

    While the queue is full the socket is not read, which holds the server back.
    """

    def __init__(self, service: Service, cursor: str | None = None) -> None:
        self._service = service
        self._cursor = cursor
        self._queue: deque[bytes] = deque()
        self._queued_bytes = 0
        self._changed = threading.Condition()
        self._fatal: Exception | None = None
        self._closed = False
        self._has_connected = False
        self._failures: Counter[int | None] = Counter()  # in a row, by HTTP status
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._stay_connected())
        self._thread = threading.Thread(target=self._run, name="feed", daemon=True)
        self._thread.start()

    def take(self, limit: int, timeout: float) -> tuple[list[bytes], str | None]:
        """Up to `limit` events, and the cursor to save once they are safe.

        Waits up to `timeout` seconds for the first one, and never for more. Raises
        StreamprocError, once the queue is empty, if reconnecting cannot help.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._fatal or self._closed, timeout)
            if self._fatal and not self._queue:
                raise self._fatal
            events = [self._queue.popleft() for _ in range(min(limit, len(self._queue)))]
            self._queued_bytes -= sum(map(len, events))
        self._cursor = self._service.cursor_after(events) or self._cursor
        return events, self._cursor

    def close(self) -> None:
        """Disconnect. Events that were not taken lie after the last cursor."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        with suppress(RuntimeError):  # The loop has ended already.
            self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join(timeout=2)

    def _run(self) -> None:
        try:
            self._loop.run_until_complete(self._task)
        except asyncio.CancelledError:
            pass
        except Exception as error:
            with self._changed:
                self._fatal = error
                self._changed.notify_all()
        finally:
            self._loop.close()

    async def _stay_connected(self) -> None:
        service = self._service
        async with aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(),
            trust_env=not is_loopback(service.url.host),
            headers={"User-Agent": "streamproc"},
        ) as session:
            while True:
                status = None
                try:
                    await self._read_connection(session)
                    cause = "the server closed the connection"
                except TimeoutError:
                    cause = f"nothing came for {service.silence:g} s"
                except RefusedError as error:
                    status, cause = error.status, str(error)
                    if not self._has_connected and status < 500 and status not in (408, 429):
                        raise StreamprocError(
                            f"{service.url.host} gave no {service.name} stream ({cause}): "
                            "check the feed's address and settings."
                        ) from None
                except (aiohttp.ClientConnectorError, ConnectionError) as error:
                    cause = f"cannot reach {service.url.host} ({error.strerror or 'no answer'})"
                except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
                    # Only its kind, since the message may quote an address with a secret in it.
                    cause = f"the connection broke ({type(error).__name__})"
                self._failures[status] += 1
                delay = service.delay(status, self._failures[status])
                log.warning("%s: %s. Connecting again in %g s.", service.name, cause, delay)
                await asyncio.sleep(delay)

    async def _read_connection(self, session: aiohttp.ClientSession) -> None:
        service = self._service
        async with aclosing(service.events(session)) as events:
            with suppress(StopAsyncIteration):
                async with asyncio.timeout(service.silence):
                    await anext(events)
                self._has_connected = True
                log.info("%s: connected to %s.", service.name, service.url.host)
                while True:
                    async with asyncio.timeout(service.silence):
                        event = await anext(events)
                    # Only data ends the back-off: a server may accept and hang up at once.
                    self._failures.clear()
                    if event is not None:
                        await self._put(event)

    async def _put(self, event: bytes) -> None:
        with self._changed:
            self._queue.append(event)
            self._queued_bytes += len(event)
            self._changed.notify()
        while self._queued_bytes >= MAX_QUEUED_BYTES:
            await asyncio.sleep(0.02)
