"""Sends posts from files or a live feed to the input topic, each of them once."""

import asyncio
import logging
import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import compress, pairwise

import numpy as np
from confluent_kafka import KafkaException, TopicPartition
from tenacity import Retrying, retry_if_exception, stop_when_event_set, wait_fixed

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.cluster import TIMEOUT, Cluster
from streamproc.pipeline.kafka.client.errors import is_passing, is_refusal, reason_of
from streamproc.pipeline.kafka.client.reading import committed_offsets
from streamproc.pipeline.kafka.client.sender import FRAMING_BYTES, produce, send
from streamproc.pipeline.kafka.client.transactions import Transactions, UndecidedError
from streamproc.pipeline.kafka.ingest.sent import DIGEST, Digests, SentRecords, digests_of
from streamproc.posts.messages import read_messages
from streamproc.posts.record import Batch, Deletion, Post, ReadOptions

log = logging.getLogger(__name__)

GROUP = "streamproc-ingest"
_FORMAT = 1  # of the digests
# Large enough to spread a transaction's cost, and small enough to end in time on a slow line.
_MOST_RECORDS, _MOST_CHARACTERS = 20_000, 2_000_000
_GATHER_SECONDS = 0.2

Records = Sequence[Post | Deletion]


class Ingester:
    """Posts go as plain records keyed by id, which keeps a deletion behind its post.

    Each transaction also says how far the sending has come. The methods wait for a Kafka that is
    away, and raise KafkaException if it refuses.
    """

    def __init__(self, cluster: Cluster, topic: str) -> None:
        self._cluster, self._topic, self._digest_topic = cluster, topic, f"{topic}.ingested"
        self._transactions, self._stopping = Transactions(cluster, GROUP), threading.Event()
        self._transactions.add_topic(topic)
        self._key = f"{_FORMAT} {cluster.describe(topic)[0]}".encode()
        self.sent = self.skipped = 0

    def send_files(
        self, files: Iterable[tuple[Iterable[Batch], bool]], again: bool
    ) -> Iterator[None]:
        """Takes each file's batches, and whether they may keep it waiting. Yields as it goes.

        Sends only what is new to the topic, unless `again`.
        """
        known = self._read_sent()
        for batches, is_live in files:
            known.begin_file()
            for records in _gathered(batches, is_live):
                digests = digests_of(records)
                is_new = known.take_new(digests)
                new = list(compress(records, is_new))
                wanted = records if again else new
                if wanted:
                    self.commit(wanted, new=(new, digests[is_new]))
                self.skipped += len(records) - len(wanted)
                yield

    async def follow(self, name: str, url: str | None, reading: ReadOptions) -> None:
        """Until SIGINT or SIGTERM. The feed's cursor is kept in Kafka, with a group's offset."""
        from streamproc.services.feeds.feed import Feed  # aiohttp is slow to import

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._stopping.set)
        with closing(self._cluster.consumer(f"{GROUP}-{name}")) as group:
            first = [TopicPartition(self._topic, 0)]
            saved = committed_offsets(group, first, 6 * TIMEOUT)[0].metadata

            async def pass_on(seconds: float) -> bool:
                events, cursor = await feed.take(_MOST_RECORDS, seconds)
                batch = read_messages(events, reading)
                for letter in batch.dead_letters:
                    log.warning("%s sent something that is not a post: %s", name, letter.reason)
                if events:
                    # A worker will reject those too, and keep them in the dead-letter topic.
                    others = [letter.raw for letter in batch.dead_letters]
                    place = [TopicPartition(self._topic, 0, 0, cursor)] if cursor else []
                    offsets = place, group.consumer_group_metadata()
                    await asyncio.to_thread(self.commit, _in_order(batch), others, offsets=offsets)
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
        new: tuple[Records, Digests] | None = None,
        offsets: tuple[Sequence[TopicPartition], object] = ((), None),
    ) -> None:
        """`others` are raw messages. `new` has the records to remember, and their digests."""
        transactions, topic, unsent = self._transactions, self._topic, list[str]()

        def attempt() -> None:
            try:
                size = transactions.add_topic(topic)
                step = (self._add_digest_topic() - FRAMING_BYTES) // 8 * 8 if new else 1
                with transactions.begin(*offsets) as producer:
                    unsent[:] = send(producer, topic, records, size, {})
                    for message in others:
                        produce(producer, topic, message[: size // 2], None)
                    digests = _without(*new, set(unsent)) if new else b""
                    for at in range(0, len(digests), step):
                        produce(producer, self._digest_topic, digests[at : at + step], self._key)
            except KafkaException as error:
                if not is_refusal(error):
                    log.warning("Waiting for Kafka: %s", reason_of(error))
                is_open = isinstance(error, UndecidedError)
                if not (is_open and transactions.was_committed(self._stopping)):
                    transactions.reset()
                    raise

        try:
            Retrying(
                retry=retry_if_exception(is_passing),
                stop=stop_when_event_set(self._stopping),
                wait=wait_fixed(1),
                reraise=True,
            )(attempt)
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

    def _add_digest_topic(self) -> int:
        return self._transactions.add_topic(self._digest_topic, 1, retention_ms="-1")

    def _read_sent(self) -> SentRecords:
        self._add_digest_topic()
        self._cluster.require(self._digest_topic, "Read")
        return SentRecords(
            np.frombuffer(message.value() or b"", DIGEST)
            for messages in self._cluster.read_all(self._digest_topic, GROUP)
            for message in messages
            if message.key() == self._key
        )


def _without(records: Records, digests: Digests, ids: set[str]) -> bytes:
    """A post that was too large is sent by a later run, once the topic takes it."""
    return (digests[[each.id not in ids for each in records]] if ids else digests).tobytes()


def _gathered(batches: Iterable[Batch], is_live: bool) -> Iterator[Records]:
    """Enough for a transaction at a time. What was read before an error still comes out."""
    records: list[Post | Deletion] = []
    characters = 0
    try:
        for batch in batches:
            records += _in_order(batch)
            characters += sum(len(post.whole_text) for post in batch.posts)
            if is_live or len(records) >= _MOST_RECORDS or characters >= _MOST_CHARACTERS:
                yield records
                records, characters = [], 0
    except StreamprocError:
        yield records
        raise
    yield records


def _in_order(batch: Batch) -> Records:
    records: list[Post | Deletion] = []
    for deletion, (start, end) in zip(
        batch.deletions, pairwise([0, *batch.deleted_at]), strict=True
    ):
        records += [*batch.posts[start:end], deletion]
    return records + batch.posts[len(records) - len(batch.deletions) :]
