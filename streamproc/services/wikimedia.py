"""Where Wikimedia publishes the articles of a Wikipedia."""

import hashlib
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from streamproc.errors import StreamprocError
from streamproc.services.downloads import DownloadError, Report, download

_MONTHS_BACK = 3
_PART = re.compile(r"^([0-9a-f]{64}) [ *](?:\S*/)?(\w[\w.-]*\.xml\.bz2)\s*$", re.M | re.A)


def download_wikipedia(
    edition: str, mirror: str, folder: Path, report: Report, contact: str | None = None
) -> list[Path]:
    """Save the latest articles of an edition such as "simple" or "de". Raises StreamprocError.

    The classic dump is one file of articles alone. Wikimedia is replacing it with monthly
    exports, which come in parts and hold every page, so those are for when it is gone.
    """
    if not re.fullmatch(r"[a-z]+(?:[-_][a-z]+)*", edition):
        raise StreamprocError(f"{edition!r} is no Wikipedia edition: use one like simple or de.")
    if contact and not (contact.isascii() and contact.isprintable()):
        raise StreamprocError("The contact must be an e-mail address or a URL, in ASCII.")
    wiki, mirror = edition.removesuffix("wiki").replace("-", "_") + "wiki", mirror.rstrip("/")

    def fetch(url: str) -> Path:
        path = folder / url.rpartition("/")[2]
        download(url, path, report, contact)
        return path

    missing: DownloadError | None = None
    classic = f"{mirror}/{wiki}/latest/{wiki}-latest-pages-articles.xml.bz2"
    for url in [classic, *_export_lists(mirror, wiki)]:
        try:
            path = fetch(url)
        except DownloadError as error:
            if error.status in (403, 429) and not contact:
                advice = "Wikimedia asks who is downloading: pass --contact with your e-mail."
                raise StreamprocError(f"{error} {advice}") from None
            if error.status != 404:
                raise
            missing = missing or error
            continue
        if url == classic:
            return [path]
        if parts := _PART.findall(path.read_text("ascii", "replace")):
            export = url.rpartition("/")[0]
            return [_verified(fetch(f"{export}/{name}"), digest) for digest, name in parts]
    raise StreamprocError(f"{missing} There is no monthly export of {wiki} either.")


def _export_lists(mirror: str, wiki: str) -> Iterator[str]:
    """Newest first. An export starts on the first of a month, and gets its list once complete."""
    month = datetime.now(UTC).date().replace(day=1)
    for _ in range(_MONTHS_BACK):
        yield f"{mirror}/other/mediawiki_content_current/{wiki}/{month}/xml/bzip2/SHA256SUMS"
        month = (month - timedelta(days=1)).replace(day=1)


def _verified(path: Path, digest: str) -> Path:
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != digest:
            raise StreamprocError(f"{path.name} does not match its checksum: download it again.")
    return path
