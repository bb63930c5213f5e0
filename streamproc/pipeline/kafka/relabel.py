"""Labels the input topic's past posts again with today's models, while workers go on."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.kafka.past import TopicPast
from streamproc.pipeline.past.job import PastJob
from streamproc.pipeline.past.runner import own_models
from streamproc.pipeline.transport import InterruptionError
from streamproc.store.models.repository import RedisRepository
from streamproc.store.past.requests import Request, Requests
from streamproc.store.setup import Setup, read_setup

_WAIT_SECONDS = 0.05


def relabel_on_kafka(
    repository: RedisRepository,
    cluster: Cluster,
    terms: Sequence[str],
    since: str | None,
    setup: Setup | None,
) -> Iterator[int]:
    """Goes from `since` up to what the workers have counted. Yields each step's label count.

    The `setup` is the last worker's by default.
    Blocks. Raises KafkaException, or StreamprocError if no message could be read as a post.
    """
    database = repository.database
    setup = setup or read_setup(database)
    if not setup.kafka:
        raise StreamprocError("No worker on Kafka has used this Redis: start one first.")
    requests = Requests(database)
    topic, output = setup.kafka.topics["input"], setup.kafka.topics["output"]
    workers = read_setup(database, topic).kafka
    logged = workers is not None and workers.topics["output"] == output
    request, told = Request(topic, list(terms), since, relabels=True), 0
    with (
        requests.lease(topic, wait=True) as token,
        closing(TopicPast(database, cluster, setup)) as source,
    ):
        current = own_models(repository, setup.unsure_below, source.announce)
        job = PastJob(
            request,
            source,
            repository,
            current,
            lambda: requests.is_leased(topic, token or ""),
            logged,
        )
        requests.add(request)
        try:
            for has_worked in job.steps():
                time.sleep(0 if has_worked else _WAIT_SECONDS)
                yield request.progress.labels - told
                told = request.progress.labels
        except InterruptionError:
            raise StreamprocError(
                "Another process took over while this one stood still: do it again."
            ) from None
