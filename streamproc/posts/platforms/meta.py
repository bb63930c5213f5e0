"""Posts, comments and messages from Facebook's and Instagram's "Download your information"."""

from contextlib import suppress
from typing import Any

from streamproc.posts.platforms.twitter import Json
from streamproc.posts.record import Post


def is_entry(item: Json) -> bool:
    if "id" in item:  # No entry has one.
        return False
    parts = item.get("data") if "timestamp" in item else None
    media = item.get("media")
    return (
        ("sender_name" in item and "timestamp_ms" in item)
        or "string_map_data" in item
        or (isinstance(parts, list) and ("title" in item or bool(_part(item, "post"))))
        or (
            isinstance(media, list) and any("creation_timestamp" in str(each) for each in media[:1])
        )
    )


def from_entry(item: Json) -> Post | None:
    """None for an entry without words, such as a photo."""
    author = None
    if "sender_name" in item:
        text, author, time = item.get("content"), item["sender_name"], item["timestamp_ms"]
    elif cells := item.get("string_map_data"):
        text, time = cells.get("Comment", {}).get("value"), cells.get("Time", {}).get("timestamp")
    elif "timestamp" in item:
        comment = _part(item, "comment") or {}
        text, author = comment.get("comment") or _part(item, "post"), comment.get("author")
        time = item["timestamp"]
    else:
        first = item if item.get("title") else item["media"][0]
        text, time = first.get("title"), first.get("creation_timestamp")
    return Post("", _repaired(text), author and _repaired(author), time) if text else None


def _part(item: Json, name: str) -> Any:
    return next(
        (part[name] for part in item["data"] if isinstance(part, dict) and name in part), None
    )


def _repaired(text: str) -> str:
    """These files spell each byte of UTF-8 as if it were a character."""
    with suppress(UnicodeError):
        return text.encode("latin-1").decode()
    return text
