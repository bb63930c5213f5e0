"""Tells Kafka's errors apart by what can be done about them."""

from collections.abc import Callable

from confluent_kafka import KafkaError, KafkaException, Message
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_fixed

# Asking again gets the same answer until an operator has acted.
_REFUSALS = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    KafkaError.TOPIC_EXCEPTION,
    KafkaError.POLICY_VIOLATION,
    KafkaError.INVALID_CONFIG,
    KafkaError.INVALID_PARTITIONS,
    KafkaError.INVALID_REPLICATION_FACTOR,
    KafkaError.INVALID_SESSION_TIMEOUT,
    KafkaError.INVALID_TRANSACTION_TIMEOUT,
}


def has_code(error: BaseException, *codes: int) -> bool:
    return isinstance(error, KafkaException) and error.args[0].code() in codes


def is_refusal(error: BaseException) -> bool:
    return has_code(error, *_REFUSALS)


def is_passing(error: BaseException) -> bool:
    return isinstance(error, KafkaException) and not is_refusal(error)


def retrying(when: Callable[[BaseException], bool], seconds: float) -> Retrying:
    """Calls a function again after such errors, and raises the last once the time is up."""
    stop, wait = stop_after_delay(seconds), wait_fixed(0.05)
    return Retrying(retry=retry_if_exception(when), stop=stop, wait=wait, reraise=True)


def reason_of(error: BaseException) -> str:
    return str(error.args[0].str())


def explained(error: KafkaException, context: str) -> KafkaException:
    """Kafka's own words seldom name the topic, group or transaction that they are about."""
    return KafkaException(KafkaError(error.args[0].code(), f"{context}: {reason_of(error)}"))


def is_end(message: Message) -> bool:
    """Whether this is word that its partition has been read to the end. Raises other errors."""
    error = message.error()
    if error and error.code() != KafkaError._PARTITION_EOF:
        raise KafkaException(error)
    return error is not None
