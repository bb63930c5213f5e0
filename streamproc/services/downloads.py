"""Downloads a public dump to build a knowledge base from."""

import http.client
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from streamproc.errors import StreamprocError

# Wikimedia refuses the default agents of HTTP libraries.
_AGENT = "streamproc (knowledge base download)"
_TIMEOUT_SECONDS = 60
_PAUSES = (0.5, 2, 8)  # seconds before each new try that has gained nothing
_BLOCK_BYTES = 2**20

Report = Callable[[int, int | None], None]


def wikipedia_url(edition: str, mirror: str) -> str:
    """Where the latest articles of an edition such as "simple", "en" or "de" are."""
    if not re.fullmatch(r"[a-z]+(?:[-_][a-z]+)*", edition):
        raise StreamprocError(f"{edition!r} is no Wikipedia edition: use one like simple or de.")
    wiki = edition.removesuffix("wiki").replace("-", "_") + "wiki"
    return f"{mirror.rstrip('/')}/{wiki}/latest/{wiki}-latest-pages-articles.xml.bz2"


def download(url: str, path: Path, report: Report = lambda done, total: None) -> None:
    """Save `url` whole, going on where a connection broke. `report` gets the bytes so far."""
    if not url.startswith(("https://", "http://")):
        raise StreamprocError(f"Cannot download {url}: it must start with https:// or http://.")
    with path.open("wb") as file:
        transfer = _Transfer(url, file, report)
        failures = furthest = 0
        while True:
            try:
                return transfer.go_on()
            except HTTPError as error:
                error.close()
                cause, passing = f"HTTP {error.code}", error.code == 429 or error.code >= 500
            except (ValueError, http.client.InvalidURL) as error:
                cause, passing = str(error), False
            except (OSError, http.client.HTTPException) as error:
                cause, passing = str(getattr(error, "reason", error)), True
            if file.tell() > furthest:
                failures, furthest = 0, file.tell()
            if not passing or failures == len(_PAUSES):
                raise StreamprocError(f"Cannot download {url}: {cause}.")
            time.sleep(_PAUSES[failures])
            failures += 1


class _Transfer:
    def __init__(self, url: str, file: IO[bytes], report: Report) -> None:
        self._url, self._file, self._report = url, file, report
        self._version: str | None = None

    def go_on(self) -> None:
        file, headers = self._file, {"User-Agent": _AGENT}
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
