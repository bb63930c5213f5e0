"""The transport of a worker in a Kafka consumer group."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple

import msgspec
from confluent_kafka import OFFSET_BEGINNING, KafkaError, KafkaException, Message, TopicPartition

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.batching import MessageBatch, Need
from streamproc.pipeline.kafka.cluster import Cluster, Topics
from streamproc.pipeline.kafka.member import Member
from streamproc.pipeline.kafka.positions import Marks, as_mark
from streamproc.pipeline.kafka.published import LabelsReadBack
from streamproc.pipeline.kafka.publisher import AbortedError, Publisher
from streamproc.pipeline.options import WorkerOptions
from streamproc.pipeline.transport import DeadLetterRecord, Delivery, OutOfStepError, Results
from streamproc.posts.messages import read_messages
from streamproc.senses.events import Event
from streamproc.store.ledger import Ledger

log = logging.getLogger(__name__)

# How often the input topic's id is checked, when posts come and when none do.
_BUSY_CHECK_SECONDS, _IDLE_CHECK_SECONDS = 0.2, 3
# Producers' clocks, which stamp the posts, may be ahead of the workers', which stamp the labels.
_CLOCK_SLACK_MS = 600_000
_ANY_SIZE = 1_000_000
_REFUSALS = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    KafkaError.TOPIC_EXCEPTION,
    KafkaError.POLICY_VIOLATION,
    KafkaError.INVALID_SESSION_TIMEOUT,
    KafkaError.INVALID_TRANSACTION_TIMEOUT,
}


class KafkaTransport:
    _member: Member

    def __init__(
        self, cluster: Cluster, topics: Topics, group: str, ledger: Ledger, options: WorkerOptions
    ) -> None:
        if len(set(astuple(topics))) < len(astuple(topics)):
            raise StreamprocError("The input topic and each output topic need their own names.")
        self._cluster, self._topics, self._group = cluster, topics, group
        self._ledger, self._options = ledger, options
        self._publisher = Publisher(cluster, topics, group)
        self._marks = Marks(ledger, "", group)
        self._is_member = self._has_joined = False
        self._offsets: list[TopicPartition] = []
        self._read_back: LabelsReadBack | None = None
        self._drain_to: dict[int, int] = {}
        self._checked, self._most = 0.0, _ANY_SIZE

    def resume(self) -> None:
        self.close()
        topic = self._topics.input
        if not self._marks.topic_id:  # one that is deleted later is its owner's to make again
            self._cluster.ensure_topic(topic)
        topic_id, partitions = self._cluster.describe(topic)
        self._publisher.reset()
        if topic_id != self._marks.topic_id:
            if self._marks.topic_id:
                log.warning("%s was deleted and made again: reading it from its start", topic)
            if self._options.drain:
                self._drain_to = self._cluster.ends(partitions, committed=True)
            self._marks = Marks(self._ledger, topic_id, self._group)
        self._member = Member(self._cluster, topic, self._group, self._marks, self._forget_labels)
        self._is_member = True

    def fetch(self, limit: int) -> Delivery:
        taken = self._member.take(min(limit, self._most))
        self._has_joined |= self._member.metadata is not None
        # Checked after fetching, so that a new topic's posts never get the old one's offsets.
        if time.monotonic() - self._checked > (
            _BUSY_CHECK_SECONDS if taken else _IDLE_CHECK_SECONDS
        ):
            if self._cluster.describe(self._topics.input)[0] != self._marks.topic_id:
                raise OutOfStepError(f"{self._topics.input} is a new topic")
            self._checked = time.monotonic()
        return self._deliver(taken) if taken else Delivery()

    def publish(self, delivery: Delivery, results: Results) -> None:
        # A batch may fail because its labels take longer than a transaction lasts.
        most, self._most = self._most, max(delivery.batch.size() // 4, 1)
        try:
            self._publisher.publish(results, self._offsets, self._member.metadata)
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
        if isinstance(fault, KafkaException) and not self._has_joined:
            error = fault.args[0]
            if error.code() in _REFUSALS:
                raise StreamprocError(f"Kafka refused: {error.str()}") from fault

    def is_finished(self) -> bool:
        return self._options.drain and self._member.has_group_reached(self._drain_to)

    def lag(self) -> int | None:
        return self._member.lag()

    def announced(self) -> Iterator[Event]:
        self._publisher.ensure_senses_topic()
        _, partitions = self._cluster.describe(self._topics.senses)
        for partition in partitions:
            partition.offset = OFFSET_BEGINNING
        for messages in self._cluster.read(partitions, self._group):
            for message in messages:
                with suppress(ValueError):
                    yield msgspec.json.decode(message.value() or b"", type=Event)

    def own_names(self) -> set[str]:
        return set(astuple(self._topics))

    def close(self) -> None:
        self._forget_labels()
        if self._is_member:
            self._is_member = False
            self._member.close()

    def _deliver(self, taken: MessageBatch) -> Delivery:
        messages = taken.messages
        batch = read_messages(list(map(Message.value, messages)), self._options.reading)
        letters = batch.dead_letters
        delivery = Delivery(
            batch, [DeadLetterRecord.of(x, _origin(messages[x.place])) for x in letters]
        )
        if taken.need is Need.COUNTING:
            delivery.published = self._labels_of(messages)
        elif messages:
            self._forget_labels()

        self._offsets, note = [], self._marks.note(delivery.id)
        for at, offset in taken.reached.items():
            position = self._member.positions[at]
            if offset > position.counted:
                delivery.marks[self._marks.name(at)] = as_mark(position.counted), as_mark(offset)
                position.counted = offset
            if offset > position.published:
                self._offsets.append(TopicPartition(self._topics.input, at, offset, note))
                position.published = offset
        return delivery

    def _labels_of(self, messages: Sequence[Message]) -> LabelsReadBack:
        now = int(time.time() * 1000)
        first = min([now, *(message.timestamp()[1] for message in messages)])
        if not self._read_back or first < self._read_back.since:
            self._forget_labels()
            since = first - _CLOCK_SLACK_MS
            self._read_back = LabelsReadBack(self._cluster, self._topics.output, self._group, since)
        return self._read_back

    def _forget_labels(self) -> None:
        if self._read_back:
            self._read_back.close()
            self._read_back = None


def _origin(message: Message) -> str:
    return f"{message.topic()}/{message.partition()}/{message.offset()}"
