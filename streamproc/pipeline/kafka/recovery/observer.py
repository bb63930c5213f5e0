"""Keeps Redis and the changelog in step when a change is made outside a worker."""

import logging
import os
from collections.abc import Callable

from confluent_kafka import KafkaException

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.kafka.client.errors import reason_of
from streamproc.pipeline.kafka.client.settings import from_environment
from streamproc.pipeline.kafka.client.transactions import Transactions
from streamproc.pipeline.kafka.recovery.changelog import KafkaChangelog
from streamproc.pipeline.kafka.recovery.published import announced_events
from streamproc.pipeline.transport import OutOfStepError
from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository
from streamproc.store.monitoring.status import has_worker
from streamproc.store.recovery.preparation import verify
from streamproc.store.setup import KafkaSetup, read_setup

log = logging.getLogger(__name__)
_FAULTS = StreamprocError, OutOfStepError, KafkaException


class ChangelogObserver:
    """Its methods block while they read or write Kafka."""

    def __init__(self, database: Database, connect: Callable[[], Cluster] | None = None) -> None:
        self._database, self._connect = database, connect
        self._opened: tuple[KafkaSetup, Cluster, Transactions] | None = None

    def restore(self, setup: KafkaSetup) -> None:
        """Puts back what a restarted Redis has lost. Raises StreamprocError if it cannot."""
        try:
            self._restored(setup)
            senses, repository = setup.topics["senses"], RedisRepository(self._database)
            verify(repository, lambda: announced_events(self._open(setup)[0], senses, setup.group))
        except _FAULTS as error:
            raise StreamprocError(
                "Nothing was changed: Redis has restarted, and may lack corrections that Kafka "
                f"has. Start a worker first. {_reason(error)}"
            ) from error

    def save(self, setup: KafkaSetup) -> None:
        """Warns if it cannot."""
        try:
            self._restored(setup).save()
        except _FAULTS as error:
            log.warning("Only Redis has this change until a worker starts. %s", _reason(error))

    def _restored(self, setup: KafkaSetup) -> KafkaChangelog:
        (cluster, transactions), repository = self._open(setup), RedisRepository(self._database)
        topic = setup.topics["changelog"]
        changelog = KafkaChangelog(cluster, topic, setup.group, transactions, repository)
        changelog.restore()
        return changelog

    def _open(self, setup: KafkaSetup) -> tuple[Cluster, Transactions]:
        if not self._opened or self._opened[0] != setup:
            cluster = self._connect() if self._connect else workers_cluster(setup)
            self._opened = setup, cluster, Transactions(cluster, setup.group)
        return self._opened[1:]

    def after_change(self) -> None:
        if (setup := read_setup(self._database).kafka) and not has_worker(self._database):
            self.save(setup)


def workers_cluster(setup: KafkaSetup) -> Cluster:
    """Credentials go only to an address that their owner gave, never to one found in Redis."""
    if servers := os.environ.get("STREAMPROC_KAFKA"):
        return Cluster(servers, from_environment())
    if setup.is_secured:
        raise StreamprocError(
            "To reach Kafka from here, set STREAMPROC_KAFKA and the STREAMPROC_KAFKA_OPTION_ "
            "variables."
        )
    return Cluster(setup.servers, {})


def _reason(error: Exception) -> str:
    return reason_of(error) if isinstance(error, KafkaException) else str(error)
