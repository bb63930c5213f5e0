"""Posts from Mastodon: statuses, and the server-sent events that carry them."""

import html
import re
from typing import Any

import msgspec

from streamproc.posts.checks import joined, unseen_tags
from streamproc.posts.record import Attached, Post

# Servers send a small, cleaned subset of HTML, which needs no parser.
_BREAK = re.compile(r"<br\b[^<>]*>|</li>", re.I)
_PARAGRAPH_END = re.compile(r"</(?:p|blockquote|pre|h[1-6])>\s*", re.I)
_TAG = re.compile(r"<[a-zA-Z/][^<>]*>")


def from_status(status: dict[str, Any]) -> Post:
    """A status. Its id is the server's own, as that is what a deletion names."""
    original = status.get("reblog") or status
    parts = (original.get("spoiler_text"), plain_text(original["content"] or ""))
    text = "\n\n".join(filter(None, parts))
    return Post(
        status["id"],
        text,
        status["account"].get("acct") or status["account"].get("username"),
        status.get("created_at"),
        original.get("language"),
        status.get("url") or original.get("url") or status.get("uri"),
        status.get("in_reply_to_id"),
        attached=_attached(original, text),
    )


def _attached(status: dict[str, Any], text: str) -> Attached | None:
    """A quoted post is left out: it is another post, which may be deleted by itself."""
    found: Attached = {}
    if media := status.get("media_attachments"):
        found["alt"] = joined(_texts(media, "description"))
    if card := status.get("card"):
        found["card"] = joined(_texts([card], "title") + _texts([card], "description"))
    if isinstance(poll := status.get("poll"), dict):
        found["poll"] = joined(_texts(poll.get("options"), "title"))
    if tags := status.get("tags"):
        found["tags"] = unseen_tags(_texts(tags, "name"), text)
    return found or None


def _texts(objects: Any, key: str) -> list[str]:
    """A post can do without these, so malformed ones are left out."""
    some = objects if isinstance(objects, list) else ()
    return [each[key] for each in some if isinstance(each, dict) and type(each.get(key)) is str]


def plain_text(content: str) -> str:
    # Other tags leave no gap, since links and hashtags are split over spans.
    spaced = _PARAGRAPH_END.sub("\n\n", _BREAK.sub("\n", content))
    return html.unescape(_TAG.sub("", spaced)).strip()


class ServerSentEvents:
    """Turns the lines of Mastodon's HTTP stream into the events that its WebSocket sends."""

    def __init__(self) -> None:
        self._event = "update"

    def read(self, line: bytes) -> bytes | None:
        """The event that this line completes, if any. Mastodon puts its data on one line."""
        name, _, value = line.decode(errors="replace").partition(":")
        if name == "event":
            self._event = value.strip()
        elif name == "data":
            return msgspec.json.encode({"event": self._event, "payload": value.strip()})
        return None
