"""The input topic as the source of a sweep through the past."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from uuid import uuid4

import msgspec
from confluent_kafka import OFFSET_END, KafkaException, Message, TopicPartition

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.cluster import TIMEOUT, Cluster, Topics
from streamproc.pipeline.kafka.client.errors import is_refusal, reason_of
from streamproc.pipeline.kafka.client.reading import committed_offsets, read_up_to
from streamproc.pipeline.kafka.client.sender import Headers, produce
from streamproc.pipeline.kafka.client.transactions import Transactions
from streamproc.pipeline.kafka.consuming.positions import Positions
from streamproc.pipeline.kafka.consuming.publisher import Publisher
from streamproc.pipeline.kafka.decoding.reader import MessageReader
from streamproc.pipeline.kafka.recovery.changelog import add_changelog_topic
from streamproc.pipeline.kafka.recovery.published import CLOCK_SLACK_MS, PublishedLabels
from streamproc.pipeline.past.source import Chunk, InputChangedError, Place
from streamproc.pipeline.transport import Delivery, Results
from streamproc.senses.events import Event
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.monitoring.status import has_worker
from streamproc.store.past.work import Spans
from streamproc.store.recovery.preparation import restored_at
from streamproc.store.setup import Setup

log = logging.getLogger(__name__)

_BATCH_PREFIX = "past-"
# A worker takes up new spellings before each batch, and Kafka aborts a batch that takes this long.
_SETTLE_SECONDS = 30


class TopicPast:
    """A `PastInput`. A page's transaction also writes its batch id to the changelog topic.

    Every sweep of one input has the same transactional id, so each shuts out the one before.
    """

    is_shared, gap = True, None

    def __init__(self, database: Database, cluster: Cluster, setup: Setup) -> None:
        assert setup.kafka
        self._cluster, self._ledger = cluster, Ledger(database)
        self._topics, self._group = topics, group = Topics(**setup.kafka.topics), setup.kafka.group
        # The address in Redis gets no credentials, since they may be meant for another.
        stored = {"url": setup.kafka.schema_registry} if setup.kafka.schema_registry else {}
        self._reader = MessageReader(setup.reading, cluster.registry_settings or stored)
        self._transactions = Transactions(cluster, group, f"past-{topics.input}")
        self._publisher = Publisher(cluster, topics, self._transactions, database)
        self._key = msgspec.json.encode((database.prefix, "past", topics.input))
        topic_id, self._partitions = cluster.describe(topics.input)
        self._positions = Positions(self._ledger, topic_id, group)
        self._consumer = cluster.consumer(group, auto_offset_reset="earliest", fetch_wait_max_ms=20)
        self._asked: tuple[float, dict[int, int]] | None = None
        self._published: dict[int, int] | None = None
        self._next: dict[int, int] = {}
        self._has_read = False

    def recover(self) -> None:
        try:
            self._cluster.require(self._topics.input, "Read")
            self._publisher.prepare()
        except KafkaException as error:
            if is_refusal(error):
                raise StreamprocError(f"Kafka refused {reason_of(error)}") from error
            raise
        if any(batch.startswith(_BATCH_PREFIX) for batch in self._ledger.pending()):
            add_changelog_topic(self._transactions, self._topics.changelog)
            chunks = self._cluster.read_all(self._topics.changelog, self._group)
            for batch in [x.value() for each in chunks for x in each if x.key() == self._key][-1:]:
                self._ledger.apply((batch or b"").decode())

    def spans(self, since: str | None, is_current: Callable[[str], bool]) -> Spans | None:
        cluster, name = self._cluster, self._positions.name
        if restored_at(self._ledger.database) and not self._is_recounted():
            return None
        self._asked = self._asked or (
            time.monotonic(),
            cluster.ends(self._partitions, committed=True),
        )
        asked_at, ends = self._asked
        if has_worker(self._ledger.database) and time.monotonic() - asked_at < _SETTLE_SECONDS:
            counted = self._positions.counted(ends)
            if not all(counted[at] >= end or is_current(name(at)) for at, end in ends.items()):
                return None
        elif self._ledger.pending():
            self._positions.finish_batches(
                committed_offsets(self._consumer, self._partitions, 3 * TIMEOUT)
            )
        self._asked, counted = None, self._positions.counted(ends)
        # No message is older than its post, so starting by the messages' times misses none.
        start = _milliseconds(since)
        firsts = {x.partition: x.offset for x in cluster.offsets_since(self._topics.input, start)}
        return {
            name(at): (end if firsts[at] == OFFSET_END else min(firsts[at], end), end)
            for at, end in counted.items()
        }

    def sent_labels(self, since: str | None) -> PublishedLabels | None:
        start = max(_milliseconds(since) - CLOCK_SLACK_MS, 0)
        if start >= restored_at(self._ledger.database):
            return None
        return PublishedLabels(self._cluster, self._topics.output, self._group, start)

    def open(self, spans: Spans) -> None:
        names = {self._positions.name(each.partition): each.partition for each in self._partitions}
        if not spans.keys() <= names.keys():
            raise InputChangedError
        self._next = {at: spans.get(name, (0, 0))[0] for name, at in names.items()}

    def read_on(self) -> Iterator[Chunk]:
        topic, reason = self._topics.input, None
        ends = self._cluster.ends(self._partitions, committed=True)
        if not (ends := {at: end for at, end in ends.items() if end > self._next[at]}):
            return
        self._consumer.assign([TopicPartition(topic, at, self._next[at]) for at in ends])
        for messages in read_up_to(self._consumer, ends):
            chunk = self._chunk(messages)
            self._has_read |= bool(chunk.batch.posts)
            reason = reason or next((letter.reason for letter in chunk.batch.dead_letters), None)
            yield chunk
        self._consumer.unassign()
        self._next |= ends
        if reason and not self._has_read:
            raise StreamprocError(f"No message of {topic} could be read as a post: {reason}.")

    def note(self, delivery: Delivery) -> None:
        pass

    def new_batch_id(self) -> str:
        return _BATCH_PREFIX + uuid4().hex

    def announce(self, events: Sequence[Event]) -> None:
        self._publisher.announce(events)

    def publish(
        self,
        batch_id: str | None,
        results: Results,
        headers: Mapping[str, Headers],
        check: Callable[[], None],
    ) -> None:
        if batch_id:
            add_changelog_topic(self._transactions, self._topics.changelog)

        def finish() -> None:
            check()
            if batch_id:
                producer = self._transactions.producer()
                produce(producer, self._topics.changelog, batch_id.encode(), self._key)

        self._publisher.publish(results, headers, before_commit=finish)

    def close(self) -> None:
        self._consumer.close()

    def _is_recounted(self) -> bool:
        """Whether Redis has counted all that had been published when this was first asked."""
        is_first = self._published is None
        if self._published is None:
            committed = committed_offsets(self._consumer, self._partitions, 3 * TIMEOUT)
            ours = self._positions.finish_batches(committed)
            ends = self._cluster.ends(self._partitions, committed=False)
            offsets = {each.partition: each.offset for each in committed}
            self._published = {at: min(offsets[at], ends[at]) for at in ours}
        counted = self._positions.counted(self._published)
        is_recounted = all(counted[at] >= offset for at, offset in self._published.items())
        if is_first and not is_recounted:
            log.warning("The past waits until a worker has recounted %s", self._topics.input)
        return is_recounted

    def _chunk(self, messages: Sequence[Message]) -> Chunk:
        batch, places, headers = self._reader.read(messages)
        own = [messages[at] for at in places]

        def place_of(at: int) -> Place:
            stream = self._positions.name(own[at].partition() or 0)
            return Place(stream, own[at].offset() or 0, own[at].timestamp()[1])

        is_keyed = list(map(Message.key, own)) == [post.id.encode() for post in batch.posts]
        return Chunk(batch, place_of, not is_keyed, headers)


def _milliseconds(since: str | None) -> int:
    return int(datetime.fromisoformat(since).timestamp() * 1000) if since else 0
