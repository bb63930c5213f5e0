"""The notices by which X, Mastodon and streamproc itself withdraw posts and accounts."""

from streamproc.posts.checks import deleted_id
from streamproc.posts.platforms.twitter import Json
from streamproc.posts.record import Deletion
from streamproc.posts.times import first_time

# X's compliance events, after each of which it asks that the posts be shown no longer.
_OF_POSTS = ("delete", "drop")
_OF_ACCOUNTS = ("user_delete", "user_suspend", "user_protect")


def withdrawn_by(item: Json) -> list[Deletion] | None:
    """What this object withdraws, or None if it is no notice."""
    if item.get("status") == "deleted" or item.get("action") == "delete":
        if item.get("withdrawn") is True:  # It has only left a route, and may come back.
            return []
        if item.get("account") and str(item.get("id", "account:")).startswith("account:"):
            return [Deletion.of_account(deleted_id(item["account"]), first_time(item.get("time")))]
        return [Deletion(deleted_id(item.get("id")))]
    if item.get("event") == "delete":
        return [Deletion(deleted_id(item.get("payload")))]
    for kind, notice in item.items() if len(item) <= 2 else ():
        if not isinstance(notice, dict):
            continue
        if kind in _OF_POSTS:
            post = notice.get("status") or notice.get("tweet") or notice.get("post")
            return [Deletion(_id_of(post))] if post else []
        if kind in _OF_ACCOUNTS:
            time = first_time((notice.get("event_at"), notice.get("timestamp_ms")))
            return [Deletion.of_account(_id_of(notice.get("user") or notice), time)]
        if kind in ("tweet_edit", "post_edit"):  # Each version has its own id, and the last stays.
            versions = notice.get("edit_tweet_ids") or notice.get("edit_post_ids") or ()
            latest = _id_of(notice.get("tweet") or notice.get("post") or notice)
            return [Deletion(id) for id in map(deleted_id, versions) if id != latest]
    return None


def _id_of(named: Json) -> str:
    return deleted_id(named.get("id_str") or named.get("id"))
