"""Sends records to topics, keyed by their ids, and never lets one outgrow its topic."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import msgspec
from confluent_kafka import Producer
from msgspec.structs import replace

from streamproc.entities.record import Links
from streamproc.pipeline.transport import DeadLetterRecord
from streamproc.senses.labelling.label import Label

# Kafka counts its own framing, and the key, against the size of a message.
FRAMING_BYTES = 200
_HEADER_FRAMING_BYTES = 10
_encode = msgspec.json.Encoder().encode

Headers = list[tuple[str, Any]]


class Record(Protocol):
    @property
    def id(self) -> str: ...


def send(
    producer: Producer,
    topic: str,
    records: Sequence[Record],
    message_bytes: int,
    headers: Mapping[str, Headers],
) -> list[str]:
    """`headers` are by record id. Returns the ids of the records that could not be made to fit."""
    room, unsent = message_bytes - FRAMING_BYTES, []
    for record, value in zip(records, map(_encode, records), strict=True):
        key, free, own = record.id, room, None
        if headers and (own := headers.get(key)):
            size = sum(4 * len(name) + len(v or "") + _HEADER_FRAMING_BYTES for name, v in own)
            own, free = (own, room - size) if 2 * size < room else (None, room)
        # The value holds the key, so together they are at most twice it.
        if len(value) * 2 > free and not (value := _shrunk(record, free - len(key.encode()))):
            unsent.append(key)
        else:
            produce(producer, topic, value, key, own)
    return unsent


def produce(
    producer: Producer,
    topic: str,
    value: bytes | None,
    key: str | bytes | None,
    headers: Headers | None = None,
) -> None:
    """Blocks while the producer's queue is full."""
    while True:
        try:
            if headers:
                return producer.produce(topic, value, key, headers=headers)
            return producer.produce(topic, value, key)
        except BufferError:
            producer.poll(0.05)


def _shrunk(record: Record, room: int) -> bytes:
    """A label with less text is better than none: the whole post is still in the input topic."""
    while len(value := _encode(record)) > room:
        if isinstance(record, Label) and (record.fields or record.attached or record.text):
            text = record.text[: len(record.text) // 2 if record.truncated else room]
            record = replace(record, text=text, fields=None, attached=None, truncated=True)
        elif isinstance(record, Label) and (record.url or record.author or record.evidence):
            record = replace(record, url=None, author=None, lang=None, evidence=[], truncated=True)
        elif isinstance(record, Links) and record.mentions:
            record = replace(record, mentions=record.mentions[: len(record.mentions) // 2])
        elif isinstance(record, DeadLetterRecord) and record.message:
            record = replace(record, message=record.message[: len(record.message) // 2])
        else:
            return b""
    return value
