"""Read posts from JSON messages: Kafka records, feed events, or the lines of a file."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import starmap
from operator import attrgetter
from typing import Annotated, Any

import msgspec

from streamproc.posts.checks import (
    MAX_ATTACHED,
    MAX_KEPT_BYTES,
    MAX_MESSAGE_BYTES,
    MAX_NAME,
    MAX_NESTING,
    MAX_TEXT,
    TOO_LARGE,
)
from streamproc.posts.formats.columns.choice import overrides
from streamproc.posts.formats.json.decoding import decode
from streamproc.posts.formats.json.objects import TELLING_KEYS, Collector
from streamproc.posts.formats.json.shapes import tells_more
from streamproc.posts.keeping import Keeper
from streamproc.posts.platforms import bluesky
from streamproc.posts.record import (
    Attachment,
    Batch,
    DeadLetter,
    Deletion,
    Post,
    ReadOptions,
    UnreadableError,
)
from streamproc.posts.times import first_time

_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_NAME)]
_Text = Annotated[str, msgspec.Meta(max_length=MAX_TEXT)]
_Attached = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_ATTACHED)]
_Number = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
_DETAILS: list[Any] = [
    (name, _Name | None, None) for name in ("author", "time", "lang", "url", "reply_to")
]

# A post as `read` writes it, and nothing else. Its fields are in the order of Post's.
_Bare = msgspec.defstruct(
    "_Bare", [("id", _Name), ("text", _Text), *_DETAILS], forbid_unknown_fields=True, gc=False
)
# The two formats that come in volume, a plain post and a Jetstream event, as one type. The decoder
# enforces the limits, and refuses a message with a telling key, which leaves it to the Collector.
_COMMON_FIELDS: list[Any] = [
    ("id", _Name | _Number | None, None),
    ("text", _Text | None, None),
    *_DETAILS,
    ("fields", dict[str, Any] | None, None),
    ("author_id", _Name | None, None),
    ("attached", dict[Attachment, _Attached] | None, None),
    *((f"telling_{key}", None, msgspec.field(default=None, name=key)) for key in TELLING_KEYS),
]
_Common = msgspec.defstruct("_Common", _COMMON_FIELDS, bases=(bluesky.Event,), gc=False)
_decode_bare: Any = msgspec.json.Decoder(_Bare).decode
_decode_common: Any = msgspec.json.Decoder(_Common).decode
_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode_record = msgspec.json.Decoder(dict[str, Any]).decode


def read_messages(
    messages: Sequence[bytes | None], options: ReadOptions, places: list[int] | None = None
) -> Batch:
    """Read every message. Bad input becomes a dead letter placed at the message's index.

    `places` is given the index of each post's message.
    """
    is_typed, day_first = not overrides(options), options.day_first
    posts = _bare_posts(messages, day_first) if is_typed and not options.keep else []
    origins = list(range(len(posts)))
    collector = Collector(options, batch := Batch(posts))
    keeper = collector.keeper if options.keep else None
    for index in range(len(posts), len(messages)):
        message = messages[index]
        record = _common(message, day_first, keeper) if is_typed and message else None
        if isinstance(record, Post):
            posts.append(record)
            origins.append(index)
        elif record is not None:
            batch.delete(record)
        else:
            try:
                collector.add(_decoded(message))
            except UnreadableError as error:
                batch.dead_letters.append(DeadLetter(index, str(error), message or b""))
            origins += [index] * (len(posts) - len(origins))
    collector.keeper.warn_of_missing()
    if places is not None:
        places += origins
    return batch


def _bare_posts(messages: Sequence[bytes | None], day_first: bool | None) -> list[Post]:
    """The posts of the first messages, as far as those are bare, with no Python step for each."""
    posts: list[Post] = []
    with suppress(ValueError, TypeError):
        posts.extend(starmap(Post, map(msgspec.structs.astuple, map(_decode_bare, messages))))
    if not _are_in_form([*filter(None, map(attrgetter("time"), posts))]):
        for index, post in enumerate(posts):
            try:
                post.time = first_time(post.time, day_first)
            except UnreadableError:
                return posts[:index]
    return posts


def _are_in_form(times: list[str]) -> bool:
    """Whether all are real times of the form 2026-05-01T12:00:00Z."""
    joined = "".join(times)
    marks = zip(range(4, 20, 3), "--T::Z", strict=True)
    with suppress(ValueError):
        deque(map(datetime.fromisoformat, times), maxlen=0)
        return all(joined[place::20] == mark * len(times) for place, mark in marks)
    return False


def _common(
    message: bytes, day_first: bool | None, keeper: Keeper | None
) -> Post | Deletion | None:
    """None leaves the message to the Collector, which reads it or finds the reason why not."""
    if len(message) > MAX_MESSAGE_BYTES:
        return None
    try:
        item = _decode_common(message)
        if item.text is None:
            record = bluesky.from_event(item)
        elif item.id is None or (item.author_id and not item.author):
            return None
        else:
            author, time = item.author, item.time
            if not (author and time) and tells_more(tuple(_decode_keys(message))):
                return None
            if time and time[4::3] == "--T::Z":
                datetime.fromisoformat(time)
            elif time:
                time = first_time(time, day_first)
            record = Post(
                f"{item.id}", item.text, author, time, item.lang, item.url, item.reply_to,
                item.fields or None, item.author_id, item.attached or None,
            )  # fmt: skip
        if (keeper or item.fields) and isinstance(record, Post):
            # So small and shallow a message cannot pass the limits on kept fields.
            if 8 * len(message) > MAX_KEPT_BYTES or sum(map(message.count, b"[{")) > MAX_NESTING:
                return None
            if keeper:
                record.fields = keeper.pick(_decode_record(message), record.fields)
    except (ValueError, RecursionError):
        return None
    return record


def _decoded(message: bytes | None) -> Any:
    if not message or message.isspace():
        raise UnreadableError("an empty message")
    if len(message) > MAX_MESSAGE_BYTES:
        raise UnreadableError(TOO_LARGE)
    return decode(message)
