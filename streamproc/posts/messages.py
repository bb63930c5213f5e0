"""Read posts from JSON messages: Kafka records, feed events, or the lines of a file."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

import msgspec

from streamproc.posts.checks import MAX_MESSAGE_BYTES, MAX_NAME, MAX_TEXT, TOO_LARGE
from streamproc.posts.formats.columns import overrides
from streamproc.posts.formats.objects import TELLING_KEYS, Collector, decode
from streamproc.posts.platforms import bluesky
from streamproc.posts.record import Batch, DeadLetter, Post, ReadOptions, UnreadableError
from streamproc.posts.times import first_time

_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_NAME)]
_Text = Annotated[str, msgspec.Meta(max_length=MAX_TEXT)]
_Number = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]

# The two formats that come in volume, a plain post and a Jetstream event, as one type. The decoder
# enforces the limits, and refuses a message with a telling key, which leaves it to the Collector.
_FIELDS: list[Any] = [
    ("id", _Name | _Number | None, None),
    ("text", _Text | None, None),
    *((name, _Name | None, None) for name in ("author", "time", "lang", "url", "reply_to")),
    *((name, None, None) for name in TELLING_KEYS),
]
_Common = msgspec.defstruct("_Common", _FIELDS, bases=(bluesky.Event,), gc=False)
_decode_common = msgspec.json.Decoder(_Common).decode


def read_messages(
    messages: Sequence[bytes | None], options: ReadOptions, places: list[int] | None = None
) -> Batch:
    """Read every message. Bad input becomes a dead letter placed at the message's index."""
    batch = Batch()
    collector = Collector(options, batch)
    typed = not options.keep and not overrides(options)
    add_post, validate_time = batch.posts.append, datetime.fromisoformat
    for index, message in enumerate(messages):
        if places is not None:
            places += [index - 1] * (len(batch.posts) - len(places))
        if typed and message and len(message) <= MAX_MESSAGE_BYTES:
            try:
                item: Any = _decode_common(message)
                if item.text is not None:
                    id, time = item.id, item.time
                    if id is not None:
                        if time is None:
                            pass
                        elif time[4::3] == "--T::Z":  # 2026-05-01T12:00:00Z
                            validate_time(time)
                        else:
                            time = first_time(time, options.day_first)
                        add_post(
                            Post(
                                f"{id}",
                                item.text,
                                item.author,
                                time,
                                item.lang,
                                item.url,
                                item.reply_to,
                            )
                        )
                        continue
                elif record := bluesky.from_event(item):
                    if isinstance(record, Post):
                        add_post(record)
                    else:
                        batch.delete(record)
                    continue
            except (ValueError, RecursionError):
                pass  # The Collector reads it, or finds the reason why not.
        try:
            collector.add(_decoded(message))
        except UnreadableError as error:
            batch.dead_letters.append(DeadLetter(index, str(error), message or b""))
    if places is not None:
        places += [len(messages) - 1] * (len(batch.posts) - len(places))
    return batch


def _decoded(message: bytes | None) -> Any:
    if not message or message.isspace():
        raise UnreadableError("an empty message")
    if len(message) > MAX_MESSAGE_BYTES:
        raise UnreadableError(TOO_LARGE)
    return decode(message)
