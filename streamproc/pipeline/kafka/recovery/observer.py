"""Takes changes to the changelog when no worker is there to do it."""

import logging
import os

from confluent_kafka import KafkaException

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.kafka.client.errors import reason_of
from streamproc.pipeline.kafka.client.settings import from_environment
from streamproc.pipeline.kafka.client.transactions import Transactions
from streamproc.pipeline.kafka.recovery.changelog import KafkaChangelog
from streamproc.pipeline.transport import OutOfStepError
from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository
from streamproc.store.monitoring.status import read_status
from streamproc.store.setup import KafkaSetup, read_setup

log = logging.getLogger(__name__)


def save_without_worker(database: Database) -> None:
    """Blocks while it writes to Kafka, and warns if it cannot. Does nothing for an embedded run."""
    setup = read_setup(database).kafka
    if not setup or any(each.state == "running" for each in read_status(database).workers):
        return
    try:
        if not database.verification():
            raise StreamprocError("Redis has restarted since one last checked it.")
        cluster, topic = _connect(setup), setup.topics["changelog"]
        transactions, repository = Transactions(cluster, setup.group), RedisRepository(database)
        changelog = KafkaChangelog(cluster, topic, setup.group, transactions, repository)
        changelog.restore()
        changelog.save()
    except (StreamprocError, OutOfStepError, KafkaException) as error:
        reason = reason_of(error) if isinstance(error, KafkaException) else error
        log.warning("Only Redis has this change until a worker starts. %s", reason)


def _connect(setup: KafkaSetup) -> Cluster:
    """Credentials go only to an address that their owner gave, never to one found in Redis."""
    if servers := os.environ.get("STREAMPROC_KAFKA"):
        return Cluster(servers, from_environment())
    if setup.is_secured:
        raise StreamprocError(
            "Set STREAMPROC_KAFKA and the STREAMPROC_KAFKA_OPTION_ variables to copy it at once."
        )
    return Cluster(setup.servers, {})
