"""The settings of Kafka's clients, by librdkafka's names."""

import os
import re

VARIABLE = "STREAMPROC_KAFKA_OPTION_"
REGISTRY = "schema.registry."  # starts the names of the Schema Registry client's settings

# The guarantees rest on these, so users cannot change them.
FIXED = (
    "group.id", "transactional.id", "enable.idempotence", "enable.auto.commit", "isolation.level",
    "enable.partition.eof", "group.protocol", "partition.assignment.strategy",
    "group.instance.id", "allow.auto.create.topics",
)  # fmt: skip

# Topics are made on purpose, with their partitions and settings, and not by asking about them.
COMMON = {"client.id": "streamproc", "allow.auto.create.topics": False}
CONSUMER = {
    # Members take up whole assignments, which the newer protocol would hand over piecemeal.
    "group.protocol": "classic",
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "enable.partition.eof": True,
    "isolation.level": "read_committed",
    # How long a dead worker's partitions lie idle. Brokers allow 6 seconds and more.
    "session.timeout.ms": 10_000,
    "heartbeat.interval.ms": 1_000,
    # With the default of a second, a backlog starves each time the queue has filled.
    "fetch.queue.backoff.ms": 10,
}
PRODUCER = {
    "enable.idempotence": True,
    "transaction.timeout.ms": 10_000,
    "partitioner": "murmur2_random",  # as Java clients place keys
    "linger.ms": 20,  # a commit sends at once, so this only makes batches fuller
    "queue.buffering.max.kbytes": 64_000,  # a batch of long posts can have a gigabyte of labels
    "retry.backoff.ms": 10,
    # A failed delivery fails the commit, so no report is needed for each message.
    "delivery.report.only.error": True,
}


def from_environment() -> dict[str, str]:
    return {
        name.removeprefix(VARIABLE).lower().replace("_", "."): value
        for name, value in os.environ.items()
        if name.startswith(VARIABLE)
    }


def without_password(urls: str | None) -> str | None:
    return re.sub(r"(?<=://)[^,]*@", "", urls) if urls else None
