"""The limits on input, and the one check that every post passes before it leaves a reader."""

import logging
import re
from collections.abc import Iterable
from functools import cache
from hashlib import blake2b
from typing import Any, get_args

import msgspec

from streamproc.posts.record import APART, Attached, Attachment, Post, UnreadableError
from streamproc.posts.times import first_time

MAX_TEXT = 100_000
MAX_ATTACHED = 10_000  # of each kind; the rest is cut off
MAX_NAME = 1_000  # an id, author, language or link
MAX_KEPT_BYTES = 100_000
MAX_NESTING = 32
MAX_MESSAGE_BYTES = 16 * 2**20
BATCH_POSTS = 5_000
BATCH_BYTES = 2**21

TOO_LARGE = f"larger than {MAX_MESSAGE_BYTES // 2**20} MiB"
NO_ID = "a deletion without an exact id"
NOT_UTF8 = "not valid UTF-8 (for a file in another encoding, pass --encoding)"

_SURROGATE = re.compile("[\ud800-\udfff]")
STATUS_LINK = re.compile(r"(?:/(?P<author>\w+))?/status(?:es)?/(?P<id>\d+)")
_ATTACHMENTS = get_args(Attachment)
_HASHTAG = re.compile(r"#(\w+)")
_encode = msgspec.json.Encoder().encode

log = logging.getLogger(__name__)


def checked(post: Post, day_first: bool | None) -> Post:
    """Give the fields of a post, filled with values as they were found, their proper form.

    `time` may be a tuple of candidates. Raises UnreadableError if this cannot be a post.
    """
    if not isinstance(post.text, str):
        raise UnreadableError(f"the text is {describe(post.text)}, not a string")
    if len(post.text) > MAX_TEXT:
        raise UnreadableError(f"the text is longer than {MAX_TEXT:,} characters")
    post.author = _name(post.author, "author")
    post.time = first_time(post.time, day_first)
    if post.lang is not None:
        post.lang = _detail(post.lang)
    if post.url is not None:
        post.url = _detail(post.url)
    if post.reply_to is not None:
        post.reply_to = _detail(post.reply_to)
    if post.author_id is not None:
        post.author_id = _detail(post.author_id)
    if post.attached is not None:
        post.attached = _attached(post.attached)
    post.id = _id(post)
    if post.fields:
        post.fields = _storable(post.fields)
        if len(_encode(post.fields)) > MAX_KEPT_BYTES:
            raise UnreadableError(f"the kept fields are larger than {MAX_KEPT_BYTES:,} bytes")
    try:
        _encode(post)
    except UnicodeEncodeError:
        return Post(*map(_storable, msgspec.structs.astuple(post)))
    return post


def joined(pieces: Iterable[str | None]) -> str:
    """One kind of attachment, such as the alt texts of a post's images."""
    return APART.join(filter(None, pieces))[:MAX_ATTACHED]


def unseen_tags(tags: Iterable[str], text: str) -> str:
    """The tags that a service lists for a post, other than those in its text."""
    written = set(_HASHTAG.findall(text.casefold()))
    return joined(f"#{tag}" for tag in tags if tag and tag.casefold() not in written)


def repeatable_id(text: str, author: str | None = None, time: str | None = None) -> str:
    """The id of a post that came without one."""
    content = f"{text}\0{author or ''}\0{time or ''}"
    return blake2b(content.encode(errors="replace"), digest_size=10).hexdigest()


def deleted_id(value: Any) -> str:
    """The id that a deletion names."""
    name = _name(value, "id")
    if name is None:
        raise UnreadableError(NO_ID)
    return _SURROGATE.sub("\ufffd", name)


def describe(value: Any) -> str:
    """A JSON value's type, as a message names it."""
    names = {dict: "an object", list: "a list", bool: "true or false", str: "a string"}
    return "null" if value is None else names.get(type(value), "a number")


def _attached(found: Any) -> Attached | None:
    parts = found.items() if isinstance(found, dict) else ()
    return {
        kind: text[:MAX_ATTACHED]
        for kind, text in parts
        if kind in _ATTACHMENTS and text and type(text) is str
    } or None


def _id(post: Post) -> str:
    found: Any = post.id
    if (name := _name(found, "id")) is not None:
        return name
    if isinstance(found, float) and abs(found) >= 1:
        if link := STATUS_LINK.search(post.url or ""):
            return link["id"]
        _warn_of_rounded_ids()
    return repeatable_id(post.whole_text, post.author, post.time)


def _name(value: Any, role: str) -> str | None:
    if value is None:
        return None
    if type(value) is not str:
        if isinstance(value, float):
            # Spreadsheets keep 15 digits, so a longer number is no longer what was written.
            return f"{value:.15g}" if abs(value) < 1e15 else None
        if isinstance(value, dict | list | bool):
            raise UnreadableError(f"the {role} is {describe(value)}, not a string")
        value = str(value)
    if len(value) > MAX_NAME:
        raise UnreadableError(f"the {role} is longer than {MAX_NAME:,} characters")
    return str(value) or None


def _detail(value: Any) -> str | None:
    """A field that a post can do without: an unusable one is left out."""
    try:
        return _name(value, "field")
    except UnreadableError:
        return None


def _storable(value: Any, depth: int = 0) -> Any:
    """A copy of `value` in JSON's types, with U+FFFD for each half of a cut surrogate pair."""
    if depth > MAX_NESTING:
        raise UnreadableError(f"a kept field is nested more than {MAX_NESTING} deep")
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_storable(str(key)): _storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item, depth + 1) for item in value]
    return msgspec.to_builtins(value)


@cache
def _warn_of_rounded_ids() -> None:
    log.warning(
        "Long ids were saved as rounded numbers, so those posts get ids made from their content. "
        "To keep the real ones, save the id column as text."
    )
