"""Where a worker stands in each of its partitions, by Kafka's account and by Redis's."""

import logging
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from confluent_kafka import Message, TopicPartition

from streamproc.store.ledger.ledger import Entry, Ledger

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Position:
    """The first offset not yet published, and the first not yet counted. A fault parts them.

    `fingerprint` is that of a message read lately, and `checkpoint` is what Redis holds.
    """

    published: int
    counted: int
    fingerprint: str = "-"
    checkpoint: str = ""

    def start(self) -> int:
        return min(self.published, self.counted)

    def count_to(self, offset: int) -> tuple[str, str]:
        """Returns the checkpoint's old and new value."""
        old, self.checkpoint, self.counted = self.checkpoint, f"{offset} {self.fingerprint}", offset
        return old, self.checkpoint


class Log(Protocol):
    """The input topic as it is now. Its methods block."""

    def limits(self) -> dict[int, tuple[int, int]]:
        """Each partition's first offset, and the one after its last."""

    def fingerprint_at(self, partition: int, offset: int) -> str | None: ...


def fingerprint(message: Message) -> str:
    """Tells whether a topic with a new id still holds this very message."""
    content = b"%d %b %b" % (message.timestamp()[1], message.key() or b"", message.value() or b"")
    return f"{message.topic()}:{message.offset()}:{zlib.crc32(content)}"


class Positions:
    """Those of one topic and group: checkpoints in Redis, and committed offsets with notes."""

    def __init__(self, ledger: Ledger, topic_id: str, group: str) -> None:
        self._ledger, self.topic_id, self._group = ledger, topic_id, group

    def name(self, partition: int) -> str:
        """Of the partition's checkpoint."""
        return f"kafka {self.topic_id} {self._group} {partition}"

    def note(self, position: Position, batch: str = "-") -> str:
        """Committed with an offset, it tells a successor which staged counts to apply."""
        return f"streamproc {self.topic_id} {position.fingerprint} {batch}"

    def counted(self, partitions: Iterable[int]) -> dict[int, int]:
        checkpoints = self._ledger.checkpoints()
        return {at: _parse(checkpoints.get(self.name(at), ""))[0] for at in partitions}

    def finish_batches(self, committed: list[TopicPartition]) -> dict[int, list[str]]:
        """Applies the counts of the last batches published. Returns our notes, by partition."""
        notes = {each.partition: (each.metadata or "").split(" ") for each in committed}
        ours = {at: note for at, note in notes.items() if note[0] == "streamproc" and note[2:]}
        for batch in {note[-1] for note in ours.values()}:
            self._ledger.apply(batch)
        return ours

    def settle(self, committed: list[TopicPartition], topic: Log) -> dict[int, Position]:
        """Finishes the last batch of whoever had these partitions, and compares the accounts."""
        ours = self.finish_batches(committed)

        # In this order, no checkpoint is past its end just because this worker froze in between.
        positions, checkpoints, limits = {}, self._ledger.checkpoints(), topic.limits()
        for each in committed:
            at, where = each.partition, f"{each.topic}[{each.partition}]"
            stored, note = checkpoints.get(self.name(at), ""), ours.get(at)
            position = Position(max(each.offset, 0), *_parse(stored), stored)
            before = position.counted
            if each.offset < 0 < position.counted:
                # Kafka drops the offsets of a group that has had no member for some days.
                log.warning("The group has no offset for %s: going on from Redis's", where)
                position.published = position.counted
            has_new_id = self._carry_over(position, each, note, checkpoints, topic)
            was_ours = bool(note) or (has_new_id and each.offset < 0)
            lost = _reconcile(position, *limits[at], was_ours, where)
            if position.counted != before or (has_new_id and not stored):
                moves = {self.name(at): position.count_to(position.counted)}
                self._ledger.commit(Entry(moves, {"lost": lost}))
            positions[at] = position
        return positions

    def _carry_over(
        self,
        position: Position,
        committed: TopicPartition,
        note: list[str] | None,
        checkpoints: dict[str, str],
        topic: Log,
    ) -> bool:
        """If the topic had another id, keeps the accounts that still hold, and returns True."""
        at, name = committed.partition, committed.topic

        def is_kept(mark: str) -> bool:
            found = mark.split(":")
            return len(found) == 3 and topic.fingerprint_at(at, int(found[1])) == mark

        earlier = [
            _parse(value)
            for checkpoint, value in checkpoints.items()
            if checkpoint.split(" ", 2)[::2] == ["kafka", f"{self._group} {at}"]
            and f" {name}:" in value
            and not position.checkpoint
        ]
        has_old_note = bool(note and note[1] != self.topic_id)
        if not (earlier or has_old_note):
            return False
        if kept := [each for each in earlier if is_kept(each[1])]:
            position.counted, position.fingerprint = max(kept)
        if note and has_old_note and is_kept(note[2]):
            position.fingerprint = note[2]
        elif has_old_note or committed.offset < 0:
            position.published = position.counted
        if position.published:
            log.warning("%s[%d] has a new id but the same messages: going on from offset %d",
                        name, at, position.published)  # fmt: skip
        else:
            log.warning("%s[%d] was deleted and made again: reading it from its start", name, at)
        return True


def _reconcile(position: Position, first: int, end: int, was_ours: bool, where: str) -> int:
    """Moves the position to what can still be read. Returns how many offsets expired unread."""
    reached = max(position.published, position.counted)
    if not reached:
        return 0
    if reached > end:
        log.warning("Kafka has lost the end of %s: going on from %d", where, end)
    if (lost := max(first - reached, 0)) > 0:
        log.warning("%d messages of %s expired before they were read, and have no labels: "
                    "give the topic a longer retention", lost, where)  # fmt: skip
    if was_ours and (expired := min(position.published, first) - position.counted) > 0:
        log.warning("%d offsets of %s have expired, and cannot be counted again", expired, where)
    position.published = min(max(position.published, first), end)
    position.counted = min(max(position.counted, first), end)

    gap = position.published - position.counted
    if gap > 0 and was_ours:
        log.warning("Redis has lost the counts of %d offsets of %s: recounting", gap, where)
    elif gap > 0:
        log.warning("The group was moved past %d offsets of %s: skipping them", gap, where)
        position.counted = position.published
    elif gap < 0:
        log.warning("The group was moved back %d offsets in %s: labelling those again "
                    "without counting them", -gap, where)  # fmt: skip
    return lost


def _parse(checkpoint: str) -> tuple[int, str]:
    offset, _, last = checkpoint.partition(" ")
    return int(offset or 0), last or "-"
