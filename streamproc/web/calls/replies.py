"""Turns a request into a call, and its outcome into a reply in plain words."""

import logging
import re
from functools import lru_cache
from typing import NamedTuple

import msgspec
from redis import RedisError

from streamproc.errors import StreamprocError
from streamproc.web.calls.call import Call
from streamproc.web.live import Live, Source

log = logging.getLogger(__name__)

_TYPES = {
    "str": "a text", "int": "a whole number", "float": "a number", "bool": "true or false",
    "array": "a list", "object": "an object", "null": "null",
}  # fmt: skip
# What msgspec says, and what we say. `{field}` is the place of the mistake.
_MISTAKES = {
    r"Object missing required field `(.*)`": "{field} needs `{0}`.",
    r"Object contains unknown field `(.*)`": "{field} cannot have `{0}`.",
    r"Invalid (?:enum )?value (.*)": "{field} cannot be {0}.",
    r"Expected `\w+` of length (.)= (.*)": "{field} must have {0} {1} in it.",
    r"Expected `\w+` (.)= (.*)": "{field} must be {0} {1}.",
    r"Expected `([^`]*)`.*": "{field} must be {0}.",
    r".*": "{field} cannot be read.",
}
_WORDS = {"<": "at most", ">": "at least", **_TYPES}

_live = lru_cache(1)(Live)


class Reply(NamedTuple):
    """An HTTP status and a body. A reply in several parts has `next` in all but its last."""

    status: int
    body: bytes
    next: str | None = None


def reply(source: Source, kind: type[Call], given: dict[str, str] | bytes) -> Reply:
    """`given` is the query or the body. This runs in a process that does nothing else."""
    try:
        answer = _parsed(kind, given).answer(_live(source))
        return answer if isinstance(answer, Reply) else Reply(200, msgspec.json.encode(answer))
    except StreamprocError as error:
        return failure(400, str(error))
    except RedisError:
        stopped = source.is_embedded()
        return failure(503, "The run has stopped." if stopped else "Redis is not answering.")
    except Exception:
        log.exception("The call %s failed.", kind.__name__.lower())
        return failure(500, "The server has met a fault of its own. Its log has the details.")


def failure(status: int, message: str) -> Reply:
    return Reply(status, msgspec.json.encode({"error": message}))


def _parsed(kind: type[Call], given: dict[str, str] | bytes) -> Call:
    try:
        if isinstance(given, bytes):
            return msgspec.json.decode(given.removeprefix(b"\xef\xbb\xbf"), type=kind)
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise StreamprocError(_in_plain_words(str(error))) from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise StreamprocError("The request is not JSON in UTF-8.") from error


def _in_plain_words(message: str) -> str:
    cause, _, place = message.partition(" - at `$.")
    found, words = next(
        (found, words)
        for pattern, words in _MISTAKES.items()
        if (found := re.fullmatch(pattern, cause, re.DOTALL))
    )
    parts = [part[:100] for part in found.groups()]
    if cause.startswith("Expected"):
        parts = [" or ".join(_WORDS.get(word, word) for word in p.split(" | ")) for p in parts]
    return words.format(*parts, field=f"`{place}" if place else "The request")
