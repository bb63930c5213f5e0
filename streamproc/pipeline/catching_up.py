"""Sees a command's requests for the past through, and does the work where no worker will."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from streamproc.archive import inbox
from streamproc.archive.database import FILE
from streamproc.errors import StreamprocError
from streamproc.pipeline.archiving.follower import finish_embedded
from streamproc.pipeline.connecting import observed_repository
from streamproc.pipeline.embedded.outputs import Outputs, holding_files, last_output
from streamproc.pipeline.embedded.past import FilePast
from streamproc.pipeline.kafka.client.cluster import Cluster, Topics
from streamproc.pipeline.kafka.client.transactions import Transactions
from streamproc.pipeline.kafka.consuming.publisher import Publisher
from streamproc.pipeline.kafka.past import TopicPast
from streamproc.pipeline.kafka.recovery.observer import ChangelogObserver, workers_cluster
from streamproc.pipeline.past.runner import PastRunner, own_models
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.models.repository import RedisRepository
from streamproc.store.monitoring.status import has_worker
from streamproc.store.past.requests import Request, Requests
from streamproc.store.private import private_files
from streamproc.store.setup import read_setup

log = logging.getLogger(__name__)

_WAIT_SECONDS = 0.05
# Workers that are running may be those of another input, which leave a request alone.
_PATIENCE_SECONDS = 10


def see_through(
    database: Database, asked: Sequence[Request], state: Path, connect: Callable[[], Cluster] | None
) -> Iterator[Request]:
    """Yields the request in hand again and again, as it is now, and last when it is done.

    Raises StreamprocError if one fails. If this process ends, the next worker goes on with them.
    """
    for request in asked:
        with ExitStack() as own:
            runner, began = None, time.monotonic()
            while request.progress.state != "done":
                is_ignored = (
                    request.progress.state == "waiting"
                    and time.monotonic() - began > _PATIENCE_SECONDS
                )
                if runner:
                    runner.step()
                elif not request.input:
                    runner = _for_file(own, database, state)
                elif is_ignored or not has_worker(database):
                    runner = _for_topic(own, database, request.input, connect)
                time.sleep(_WAIT_SECONDS)
                found = (each for each in Requests(database).all() if each.id == request.id)
                if not (now := next(found, None)):
                    raise StreamprocError("Redis has lost the request: do it again.")
                if (request := now).progress.error:
                    raise StreamprocError(request.progress.error)
                yield request
        if request.progress.gap and not runner:  # a runner says so itself
            log.warning("%s", request.progress.gap)


def _for_file(own: ExitStack, database: Database, state: Path) -> PastRunner | None:
    """None while a run writes the folder's files. Labels go where the last run's went."""
    with ExitStack() as attempt:
        if not attempt.enter_context(holding_files(state, wait=False)):
            return None
        own.enter_context(attempt.pop_all())
    own.enter_context(private_files())
    setup, ledger, repository = read_setup(database), Ledger(database), RedisRepository(database)
    if has_archive := (state / FILE).exists() or bool(inbox.waiting(state)):
        own.callback(finish_embedded, state, database)
    outputs = Outputs(state, last_output(state, database), ledger, setup.reading.keep, has_archive)
    outputs.journal.undo()
    source = partial(FilePast, ledger, setup.file, setup.reading, outputs)
    current = own_models(repository, setup.unsure_below, outputs.announce)
    return own.enter_context(closing(PastRunner(repository, "", source, current)))


def _for_topic(
    own: ExitStack, database: Database, topic: str, connect: Callable[[], Cluster] | None
) -> PastRunner:
    setup = read_setup(database, topic)
    assert setup.kafka
    try:
        cluster = connect() if connect else workers_cluster(setup.kafka)
    except StreamprocError as error:
        raise StreamprocError(f"The past will be read when a worker starts. {error}") from error
    cluster.require(topic, "Read")
    ChangelogObserver(database, lambda: cluster).after_change()  # so that it has the request
    repository = observed_repository(database, lambda: cluster)
    publisher = Publisher(
        cluster, Topics(**setup.kafka.topics), Transactions(cluster, setup.kafka.group), database
    )
    current = own_models(repository, setup.unsure_below, publisher.announce)
    source = partial(TopicPast, database, cluster, setup)
    return own.enter_context(closing(PastRunner(repository, topic, source, current)))
