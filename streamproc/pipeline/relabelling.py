"""Publishes new labels for past posts, on Kafka or in an embedded run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from streamproc.pipeline.catching_up import see_through
from streamproc.pipeline.connecting import observed_repository
from streamproc.pipeline.embedded.relabel import relabel_embedded
from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.kafka.relabel import relabel_on_kafka
from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository
from streamproc.store.past.requests import ask_for_past
from streamproc.store.setup import Setup


def relabel(
    database: Database,
    where: Cluster | Path,
    terms: Sequence[str] = (),
    since: str | None = None,
    setup: Setup | None = None,
) -> Iterator[int]:
    """Blocks, and yields how many more labels are out. `where` is Kafka, or a state folder.

    `terms` are spelt as tracked, and none means all. Posts that only an added spelling finds are
    learnt from and counted too, and those that only a removed one found are withdrawn.
    """
    terms = list(terms or RedisRepository(database).tracked())
    if isinstance(where, Cluster):
        yield from relabel_on_kafka(
            observed_repository(database, lambda: where), where, terms, since, setup
        )
        return
    yield from relabel_embedded(where, database, terms, since)
    # The archive has no post that was never labelled, so those come from the input.
    told = 0
    for request in see_through(database, ask_for_past(database, terms, since), where, None):
        yield request.progress.labels - told
        told = request.progress.labels
