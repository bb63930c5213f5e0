"""The transport of a worker in a Kafka consumer group."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple

from confluent_kafka import KafkaError, Message, TopicPartition

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.cluster import Cluster, Topics
from streamproc.pipeline.kafka.client.errors import has_code, is_refusal, reason_of
from streamproc.pipeline.kafka.client.sender import Headers
from streamproc.pipeline.kafka.client.settings import without_password
from streamproc.pipeline.kafka.client.transactions import AbortedError, Transactions
from streamproc.pipeline.kafka.consuming.batching import MessageBatch, Need
from streamproc.pipeline.kafka.consuming.member import Member
from streamproc.pipeline.kafka.consuming.positions import Positions, fingerprint
from streamproc.pipeline.kafka.consuming.publisher import Publisher
from streamproc.pipeline.kafka.decoding.reader import MessageReader
from streamproc.pipeline.kafka.recovery.changelog import KafkaChangelog
from streamproc.pipeline.kafka.recovery.published import PublishedLabels, announced_events
from streamproc.pipeline.options import WorkerOptions
from streamproc.pipeline.transport import (
    Changelog,
    DeadLetterRecord,
    Delivery,
    OutOfStepError,
    Results,
)
from streamproc.senses.events import Event
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.models.repository import RedisRepository
from streamproc.store.setup import KafkaSetup

# How often the input topic's id is checked, when posts come and when none do.
_BUSY_CHECK_SECONDS, _IDLE_CHECK_SECONDS = 0.2, 3
# Producers' clocks, which stamp the posts, may be ahead of the workers', which stamp the labels.
_CLOCK_SLACK_MS = 600_000
_ANY_SIZE = 1_000_000


class KafkaTransport:
    """A `Transport`, which says what blocks and what raises."""

    _member: Member

    def __init__(
        self, cluster: Cluster, topics: Topics, group: str, ledger: Ledger, options: WorkerOptions
    ) -> None:
        if len(set(astuple(topics))) < len(astuple(topics)):
            raise StreamprocError("The input topic and each output topic need their own names.")
        self._cluster, self._topics, self._group = cluster, topics, group
        self._ledger, self._options = ledger, options
        self._reader = MessageReader(options.reading, cluster.registry_settings)
        self._transactions, database = Transactions(cluster, group), ledger.database
        self._publisher = Publisher(cluster, topics, self._transactions, database)
        self.changelog: Changelog | None = KafkaChangelog(
            cluster, topics.changelog, group, self._transactions, RedisRepository(database)
        )
        registry = without_password(cluster.registry_settings.get("url"))
        is_secured = cluster.settings.get("security.protocol", "plaintext").lower() != "plaintext"
        self.kafka_setup: KafkaSetup | None = KafkaSetup(
            cluster.servers, group, asdict(topics), registry, is_secured
        )
        self._positions = Positions(ledger, "", group)
        self._is_member = self._has_joined = False
        self._offsets: list[TopicPartition] = []
        self._headers: dict[str, Headers] = {}
        self._published: PublishedLabels | None = None
        self._drain_to: dict[int, int] = {}
        self._checked, self._most = 0.0, _ANY_SIZE

    def resume(self) -> None:
        self.close()
        cluster, topics = self._cluster, self._topics
        if not self._positions.topic_id:  # one that is deleted later is its owner's to make again
            cluster.ensure_topic(topics.input)
        topic_id, partitions = cluster.describe(topics.input)
        self._transactions.reset()
        self._publisher.prepare(with_entities=bool(self._options.kb))
        # A recount reads the labels back, and a check of the ids the senses.
        for topic in (topics.input, topics.output, topics.senses):
            cluster.require(topic, "Read")
        if topic_id != self._positions.topic_id:
            if self._options.drain:
                # Committed posts may lie behind the open transaction of a producer that was killed.
                self._drain_to = cluster.ends(partitions, committed=False)
            self._positions = Positions(self._ledger, topic_id, self._group)
        self._member = Member(
            cluster, topics.input, self._group, self._positions, self._forget_labels
        )
        self._is_member = True

    def fetch(self, limit: int) -> Delivery:
        taken = self._member.take(min(limit, self._most))
        self._has_joined |= self._member.metadata is not None
        # Checked after fetching, so that a new topic's posts never get the old one's offsets.
        if time.monotonic() - self._checked > (
            _BUSY_CHECK_SECONDS if taken else _IDLE_CHECK_SECONDS
        ):
            if self._cluster.describe(self._topics.input)[0] != self._positions.topic_id:
                raise OutOfStepError(f"{self._topics.input} is a new topic")
            self._checked = time.monotonic()
        return self._deliver(taken) if taken else Delivery()

    def publish(self, delivery: Delivery, results: Results) -> None:
        # A batch may fail because its labels take longer than a transaction lasts.
        most, self._most = self._most, max(delivery.batch.size() // 4, 1)
        try:
            self._publisher.publish(results, self._headers, self._offsets, self._member.metadata)
        except AbortedError:
            self._ledger.discard(delivery.id)
            raise
        self._most = min(2 * most, _ANY_SIZE)

    def announce(self, events: Sequence[Event]) -> None:
        self._publisher.announce(events)

    def keep_alive(self) -> None:
        self._member.keep_alive()

    def handle_fault(self, fault: Exception) -> None:
        """Leaves the group, so that workers that are not cut off can take over."""
        self.close()
        # Once it is running, a worker waits for a right that was taken away to come back.
        if is_refusal(fault) and not self._has_joined:
            of_group = has_code(fault, KafkaError.GROUP_AUTHORIZATION_FAILED)
            about = f"Read on the group {self._group}: " if of_group else ""
            raise StreamprocError(f"Kafka refused {about}{reason_of(fault)}") from fault

    def is_finished(self) -> bool:
        return self._options.drain and self._member.has_group_reached(self._drain_to)

    def lag(self) -> int | None:
        return self._member.lag()

    def announced(self) -> Iterator[Event]:
        self._publisher.add_senses_topic()
        return announced_events(self._cluster, self._topics.senses, self._group)

    def own_names(self) -> set[str]:
        return set(astuple(self._topics))

    def close(self) -> None:
        self._forget_labels()
        if self._is_member:
            self._is_member = False
            self._member.close()

    def _deliver(self, taken: MessageBatch) -> Delivery:
        messages = taken.messages
        batch, _, self._headers = self._reader.read(messages)
        letters = batch.dead_letters
        delivery = Delivery(
            batch, [DeadLetterRecord.of(x, _origin(messages[x.place])) for x in letters]
        )
        if taken.need is Need.COUNTING:
            delivery.published = self._labels_of(messages)
        elif messages:
            self._forget_labels()

        self._offsets = []
        for at, offset in taken.reached.items():
            position = self._member.positions[at]
            if at in taken.last:
                position.fingerprint = fingerprint(taken.last[at])
            if offset > position.counted:
                delivery.starts[self._positions.name(at)] = position.counted
                delivery.checkpoints[self._positions.name(at)] = position.count_to(offset)
            if offset > position.published:
                note = self._positions.note(position, delivery.id)
                self._offsets.append(TopicPartition(self._topics.input, at, offset, note))
                position.published = offset
        return delivery

    def _labels_of(self, messages: Sequence[Message]) -> PublishedLabels:
        now = int(time.time() * 1000)
        first = min([now, *(message.timestamp()[1] for message in messages)])
        if not self._published or first < self._published.since:
            self._forget_labels()
            since, topic = first - _CLOCK_SLACK_MS, self._topics.output
            self._published = PublishedLabels(self._cluster, topic, self._group, since)
        self._published.posts_time = first
        return self._published

    def _forget_labels(self) -> None:
        if self._published:
            self._published.close()
            self._published = None


def _origin(message: Message) -> str:
    return f"{message.topic()}/{message.partition()}/{message.offset()}"
