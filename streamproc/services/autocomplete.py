"""What a search box suggests after a term: the method's second source of keywords."""

import logging
import os
import re
import threading
import time
from collections.abc import MutableMapping
from email.message import Message
from hashlib import blake2b
from string import ascii_lowercase
from urllib.parse import quote, urlsplit

import msgspec
from urllib3.exceptions import HTTPError

from streamproc.errors import StreamprocError
from streamproc.posts.files import read_file
from streamproc.posts.record import ReadOptions
from streamproc.services.addresses import is_loopback
from streamproc.services.agent import user_agent
from streamproc.services.http import cause_of, fetched

# Unless asked for UTF-8, Google answers in a code page, with "?" for what that lacks.
GOOGLE = (
    "https://suggestqueries.google.com/complete/search?client=firefox&ie=utf-8&oe=utf-8&q={query}"
)

FRESH_SECONDS = 7 * 86_400
REFUSED_SECONDS = 3_600
PAUSE_SECONDS = 1.0
TIMEOUT_SECONDS = 5.0
_MAX_REPLY_BYTES = 2**20

log = logging.getLogger(__name__)

# One pace for the whole process, however many terms are being learned.
_pacing = threading.Lock()
_next_request = 0.0


class _Entry(msgspec.Struct):
    time: float
    completions: list[str]
    format: int = 1


class _Reply(msgspec.Struct, array_like=True):
    """The OpenSearch suggestions format, of which only the first two items are fixed."""

    query: str
    completions: list[str]


def suggestions(term: str, source: str, cache: MutableMapping[str, bytes]) -> list[str]:
    """The completions of "term a" to "term z", each once. Takes 26 seconds if none is cached.

    `source` is "google", a URL with {query} in it, or a file. If the service fails, this gives
    what the cache has, however old. Only a source that makes no sense raises StreamprocError.
    """
    check_source(source)
    if source != "google" and "://" not in source:
        return _from_file(term, source)
    template = GOOGLE if source == "google" else source
    refusal = _load(cache, _key(template))
    may_ask = refusal is None or time.time() - refusal.time > REFUSED_SECONDS
    found: list[str] = []
    for letter in ascii_lowercase:
        url = template.replace("{query}", quote(f"{term} {letter}", safe=""))
        entry = _load(cache, _key(url))
        if may_ask and (entry is None or time.time() - entry.time > FRESH_SECONDS):
            try:
                entry = _Entry(time.time(), _fetch(url))
            except (OSError, HTTPError, ValueError, LookupError, RecursionError) as error:
                log.warning(
                    "Autocomplete at %s failed (%s). Going on without it for %d minutes.",
                    urlsplit(url).hostname,
                    cause_of(error)
                    if isinstance(error, OSError | HTTPError)
                    else "its reply is not a list of suggestions",
                    REFUSED_SECONDS // 60,
                )
                cache[_key(template)] = msgspec.json.encode(_Entry(time.time(), []))
                may_ask = False
            else:
                cache[_key(url)] = msgspec.json.encode(entry)
        found += entry.completions if entry else []
    return list(dict.fromkeys(found))


def check_source(source: str) -> None:
    """Raise StreamprocError for a source that can never work, without asking it anything."""
    is_url = source.startswith(("http://", "https://")) and "{query}" in source
    if not (source == "google" or is_url or os.path.isfile(source)):
        raise StreamprocError(
            "The autocomplete source must be google, a URL with {query} in it, or an existing file."
        )


def _fetch(url: str) -> list[str]:
    if not is_loopback(urlsplit(url).hostname):
        _keep_pace()
    deadline = time.monotonic() + TIMEOUT_SECONDS
    with fetched(url, {"User-Agent": user_agent()}, TIMEOUT_SECONDS) as response:
        body = b""
        while part := response.read1(_MAX_REPLY_BYTES):
            body += part
            if len(body) > _MAX_REPLY_BYTES or time.monotonic() > deadline:
                raise TimeoutError("its reply does not end")
    header = Message()
    header["Content-Type"] = response.headers.get("Content-Type", "")
    text = body.decode(header.get_content_charset("utf-8"))
    return msgspec.json.decode(text, type=_Reply).completions


def _keep_pace() -> None:
    global _next_request
    with _pacing:
        time.sleep(max(0, _next_request - time.monotonic()))
        _next_request = time.monotonic() + PAUSE_SECONDS


def _from_file(term: str, path: str) -> list[str]:
    """A file has a completion or a saved reply a line, and may serve several terms."""
    mentions = re.compile(rf"(?<![a-z0-9]){re.escape(term.casefold())}(?![a-z0-9])").search
    found: list[str] = []
    for batch in read_file(path, ReadOptions(plain_text=True)):
        for line in batch.posts:
            try:
                reply = msgspec.json.decode(line.text, type=_Reply)
            except (ValueError, RecursionError):
                reply = _Reply(line.text, [line.text.strip()])
            if mentions(reply.query.casefold()):
                found += reply.completions
    if not found:
        log.warning("No line of %s has the term %r in it, so it gives no keywords.", path, term)
    return list(dict.fromkeys(found))


def _key(url: str) -> str:
    """Safe as a file's name, and without any secret that the URL holds."""
    return blake2b(url.encode(), digest_size=16).hexdigest()


def _load(cache: MutableMapping[str, bytes], key: str) -> _Entry | None:
    try:
        entry = msgspec.json.decode(cache[key], type=_Entry)
    except (KeyError, ValueError):
        return None
    return entry if entry.format == 1 else None
