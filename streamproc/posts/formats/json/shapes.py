"""Read a JSON object of no known service by the names of its keys, nested ones included."""

import logging
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from streamproc.posts.formats.columns import evidence
from streamproc.posts.formats.columns.choice import TITLES, Columns, choose
from streamproc.posts.formats.columns.names import (
    LONGEST_NAME,
    ROLES,
    SURE,
    fit,
    may_be_time,
    name_key,
)
from streamproc.posts.platforms.twitter import Json

_DEEPEST = 3
_MOST_KEYS = 1_000
_MOST_LINES = 10
_PLAIN_KEYS = frozenset((*ROLES, "language"))

log = logging.getLogger(__name__)
_said: set[str] = set()


def is_plain(item: Json) -> bool:
    """Whether it has streamproc's own names for the id and the text, which is then all the text."""
    return "id" in item and "text" in item and "subreddit" not in item


def leaves(item: Json) -> dict[str, Any]:
    """The values that may be parts of the post, under names such as `author.name`."""
    if not is_plain(item):
        return dict(_nested(item, "", _DEEPEST))
    is_whole = isinstance(item.get("author"), str) and item.get("time") is not None
    if is_whole and "date" not in item:
        return {key: value for key, value in item.items() if key in _PLAIN_KEYS}
    telling = {key: value for key, value in item.items() if key in ROLES or _may_tell(key)}
    return dict(_nested(telling, "", _DEEPEST)) | {"id": item["id"], "text": item["text"]}


def unnamed_time(item: Json) -> Any:
    """The first value that is a time beyond doubt, under a key that does not speak against it."""
    for key, value in item.items():
        if type(value) is str and evidence.is_time(value) and may_be_time(key[:LONGEST_NAME]):
            return value
    return None


@lru_cache(32)
def tells_more(keys: tuple[str, ...]) -> bool:
    """Whether a plain post that lacks its author or time may have a part under another name."""
    return any(key not in ROLES and _may_tell(key) for key in keys)


def _may_tell(key: str) -> bool:
    """Whether this key of a plain post, or one inside it, may hold a part that the post lacks."""
    return len(key) <= LONGEST_NAME and _names_a_detail(key)


@lru_cache(4096)
def _names_a_detail(key: str) -> bool:
    fits = [fit(role, key) for role in ROLES[2:]] + [fit("author", f"{key}.name")]
    return key == "timezone" or any(found and found.is_sure for found in fits)


@lru_cache(256)
def columns_of(names: tuple[str, ...]) -> Columns:
    """Judged by the names alone, so that a message means the same wherever it is read."""
    columns = choose(
        names, (), {role: names.index(role) for role in ("id", "author") if role in names}
    )
    if "time" in names and "date" not in names:  # With a date, it may be only the time of day.
        columns.times.sort(key=lambda moment: names[moment.day] != "time")
    text = fit("text", names[columns.places["text"]]) if "text" in columns.places else None
    name = names[columns.places["text"]] if text else ""
    # A description, or a text deep inside, is a post's only beside other parts of one.
    is_doubtful = text and (text.score < SURE + 1 or "." in name)
    if is_doubtful and not ("id" in columns.places and {"author", "time"} & columns.places.keys()):
        del columns.places["text"]
    return columns


@lru_cache(256)
def announce(names: tuple[str, ...]) -> None:
    """Say once which fields were taken, unless all have streamproc's own names."""
    line = columns_of(names).described()
    if line and line not in _said and len(_said) < _MOST_LINES:
        _said.add(line)
        log.info("Fields: %s.", line)


@lru_cache(8192)
def _matters(name: str) -> bool:
    """Leaving the other names out lets records with different extras share their columns."""
    fits = (fit(role, name) for role in ROLES)
    is_named = any(found and found.is_sure for found in fits)
    return is_named or name_key(name) in (*TITLES, "subreddit", "timezone")


def _nested(item: Json, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in item.items():
        if len(key) > LONGEST_NAME:  # It is no name, and the caches must not hold it.
            continue
        if not isinstance(value, dict):
            if _matters(name := prefix + key):
                yield name, value
        elif depth > 1 and len(value) < _MOST_KEYS and key != "fields":
            yield from _nested(value, f"{prefix}{key}.", depth - 1)
