"""Where a worker stands in each of its partitions, by Kafka's account and by Redis's."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from confluent_kafka import TopicPartition

from streamproc.store.ledger import Ledger

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Position:
    """The first offset not yet published, and the first not yet counted. A fault parts them."""

    published: int
    counted: int

    def start(self) -> int:
        return min(self.published, self.counted)


class Marks:
    """Names the marks of one topic and group, and the batches in their committed offsets."""

    def __init__(self, ledger: Ledger, topic_id: str, group: str) -> None:
        self._ledger, self.topic_id, self._group = ledger, topic_id, group

    def name(self, partition: int) -> str:
        return f"kafka {self.topic_id} {self._group} {partition}"

    def note(self, batch: str) -> str:
        """Committed with an offset, it tells a successor which staged counts to apply."""
        return f"streamproc {self.topic_id} {batch}"

    def counted(self, partitions: Iterable[int]) -> dict[int, int]:
        marks = self._ledger.marks()
        return {at: int(marks.get(self.name(at)) or 0) for at in partitions}

    def settle(
        self, committed: list[TopicPartition], find_ends: Callable[[], Mapping[int, int]]
    ) -> dict[int, Position]:
        """Finishes the last batch of whoever had these partitions, and compares the accounts."""
        notes = {each.partition: (each.metadata or "").split(" ") for each in committed}
        ours = {at: note for at, note in notes.items() if note[0] == "streamproc"}
        for batch in {note[-1] for note in ours.values()}:
            self._ledger.apply(batch)

        # In this order, no mark is past its end just because this worker was frozen in between.
        positions, counted, ends = {}, self.counted(notes), find_ends()
        for each in committed:
            at, where = each.partition, f"{each.topic}[{each.partition}]"
            of_deleted_topic = at in ours and ours[at][1] != self.topic_id
            position = Position(0 if of_deleted_topic else max(each.offset, 0), counted[at])
            if max(position.published, position.counted) > ends[at]:
                log.warning("Kafka has lost the end of %s: going on from %d", where, ends[at])
                position = Position(min(position.published, ends[at]), min(counted[at], ends[at]))
            gap = position.published - position.counted
            if gap > 0 and at in ours:
                log.warning("Redis has lost the counts of %d offsets of %s: recounting", gap, where)
            elif gap > 0:
                log.warning("The group was moved past %d offsets of %s: skipping them", gap, where)
                position.counted = position.published
            elif gap < 0:
                log.warning("The group was moved back %d offsets in %s: labelling those again "
                            "without counting them", -gap, where)  # fmt: skip
            if position.counted != counted[at]:
                self._ledger.move_mark(
                    self.name(at), as_mark(counted[at]), as_mark(position.counted)
                )
            positions[at] = position
        return positions


def as_mark(offset: int) -> str:
    return str(offset or "")
