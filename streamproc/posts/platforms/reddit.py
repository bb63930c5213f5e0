"""Posts from Reddit: its API, Pushshift's dumps, and the tables that people make with PRAW."""

import re
from collections.abc import Collection
from typing import Any

from streamproc.posts.platforms.twitter import Json, unescape
from streamproc.posts.record import Post

GONE = ("[removed]", "[deleted]")
_KIND = re.compile(r"\At[13]_")  # as in "t1_abc", for the comment whose id is "abc"


def has_its_names(keys: Collection[str]) -> bool:
    return "subreddit" in keys or "selftext" in keys


def tidied(post: Post) -> Post:
    """Reddit writes the same three entities as Twitter, and links without a host."""
    post.text = unescape(post.text)
    post.author = None if post.author in GONE else post.author
    if isinstance(post.url, str) and post.url.startswith("/"):
        post.url = f"https://www.reddit.com{post.url}"
    if isinstance(post.reply_to, str) and not _KIND.match(str(post.id)):
        post.reply_to = _KIND.sub("", post.reply_to)
    return post


def things_in(item: Json) -> list[Any] | None:
    """The submissions and comments of a listing, or of a comment with its replies."""
    kind, data = item.get("kind"), item.get("data")
    if not isinstance(data, dict) or kind not in ("Listing", "t1", "more"):
        return None
    if kind == "t1":
        return [data, data["replies"]] if data.get("replies") else [data]
    return data["children"] if kind == "Listing" else []
