"""A Kafka cluster: its clients' settings, and its topics."""

import logging
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from confluent_kafka import (
    OFFSET_END,
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    ConfigResource,
    OffsetSpec,
)
from confluent_kafka.cimpl import NewTopic

from streamproc.errors import StreamprocError

TIMEOUT = 10
PARTITIONS = 6
_DEFAULT_MESSAGE_BYTES = 1_000_000
_SILENT_SECONDS = 40  # longer than a dead worker's transaction stays open
# The guarantees rest on these.
_FIXED = (
    "group.id", "transactional.id", "enable.idempotence", "enable.auto.commit", "isolation.level",
    "enable.partition.eof", "group.protocol", "partition.assignment.strategy",
    "group.instance.id",
)  # fmt: skip
_NO_COORDINATOR = (
    KafkaError.NOT_COORDINATOR,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
)
Client = TypeVar("Client", AdminClient, Consumer, Producer)

client_log = logging.getLogger("librdkafka")
# Every client gets every setting and remarks on those for the other kind. Failures to connect
# come once a second from each, and the worker reports them once.
client_log.addFilter(
    lambda record: not record.getMessage().startswith(("CONFWARN", "FAIL", "GETPID"))
)


@dataclass(frozen=True, slots=True)
class Topics:
    input: str
    output: str
    senses: str
    dead_letters: str
    entities: str


class Cluster:
    def __init__(self, servers: str, settings: Mapping[str, str]) -> None:
        """`settings` are librdkafka's. Raises if no broker answers."""
        if fixed := [name for name in _FIXED if name in settings]:
            raise StreamprocError(
                f"streamproc sets {fixed[0]} itself: leave that Kafka option out."
            )
        self._servers, self._settings = servers, dict(settings)
        errors: list[KafkaError] = []
        # Topics are made on purpose, with their partitions, and not by asking about them.
        self._admin = self._client(AdminClient, {"allow.auto.create.topics": False}, errors)
        try:
            self._admin.list_topics(timeout=TIMEOUT)
        except KafkaException as error:
            self._admin.poll(0)
            cause = next((e for e in errors if e.code() != KafkaError._ALL_BROKERS_DOWN), None)
            reason = (cause or error.args[0]).str()
            raise StreamprocError(f"Cannot reach Kafka at {servers}: {reason}") from error

    def consumer(self, group: str) -> Consumer:
        defaults = {
            "group.id": group,
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "isolation.level": "read_committed",
            "auto.offset.reset": "earliest",
            # How long a dead worker's partitions lie idle. Brokers allow 6 seconds and more.
            "session.timeout.ms": 10_000,
            "heartbeat.interval.ms": 1_000,
            # With the default of a second, a backlog starves each time the queue has filled.
            "fetch.queue.backoff.ms": 10,
        }
        return self._client(Consumer, defaults)

    def producer(
        self,
        batch_bytes: int,
        transactional_id: str | None = None,
        on_failure: Callable[[KafkaError, Message], None] | None = None,
    ) -> Producer:
        defaults: dict[str, Any] = {
            "enable.idempotence": True,
            "batch.size": batch_bytes,  # a topic's limit on a message holds for a batch too
            "partitioner": "murmur2_random",  # as Java clients place keys
            "linger.ms": 20,  # a commit sends at once, so this only makes batches fuller
            "retry.backoff.ms": 10,
        }
        if transactional_id:
            defaults |= {"transactional.id": transactional_id, "transaction.timeout.ms": 10_000}
        if on_failure:
            defaults |= {"on_delivery": on_failure, "delivery.report.only.error": True}
            defaults["message.timeout.ms"] = 0  # outlasts an outage of any length
        return self._client(Producer, defaults)

    def ensure_topic(self, name: str, partitions: int = PARTITIONS, **config: str) -> int:
        """Creates the topic if it is missing. Returns the size of message that it takes."""
        known = self._admin.list_topics(name, timeout=TIMEOUT).topics[name]
        if known.error and known.error.code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
            settings = {key.replace("_", "."): value for key, value in config.items()}
            topic = NewTopic(name, partitions, config=settings)
            try:
                self._admin.create_topics([topic], request_timeout=TIMEOUT)[name].result()
            except KafkaException as error:
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    raise
            self._wait_for_leaders(name)
        elif known.error:
            raise KafkaException(known.error)
        own = int(self._settings.get("message.max.bytes", _DEFAULT_MESSAGE_BYTES))
        return min(own, int(self.topic_setting(name, "max.message.bytes") or own))

    def topic_setting(self, topic: str, name: str) -> str | None:
        """None where this user may not see it, or the topic is too new for the broker to know."""
        resource = ConfigResource(ConfigResource.Type.TOPIC, topic)
        try:
            found = self._admin.describe_configs([resource], request_timeout=TIMEOUT)
            return str(found[resource].result()[name].value)
        except KafkaException as error:
            hidden = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.UNKNOWN_TOPIC_OR_PART)
            if error.args[0].code() in hidden:
                return None
            raise

    def describe(self, topic: str) -> tuple[str, list[TopicPartition]]:
        """The topic's id, which is new if it is deleted and made again, and its partitions."""
        self._admin.poll(0)
        asked = self._admin.describe_topics(TopicCollection([topic]), request_timeout=TIMEOUT)
        try:
            found = asked[topic].result()
        except KafkaException as error:
            code = error.args[0].code()
            raise KafkaException(KafkaError(code, f"{topic}: {error.args[0].str()}")) from error
        return str(found.topic_id), [TopicPartition(topic, each.id) for each in found.partitions]

    def ends(self, partitions: list[TopicPartition], committed: bool) -> dict[int, int]:
        """The `committed` end of a partition is at the start of its first open transaction."""
        found = self._offsets(partitions, OffsetSpec.latest(), committed)  # type: ignore[no-untyped-call]
        return {each.partition: each.offset for each in found}

    def offsets_since(self, topic: str, milliseconds: int) -> list[TopicPartition]:
        since = OffsetSpec.for_timestamp(max(milliseconds, 0))
        return self._offsets(self.describe(topic)[1], since, committed=False)

    def read(self, starts: list[TopicPartition], group: str) -> Generator[list[Message]]:
        """From these offsets to where each partition ends now, without joining the group.

        It waits for open transactions to end, since committed messages may lie behind them.
        """
        ends, heard = self.ends(starts, committed=False), time.monotonic()
        ends = {p.partition: ends[p.partition] for p in starts if p.offset != OFFSET_END}
        with closing(self.consumer(group)) as consumer:
            consumer.assign([each for each in starts if each.partition in ends])
            while ends:
                messages = []
                for message in consumer.consume(4_000, 0.05):
                    partition, offset = message.partition() or 0, message.offset() or 0
                    is_message, heard = not is_end(message), time.monotonic()
                    if offset >= ends.get(partition, 0):
                        ends.pop(partition, None)
                    elif is_message:
                        messages.append(message)
                if time.monotonic() - heard > _SILENT_SECONDS:
                    raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
                yield messages

    def _wait_for_leaders(self, topic: str) -> None:
        """Brokers hear of a new topic a moment after the controller has made it."""
        deadline = time.monotonic() + TIMEOUT
        while time.monotonic() < deadline:
            with suppress(KafkaException):
                self.ends(self.describe(topic)[1], committed=False)
                return
            time.sleep(0.02)

    def _offsets(
        self, partitions: list[TopicPartition], which: OffsetSpec, committed: bool
    ) -> list[TopicPartition]:
        level = IsolationLevel.READ_COMMITTED if committed else IsolationLevel.READ_UNCOMMITTED
        if not partitions:
            return []
        wanted = dict.fromkeys(partitions, which)
        asked = self._admin.list_offsets(wanted, isolation_level=level, request_timeout=TIMEOUT)
        return [TopicPartition(p.topic, p.partition, f.result().offset) for p, f in asked.items()]

    def _client(
        self, kind: type[Client], defaults: dict[str, Any], errors: list[KafkaError] | None = None
    ) -> Client:
        def on_error(error: KafkaError) -> None:
            if errors is not None and len(errors) < 10:
                errors.append(error)

        settings = {"bootstrap.servers": self._servers, "client.id": "streamproc", **defaults}
        settings |= {**self._settings, "logger": client_log, "error_cb": on_error}
        try:
            return kind(settings)
        except KafkaException as error:
            raise StreamprocError(f"Bad Kafka option: {error.args[0].str()}") from error


def committed_offsets(
    consumer: Consumer, partitions: list[TopicPartition], seconds: float
) -> list[TopicPartition]:
    """Waits out a new or restarted broker, where the group has no coordinator for a while."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            found = consumer.committed(partitions, seconds) if partitions else []
            if failed := next((each.error for each in found if each.error), None):
                raise KafkaException(failed)
            return found
        except KafkaException as error:
            if error.args[0].code() not in _NO_COORDINATOR or time.monotonic() > deadline:
                raise
        time.sleep(0.2)


def is_end(message: Message) -> bool:
    """Whether this is word that its partition has been read to the end. Raises other errors."""
    error = message.error()
    if error and error.code() != KafkaError._PARTITION_EOF:
        raise KafkaException(error)
    return error is not None
