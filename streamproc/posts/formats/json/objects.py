"""Recognise what a decoded JSON value is, and collect the posts and deletions in it."""

from collections.abc import Callable
from typing import Any

import msgspec

from streamproc.posts.checks import MAX_NESTING, checked, deleted_id, describe
from streamproc.posts.formats.columns.choice import overrides
from streamproc.posts.formats.columns.names import listed
from streamproc.posts.formats.json import shapes
from streamproc.posts.formats.json.decoding import TOO_DEEP, decode
from streamproc.posts.formats.json.envelopes import (
    DELETED_FLAG,
    SIGNS,
    UNCHANGED,
    Envelope,
    envelope_of,
)
from streamproc.posts.keeping import ABSENT, keeper_of, lookup, within_limit
from streamproc.posts.platforms import (
    bluesky,
    mastodon,
    meta,
    reddit,
    slack,
    telegram,
    twitter,
    youtube,
)
from streamproc.posts.platforms.twitter import Json
from streamproc.posts.platforms.withdrawals import withdrawn_by
from streamproc.posts.record import Batch, Deletion, Post, ReadOptions, UnreadableError
from streamproc.posts.times import first_time

# Keys under which an API's response, or an export, holds its posts.
WRAPPERS = (
    *("data", "posts", "statuses", "tweets", "feed", "results", "records", "items", "messages"),
    *("post", "tweet", "thread", "hits", "_source", "edges", "node"),
)
# Every key that can make an object with an `id` and a `text` more than a plain post.
TELLING_KEYS = (
    *(key for key in twitter.V2_KEYS if key != "author_id"),
    *("id_str", "full_text", "subreddit", "date", "language", DELETED_FLAG),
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
_NO_ENVELOPE = Envelope(None)


class Collector:
    """Adds the posts and deletions of JSON values, in any known format, to its batch."""

    def __init__(self, options: ReadOptions, batch: Batch) -> None:
        self.batch = batch
        self.keeper = keeper_of(options.keep)
        # Set it to a list, to be given the values of each object that is read by its keys' names.
        self.unknown: list[Json] | None = None
        self._options = options
        self._overrides = overrides(options)
        # What the envelopes around the current value say, and their own fields.
        self._envelope = _NO_ENVELOPE
        self._outside: Json = {}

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
        if not item.keys().isdisjoint(SIGNS) and (envelope := envelope_of(item)):
            self._add_contents(envelope, item, depth)
        elif self._envelope.deletes:
            self._delete_row(item)
        elif (
            has_text
            and ("time" in item or isinstance(item.get("author"), str))
            and "from_id" not in item
        ):
            self._keep(self._by_names(item), item)
        elif read := _service_reader(item):
            self._keep(read(item), item)
        elif has_text:
            self._keep(self._by_names(item), item)
        elif notice := twitter.deleted_in_java(item):
            self.batch.delete(Deletion(deleted_id(notice)))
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

    def _add_contents(self, envelope: Envelope, item: Json, depth: int) -> None:
        outer, outside = self._envelope, self._outside
        self._envelope = envelope._replace(
            deletes=envelope.deletes or outer.deletes,
            is_row=envelope.is_row or outer.is_row,
            time=envelope.time or outer.time,
        )
        self._outside = outside | item
        try:
            self.add(envelope.contents, depth)
        finally:
            self._envelope, self._outside = outer, outside

    def _delete_row(self, row: Json) -> None:
        """A deleted row may have nothing left but its key."""
        values = shapes.leaves(row)
        post = self._overridden(shapes.columns_of(tuple(values)).draft([*values.values()]), row)
        if post.id is None and post.text and not self._overrides.get("id"):
            post = checked(post, self._options.day_first)
        self.batch.delete(Deletion(deleted_id(post.id)))

    def _named(self, item: Json, name: str) -> Any:
        """The field that the user named, in the record or else in its envelope."""
        return lookup(item, name, self._outside)

    def _has_named_text(self, item: Json) -> bool:
        name = self._overrides.get("text")
        return bool(name and isinstance(self._named(item, name), str))

    def _unwrapped(self, item: Json) -> Any:
        """What an envelope holds, or None if this object is not one."""
        if self._has_named_text(item):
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
        return (
            self._has_named_text(item)
            or "text" in shapes.columns_of(tuple(shapes.leaves(item))).places
        )

    def _by_names(self, item: Json) -> Post:
        values = shapes.leaves(item)
        columns = shapes.columns_of(tuple(values))
        if "text" not in columns.places and "text" not in self._overrides:
            raise UnreadableError(
                f"no text among the fields {listed(item) or '(none)'}: name one with --text-column"
            )
        if self.unknown is not None:
            self.unknown += [] if shapes.is_plain(item) or self._envelope.is_row else [values]
        elif not self._overrides:
            shapes.announce(tuple(values))
        post = columns.draft(list(values.values()))
        if not columns.times and not shapes.is_plain(item):
            post.time = shapes.unnamed_time(item)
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
            if self._overrides:
                name = self._overrides.get("text")
                if name and self._named(source, name) in (ABSENT, None):
                    raise UnreadableError(f"no {name!r} among the fields {listed(source)}")
                self._overridden(record, source)
            if record.text == UNCHANGED:
                return
            if self._options.keep:
                kept = self.keeper.pick(source, record.fields, self._outside)
                record.fields = within_limit(kept, record)
            post = checked(record, self._options.day_first)
            if self._envelope.time and not post.time and self._overrides.get("time") != "":
                post.time = first_time(self._envelope.time, day_first=True)
            self.batch.posts.append(post)

    def _overridden(self, post: Post, source: Json) -> Post:
        for role, name in self._overrides.items():
            if not name:
                setattr(post, role, None)
            elif (value := self._named(source, name)) is not ABSENT and value is not None:
                setattr(post, role, value)
        return post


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
    if twitter.is_from_java(item):
        return twitter.from_java
    if telegram.is_message(item):
        return telegram.from_message
    if slack.is_message(item):
        return slack.from_message
    if youtube.is_resource(item):
        return youtube.from_resource
    return meta.from_entry if meta.is_entry(item) else None
