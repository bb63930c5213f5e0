"""Downloads a large file, going on where a connection broke."""

from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import IO

import tenacity
from urllib3.exceptions import HTTPError, LocationValueError

from streamproc.errors import StreamprocError
from streamproc.services.agent import user_agent
from streamproc.services.http import StatusError, cause_of, fetched

_TIMEOUT_SECONDS = 60
_TRIES = 4  # in a row that gain nothing
_PAUSE = tenacity.wait_exponential(0.5, exp_base=4)
_LONGEST_PAUSE = 300
_BLOCK_BYTES = 2**20
_BROKEN = (OSError, HTTPError)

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
        except StatusError as error:
            raise DownloadError(url, error, error.status) from None
        except (ValueError, *_BROKEN) as error:
            raise DownloadError(url, cause_of(error)) from None


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, StatusError):
        return error.status == 429 or error.status >= 500
    return isinstance(error, _BROKEN) and not isinstance(error, LocationValueError)


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.headers.get("Retry-After", "") if isinstance(error, StatusError) else ""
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
        with fetched(self._url, headers, _TIMEOUT_SECONDS) as reply:
            if reply.status != HTTPStatus.PARTIAL_CONTENT:
                file.seek(0)
                file.truncate()
                self._version = reply.headers.get("ETag") or reply.headers.get("Last-Modified")
            left = reply.length_remaining
            total = None if left is None else file.tell() + left
            while block := reply.read1(_BLOCK_BYTES, decode_content=False):
                file.write(block)
                self._report(file.tell(), total)
