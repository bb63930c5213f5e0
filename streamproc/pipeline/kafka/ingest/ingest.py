"""Sends records to the input topic in transactions, and a live feed's with its cursor."""

import asyncio
import logging
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import pairwise

from confluent_kafka import KafkaException, Producer, TopicPartition
from tenacity import Retrying, retry_if_exception, stop_when_event_set, wait_fixed

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.cluster import TIMEOUT, Cluster
from streamproc.pipeline.kafka.client.errors import is_passing, is_refusal, reason_of
from streamproc.pipeline.kafka.client.reading import committed_offsets
from streamproc.pipeline.kafka.client.sender import produce, send
from streamproc.pipeline.kafka.client.transactions import Transactions, UndecidedError
from streamproc.pipeline.kafka.ingest.sent import (
    Records,
)
from streamproc.posts.messages import read_messages
from streamproc.posts.record import Batch, Deletion, Post, ReadOptions

log = logging.getLogger(__name__)

GROUP = "streamproc-ingest"
# Large enough to spread a transaction's cost, and small enough to end in time on a slow line.
MOST_RECORDS, MOST_CHARACTERS = 20_000, 2_000_000
_GATHER_SECONDS = 0.2


class Ingester:
    """Posts go as plain records keyed by id, which keeps a deletion behind its post.

    Each transaction also says how far the sending has come. The methods wait for a Kafka that is
    away, and raise KafkaException if it refuses.
    """

    def __init__(self, cluster: Cluster, topic: str) -> None:
        self._cluster, self._topic = cluster, topic
        self.transactions, self._stopping = Transactions(cluster, GROUP), threading.Event()
        self.transactions.add_topic(topic)
        self.sent = 0

    async def follow(self, name: str, url: str | None, reading: ReadOptions) -> None:
        """Until SIGINT or SIGTERM. The feed's cursor is kept in Kafka, with a group's offset."""
        from streamproc.services.feeds.feed import Feed  # aiohttp is slow to import

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._stopping.set)
        with closing(self._cluster.consumer(f"{GROUP}-{name}")) as group:
            first = [TopicPartition(self._topic, 0)]
            saved = committed_offsets(group, first, 6 * TIMEOUT)[0].metadata

            async def pass_on(seconds: float) -> bool:
                events, cursor = await feed.take(MOST_RECORDS, seconds)
                batch = read_messages(events, reading)
                for letter in batch.dead_letters:
                    log.warning("%s sent something that is not a post: %s", name, letter.reason)
                if events:
                    # A worker will reject those too, and keep them in the dead-letter topic.
                    others = [letter.raw for letter in batch.dead_letters]
                    place = [TopicPartition(self._topic, 0, 0, cursor)] if cursor else []
                    offsets = place, group.consumer_group_metadata()
                    await asyncio.to_thread(self.commit, in_order(batch), others, offsets=offsets)
                return bool(events)

            async with Feed(name, url, saved or None) as feed:
                while not self._stopping.is_set():
                    await asyncio.sleep(_GATHER_SECONDS)
                    await pass_on(_GATHER_SECONDS)
            while await pass_on(0):  # not every feed can deliver these again
                pass

    def commit(
        self,
        records: Records,
        others: Sequence[bytes] = (),
        finish: Callable[[Producer, set[str]], None] | None = None,
        offsets: tuple[Sequence[TopicPartition], object] = ((), None),
    ) -> None:
        """`others` are raw messages. `finish` ends the transaction, given the ids left unsent."""
        transactions, topic, unsent = self.transactions, self._topic, list[str]()

        def attempt() -> None:
            try:
                size = transactions.add_topic(topic)
                if finish:
                    add_digest_topic(transactions, topic)
                with transactions.begin(*offsets) as producer:
                    unsent[:] = send(producer, topic, records, size, {})
                    for message in others:
                        produce(producer, topic, message[: size // 2], None)
                    if finish:
                        finish(producer, set(unsent))
            except KafkaException as error:
                if not is_refusal(error):
                    log.warning("Waiting for Kafka: %s", reason_of(error))
                is_open = isinstance(error, UndecidedError)
                if not (is_open and transactions.was_committed(self._stopping)):
                    transactions.reset()
                    raise

        try:
            self.outlasting_faults()(attempt)
        except KafkaException as error:
            if is_refusal(error):
                raise
            left = len(records)
            raise StreamprocError(
                f"Stopped before Kafka had taken the last {left:,} records."
            ) from error
        for post in unsent:
            log.warning("Post %s is larger than %s takes, and was not sent", post, topic)
        self.sent += len(records) - len(unsent)

    def outlasting_faults(self) -> Retrying:
        return Retrying(
            retry=retry_if_exception(is_passing),
            stop=stop_when_event_set(self._stopping),
            wait=wait_fixed(1),
            reraise=True,
        )


def digest_topic(topic: str) -> str:
    return f"{topic}.ingested"


def add_digest_topic(transactions: Transactions, topic: str) -> int:
    return transactions.add_topic(digest_topic(topic), 1, retention_ms="-1")


def in_order(batch: Batch) -> Records:
    records: list[Post | Deletion] = []
    for deletion, (start, end) in zip(
        batch.deletions, pairwise([0, *batch.deleted_at]), strict=True
    ):
        records += [*batch.posts[start:end], deletion]
    return records + batch.posts[len(records) - len(batch.deletions) :]
