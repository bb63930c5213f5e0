"""A Mastodon server's stream of server-sent events."""

import logging
import math
import os
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress

import aiohttp
import msgspec
from yarl import URL

from streamproc.errors import StreamprocError
from streamproc.posts.platforms.mastodon import ServerSentEvents
from streamproc.services.feeds.mastodon_timeline import (
    MOST_PAGES,
    PAGE_SIZE,
    Status,
    Timeline,
    newest,
    timeline_of,
)
from streamproc.services.feeds.service import RefusedError, Service, Token, parse_url, stream_lines

_STREAMING = "/api/v1/streaming"
_SIDES = ("local", "remote")
_NO_POSTS_SECONDS = 120

log = logging.getLogger(__name__)


class _Urls(msgspec.Struct):
    streaming: str | None = None


class _Access(msgspec.Struct):
    live_feeds: dict[str, str] = {}
    hashtag_feeds: dict[str, str] = {}


class _Configuration(msgspec.Struct):
    urls: _Urls = msgspec.field(default_factory=_Urls)
    timelines_access: _Access = msgspec.field(default_factory=_Access)


class _Instance(msgspec.Struct):
    configuration: _Configuration


class _Event(msgspec.Struct):
    event: str
    payload: str


class Cursor(msgspec.Struct, frozen=True):
    """The newest post taken. Its `id` means nothing to another timeline."""

    timeline: str
    id: str


class Mastodon(Service):
    name = "Mastodon"
    silence = 45  # A heartbeat comes every 15 seconds.

    def __init__(self, url: str | None, cursor: str | None) -> None:
        # A token belongs to one server, so there is no default one to send it to.
        url = url or os.environ.get("MASTODON_URL")
        if not url:
            raise StreamprocError(
                "Set MASTODON_URL to your server's address, and MASTODON_ACCESS_TOKEN to a token."
            )
        self.url = parse_url(url)
        self._token = Token(
            "MASTODON_ACCESS_TOKEN",
            "a token with the read:statuses scope, from Preferences > Development on your server",
        )
        path = self.url.path.rstrip("/")
        self._is_full_address = path.startswith(f"{_STREAMING}/")
        # A WebSocket address names its stream in the query, as in ?stream=public:local.
        named = self.url.query.get("stream", "public").replace(":", "/")
        self._stream = path.removeprefix(f"{_STREAMING}/") if self._is_full_address else named
        address = timeline_of(self.url.origin(), self._stream, self.url.query)
        self._timeline = Timeline(address, self._token) if address else None
        # The newest posts that `events` has yielded and that the caller has taken.
        self._yielded = self._taken = _id_in_cursor(cursor, str(address))
        self._fetched: dict[str, None] = {}  # ids that came from the timeline, oldest first

    async def events(self, session: aiohttp.ClientSession) -> AsyncGenerator[bytes | None, None]:
        events = ServerSentEvents()
        address = await self._stream_address(session)
        # A streaming host of its own does not say whether the feed is off, but this shows it.
        suspect = time.monotonic() + _NO_POSTS_SECONDS if "/public" in address.path else math.inf
        async with aclosing(stream_lines(session, address, self._token)) as lines:
            # The stream is open before the gap is read, so that no post falls between the two.
            await anext(lines)
            yield None
            async with aclosing(self._missed(session)) as missed:
                async for event in missed:
                    yield event
            async for line in lines:
                if line.startswith(b"event") and line.endswith(b"update"):
                    suspect = math.inf
                elif time.monotonic() > suspect:
                    suspect = math.inf
                    log.warning("Mastodon: no post has come. The public feed may be turned off.")
                id = _id_of_post(event := events.read(line))
                self._yielded = newest([self._yielded, id])
                yield None if id in self._fetched else event

    def cursor_after(self, events: Sequence[bytes]) -> str | None:
        self._taken = newest([self._taken, *map(_id_of_post, events)])
        if not (self._timeline and self._taken):
            return None
        return msgspec.json.encode(Cursor(str(self._timeline.url), self._taken)).decode()

    async def _missed(self, session: aiohttp.ClientSession) -> AsyncGenerator[bytes | None, None]:
        if not (self._timeline and self._yielded):
            return
        self._fetched = dict.fromkeys(list(self._fetched)[-MOST_PAGES * PAGE_SIZE :])
        async for status in self._timeline.posts_after(session, self._yielded):
            event = status and msgspec.json.encode(
                _Event("update", status.decode(errors="replace"))
            )
            if id := _id_of_post(event):
                self._yielded, self._fetched[id] = id, None
            yield event

    async def _stream_address(self, session: aiohttp.ClientSession) -> URL:
        path, stream = self.url.path.rstrip("/"), self._stream
        if self._is_full_address:
            if stream.startswith("public"):
                self._check_access(await self._configuration(session), stream, insisted=True)
            return self.url
        host = self.url
        if path != _STREAMING or stream.startswith("public"):
            configuration = await self._configuration(session)
            self._check_access(configuration, stream, insisted=False)
            if path != _STREAMING and configuration.urls.streaming:
                host = parse_url(configuration.urls.streaming)
        query = self.url.without_query_params("stream").query
        return host.with_path(f"{_STREAMING}/{stream}").with_query(query)

    async def _configuration(self, session: aiohttp.ClientSession) -> _Configuration:
        async with session.get(self.url.with_path("/api/v2/instance")) as response:
            if response.status == 429 or response.status >= 500:
                raise RefusedError(response.status)
            try:
                return msgspec.json.decode(await response.read(), type=_Instance).configuration
            except ValueError:
                return _Configuration()  # Other servers with this API stream from the same host.

    def _check_access(self, configuration: _Configuration, stream: str, insisted: bool) -> None:
        """A feed that is off still connects, and then sends posts only to the server's staff."""
        access = configuration.timelines_access
        kind, *parts = stream.split("/")
        feeds = {"public": access.live_feeds, "hashtag": access.hashtag_feeds}.get(kind, {})
        wanted = [side for side in _SIDES if side in parts] or list(_SIDES)
        off = [side for side in wanted if feeds.get(side) == "disabled"]
        turned_off = f"{self.url.host} has turned its {kind} feed off"
        if off == wanted:
            origin = self.url.origin()
            offers = [f"'{origin}/?stream=user' gives the accounts and hashtags that you follow"]
            if any(access.hashtag_feeds.get(side) != "disabled" for side in _SIDES):
                offers.insert(0, f"'{origin}/?stream=hashtag&tag=NAME' gives one hashtag's posts")
            message = f"{turned_off}. As the feed address, {', and '.join(offers)}."
            if not insisted:
                raise StreamprocError(message)
            log.warning("%s", message)
        elif off:
            log.warning("%s for %s posts, so those will not come.", turned_off, off[0])


def _id_of_post(event: bytes | None) -> str | None:
    """Only of a new post. The readers make a dead letter of one that is malformed."""
    if event and (found := msgspec.json.decode(event, type=_Event)).event == "update":
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(found.payload, type=Status).id
    return None


def _id_in_cursor(text: str | None, timeline: str) -> str | None:
    try:
        cursor = msgspec.json.decode(text or "null", type=Cursor | None)
    except ValueError:
        raise StreamprocError(
            "The saved Mastodon cursor is not one this version can read: remove it."
        ) from None
    return cursor.id if cursor and cursor.timeline == timeline else None
