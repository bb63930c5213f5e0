"""Posts from Mastodon: statuses, and the server-sent events that carry them."""

import html
import re
from typing import Any

import msgspec

from streamproc.posts.checks import attached, unseen_tags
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
    card, poll = [status.get("card")], _each([status.get("poll")], "options")
    return attached(
        {
            "alt": _each(status.get("media_attachments"), "description"),
            "card": _each(card, "title") + _each(card, "description"),
            "poll": _each(poll[0], "title") if poll else (),
            "tags": unseen_tags(_each(status.get("tags"), "name"), text),
        }
    )


def _each(objects: Any, key: str) -> list[Any]:
    found = objects if isinstance(objects, list) else ()
    return [each.get(key) for each in found if isinstance(each, dict)]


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
