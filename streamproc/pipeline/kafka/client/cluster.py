"""A Kafka cluster: its clients, and its topics."""

import logging
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeVar

from confluent_kafka import (
    OFFSET_BEGINNING,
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
    AclOperation,
    AdminClient,
    ConfigResource,
    OffsetSpec,
)
from confluent_kafka.cimpl import NewTopic

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.errors import (
    explained,
    has_code,
    is_passing,
    reason_of,
    retrying,
)
from streamproc.pipeline.kafka.client.msk import with_iam_login
from streamproc.pipeline.kafka.client.reading import read_up_to
from streamproc.pipeline.kafka.client.settings import COMMON, CONSUMER, FIXED, PRODUCER, REGISTRY

TIMEOUT = 10
PARTITIONS = 6
_DEFAULT_MESSAGE_BYTES = 1_000_000
_LEADER_MOVED = (
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.FENCED_LEADER_EPOCH,
    KafkaError.UNKNOWN_LEADER_EPOCH,
    KafkaError.OFFSET_NOT_AVAILABLE,
)
_SETTING_REFUSED = (
    KafkaError.INVALID_CONFIG,
    KafkaError.POLICY_VIOLATION,
    KafkaError.INVALID_REQUEST,
)
_ESSENTIAL_SETTING = "cleanup.policy"  # A changelog that is not compacted would expire.
Client = TypeVar("Client", AdminClient, Consumer, Producer)

log = logging.getLogger(__name__)
client_log = logging.getLogger("librdkafka")
# Every client gets every setting and remarks on those for the other kind. Failures to connect
# come once a second from each, and the worker reports them once, as it does failed transactions.
client_log.addFilter(
    lambda record: (
        not record.getMessage().startswith(("CONFWARN", "FAIL", "GETPID", "FATAL", "TXNERR"))
    )
)


@dataclass(frozen=True, slots=True)
class Topics:
    input: str
    output: str
    senses: str
    dead_letters: str
    entities: str
    changelog: str


class Cluster:
    """Methods that ask a broker block for up to TIMEOUT seconds, and raise KafkaException."""

    def __init__(self, servers: str, settings: Mapping[str, str]) -> None:
        """`settings` are librdkafka's. Raises StreamprocError if no broker answers."""
        if fixed := [name for name in FIXED if name in settings]:
            raise StreamprocError(
                f"streamproc sets {fixed[0]} itself: leave that Kafka option out."
            )
        self.servers = servers
        own = {k: v for k, v in settings.items() if not k.startswith(REGISTRY)}
        self.settings = with_iam_login(servers, own)
        self.registry_settings = {
            name.removeprefix(REGISTRY): settings[name] for name in settings.keys() - own
        }
        errors: list[KafkaError] = []
        self._admin = self._client(AdminClient, self.settings, errors)
        try:
            self._admin.list_topics(timeout=TIMEOUT)
        except KafkaException as error:
            self._admin.poll(0)
            cause = next((e for e in errors if e.code() != KafkaError._ALL_BROKERS_DOWN), None)
            reason = (cause or error.args[0]).str()
            raise StreamprocError(f"Cannot reach Kafka at {servers}: {reason}") from error

    def consumer(self, group: str, **overrides: object) -> Consumer:
        """`overrides` have underscores for dots, and beat the user's settings."""
        own = {"group.id": group, "auto.offset.reset": "earliest"}
        return self._client(Consumer, CONSUMER | own | self.settings | _dotted(overrides))

    def producer(self, batch_bytes: int, transactional_id: str) -> Producer:
        # A topic's limit on a message holds for a batch too.
        own = {"batch.size": batch_bytes, "transactional.id": transactional_id}
        return self._client(Producer, PRODUCER | own | self.settings)

    def ensure_topic(self, name: str, partitions: int = PARTITIONS, **config: str) -> int:
        """Creates the topic if it is missing. Returns the size of message that it takes."""
        error = self._admin.list_topics(name, timeout=TIMEOUT).topics[name].error
        if error and error.code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
            self._create(name, partitions, _dotted(config))
        elif error:
            raise explained(KafkaException(error), f"Describe on the topic {name}")
        own = int(self.settings.get("message.max.bytes", _DEFAULT_MESSAGE_BYTES))
        return min(own, int(self.topic_setting(name, "max.message.bytes") or own))

    def require(self, topic: str, *operations: str) -> None:
        """Raises as Kafka would if its ACLs deny this user one of these, such as "Read"."""
        allowed = self._description(topic, with_rights=True).authorized_operations
        for operation in operations if allowed else ():  # not every broker says
            if AclOperation[operation.upper()] not in allowed:
                reason = f"{operation} on the topic {topic}: no ACL allows it"
                raise KafkaException(KafkaError(KafkaError.TOPIC_AUTHORIZATION_FAILED, reason))

    def topic_setting(self, topic: str, name: str) -> str | None:
        """None where this user may not see it, or the topic is too new for the broker to know."""
        resource = ConfigResource(ConfigResource.Type.TOPIC, topic)
        try:
            found = self._admin.describe_configs([resource], request_timeout=TIMEOUT)
            return str(found[resource].result()[name].value)
        except KafkaException as error:
            hidden = KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.UNKNOWN_TOPIC_OR_PART
            if has_code(error, *hidden):
                return None
            raise

    def describe(self, topic: str) -> tuple[str, list[TopicPartition]]:
        """The topic's id, which is new if it is deleted and made again, and its partitions."""
        found = self._description(topic)
        return str(found.topic_id), [TopicPartition(topic, each.id) for each in found.partitions]

    def starts(self, partitions: list[TopicPartition]) -> dict[int, int]:
        """The first offsets that retention has left."""
        found = self._offsets(partitions, OffsetSpec.earliest(), committed=False)  # type: ignore[no-untyped-call]
        return {each.partition: each.offset for each in found}

    def ends(self, partitions: list[TopicPartition], committed: bool) -> dict[int, int]:
        """The `committed` end of a partition is at the start of its first open transaction."""
        found = self._offsets(partitions, OffsetSpec.latest(), committed)  # type: ignore[no-untyped-call]
        return {each.partition: each.offset for each in found}

    def offsets_since(self, topic: str, milliseconds: int) -> list[TopicPartition]:
        since = OffsetSpec.for_timestamp(max(milliseconds, 0))
        return self._offsets(self.describe(topic)[1], since, committed=False)

    def read(
        self, starts: list[TopicPartition], group: str, ends: Mapping[int, int] | None = None
    ) -> Generator[list[Message]]:
        """From these offsets to `ends`, or to where each partition ends now, in no group.

        It waits for open transactions to end, since committed messages may lie behind them.
        """
        ends = self.ends(starts, committed=False) if ends is None else ends
        starts = [
            x for x in starts if x.offset != OFFSET_END and max(x.offset, 0) < ends[x.partition]
        ]
        if starts:
            # A consumer learns of an end only from a fetch that comes back empty.
            quick = self.consumer(group, auto_offset_reset="earliest", fetch_wait_max_ms=20)
            with closing(quick) as consumer:
                consumer.assign(starts)
                yield from read_up_to(consumer, {x.partition: ends[x.partition] for x in starts})

    def read_all(self, topic: str, group: str) -> Generator[list[Message]]:
        partitions = self.describe(topic)[1]
        return self.read(
            [TopicPartition(topic, p.partition, OFFSET_BEGINNING) for p in partitions], group
        )

    def _description(self, topic: str, with_rights: bool = False) -> Any:
        self._admin.poll(0)
        asked = self._admin.describe_topics(
            TopicCollection([topic]),
            include_authorized_operations=with_rights,
            request_timeout=TIMEOUT,
        )
        try:
            return asked[topic].result()
        except KafkaException as error:
            raise explained(error, topic) from error

    def _create(self, name: str, partitions: int, config: dict[str, str]) -> None:
        """Managed services refuse some settings, so it leaves out as few as it must."""
        optional = [setting for setting in config if setting != _ESSENTIAL_SETTING]
        choices = [each for n in range(len(optional) + 1) for each in combinations(optional, n)]
        for left_out in choices:
            kept = {setting: config[setting] for setting in config if setting not in left_out}
            topic = NewTopic(name, partitions, config=kept)
            try:
                self._admin.create_topics([topic], request_timeout=TIMEOUT)[name].result()
            except KafkaException as error:
                if has_code(error, *_SETTING_REFUSED) and left_out != choices[-1]:
                    continue
                if not has_code(error, KafkaError.TOPIC_ALREADY_EXISTS):
                    raise explained(error, f"Create on the topic {name}") from error
            for setting in left_out:
                log.warning(
                    "Kafka refuses %s=%s, so %s has the broker's default",
                    setting,
                    config[setting],
                    name,
                )
            break
        # Brokers hear of a new topic a moment after the controller has made it.
        retrying(is_passing, TIMEOUT)(lambda: self.ends(self.describe(name)[1], False))

    def _offsets(
        self, partitions: list[TopicPartition], which: OffsetSpec, committed: bool
    ) -> list[TopicPartition]:
        level = IsolationLevel.READ_COMMITTED if committed else IsolationLevel.READ_UNCOMMITTED
        if not partitions:
            return []

        def ask() -> list[TopicPartition]:
            wanted = dict.fromkeys(partitions, which)
            asked = self._admin.list_offsets(wanted, isolation_level=level, request_timeout=TIMEOUT)
            return [
                TopicPartition(p.topic, p.partition, f.result().offset) for p, f in asked.items()
            ]

        def has_moved(error: BaseException) -> bool:
            # The client asks the leaders that it last heard of, until it is told to look again.
            if moved := has_code(error, *_LEADER_MOVED):
                self._admin.list_topics(partitions[0].topic, timeout=TIMEOUT)
            return moved

        return retrying(has_moved, TIMEOUT)(ask)

    def _client(
        self,
        kind: type[Client],
        settings: Mapping[str, Any],
        errors: list[KafkaError] | None = None,
    ) -> Client:
        def on_error(error: KafkaError) -> None:
            if errors is not None and len(errors) < 10:
                errors.append(error)

        own: dict[str, Any] = COMMON | {
            "bootstrap.servers": self.servers,
            "logger": client_log,
            "error_cb": on_error,
        }
        try:
            return kind({**own, **settings})
        except KafkaException as error:
            raise StreamprocError(f"Bad Kafka option: {reason_of(error)}") from error


def _dotted(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name.replace("_", "."): value for name, value in settings.items()}
