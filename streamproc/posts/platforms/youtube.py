"""Posts from YouTube: its Data API's comments and videos, and the comments that yt-dlp saves."""

import html
from typing import Any

from streamproc.posts.platforms.mastodon import plain_text
from streamproc.posts.platforms.twitter import Json
from streamproc.posts.record import Post

_SIGNS = frozenset(("textOriginal", "textDisplay", "channelTitle"))


def comments_in(item: Json) -> list[Any] | None:
    """The comments of a thread, or of a video that yt-dlp has saved with them."""
    snippet = item.get("snippet")
    if isinstance(snippet, dict) and "topLevelComment" in snippet:
        return [snippet["topLevelComment"], *item.get("replies", {}).get("comments", ())]
    comments = item.get("comments")
    return comments if "extractor" in item and isinstance(comments, list) else None


def is_resource(item: Json) -> bool:
    return isinstance(item.get("snippet"), dict) and not _SIGNS.isdisjoint(item["snippet"])


def from_resource(resource: Json) -> Post:
    snippet, id = resource["snippet"], resource.get("id")
    time = snippet.get("publishedAt")
    if "title" in snippet:
        text = "\n\n".join(filter(None, (snippet["title"], snippet.get("description"))))
        if isinstance(id, dict):  # A search result, which alone has its entities escaped.
            id, text = (
                id.get("videoId") or id.get("playlistId") or id["channelId"],
                html.unescape(text),
            )
        return Post(id or "", text, snippet["channelTitle"], time)
    text = snippet.get("textOriginal") or plain_text(snippet["textDisplay"])
    author = snippet.get("authorDisplayName")
    return Post(id or "", text, author, time, reply_to=snippet.get("parentId"))
