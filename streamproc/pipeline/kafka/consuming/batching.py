"""Picks the next batch out of fetched messages. After a fault, not all need the same done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from confluent_kafka import KafkaError, Message

from streamproc.pipeline.kafka.client.errors import is_end
from streamproc.pipeline.kafka.consuming.positions import Position
from streamproc.pipeline.transport import OutOfStepError
from streamproc.text.arrays import Ints

BATCH_BYTES = 8_000_000


class Need(IntEnum):
    """Catching up comes first, which keeps each partition in order."""

    COUNTING = 0
    PUBLISHING = 1
    BOTH = 2
    NOTHING = 3


@dataclass(frozen=True, slots=True)
class MessageBatch:
    """`reached` has the offset after these messages in each partition. The `rest` come later.

    `last` has each partition's last message among them.
    """

    need: Need
    messages: list[Message]
    reached: dict[int, int]
    last: dict[int, Message]
    rest: list[Message]


def next_batch(
    fetched: Sequence[Message], positions: Mapping[int, Position], limit: int
) -> MessageBatch:
    notices = [at for at, error in enumerate(map(Message.error, fetched)) if error is not None]
    if any((fetched[at].error() or 0) == KafkaError._AUTO_OFFSET_RESET for at in notices):
        raise OutOfStepError("a partition no longer has the next offset")
    is_message = np.ones(len(fetched), bool)
    is_message[[at for at in notices if is_end(fetched[at])]] = False
    partitions = _numbers(fetched, "partition")
    # Word of a partition's end carries the offset after its last.
    nexts = _numbers(fetched, "offset") + is_message

    published, counted = np.zeros((2, max(positions) + 1), np.int64)
    for at, position in positions.items():
        published[at], counted[at] = position.published, position.counted
    to_publish, to_count = nexts > published[partitions], nexts > counted[partitions]
    needs = np.select(
        [to_publish & to_count, to_publish, to_count],
        [Need.BOTH, Need.PUBLISHING, Need.COUNTING],
        Need.NOTHING,
    )
    if (is_message & (needs == Need.NOTHING)).any():
        raise OutOfStepError("a partition has gone back to an earlier offset")

    need = Need(needs.min())
    chosen = np.flatnonzero(needs == need)[:limit]
    sizes = np.fromiter(map(len, fetched), np.int64, len(fetched))[chosen] * is_message[chosen]
    chosen = chosen[np.cumsum(sizes) - sizes < BATCH_BYTES]
    needs[chosen] = Need.NOTHING
    reached = np.zeros_like(published)
    np.maximum.at(reached, partitions[chosen], nexts[chosen])
    chosen, last = chosen[is_message[chosen]], np.full_like(published, -1)
    np.maximum.at(last, partitions[chosen], chosen)
    return MessageBatch(
        need,
        list(fetched if len(chosen) == len(fetched) else map(fetched.__getitem__, chosen.tolist())),
        {at: offset for at, offset in enumerate(reached.tolist()) if offset},
        {at: fetched[place] for at, place in enumerate(last.tolist()) if place >= 0},
        list(map(fetched.__getitem__, np.flatnonzero(needs != Need.NOTHING).tolist())),
    )


def _numbers(messages: Sequence[Message], field: str) -> Ints:
    return np.fromiter(map(getattr(Message, field), messages), np.int64, len(messages))
