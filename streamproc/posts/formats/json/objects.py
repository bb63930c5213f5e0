"""Recognise what a decoded JSON value is, and collect the posts and deletions in it."""

import json
from collections.abc import Callable
from typing import Any

import msgspec

from streamproc.posts.checks import MAX_NESTING, NOT_UTF8, checked, deleted_id, describe
from streamproc.posts.formats.columns.choice import overrides
from streamproc.posts.formats.columns.names import listed
from streamproc.posts.formats.json import shapes
from streamproc.posts.keeping import ABSENT, keeper_of, lookup, within_limit
from streamproc.posts.platforms import bluesky, mastodon, meta, reddit, telegram, twitter, youtube
from streamproc.posts.platforms.twitter import Json
from streamproc.posts.platforms.withdrawals import withdrawn_by
from streamproc.posts.record import Batch, Deletion, Post, ReadOptions, UnreadableError

# Keys under which an API's response, or an export, holds its posts.
WRAPPERS = (
    *("data", "posts", "statuses", "tweets", "feed", "results", "records", "items", "messages"),
    *("post", "tweet", "thread", "hits", "_source", "edges", "node"),
)
# Every key that can make an object with an `id` and a `text` more than a plain post.
TELLING_KEYS = (
    *(key for key in twitter.V2_KEYS if key != "author_id"),
    *("id_str", "full_text", "subreddit", "date", "language"),
)
_V2_KEYS = frozenset(twitter.V2_KEYS)
_CONTROL_KEYS = frozenset(
    (
        *("limit", "scrub_geo", "disconnect", "warning", "status_withheld", "user_withheld"),
        *("friends", "friends_str", "withheld", "errors", "meta", "connection_issue", "delete"),
        *("undrop", "user_undelete", "user_unprotect", "user_unsuspend"),
        *("user_profile_modification", "notFound", "blocked"),
    )
)
TOO_DEEP = "nested too deeply"


def decode(message: bytes | str) -> Any:
    """Decode JSON, bearing with the faults that collectors' files are known for."""
    try:
        try:
            return msgspec.json.decode(message)
        except (msgspec.DecodeError, UnicodeError):
            # The standard decoder takes half a surrogate pair, NaN and a raw tab.
            text = message if isinstance(message, str) else message.decode("utf-8-sig")
            return json.loads(text.rstrip().removesuffix(","), strict=False)
    except UnicodeError:
        raise UnreadableError(NOT_UTF8) from None
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    except ValueError as error:
        raise UnreadableError(not_json(error)) from None


def not_json(error: ValueError) -> str:
    """The reason to give for a decoder's error."""
    detail = error.msg if isinstance(error, json.JSONDecodeError) else "a number is too long"
    return f"not valid JSON: {detail[0].lower()}{detail[1:].removesuffix(' starting at')}"


class Collector:
    """Adds the posts and deletions of JSON values, in any known format, to its batch."""

    def __init__(self, options: ReadOptions, batch: Batch) -> None:
        self.batch = batch
        self.keeper = keeper_of(options.keep)
        # Set it to a list, to be given the values of each object that is read by its keys' names.
        self.unknown: list[Json] | None = None
        self._options = options
        self._overrides = overrides(options)

    def add(self, value: Any, depth: int = 0) -> None:
        """Raises UnreadableError, after adding whatever else a list holds."""
        if depth > MAX_NESTING:
            raise UnreadableError(TOO_DEEP)
        if isinstance(value, list):
            self._add_each(value, depth + 1)
        elif not isinstance(value, dict):
            raise UnreadableError(f"{describe(value)}, not a post")
        else:
            try:
                self._add_object(value, depth + 1)
            except UnreadableError:
                raise
            except msgspec.ValidationError as error:
                raise UnreadableError(f"a malformed Bluesky post: {error}") from None
            except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
                raise UnreadableError("a post with missing or malformed parts") from None

    def _add_each(self, values: list[Any], depth: int) -> None:
        first, failures = "", 0
        for number, value in enumerate(values, 1):
            try:
                self.add(value, depth)
            except UnreadableError as error:
                first = first or (f"item {number}: {error}" if len(values) > 1 else str(error))
                failures += 1
        if failures:
            raise UnreadableError(first + (f" (and {failures - 1} more)" if failures > 1 else ""))

    def _add_object(self, item: Json, depth: int) -> None:
        has_text = "text" in item
        if (
            has_text
            and ("time" in item or isinstance(item.get("author"), str))
            and "from_id" not in item
        ):
            self._keep(self._by_names(item), item)
        elif read := _service_reader(item):
            self._keep(read(item), item)
        elif has_text:
            self._keep(self._by_names(item), item)
        elif (deletions := withdrawn_by(item)) is not None:
            for deletion in deletions:
                self.batch.delete(deletion)
        elif ("did" in item and "time_us" in item) or item.get("$type") in ("message", "error"):
            self._keep(bluesky.from_decoded_event(item), item)
        elif str(item.get("uri")).startswith("at://") and ("record" in item or "value" in item):
            self._keep(bluesky.from_view(item), item)
        elif "event" in item and ("payload" in item or "stream" in item):
            if item["event"] in ("update", "status.update"):
                payload = item["payload"]
                self.add(decode(payload) if isinstance(payload, str) else payload, depth)
        elif (inner := self._unwrapped(item)) is not None:
            self.add(inner, depth)
        elif _CONTROL_KEYS.isdisjoint(item) or self._has_text(item):
            self._keep(self._by_names(item), item)

    def _unwrapped(self, item: Json) -> Any:
        """What an envelope holds, or None if this object is not one."""
        if isinstance(lookup(item, self._overrides.get("text", "")), str):
            return None
        for contents in (reddit.things_in, youtube.comments_in, telegram.messages_in):
            if (inner := contents(item)) is not None:
                return inner
        key = next((key for key in WRAPPERS if isinstance(item.get(key), dict | list)), None)
        if key is None:
            return None if self._has_text(item) else self._only_list_of_posts(item)
        own = shapes.leaves({name: each for name, each in item.items() if type(each) in (str, int)})
        if {"id", "text"} <= shapes.columns_of(tuple(own)).places.keys():
            return None
        inner = item[key]
        if key == "data" and "includes" in item:
            return twitter.flatten(inner if isinstance(inner, list) else [inner], item["includes"])
        if key == "post" and isinstance(item.get("replies"), list):
            return [inner, *item["replies"]]
        return inner

    def _only_list_of_posts(self, item: Json) -> list[Any] | None:
        """What an envelope holds under a name of its own, such as `comments_v2`."""
        lists = [
            value
            for key, value in item.items()
            if key not in _CONTROL_KEYS and isinstance(value, list) and value
            if isinstance(value[0], dict) and _is_post(value[0])
        ]
        return lists[0] if len(lists) == 1 else None

    def _has_text(self, item: Json) -> bool:
        if isinstance(lookup(item, self._overrides.get("text", "")), str):
            return True
        return "text" in shapes.columns_of(tuple(shapes.leaves(item))).places

    def _by_names(self, item: Json) -> Post:
        values = shapes.leaves(item)
        columns = shapes.columns_of(tuple(values))
        if "text" not in columns.places and "text" not in self._overrides:
            raise UnreadableError(
                f"no text among the fields {listed(item) or '(none)'}: name one with --text-column"
            )
        if self.unknown is not None:
            self.unknown += [] if shapes.is_plain(item) else [values]
        elif not self._overrides:
            shapes.announce(tuple(values))
        post = columns.draft(list(values.values()))
        if "tweet" in item and "text" not in item:  # twint
            post.text = twitter.unescape(post.text)
        if isinstance(item.get("fields"), dict):
            post.fields = item["fields"] or None
        post.attached = item.get("attached")
        if isinstance(item.get("author"), str):
            post.author_id = item.get("author_id")
        return post

    def _keep(self, record: Post | Deletion | None, source: Json) -> None:
        if isinstance(record, Deletion):
            self.batch.delete(msgspec.structs.replace(record, id=deleted_id(record.id)))
        elif record is not None:
            for role, name in self._overrides.items():
                if not name:
                    setattr(record, role, None)
                elif (value := lookup(source, name)) is not ABSENT and value is not None:
                    setattr(record, role, value)
                elif role == "text":
                    raise UnreadableError(f"no {name!r} among the fields {listed(source)}")
            if self._options.keep:
                record.fields = within_limit(self.keeper.pick(source, record.fields), record)
            self.batch.posts.append(checked(record, self._options.day_first))


def _is_post(item: Json) -> bool:
    """Whether it has more of a post than a text, which a hashtag or a link may have too."""
    places = shapes.columns_of(tuple(shapes.leaves(item))).places
    has_parts = "text" in places and bool({"id", "author", "time"} & places.keys())
    return has_parts or _service_reader(item) is not None


def _service_reader(item: Json) -> Callable[[Json], Post | None] | None:
    """The function that reads this object, if it is a post in some service's own format."""
    if "retweetedTweet" in item or "renderedContent" in item:
        return twitter.from_snscrape
    if "content" in item and isinstance(item.get("account"), dict):
        return mastodon.from_status
    if "text" in item or "full_text" in item:
        user = item.get("user")
        if "id_str" in item or (isinstance(user, dict) and "screen_name" in user):
            return twitter.from_v1
        if "id" in item and not _V2_KEYS.isdisjoint(item):
            return twitter.from_v2
    elif isinstance(item.get("legacy"), dict):
        return twitter.from_web
    if telegram.is_message(item):
        return telegram.from_message
    if youtube.is_resource(item):
        return youtube.from_resource
    return meta.from_entry if meta.is_entry(item) else None
