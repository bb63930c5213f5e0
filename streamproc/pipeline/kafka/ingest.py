"""Sends posts from files or a live feed to the input topic."""

import logging
import signal
import threading
import time
from contextlib import closing

from confluent_kafka import KafkaError, KafkaException, Message, TopicPartition

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.cluster import TIMEOUT, Cluster, committed_offsets
from streamproc.pipeline.kafka.sender import Record, send
from streamproc.posts.messages import read_messages
from streamproc.posts.record import Batch, ReadOptions
from streamproc.services.feeds.live import open_feed

log = logging.getLogger(__name__)
_SAVE_SECONDS = 1
_MOST_QUEUED = 50_000  # with more, a full queue would wait for Kafka in silence


class Ingester:
    """Posts go as plain records keyed by id, which keeps a deletion behind its post."""

    def __init__(self, cluster: Cluster, topic: str) -> None:
        self._cluster, self._topic, self._failure = cluster, topic, ""
        self._message_bytes = cluster.ensure_topic(topic)
        self._producer = cluster.producer(self._message_bytes, on_failure=self._failed)
        self._stopping = threading.Event()
        self.sent = 0

    def send(self, batch: Batch) -> None:
        records: list[Record] = [*batch.posts, *batch.deletions]
        unsent = send(self._producer, self._topic, records, self._message_bytes)
        for post in unsent:
            log.warning("Post %s is larger than %s takes, and was not sent", post, self._topic)
        self.sent += len(records) - len(unsent)
        if len(self._producer) > _MOST_QUEUED:
            self.flush()

    def flush(self) -> None:
        """Returns once Kafka has everything that was sent."""
        while left := self._producer.flush(TIMEOUT):
            if self._stopping.is_set():
                raise StreamprocError(f"Stopped before Kafka had taken the last {left:,} records.")
            log.warning("Waiting for Kafka to take %d records", left)
        if self._failure:
            raise StreamprocError(f"Kafka did not take every post: {self._failure}")

    def follow(self, name: str, url: str | None, reading: ReadOptions) -> None:
        """Until SIGINT or SIGTERM. The feed's cursor is kept in Kafka, with a group's offset."""
        stopping = self._stopping
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        with closing(self._cluster.consumer(f"streamproc-ingest-{name}")) as group:
            first = [TopicPartition(self._topic, 0)]
            saved = committed_offsets(group, first, 6 * TIMEOUT)[0].metadata
            with closing(open_feed(name, url, saved or None)) as feed:
                while not stopping.is_set():
                    cursor, until = None, time.monotonic() + _SAVE_SECONDS
                    while time.monotonic() < until:
                        messages, reached = feed.take(4_000, 0.1)
                        cursor = reached or cursor
                        self._send_events(name, messages, reading)
                    self.flush()
                    if cursor and cursor != saved:
                        try:
                            place = TopicPartition(self._topic, 0, 0, cursor)
                            group.commit(offsets=[place], asynchronous=False)
                            saved = cursor
                        except KafkaException as error:
                            log.warning("The cursor is not saved yet: %s", error.args[0].str())

    def _send_events(self, name: str, messages: list[bytes], reading: ReadOptions) -> None:
        batch = read_messages(messages, reading)
        self.send(batch)
        # A worker will reject these too, and keep them in the dead-letter topic.
        for letter in batch.dead_letters:
            log.warning("%s sent something that is not a post: %s", name, letter.reason)
            self._producer.produce(self._topic, letter.raw[: self._message_bytes // 2])

    def _failed(self, error: KafkaError, _: Message) -> None:
        self._failure = error.str()
