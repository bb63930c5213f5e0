"""Reads posts from Kafka's messages, with what is kept of each message beside its value."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from confluent_kafka import Message

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.sender import Headers
from streamproc.pipeline.kafka.decoding.keys import Keys
from streamproc.posts.formats.json.decoding import decode
from streamproc.posts.formats.json.sampling import IdSample
from streamproc.posts.messages import read_messages
from streamproc.posts.record import Batch, ReadOptions, UnreadableError
from streamproc.posts.times import first_time

_PREFIX, _HEADERS, _KEY = "kafka.", "kafka.headers", "kafka.key"
_FIELDS: dict[str, Callable[[Message], object]] = {
    _KEY: lambda m: key.decode(errors="backslashreplace") if (key := m.key()) else None,
    "kafka.topic": Message.topic,
    "kafka.partition": Message.partition,
    "kafka.offset": Message.offset,
    "kafka.timestamp": lambda message: message.timestamp()[1],
}
_TRACE_HEADERS = ("traceparent", "tracestate")
# These say how the value is written, which is not true of its labels.
_SCHEMA_HEADER, _KEY_SCHEMA_HEADER = "__value_schema_id", "__key_schema_id"
_FRAMES = (b"\0", b"\1")
_NEEDS_REGISTRY = "it was written through a Schema Registry: give --schema-registry"
_GLUE_FRAMES = (b"\3\0", b"\3\5")  # a version, then no compression or zlib
_GLUE = "it was written through AWS Glue's schema registry, whose framing is not read"
_EVENT_TIME = "ce_time"  # of a CloudEvent whose attributes are headers


class MessageReader:
    """Names in `keep` that start with `kafka.` are parts of the message, and not of its value."""

    def __init__(self, reading: ReadOptions, registry_settings: Mapping[str, str]) -> None:
        own = [name for name in reading.keep if name.startswith(_PREFIX)]
        self._reading = replace(reading, keep=tuple(x for x in reading.keep if x not in own))
        self._keys = Keys(self._key_of, are_ids=reading.id_column == _KEY)
        self._id_sample = IdSample(reading) if reading.id_column is None else None
        self._fields = {name: _FIELDS[name] for name in own if name in _FIELDS}
        headers = [name for name in own if name.startswith(f"{_HEADERS}.")]
        self._headers = {*_TRACE_HEADERS, *(x.removeprefix(f"{_HEADERS}.") for x in headers)}
        self._all_headers = _HEADERS in own
        if unknown := [name for name in own if name not in (*_FIELDS, _HEADERS, *headers)]:
            known = ", ".join([*_FIELDS, _HEADERS, f"{_HEADERS}.NAME"])
            raise StreamprocError(f"Cannot keep {unknown[0]}. A message has: {known}.")
        self._registry = None
        if registry_settings:
            from streamproc.pipeline.kafka.decoding.registry import SchemaRegistry

            self._registry = SchemaRegistry(registry_settings)

    def read(self, messages: Sequence[Message]) -> tuple[Batch, list[int], dict[str, Headers]]:
        """Also gives the index of each post's message, and the headers that go on, by post id.

        With a Schema Registry it may block, and raise UnavailableError. Raises StreamprocError if
        the topic cannot be read rightly until the user has acted.
        """
        values = list(map(Message.value, messages))
        headers: list[Headers | None] = list(map(Message.headers, messages))  # type: ignore[arg-type]
        reasons = self._deserialise(values, headers) if self._registry else {}
        self._refuse_shared_ids(values)
        places: list[int] = []
        batch = read_messages(values, self._reading, places)
        for letter in batch.dead_letters:
            letter.raw = messages[letter.place].value() or b""
            if letter.raw.startswith(_GLUE_FRAMES):
                letter.reason = _GLUE
            elif self._registry:
                letter.reason = reasons.get(letter.place, letter.reason)
            elif _framed(letter.raw, headers[letter.place]):
                letter.reason = _NEEDS_REGISTRY
        self._keys.apply(batch, messages, places)
        if self._fields:
            for post, at in zip(batch.posts, places, strict=True):
                kept = {name: part_of(messages[at]) for name, part_of in self._fields.items()}
                post.fields = (post.fields or {}) | kept
        passed = {}
        for post, at in zip(batch.posts, places, strict=True) if any(headers) else ():
            own = headers[at] or ()
            passed[post.id] = [each for each in own if self._goes_on(each[0])]
            if not post.time and (time := dict(own).get(_EVENT_TIME)):
                post.time = first_time(time.decode(errors="replace"), day_first=True)
        return batch, places, passed

    def _refuse_shared_ids(self, values: list[bytes | None]) -> None:
        """A file's reader takes another field. Workers could not agree on when to do that."""
        if not (self._id_sample and self._id_sample.room):
            return
        for value in values[: self._id_sample.room]:
            with suppress(UnreadableError):
                self._id_sample.add([decode(value or b"null")])
        if (found := self._id_sample.shared()) and found.is_certain:
            effect = "" if found.better else " to make ids from their content"
            raise StreamprocError(
                f"Different posts in the topic share {found.name!r}, so it is not their id. Pass "
                f"--id-column {found.better!r}{effect}, or --id-column {found.name!r} if they are "
                "edits of one post."
            )

    def _key_of(self, message: Message) -> bytes | None:
        key: bytes | None = message.key()
        framed = _framed(key, message.headers(), _KEY_SCHEMA_HEADER)  # type: ignore[arg-type]
        if framed and self._registry:
            return self._registry.to_json({0: framed})[0].get(0, key)
        return key

    def _deserialise(
        self, values: list[bytes | None], headers: list[Headers | None]
    ) -> dict[int, str]:
        """Puts JSON in the place of each value that has a schema, or returns why it cannot."""
        assert self._registry
        framed = {at: x for at, x in enumerate(map(_framed, values, headers)) if x}
        decoded, reasons = self._registry.to_json(framed)
        for at in framed:
            values[at] = decoded.get(at)
        return reasons

    def _goes_on(self, header: str) -> bool:
        return header in self._headers or (
            self._all_headers and header not in (_SCHEMA_HEADER, _KEY_SCHEMA_HEADER)
        )


def _framed(
    value: bytes | None, headers: Headers | None, header: str = _SCHEMA_HEADER
) -> bytes | None:
    """The value behind its schema's id, which may have come in a header. None if it has no id."""
    if value is not None and headers:
        value = (dict(headers).get(header) or b"") + value
    return value if value and len(value) >= 5 and value.startswith(_FRAMES) else None
