"""X's filtered stream. Its rules are the user's own, and are neither read nor changed."""

import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing

import aiohttp
import msgspec

from streamproc.services.feeds.service import (
    IN_STREAM,
    RefusedError,
    Service,
    Token,
    doubling,
    parse_url,
    readable,
    stream_lines,
)

DEFAULT_URL = "https://api.x.com/2/tweets/search/stream"

# Without these a post has no author or time, and a long post or a retweet is cut short.
_FIELDS = {
    "tweet.fields": "author_id,created_at,lang,note_tweet,referenced_tweets",
    "expansions": "author_id,referenced_tweets.id",
}

log = logging.getLogger(__name__)


class _Problem(msgspec.Struct):
    title: str | None = None
    detail: str | None = None
    connection_issue: str | None = None


class _Line(_Problem):
    data: msgspec.Raw = msgspec.Raw()
    errors: list[_Problem] | None = None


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
        # X says why before it hangs up. Other errors leave the stream open.
        error: RefusedError | None = None
        try:
            async with aclosing(stream_lines(session, self.url, self._token)) as lines:
                async for line in lines:
                    event = line.strip()
                    if event and (error := self._error_in(event)):
                        log.warning("X: %s.", error)
                        event = b""
                    yield event or None
        except aiohttp.ClientError:
            if error is None:
                raise
        if error:
            raise error

    def delay(self, status: int | None, failures: int) -> float:
        if status is None:
            return min(16, 0.25 * failures)
        return doubling(60, failures, 960) if status == 429 else doubling(5, failures, 320)

    def _error_in(self, line: bytes) -> RefusedError | None:
        try:
            found = msgspec.json.decode(line, type=_Line)
        except (ValueError, RecursionError):
            return None  # The readers make a dead letter of it.
        problem = found.errors[0] if found.errors else found
        if found.data or not (words := ": ".join(filter(None, (problem.title, problem.detail)))):
            return None
        # Too many connections is the same refusal, whether it comes as a status or as a line.
        status = 429 if problem.connection_issue else IN_STREAM
        return RefusedError(status, readable(self._token.hidden_in(words)).rstrip("."))
