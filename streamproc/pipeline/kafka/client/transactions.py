"""Writes to any number of topics, all or nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event
from uuid import uuid4

from confluent_kafka import KafkaError, KafkaException, Producer, TopicPartition
from tenacity import Retrying, retry_if_exception, stop_when_event_set

from streamproc.pipeline.kafka.client.cluster import PARTITIONS, TIMEOUT, Cluster
from streamproc.pipeline.kafka.client.errors import explained, has_code


class AbortedError(KafkaException):
    """Nothing of the transaction was published. After any other error, that is not known."""


class UndecidedError(KafkaException):
    """The commit was begun and not answered. `was_committed` can wait for the answer."""


class Transactions:
    """Its methods block and raise KafkaException. After that, `reset` comes before the next."""

    def __init__(self, cluster: Cluster, group: str, name: str = "") -> None:
        """Of the writers that share a `name`, each that starts shuts out the ones before."""
        self._cluster, self._group = cluster, group
        # The group fences stale workers, so they need no lasting name.
        self._id = f"{group}-{name or uuid4().hex}"
        self._producer: Producer | None = None
        self._sizes: dict[str, int] = {}

    def reset(self) -> None:
        """Forgets the topics. The next transaction first ends any that was left open."""
        self._producer, self._sizes = None, {}

    def add_topic(self, name: str, partitions: int = PARTITIONS, **config: str) -> int:
        """Makes sure that the topic can be written to. Returns the size of message it takes."""
        if name not in self._sizes:
            size = self._cluster.ensure_topic(name, partitions, **config)
            self._cluster.require(name, "Write")
            if size < min(self._sizes.values(), default=0):
                self._producer = None  # its batches would be too large
            self._sizes[name] = size
        return self._sizes[name]

    def producer(self) -> Producer:
        if self._producer is None:
            producer = self._cluster.producer(min(self._sizes.values()), self._id)
            try:
                producer.init_transactions(2 * TIMEOUT)
            except KafkaException as error:
                if has_code(error, KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED):
                    raise explained(
                        error, f"Write on the transactional ids {self._group}-*"
                    ) from error
                raise
            self._producer = producer
        return self._producer

    @contextmanager
    def begin(
        self, offsets: Sequence[TopicPartition] = (), member: object = None
    ) -> Iterator[Producer]:
        """Commits at the end of the block, which may write to the topics added before it.

        `member` is the group metadata of the consumer that read up to `offsets`.
        """
        producer, is_committing = self.producer(), False
        producer.begin_transaction()
        try:
            yield producer
            if offsets:
                producer.send_offsets_to_transaction(list(offsets), member, TIMEOUT)
            is_committing = True
            producer.commit_transaction(TIMEOUT)
        except KafkaException as error:
            if is_committing and error.args[0].retriable():
                raise UndecidedError(*error.args) from error
            try:
                producer.abort_transaction(TIMEOUT)
            except KafkaException:
                raise error from None
            raise AbortedError(*error.args) from error
        except BaseException:
            producer.abort_transaction(TIMEOUT)
            raise

    def was_committed(self, stopping: Event) -> bool:
        """After an UndecidedError. Waits for Kafka until `stopping` is set."""
        try:
            # Asking again takes up the same commit, which fails for good once Kafka has aborted.
            Retrying(
                retry=retry_if_exception(lambda error: error.args[0].retriable()),
                stop=stop_when_event_set(stopping),
                reraise=True,
            )(self.producer().commit_transaction, TIMEOUT)
        except KafkaException:
            return False
        return True
