"""What a live feed needs to know about a service, and what the services have in common."""

import os
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence

import aiohttp
from yarl import URL

from streamproc.errors import StreamprocError
from streamproc.services.addresses import is_loopback

_LONGEST_LINE = 2**22
IN_STREAM = 200  # the status of an error that comes inside a stream


class RefusedError(Exception):
    """The server answered with an HTTP error, or ended its stream with an error of its own."""

    def __init__(self, status: int, detail: str = "") -> None:
        cause = "the server sent an error" if status == IN_STREAM else f"HTTP {status}"
        super().__init__(cause + (f": {detail}" if detail else ""))
        self.status = status


class Service(ABC):
    """One service's protocol. Reconnecting and queueing are the feed's business."""

    name: str
    url: URL
    silence: float
    """Seconds without an event or a heartbeat, after which a connection counts as dead."""

    @abstractmethod
    def events(self, session: aiohttp.ClientSession) -> AsyncGenerator[bytes | None, None]:
        """Yield None on connecting, then the events not yet yielded, and None for a heartbeat."""

    def cursor_after(self, events: Sequence[bytes]) -> str | None:
        """The cursor that resumes after these events, if there is one."""
        return None

    def delay(self, status: int | None, failures: int) -> float:
        """Seconds to wait after so many failures in a row, the last with this HTTP status."""
        return doubling(10, failures, 300) if status == 429 else doubling(0.5, failures, 30)


def doubling(first: float, failures: int, longest: float) -> float:
    return min(longest, first * 2.0 ** min(failures - 1, 16))


def readable(reply: str) -> str:
    """A server's words, fit for one line of a log."""
    return "".join(filter(str.isprintable, " ".join(reply[:1000].split())))[:300]


def parse_url(text: str) -> URL:
    """An address as a user typed it, with HTTP's schemes standing for a WebSocket's too."""
    try:
        url = URL(text if "://" in text else f"https://{text}")
        scheme = {"ws": "http", "wss": "https"}.get(url.scheme, url.scheme)
        if url.host and scheme in ("http", "https"):
            return url.with_scheme(scheme)
    except ValueError:
        pass
    raise StreamprocError("The feed's address must be an https://, wss://, http:// or ws:// URL.")


class Token:
    """A bearer token from the environment, which is never sent in the clear or shown."""

    def __init__(self, variable: str, where_from: str) -> None:
        self.variable = variable
        self._secret = os.environ.get(variable, "").strip().removeprefix("Bearer ")
        if not self._secret:
            raise StreamprocError(f"Set {variable} to {where_from}.")
        if not (self._secret.isascii() and self._secret.isprintable()):
            raise StreamprocError(f"{variable} holds characters that no token has: copy it again.")

    def headers_for(self, url: URL) -> dict[str, str]:
        if url.scheme != "https" and not is_loopback(url.host):
            raise StreamprocError(f"{self.variable} would go to {url.host} unencrypted: use https.")
        return {"Authorization": f"Bearer {self._secret}"}

    def hidden_in(self, text: str) -> str:
        return text.replace(self._secret, "***")


async def stream_lines(
    session: aiohttp.ClientSession, url: URL, token: Token
) -> AsyncGenerator[bytes, None]:
    """The lines of an endless HTTP response, without their endings. The first is always empty."""
    async with session.get(
        url, headers=token.headers_for(url), allow_redirects=False, read_bufsize=_LONGEST_LINE // 2
    ) as response:
        if response.status != 200:
            body = token.hidden_in((await response.content.read(2**14)).decode(errors="replace"))
            refusal = RefusedError(
                response.status, "" if "<html" in body.lower() else readable(body)
            )
            if response.status in (401, 402, 403):
                raise StreamprocError(f"{url.host} refused {token.variable} ({refusal}).")
            raise refusal
        yield b""
        async for line in response.content:
            if line.endswith(b"\n"):  # Otherwise the connection dropped in the middle of it.
                yield line.rstrip(b"\r\n")
