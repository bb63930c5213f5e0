"""Keeps terms, corrections, answered posts, models and open requests in a compacted topic too.

A snapshot is cut into as many messages as its size needs, which one transaction writes.
"""

import logging
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import groupby

import msgspec
from msgspec import Struct

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.kafka.client.sender import FRAMING_BYTES, produce
from streamproc.pipeline.kafka.client.transactions import Transactions
from streamproc.pipeline.transport import OutOfStepError
from streamproc.senses.packing import pack, unpack
from streamproc.store.locks import using_changelog
from streamproc.store.models.repository import RedisRepository
from streamproc.store.recovery.preparation import listed, note_restoring
from streamproc.store.recovery.receipts import Receipt, Receipts
from streamproc.store.recovery.snapshots import TOPICS, Snapshot, Snapshots

log = logging.getLogger(__name__)

FORMAT = 1
_TRANSACTION_BYTES = 8_000_000
# Kafka drops a replaced message, and a deleted post's text with it, only from a closed segment.
# It closes one at the first write after the segment's time is up, so something is written often.
_SEGMENT_SECONDS = 3600
_WRITE_SECONDS = 600
_CONFIG = {
    "cleanup_policy": "compact",
    "segment_ms": str(_SEGMENT_SECONDS * 1000),
    "max_compaction_lag_ms": str(6 * 3600 * 1000),  # hosted clusters may refuse less
}


class _Header(Struct):
    format: int
    serial: int


class _Record(_Header):
    snapshot: Snapshot


# A Redis prefix, a snapshot's name, and the number of its part.
_decode_key = msgspec.json.Decoder(tuple[str, str, int]).decode


def add_changelog_topic(transactions: Transactions, topic: str) -> int:
    return transactions.add_topic(topic, 1, **_CONFIG)


class KafkaChangelog:
    """A `Changelog`. Any number of workers share one, and take turns to write it."""

    def __init__(
        self,
        cluster: Cluster,
        topic: str,
        group: str,
        transactions: Transactions,
        repository: RedisRepository,
    ) -> None:
        self._cluster, self._topic, self._group = cluster, topic, group
        self._transactions, self._database = transactions, repository.database
        self._snapshots = Snapshots(repository)

    def restore(self) -> None:
        """Puts back what Redis has lost. Reads the topic only if Redis may have lost anything."""
        self._transactions.reset()
        self._add_topic()
        self._cluster.require(self._topic, "Read")
        if self._cluster.topic_setting(self._topic, "cleanup.policy") not in (None, "compact"):
            raise StreamprocError(
                f"{self._topic} would lose old corrections: set its cleanup.policy to compact."
            )
        self._receipts = Receipts(self._database, self._cluster.describe(self._topic)[0])
        if self._database.verification() and self._receipts.exist():
            return
        with using_changelog(self._database):
            token, known, lost = self._database.verification(), self._receipts.read(), {}
            for name, record, parts in self._read():
                if record.serial > known.get(name, Receipt()).serial:
                    self._snapshots.put_back(record.snapshot)
                    lost[name] = Receipt(record.serial, parts)
            if lost:
                note_restoring(self._database)
            serial = max((each.serial for each in lost.values()), default=0)
            if not self._receipts.write(lost, token, serial, after=None):
                raise OutOfStepError("Redis changed while it was being restored")
        if terms := sorted(lost.keys() - {TOPICS}):
            log.warning(
                "Redis had lost changes to %s: restored from %s", listed(terms), self._topic
            )

    def save(self) -> None:
        """Writes each snapshot that has changed since it was last written."""
        if self._unsaved():
            with using_changelog(self._database):
                token, unsaved = self._database.verification(), self._unsaved()
                names = iter(unsaved)
                while self._write(names, unsaved, token):
                    pass

    def _add_topic(self) -> int:
        return add_changelog_topic(self._transactions, self._topic)

    def _unsaved(self) -> dict[str, Receipt]:
        """The receipts that are out of date, with the stamps that they should have."""
        receipts, none = self._receipts.read(), Receipt()
        stamps = self._snapshots.stamps(list(receipts))
        stamps[TOPICS] += f" {time.time() // _WRITE_SECONDS:.0f}"
        return {
            name: Receipt(0, receipts.get(name, none).parts, stamp)
            for name, stamp in stamps.items()
            if receipts.get(name, none).stamp != stamp
        }

    def _write(self, names: Iterable[str], unsaved: dict[str, Receipt], token: str | None) -> bool:
        """As many of the snapshots as make one transaction. False if there were none."""
        receipts, room = self._receipts, self._add_topic() - FRAMING_BYTES
        serial, written, size = receipts.serial() + 1, {}, 0
        messages: list[tuple[bytes, bytes | None]] = []
        for name in names:
            packed = pack(_Record(FORMAT, serial, self._snapshots.take(name)))
            step = room - len(self._key(name, len(packed)))
            parts = max(-(-len(packed) // step), unsaved[name].parts)
            # Parts that are no longer needed are deleted, since they may hold a post's text.
            for part in range(parts):
                messages.append(
                    (self._key(name, part), packed[part * step : (part + 1) * step] or None)
                )
            written[name] = Receipt(serial, parts, unsaved[name].stamp)
            if (size := size + len(packed)) > _TRANSACTION_BYTES:
                break
        if not written:
            return False

        # This also proves that the snapshots are not those of a Redis that has just lost data.
        begun = {name: Receipt(serial, each.parts) for name, each in written.items()}
        if not (token and receipts.write(begun, token, serial, after=serial - 1)):
            raise OutOfStepError("Redis has changed under the changelog")
        with self._transactions.begin() as producer:
            for key, value in messages:
                produce(producer, self._topic, value, key)
        if not receipts.write(written, token, serial, after=serial):
            # The lock has lapsed, and these messages may lie after newer ones: all write again.
            receipts.write(begun, token, receipts.serial() + 1, after=None)
            raise OutOfStepError("another worker has written the changelog meanwhile")
        return True

    def _read(self) -> Iterator[tuple[str, _Record, int]]:
        """The last record of each snapshot, and the number of its parts."""
        with closing(sqlite3.connect("")) as table:  # a temporary file: all models are too large
            table.execute("CREATE TABLE parts (name, part, value, PRIMARY KEY (name, part))")
            for messages in self._cluster.read_all(self._topic, self._group):
                for message in messages:
                    with suppress(ValueError):  # a sweep's batch id, or another program's
                        prefix, name, part = _decode_key(message.key() or b"")
                        if prefix == self._database.prefix:
                            row = name, part, message.value() or b""
                            table.execute("REPLACE INTO parts VALUES (?, ?, ?)", row)
            rows = table.execute("SELECT name, part, value FROM parts ORDER BY name, part")
            for name, own in groupby(rows, lambda row: row[0]):
                _, parts, values = zip(*own, strict=True)
                if record := self._unpacked(name, b"".join(values)):
                    yield name, record, parts[-1] + 1

    def _unpacked(self, name: str, packed: bytes) -> _Record | None:
        try:
            if unpack(packed, _Header).format > FORMAT:
                raise StreamprocError(f"{self._topic} was written by a newer streamproc.")
            return unpack(packed, _Record)
        except ValueError as error:
            log.warning("%s holds a damaged copy of %r: %s", self._topic, name, error)
            return None

    def _key(self, name: str, part: int) -> bytes:
        return msgspec.json.encode((self._database.prefix, name, part))
