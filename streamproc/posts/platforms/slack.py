"""Posts from Slack's exports and its API."""

import re

from streamproc.posts.platforms.twitter import Json, unescape
from streamproc.posts.record import Post

# A mention, a channel or a link, as in <@U01|ann> and <https://example.org|a page>.
_MARKUP = re.compile(r"<([@#]?)([^<>|]*)(?:\|([^<>]*))?>")


def is_message(item: Json) -> bool:
    return item.get("type") == "message" and "ts" in item and "text" in item


def from_message(message: Json) -> Post | None:
    """None for a notice, such as that someone has joined."""
    if str(message.get("subtype")).endswith(("_join", "_leave")):
        return None
    text = _MARKUP.sub(lambda found: found[1] + (found[3] or found[2]), message["text"])
    author = message.get("user") or message.get("username") or message.get("bot_id")
    return Post(message.get("id", ""), unescape(text), author, message["ts"])
