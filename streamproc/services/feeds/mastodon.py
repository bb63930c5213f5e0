"""A Mastodon server's stream of server-sent events. It has no way to resume."""

import os
from collections.abc import AsyncGenerator
from contextlib import aclosing

import aiohttp
from yarl import URL

from streamproc.errors import StreamprocError
from streamproc.posts.platforms.mastodon import ServerSentEvents
from streamproc.services.feeds.service import RefusedError, Service, Token, parse_url, stream_lines

_STREAMING = "/api/v1/streaming"


class Mastodon(Service):
    name = "Mastodon"
    silence = 45  # A heartbeat comes every 15 seconds.

    def __init__(self, url: str | None) -> None:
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

    async def events(self, session: aiohttp.ClientSession) -> AsyncGenerator[bytes | None, None]:
        events = ServerSentEvents()
        address = await self._stream_address(session)
        async with aclosing(stream_lines(session, address, self._token)) as lines:
            async for line in lines:
                yield events.read(line)

    async def _stream_address(self, session: aiohttp.ClientSession) -> URL:
        path = self.url.path.rstrip("/")
        if path.startswith(f"{_STREAMING}/"):
            return self.url
        host = self.url if path == _STREAMING else await self._streaming_host(session)
        # A WebSocket address names its stream in the query, as in ?stream=public:local.
        stream = self.url.query.get("stream", "public").replace(":", "/")
        query = self.url.without_query_params("stream").query
        return host.with_path(f"{_STREAMING}/{stream}").with_query(query)

    async def _streaming_host(self, session: aiohttp.ClientSession) -> URL:
        async with session.get(self.url.with_path("/api/v2/instance")) as response:
            if response.status == 429 or response.status >= 500:
                raise RefusedError(response.status)
            try:
                instance = await response.json(content_type=None)
                return parse_url(instance["configuration"]["urls"]["streaming"])
            except (ValueError, LookupError, TypeError):
                return self.url  # Other servers that speak this API stream from the same host.
