"""Publishes a batch's results, and its input offsets, in one transaction."""

from collections.abc import Sequence
from uuid import uuid4

from confluent_kafka import KafkaException, Producer, TopicPartition

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.cluster import TIMEOUT, Cluster, Topics
from streamproc.pipeline.kafka.sender import Record, send
from streamproc.pipeline.transport import DeadLetterRecord, Results
from streamproc.senses.events import Event


class AbortedError(KafkaException):
    """Nothing of the transaction was published. After any other error, that is not known."""


class Publisher:
    def __init__(self, cluster: Cluster, topics: Topics, group: str) -> None:
        self._cluster, self._topics = cluster, topics
        # The group fences stale workers, so a worker needs no lasting identity.
        self._id = f"{group}-{uuid4().hex}"
        self._producer: Producer | None = None
        self._sizes: dict[str, int] = {}

    def reset(self) -> None:
        """Ends any open transaction, and makes sure of the topics again."""
        self._producer, self._sizes = None, {self._topics.senses: self.ensure_senses_topic()}
        output = self._topics.output
        self._ready([output, self._topics.dead_letters])
        if "compact" in (self._cluster.topic_setting(output, "cleanup.policy") or ""):
            raise StreamprocError(
                f"{output} is compacted, which would keep only one of a post's labels: "
                "set its cleanup.policy to delete."
            )

    def ensure_senses_topic(self) -> int:
        # It is the record of which ids have been used, so it is kept for good.
        return self._cluster.ensure_topic(self._topics.senses, partitions=1, retention_ms="-1")

    def announce(self, events: Sequence[Event]) -> None:
        self._commit([(self._topics.senses, events)])

    def publish(
        self, results: Results, offsets: Sequence[TopicPartition] = (), member: object = None
    ) -> None:
        """`member` is the group metadata of the consumer that read up to `offsets`."""
        topics = self._topics
        followed: dict[str, Sequence[Record]] = {**results.routed, topics.output: results.labels}
        if results.links is not None:
            followed[topics.entities] = results.links
        parts = [*followed.items(), *((topic, results.deletions) for topic in followed)]
        parts += [*results.withdrawn.items(), (topics.dead_letters, results.dead_letters)]
        self._commit(parts, offsets, member)

    def _commit(
        self,
        parts: Sequence[tuple[str, Sequence[Record]]],
        offsets: Sequence[TopicPartition] = (),
        member: object = None,
    ) -> None:
        producer = self._ready([topic for topic, _ in parts])
        if not offsets and not any(records for _, records in parts):
            return
        producer.begin_transaction()
        try:
            for topic, records in parts:
                self._send(producer, topic, records)
            if offsets:
                producer.send_offsets_to_transaction(list(offsets), member, TIMEOUT)
            producer.commit_transaction(TIMEOUT)
        except KafkaException as error:
            try:
                producer.abort_transaction(TIMEOUT)
            except KafkaException:
                raise error from None
            raise AbortedError(*error.args) from error

    def _send(self, producer: Producer, topic: str, records: Sequence[Record]) -> None:
        if unsent := send(producer, topic, records, self._sizes[topic]):
            reason, letters = f"too large for {topic}, even with no text", self._topics.dead_letters
            dead_letters = [DeadLetterRecord(name[:50], reason, name, 0) for name in unsent]
            send(producer, letters, dead_letters, self._sizes[letters])

    def _ready(self, topics: Sequence[str]) -> Producer:
        """A producer whose batches fit every one of these topics."""
        for topic in [topic for topic in dict.fromkeys(topics) if topic not in self._sizes]:
            size = self._cluster.ensure_topic(topic)
            if size < min(self._sizes.values(), default=0):
                self._producer = None
            self._sizes[topic] = size
        if self._producer is None:
            producer = self._cluster.producer(min(self._sizes.values()), self._id)
            producer.init_transactions(2 * TIMEOUT)
            self._producer = producer
        return self._producer
