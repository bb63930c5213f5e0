"""Recognise what a decoded JSON value is, and collect the posts and deletions in it."""

import json
from functools import lru_cache
from typing import Any

import msgspec

from streamproc.posts.checks import MAX_NESTING, NOT_UTF8, checked, deleted_id, describe
from streamproc.posts.formats.columns import Columns, listed, overrides, place_of
from streamproc.posts.platforms import bluesky, mastodon, twitter
from streamproc.posts.platforms.twitter import Json
from streamproc.posts.record import Batch, Deletion, Post, ReadOptions, UnreadableError

# Keys under which an API's response, or an export, holds its posts.
WRAPPERS = (
    *("data", "posts", "statuses", "tweets", "feed", "results", "records", "items", "messages"),
    *("post", "tweet", "thread"),
)
# Every key that can change how an object with an `id` and a `text` is read, beside a post's own.
TELLING_KEYS = (
    *twitter.V2_KEYS,
    *("id_str", "full_text", "account", "fields"),
    *("user", "username", "screen_name", "created_at", "createdAt", "date", "timestamp"),
    "language",
)
_PLAIN_KEYS = frozenset((*Post.__struct_fields__, *TELLING_KEYS))
_V2_KEYS = frozenset(twitter.V2_KEYS)
_CONTROL_KEYS = frozenset(
    (
        *("limit", "scrub_geo", "disconnect", "warning", "status_withheld", "user_withheld"),
        *("friends", "friends_str", "user_delete", "user_protect", "user_suspend", "withheld"),
        *("errors", "meta", "connection_issue", "delete", "notFound", "blocked"),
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
        if has_text and ("time" in item or isinstance(item.get("author"), str)):
            self._keep(self._from_usual_names(item), item)
        elif post := _from_service(item):
            self._keep(post, item)
        elif has_text:
            self._keep(self._from_usual_names(item), item)
        elif (id := _deleted(item)) is not None:
            self.batch.delete(Deletion(deleted_id(id)))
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
        elif _CONTROL_KEYS.isdisjoint(item) or "text" in _columns(tuple(item)).places:
            self._keep(self._from_usual_names(item), item)

    def _unwrapped(self, item: Json) -> Any:
        """What an envelope holds, or None if this object is not one."""
        key = next((key for key in WRAPPERS if isinstance(item.get(key), dict | list)), None)
        if key is None or isinstance(_lookup(item, self._overrides.get("text")), str):
            return None
        places = _columns(tuple(item)).places
        if (
            "id" in places
            and "text" in places
            and isinstance([*item.values()][places["text"]], str)
        ):
            return None
        inner = item[key]
        if key == "data" and "includes" in item:
            return twitter.flatten(inner if isinstance(inner, list) else [inner], item["includes"])
        if key == "post" and isinstance(item.get("replies"), list):
            return [inner, *item["replies"]]
        return inner

    def _from_usual_names(self, item: Json) -> Post:
        plain = "id" in item and "text" in item
        keys = tuple([key for key in item if key in _PLAIN_KEYS] if plain else item)
        columns = _columns(keys)
        if "text" not in columns.places and "text" not in self._overrides:
            raise UnreadableError(
                f"no text among the fields {listed(item) or '(none)'}: name one with --text-column"
            )
        post = columns.draft([item[key] for key in keys])
        if "tweet" in item and "text" not in item:  # twint
            post.text = twitter.unescape(post.text)
        if isinstance(item.get("fields"), dict):
            post.fields = item["fields"] or None
        return post

    def _keep(self, record: Post | Deletion | None, source: Json) -> None:
        if isinstance(record, Deletion):
            self.batch.delete(Deletion(deleted_id(record.id)))
        elif record is not None:
            for role, name in self._overrides.items():
                if (value := _lookup(source, name)) is not None:
                    setattr(record, role, value)
                elif role == "text":
                    raise UnreadableError(f"no {name!r} among the fields {listed(source)}")
            if self._options.keep:
                earlier = record.fields or {}
                record.fields = {
                    name: earlier[name] if name in earlier else _lookup(source, name)
                    for name in self._options.keep
                }
            self.batch.posts.append(checked(record, self._options.day_first))


def _from_service(item: Json) -> Post | None:
    if "retweetedTweet" in item or "renderedContent" in item:
        return twitter.from_snscrape(item)
    if "content" in item and isinstance(item.get("account"), dict):
        return mastodon.from_status(item)
    if "text" in item or "full_text" in item:
        user = item.get("user")
        if "id_str" in item or (isinstance(user, dict) and "screen_name" in user):
            return twitter.from_v1(item)
        if "id" in item and not _V2_KEYS.isdisjoint(item):
            return twitter.from_v2(item)
    elif isinstance(item.get("legacy"), dict):
        return twitter.from_web(item)
    return None


def _deleted(item: Json) -> Any:
    """The id that this object withdraws, if it is a deletion."""
    if item.get("status") == "deleted" or item.get("action") == "delete":
        return item.get("id", "")
    if item.get("event") == "delete":
        return item.get("payload", "")
    if isinstance(notice := item.get("delete"), dict):
        post = notice.get("status") or notice.get("tweet") or notice.get("post")
        return post.get("id_str") or post.get("id", "") if post else None
    return None


@lru_cache(maxsize=32)
def _columns(keys: tuple[str, ...]) -> Columns:
    own = {role: keys.index(role) for role in Post.__struct_fields__[:7] if role in keys}
    if "time" in own and "date" in keys:
        del own["time"]  # It may be only the time of day.
    return Columns(keys, own)


def _lookup(value: Any, name: str | None) -> Any:
    """The field that the user named, where dots lead into nested objects."""
    if name is None or not isinstance(value, dict):
        return None
    if name in value:
        return value[name]
    outer, _, inner = name.partition(".")
    if inner and outer in value:
        return _lookup(value[outer], inner)
    place = place_of(name, list(value))
    return None if place is None else list(value.values())[place]
