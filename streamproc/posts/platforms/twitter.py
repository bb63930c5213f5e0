"""Posts from X and Twitter: API v1.1 and v2, the account archive, and what scrapers save."""

import re
from functools import lru_cache
from typing import Any

from streamproc.posts.record import Post

Json = dict[str, Any]

# Keys that only a v2 post has, beside its `id` and `text`.
V2_KEYS = (
    "author_id",
    "edit_history_tweet_ids",
    "edit_history_post_ids",
    "note_tweet",
    "note_post",
    "referenced_tweets",
    "referenced_posts",
)


def unescape(text: Any) -> Any:
    """Resolve the only three entities that Twitter writes, leaving `&copy=1` in a link alone."""
    if isinstance(text, str) and "&" in text:
        return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return text


def from_v1(tweet: Json) -> Post:
    """A v1.1 tweet, which is also what the account archive holds."""
    original = tweet.get("retweeted_status") or tweet
    post = _post(
        tweet.get("id_str") or tweet.get("id"),
        _at(original, "extended_tweet", "full_text")
        or original.get("full_text", original.get("text")),
        _at(tweet, "user", "screen_name"),
        tweet,
        tweet.get("in_reply_to_status_id_str") or tweet.get("in_reply_to_status_id"),
    )
    post.author_id = _at(tweet, "user", "id_str") or _at(tweet, "user", "id")
    return post


def is_from_java(item: Json) -> bool:
    """Twitter4J, and Kafka Connect's source that uses it, write v1.1's names in camel case."""
    user = item.get("user") or item.get("User")
    return isinstance(user, dict) and (
        ("screenName" in user and "text" in item and "createdAt" in item)
        or ("ScreenName" in user and "Text" in item)
    )


def from_java(status: Json) -> Post:
    tweet = _snake_cased(status)
    if str(tweet.get("in_reply_to_status_id")) == "-1":  # Java's long cannot be null.
        del tweet["in_reply_to_status_id"]
    return from_v1(tweet)


def deleted_in_java(item: Json) -> Any:
    """The id that Twitter4J's notice of a deletion names, if this is one."""
    is_notice = item.keys() in ({"statusId", "userId"}, {"StatusId", "UserId"})
    return (item.get("statusId") or item.get("StatusId")) if is_notice else None


def from_v2(tweet: Json) -> Post:
    """A v2 post with its author and the posts it refers to in place, as twarc flattens it."""
    references = {item.get("type"): item for item in _references(tweet)}
    original = references.get("retweeted", tweet)
    if "text" not in original:
        original = tweet
    post = _post(
        tweet.get("id"),
        _at(original, "note_tweet", "text")
        or _at(original, "note_post", "text")
        or original.get("text"),
        _at(tweet, "author", "username") or tweet.get("username"),
        tweet,
        _at(references, "replied_to", "id"),
    )
    account = tweet.get("author_id") or _at(tweet, "author", "id")
    post.author, post.author_id = (post.author, account) if post.author else (account, None)
    return post


def flatten(tweets: list[Any], includes: Json) -> list[Any]:
    """Put the authors and referenced posts of a v2 response into its posts."""
    users = {user.get("id"): user for user in includes.get("users") or ()}
    others = {item.get("id"): item for item in includes.get("tweets", includes.get("posts")) or ()}
    for tweet in tweets:
        if isinstance(tweet, dict):
            if author := users.get(tweet.get("author_id")):
                tweet["author"] = author
            for reference in _references(tweet):
                reference.update(others.get(reference.get("id"), ()))
    return tweets


def from_web(result: Json) -> Post:
    """A post as x.com's own pages load it, and as Zeeschuimer saves it."""
    legacy = result["legacy"]
    original = _at(legacy, "retweeted_status_result", "result") or result
    original = original.get("tweet", original)  # A post with limited visibility is wrapped.
    if "legacy" not in original:
        original = result
    user = _at(result, "core", "user_results", "result")
    post = _post(
        result.get("rest_id") or legacy.get("id_str"),
        _at(original, "note_tweet", "note_tweet_results", "result", "text")
        or original["legacy"].get("full_text"),
        _at(user, "core", "screen_name")
        or _at(user, "legacy", "screen_name")
        or _at(result, "user", "screen_name"),
        legacy,
        legacy.get("in_reply_to_status_id_str"),
    )
    post.author_id = legacy.get("user_id_str")
    return post


def from_snscrape(tweet: Json) -> Post:
    original = tweet.get("retweetedTweet") or tweet
    return Post(
        tweet["id"],
        unescape(original.get("rawContent", original.get("content"))),
        _at(tweet, "user", "username") or tweet.get("username"),
        tweet.get("date"),
        tweet.get("lang"),
        tweet.get("url"),
        tweet.get("inReplyToTweetId"),
        author_id=_at(tweet, "user", "id"),
    )


def _post(id: Any, text: Any, author: Any, tweet: Json, reply_to: Any) -> Post:
    url = f"https://x.com/{author or 'i'}/status/{id}" if isinstance(id, str | int) else None
    return Post(
        id, unescape(text), author, tweet.get("created_at"), tweet.get("lang"), url, reply_to
    )


def _snake_cased(item: Json) -> Json:
    return {
        _snake_case(key[:50]): _snake_cased(value) if isinstance(value, dict) else value
        for key, value in item.items()
    }


@lru_cache(1024)
def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _references(tweet: Json) -> list[Json]:
    return tweet.get("referenced_tweets") or tweet.get("referenced_posts") or []


def _at(value: Any, *path: str) -> Any:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value
