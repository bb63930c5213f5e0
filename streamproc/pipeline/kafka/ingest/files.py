"""Sends a topic the records of files that it lacks."""

import logging
import random
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import compress

import numpy as np
from confluent_kafka import Producer, TopicPartition

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.kafka.client.sender import FRAMING_BYTES, produce
from streamproc.pipeline.kafka.ingest.ingest import (
    GROUP,
    MOST_CHARACTERS,
    MOST_RECORDS,
    Ingester,
    add_digest_topic,
    digest_topic,
    in_order,
)
from streamproc.pipeline.kafka.ingest.sent import (
    FileSending,
    Note,
    Records,
    SentRecords,
    digests_of,
)
from streamproc.posts.record import Batch, Deletion, Post

log = logging.getLogger(__name__)
_BACK_OFF_SECONDS = 0.2


class _OvertakenError(Exception):
    """Another process has written to the digest topic since this one read it."""


class FileIngester:
    """A transaction is committed only if its notes directly follow those that were read, so that of
    two commands only one sends a record. The methods block and raise as an `Ingester`'s do."""

    def __init__(self, cluster: Cluster, topic: str) -> None:
        self._cluster, self._topic, self._digest_topic = cluster, topic, digest_topic(topic)
        self._ingester, self.skipped = Ingester(cluster, topic), 0
        self._known, self._read_to = SentRecords(cluster.describe(topic)[0]), 0

    @property
    def sent(self) -> int:
        return self._ingester.sent

    def send_files(
        self, files: Iterable[tuple[str, Iterable[Batch], bool]], again: bool
    ) -> Iterator[None]:
        """Takes each file's path, its batches, and whether they may keep it waiting. Yields often.

        Sends only what is new to the topic, unless `again`.
        """
        self._add_digest_topic()
        self._cluster.require(self._digest_topic, "Read")
        self._read_notes()
        for path, batches, is_live in files:
            file, sent_before = FileSending(self._known, path, is_live), self.sent
            for records in _gathered(batches, is_live):
                self._send_lacking(file, records, again)
                # Once a pipe has brought something new, no old export can end further on.
                if is_live and (self.sent > sent_before or file.is_past_old_ends()):
                    self._send_changed_back(file)
                yield
            self._send_changed_back(file)
            self._note_end(file)
            if file.superseded:
                log.info(
                    "%s repeats a file that was sent before. Of its posts, %s have been edited "
                    "since, and keep their edits", path, f"{file.superseded:,}",
                )  # fmt: skip

    def _add_digest_topic(self) -> int:
        return add_digest_topic(self._ingester.transactions, self._topic)

    def _send_lacking(self, file: FileSending, records: Records, again: bool) -> None:
        digests = digests_of(records)

        def choose() -> Records:
            return records if again else list(compress(records, file.lacking(digests)))

        def notes(sent: Records, unsent: set[str], room: int) -> Iterable[Note]:
            # A post that was too large is sent by a later run, once the topic takes it.
            is_new = np.array(file.lacking(digests), bool)
            is_new[[at for at, x in enumerate(records if unsent else ()) if x.id in unsent]] = False
            return self._known.notes(sent, digests[is_new], room)

        self.skipped += len(records) - (self._commit_noted(choose, notes) if choose() else 0)
        file.passed(records, digests)

    def _send_changed_back(self, file: FileSending) -> None:
        def notes(sent: Records, unsent: set[str], room: int) -> Iterable[Note]:
            return self._known.notes(sent, digests_of([]), room)

        if posts := file.take_changed_back():
            self.skipped -= self._commit_noted(lambda: file.differing(posts), notes)

    def _note_end(self, file: FileSending) -> None:
        if notes := file.end_notes():
            self._commit_noted(list, lambda *_: notes)

    def _commit_noted(
        self,
        choose: Callable[[], Records],
        notes: Callable[[Records, set[str], int], Iterable[Note]],
    ) -> int:
        """Sends what `choose` gives once all notes are read, and returns how many that was."""
        records: Records = []
        written: list[Note] = []

        def finish(producer: Producer, unsent: set[str]) -> None:
            room = self._add_digest_topic() - FRAMING_BYTES
            written[:] = notes([x for x in records if x.id not in unsent], unsent, room)
            for key, value in written:
                produce(producer, self._digest_topic, value, key)
            producer.flush()
            if self._notes_end() != self._read_to + len(written):
                raise _OvertakenError

        while True:
            try:
                self._ingester.commit(records := choose(), finish=finish)
                break
            except _OvertakenError:
                time.sleep(random.random() * _BACK_OFF_SECONDS)  # the other may have given way too
                self._read_notes()
        for note in written:
            self._known.take_in(*note)
        self._read_to += len(written) + bool(written)  # Kafka adds the transaction's marker
        return len(records)

    def _notes_end(self) -> int:
        return self._cluster.ends([TopicPartition(self._digest_topic, 0)], committed=False)[0]

    def _read_notes(self) -> None:
        """Until there are no more, so that it waits for a command that is sending without pause."""

        def read() -> None:
            while (end := self._notes_end()) != self._read_to:
                start = [TopicPartition(self._digest_topic, 0, min(self._read_to, end))]
                for messages in self._cluster.read(start, GROUP, {0: end}):
                    for message in messages:
                        self._known.take_in(message.key() or b"", message.value() or b"")
                        self._read_to = (message.offset() or 0) + 1
                self._read_to = end

        self._ingester.outlasting_faults()(read)


def _gathered(batches: Iterable[Batch], is_live: bool) -> Iterator[Records]:
    """Enough for a transaction at a time. What was read before an error still comes out."""
    records: list[Post | Deletion] = []
    characters = 0
    try:
        for batch in batches:
            records += in_order(batch)
            characters += sum(len(post.whole_text) for post in batch.posts)
            if is_live or len(records) >= MOST_RECORDS or characters >= MOST_CHARACTERS:
                yield records
                records, characters = [], 0
    except StreamprocError:
        yield records
        raise
    yield records
