"""What is asked of a consumer outside a group's own reading."""

from collections.abc import Generator, Mapping

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from streamproc.pipeline.kafka.client.errors import has_code, is_end, retrying

_MOST, _POLL_SECONDS = 4_000, 0.05
_SILENT_SECONDS = 40  # longer than a dead worker's transaction stays open
_NO_COORDINATOR = (
    KafkaError.NOT_COORDINATOR,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
)


def read_up_to(consumer: Consumer, ends: Mapping[int, int]) -> Generator[list[Message]]:
    """The assigned partitions' messages before these offsets. Yields at least every 50 ms."""
    left, silent_polls = dict(ends), 0
    while left:
        messages, fetched = [], consumer.consume(_MOST, _POLL_SECONDS)
        for message in fetched:
            partition, offset = message.partition() or 0, message.offset() or 0
            is_message = not is_end(message)
            if offset >= left.get(partition, 0):
                left.pop(partition, None)
            elif is_message:
                messages.append(message)
        silent_polls = 0 if fetched else silent_polls + 1
        if silent_polls * _POLL_SECONDS > _SILENT_SECONDS:
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
        yield messages


def committed_offsets(
    consumer: Consumer, partitions: list[TopicPartition], seconds: float
) -> list[TopicPartition]:
    """Waits out a new or restarted broker, where the group has no coordinator for a while."""

    def ask() -> list[TopicPartition]:
        found = consumer.committed(partitions, seconds) if partitions else []
        if failed := next((each.error for each in found if each.error), None):
            raise KafkaException(failed)
        return found

    return retrying(lambda error: has_code(error, *_NO_COORDINATOR), seconds)(ask)
