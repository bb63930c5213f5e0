"""One membership of the consumer group, from joining it to the next fault."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_END,
    Consumer,
    KafkaException,
    Message,
    TopicPartition,
)

from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.kafka.client.errors import is_refusal
from streamproc.pipeline.kafka.client.reading import committed_offsets
from streamproc.pipeline.kafka.consuming.batching import MessageBatch, Need, next_batch
from streamproc.pipeline.kafka.consuming.positions import Position, Positions, fingerprint
from streamproc.pipeline.transport import InterruptionError, OutOfStepError

_IDLE_SECONDS, _GATHER_SECONDS, _KEEP_ALIVE_SECONDS = 0.2, 0.01, 0.5
_BACKLOG = 200  # more messages than this in one gathering, and there are probably more to come
# A dead worker's open transaction hides its offsets until the broker has aborted it.
_SETTLE_SECONDS = 30
_FROM_THE_END = ("latest", "largest", "end")


class Member:
    """`metadata` names the generation that was given these partitions, and is None before that.

    It is not asked for again at each commit: librdkafka blanks parts of it when the consumer is
    thrown out of its group, and the broker takes a commit with no member and no generation.
    """

    def __init__(
        self,
        cluster: Cluster,
        topic: str,
        group: str,
        accounts: Positions,
        on_loss: Callable[[], None],
    ) -> None:
        self._cluster, self._topic, self._group = cluster, topic, group
        self._accounts, self._on_loss = accounts, on_loss
        self.positions: dict[int, Position] = {}
        self.metadata: object = None
        self._ends: dict[int, int] = {}
        self._fetched: list[Message] = []
        self._polled, self._is_closing = 0.0, False
        # A callback must not raise: `consume` would go on, and then drop the next message.
        self._trouble: Exception | None = None
        # The client would otherwise skip, without a word, what expires before it is read.
        self._consumer = cluster.consumer(group, auto_offset_reset="error")
        self._consumer.subscribe([topic], on_assign=self._on_assign, on_revoke=self._on_revoke)

    def take(self, limit: int) -> MessageBatch | None:
        """Waits a moment if there is nothing. Raises InterruptionError at a rebalance."""
        if self._fetched:
            self.keep_alive()
        else:
            self._gather(limit)
        if not self._fetched:
            return None
        taken = next_batch(self._fetched, self.positions, limit)
        self._fetched = taken.rest
        return None if taken.need is Need.NOTHING else taken

    def keep_alive(self) -> None:
        """A consumer that is not polled holds up rebalances, and in the end is thrown out."""
        if time.monotonic() - self._polled > _KEEP_ALIVE_SECONDS:
            self._poll(1, 0)

    def lag(self) -> int | None:
        if self.metadata is None:
            return None
        lag, watermarks = 0, self._consumer.get_watermark_offsets
        for at, position in self.positions.items():
            end = watermarks(TopicPartition(self._topic, at), cached=True)[1]
            lag += max(end, self._ends[at], position.start()) - position.start()
        return lag

    def has_group_reached(self, ends: Mapping[int, int]) -> bool:
        """Whether all before these offsets is published and counted, by this worker or others."""
        if any(each.start() < ends.get(at, 0) for at, each in self.positions.items()):
            return False
        counted = self._accounts.counted(ends)
        return all(counted[at] >= end for at, end in ends.items()) and all(
            max(each.offset, 0) >= ends[each.partition]
            for each in self._committed([TopicPartition(self._topic, at) for at in ends])
        )

    def close(self) -> None:
        self._is_closing = True
        self._consumer.close()

    def _gather(self, limit: int) -> None:
        self._poll(1, _IDLE_SECONDS)
        while 0 < len(self._fetched) < limit:
            if self._poll(limit - len(self._fetched), _GATHER_SECONDS) < _BACKLOG:
                break

    def _poll(self, most: int, seconds: float) -> int:
        messages = self._consumer.consume(most, seconds)
        self._polled, trouble, self._trouble = time.monotonic(), self._trouble, None
        if self.metadata is not None:
            if trouble and messages and most > 1:
                raise OutOfStepError("messages from before and after a rebalance may be mixed")
            self._fetched += messages
        else:  # Kafka's refusal to let it join comes as a message
            errors = [KafkaException(each.error()) for each in messages if each.error()]
            trouble = next(filter(is_refusal, errors), trouble)
        if trouble:
            raise trouble
        return len(messages)

    def _committed(self, partitions: list[TopicPartition]) -> list[TopicPartition]:
        return committed_offsets(self._consumer, partitions, _SETTLE_SECONDS)

    def _on_assign(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        try:
            consumer.assign([] if self._is_closing else self._starts(partitions))
        except Exception as error:
            self._trouble = error

    def _starts(self, partitions: list[TopicPartition]) -> list[TopicPartition]:
        metadata, committed = self._consumer.consumer_group_metadata(), self._committed(partitions)
        topic = _InputLog(self._cluster, self._topic, partitions, self._group)
        positions = self._accounts.settle(committed, topic)
        moved = [
            TopicPartition(self._topic, each.partition, own.published, self._accounts.note(own))
            for each in committed
            if (own := positions[each.partition]).published != max(each.offset, 0)
        ]
        if moved:
            self._consumer.commit(offsets=moved, asynchronous=False)
        self.positions, self.metadata, self._ends = positions, metadata, topic.ends

        skips_backlog = self._cluster.settings.get("auto.offset.reset") in _FROM_THE_END
        for each in committed:
            position = positions[each.partition]
            is_new = each.offset < 0 and not position.checkpoint
            each.offset = position.start() or (
                OFFSET_END if is_new and skips_backlog else OFFSET_BEGINNING
            )
        return committed

    def _on_revoke(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self.metadata, self.positions, self._fetched = None, {}, []
        self._trouble = self._trouble or InterruptionError()
        self._on_loss()


class _InputLog:
    def __init__(
        self, cluster: Cluster, topic: str, partitions: list[TopicPartition], group: str
    ) -> None:
        self._cluster, self._topic, self._partitions, self._group = (
            cluster,
            topic,
            partitions,
            group,
        )
        self.ends: dict[int, int] = {}

    def limits(self) -> dict[int, tuple[int, int]]:
        starts = self._cluster.starts(self._partitions)
        self.ends = self._cluster.ends(self._partitions, committed=False)
        return {at: (start, self.ends[at]) for at, start in starts.items()}

    def fingerprint_at(self, partition: int, offset: int) -> str | None:
        if offset >= self.ends[partition]:
            return None
        start = TopicPartition(self._topic, partition, offset)
        with closing(self._cluster.read([start], self._group)) as chunks:
            return next((fingerprint(messages[0]) for messages in chunks if messages), None)
