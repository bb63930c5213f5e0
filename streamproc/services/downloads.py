"""Downloads a large file, going on where a connection broke."""

import http.client
from collections.abc import Callable
from pathlib import Path
from typing import IO
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import tenacity

from streamproc.errors import StreamprocError
from streamproc.services.agent import user_agent

_TIMEOUT_SECONDS = 60
_TRIES = 4  # in a row that gain nothing
_PAUSE = tenacity.wait_exponential(0.5, exp_base=4)
_LONGEST_PAUSE = 300
_BLOCK_BYTES = 2**20
_BROKEN = (OSError, http.client.HTTPException)

Report = Callable[[int, int | None], None]


class DownloadError(StreamprocError):
    """`status` is the HTTP status, if the server answered."""

    def __init__(self, url: str, cause: object, status: int | None = None) -> None:
        super().__init__(f"Cannot download {url}: {cause}.")
        self.status = status


def download(
    url: str, path: Path, report: Report = lambda done, total: None, contact: str | None = None
) -> None:
    """Save `url` whole, or raise DownloadError. `report` gets the bytes so far."""
    if not url.startswith(("https://", "http://")):
        raise DownloadError(url, "it must start with https:// or http://")
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(_TRIES),
        wait=_pause,
        reraise=True,
    )
    with path.open("wb") as file:
        transfer = _Transfer(url, file, report, user_agent(contact))
        try:
            while not retrying(transfer.go_on):
                pass
        except HTTPError as error:
            raise DownloadError(url, f"HTTP {error.code}", error.code) from None
        except (ValueError, *_BROKEN) as error:
            raise DownloadError(url, getattr(error, "reason", error)) from None


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, HTTPError):
        error.close()
        return error.code == 429 or error.code >= 500
    return isinstance(error, _BROKEN) and not isinstance(error, http.client.InvalidURL)


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.headers.get("Retry-After", "") if isinstance(error, HTTPError) else ""
    return min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else _PAUSE(state)


class _Transfer:
    def __init__(self, url: str, file: IO[bytes], report: Report, agent: str) -> None:
        self._url, self._file, self._report, self._agent = url, file, report, agent
        self._version: str | None = None
        self._furthest = 0

    def go_on(self) -> bool:
        """Whether the file is whole. A try that fails raises only if it has gained nothing."""
        try:
            self._fetch_rest()
        except _BROKEN:
            if self._file.tell() <= self._furthest:
                raise
            self._furthest = self._file.tell()
            return False
        return True

    def _fetch_rest(self) -> None:
        file, headers = self._file, {"User-Agent": self._agent}
        if self._version:
            # The server starts afresh if "latest" has since become another dump.
            headers |= {"Range": f"bytes={file.tell()}-", "If-Range": self._version}
        with urlopen(Request(self._url, headers=headers), timeout=_TIMEOUT_SECONDS) as reply:
            if reply.status != http.client.PARTIAL_CONTENT:
                file.seek(0)
                file.truncate()
                self._version = reply.headers["ETag"] or reply.headers["Last-Modified"]
            total = None if reply.length is None else file.tell() + reply.length
            while block := reply.read1(_BLOCK_BYTES):
                file.write(block)
                self._report(file.tell(), total)
        if total is not None and file.tell() < total:
            raise ConnectionError("the connection closed before the end")
