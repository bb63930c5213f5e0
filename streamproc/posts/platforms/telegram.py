"""Posts from Telegram Desktop's export of a chat, or of a whole account."""

from typing import Any

from streamproc.posts.platforms.twitter import Json
from streamproc.posts.record import Post

_KEYS = frozenset(("from_id", "actor_id", "date_unixtime", "text_entities"))
_IDS = ("id", "reply_to_message_id")


def is_message(item: Json) -> bool:
    signed = "from" in item or "actor" in item or not _KEYS.isdisjoint(item)
    return item.get("type") in ("message", "service") and "date" in item and signed


def from_message(message: Json) -> Post | None:
    """None for a notice, such as that someone has joined."""
    if message["type"] == "service":
        return None
    text = message.get("text", "")
    if isinstance(text, list):  # Each link, hashtag or bold word is a part of its own.
        text = "".join(part if isinstance(part, str) else part["text"] for part in text)
    # `date` is on the clock of whoever made the export.
    times: Any = (message.get("date_unixtime"), message["date"])
    author = message.get("from") or message.get("from_id")
    return Post(message["id"], text, author, times, reply_to=message.get("reply_to_message_id"))


def messages_in(item: Json) -> list[Any] | None:
    """The messages of every chat. Each chat counts its own, so their ids get the chat's."""
    chats = item.get("chats")
    if not isinstance(chats, dict) or "list" not in chats:
        return None
    return [
        message | {key: f"{chat.get('id')}/{message[key]}" for key in _IDS if key in message}
        for chat in chats["list"]
        for message in chat.get("messages", ())
    ]
