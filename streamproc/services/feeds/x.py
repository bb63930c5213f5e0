"""X's filtered stream. Its rules are the user's own, and are neither read nor changed."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

import aiohttp

from streamproc.services.feeds.service import Service, Token, doubling, parse_url, stream_lines

DEFAULT_URL = "https://api.x.com/2/tweets/search/stream"

# Without these a post has no author or time, and a long post or a retweet is cut short.
_FIELDS = {
    "tweet.fields": "author_id,created_at,lang,note_tweet,referenced_tweets",
    "expansions": "author_id,referenced_tweets.id",
}


class X(Service):
    name = "X"
    silence = 30  # A blank line comes every 20 seconds.

    def __init__(self, url: str | None) -> None:
        self.url = parse_url(url or DEFAULT_URL)
        if self.url.path == "/":
            self.url = self.url.with_path(parse_url(DEFAULT_URL).path, keep_query=True)
        missing = {name: value for name, value in _FIELDS.items() if name not in self.url.query}
        self.url = self.url.extend_query(missing)
        self._token = Token("X_BEARER_TOKEN", "your app's bearer token from X's developer console")

    async def events(self, session: aiohttp.ClientSession) -> AsyncGenerator[bytes | None, None]:
        async with aclosing(stream_lines(session, self.url, self._token)) as lines:
            async for line in lines:
                yield line.strip() or None

    def delay(self, status: int | None, failures: int) -> float:
        if status is None:
            return min(16, 0.25 * failures)
        return doubling(60, failures, 960) if status == 429 else doubling(5, failures, 320)
