"""Sends records to topics, keyed by their ids, and never lets one outgrow its topic."""

from collections.abc import Sequence
from typing import Protocol

import msgspec
from confluent_kafka import Producer
from msgspec.structs import replace

from streamproc.entities.record import Links
from streamproc.pipeline.transport import DeadLetterRecord
from streamproc.senses.labelling.labeller import Label

# Kafka counts its own framing, and the key, against the size of a message.
FRAMING_BYTES = 200
_encode = msgspec.json.Encoder().encode


class Record(Protocol):
    @property
    def id(self) -> str: ...


def send(
    producer: Producer, topic: str, records: Sequence[Record], message_bytes: int
) -> list[str]:
    """Returns the ids of the records that could not be made to fit."""
    produce, room, unsent = producer.produce, message_bytes - FRAMING_BYTES, []
    for record, value in zip(records, map(_encode, records), strict=True):
        if len(value) * 2 > room:  # the value holds the key, so together they are at most twice it
            value = _shrunk(record, room - len(record.id.encode()))
            if not value:
                unsent.append(record.id)
                continue
        while True:
            try:
                produce(topic, value, record.id)
                break
            except BufferError:
                producer.poll(0.05)
    return unsent


def _shrunk(record: Record, room: int) -> bytes:
    """A label with less text is better than none: the whole post is still in the input topic."""
    while len(value := _encode(record)) > room:
        if isinstance(record, Label) and (record.fields or record.text):
            text = record.text[: len(record.text) // 2 if record.truncated else room]
            record = replace(record, text=text, fields=None, truncated=True)
        elif isinstance(record, Label) and (record.url or record.author or record.evidence):
            record = replace(record, url=None, author=None, lang=None, evidence=[], truncated=True)
        elif isinstance(record, Links) and record.mentions:
            record = replace(record, mentions=record.mentions[: len(record.mentions) // 2])
        elif isinstance(record, DeadLetterRecord) and record.message:
            record = replace(record, message=record.message[: len(record.message) // 2])
        else:
            return b""
    return value
