"""Reads the labels topic into an archive. Its offsets are kept in the archive, with the rows."""

import logging
import threading
import time
from contextlib import closing
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException

from streamproc.archive.archive import Archive
from streamproc.pipeline.archiving.follower import keep_archive
from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.kafka.client.errors import is_end
from streamproc.store.database import Database

log = logging.getLogger("streamproc.archive")

_BATCH = 20_000
_CHECK_SECONDS, _RETRY_SECONDS = 5, 5


def follow_topic(
    folder: Path,
    cluster: Cluster,
    topic: str,
    group: str,
    database: Database,
    stopping: threading.Event,
    drain: bool = False,
) -> None:
    """Blocks until `stopping` is set, or with `drain` until it has read what is there now.

    It waits out Kafka's outages unless it is draining. It never joins `group`, whose name only
    has to be one that this user may describe.
    """
    with closing(Archive(folder)) as archive:
        # By this `posts` finds the corrections that are made while nothing follows the topic.
        is_public = not ({"@", "?"} & set(database.url))
        archive.note_source(redis=database.url if is_public else "", prefix=database.prefix)
    while not stopping.is_set():
        try:
            with closing(cluster.consumer(group)) as consumer:
                reader = _Reader(cluster, consumer, topic, stopping, drain)
                keep_archive(folder, database, reader.take_in)
                return
        except KafkaException as error:
            if drain:
                raise
            log.warning("The archive is waiting for Kafka: %s", error.args[0].str())
            stopping.wait(_RETRY_SECONDS)


class _Reader:
    def __init__(
        self,
        cluster: Cluster,
        consumer: Consumer,
        topic: str,
        stopping: threading.Event,
        drain: bool,
    ) -> None:
        self._cluster, self._consumer, self._topic = cluster, consumer, topic
        self._stopping, self._drain = stopping, drain
        self._topic_id, self._check_at = "", 0.0
        self._partitions = 0
        self._unfinished: set[int] = set()

    def take_in(self, archive: Archive, seconds: float) -> bool:
        if time.monotonic() >= self._check_at:
            self._assign(archive)
        records, reached = [], {}
        for message in self._consumer.consume(_BATCH, seconds):
            partition = message.partition() or 0
            if is_end(message):
                self._unfinished.discard(partition)
            else:
                records.append(message.value() or b"")
                reached[partition] = (message.offset() or 0) + 1
        if records:
            archive.add(records, {self._name(at): offset for at, offset in reached.items()})
        return not self._stopping.is_set() and bool(self._unfinished or not self._drain)

    def _assign(self, archive: Archive) -> None:
        """Starts over on a topic that was made again, and takes up new partitions."""
        self._check_at = time.monotonic() + _CHECK_SECONDS
        topic_id, partitions = self._cluster.describe(self._topic)
        if (topic_id, len(partitions)) != (self._topic_id, self._partitions):
            self._topic_id, stored = topic_id, archive.positions()
            for each in partitions:
                each.offset = stored.get(self._name(each.partition), OFFSET_BEGINNING)
            self._partitions = len(partitions)
            self._unfinished = {each.partition for each in partitions}
            self._consumer.assign(partitions)

    def _name(self, partition: int) -> str:
        return f"{self._topic_id} {partition}"
