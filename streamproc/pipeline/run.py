"""Puts a worker together, on Kafka or embedded, and runs it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, closing
from pathlib import Path

from streamproc.errors import StreamprocError
from streamproc.pipeline.embedded.inputs import Input
from streamproc.pipeline.embedded.transport import EmbeddedTransport
from streamproc.pipeline.health import Health
from streamproc.pipeline.heartbeat import Heartbeat
from streamproc.pipeline.kafka.cluster import Cluster, Topics
from streamproc.pipeline.kafka.transport import KafkaTransport
from streamproc.pipeline.learner_process import LearnerProcess
from streamproc.pipeline.options import WorkerOptions
from streamproc.pipeline.transport import Transport
from streamproc.pipeline.worker import Worker
from streamproc.store.database import Database
from streamproc.store.ledger import Ledger
from streamproc.store.preparation import warn_if_forgetful
from streamproc.store.private import Compactor
from streamproc.store.repository import RedisRepository

# Makes the web server that runs beside a worker.
Serve = Callable[[Database, Health], AbstractAsyncContextManager[object]]


def run_on_kafka(
    database: Database,
    cluster: Cluster,
    topics: Topics,
    group: str,
    options: WorkerOptions,
    serve: Serve | None = None,
) -> None:
    warn_if_forgetful(database)
    with closing(KafkaTransport(cluster, topics, group, Ledger(database), options)) as transport:
        _run(database, transport, options, serve)


def run_embedded(
    database: Database,
    state: Path,
    source: Input,
    output: str | None,
    options: WorkerOptions,
    serve: Serve | None = None,
) -> None:
    with closing(source):
        transport = EmbeddedTransport(source, output, state, Ledger(database), options.reading.keep)
        compactor = Compactor(database)
        _run(database, transport, options, serve, [compactor.compact_now_and_then])
        compactor.compact()


def _run(
    database: Database,
    transport: Transport,
    options: WorkerOptions,
    serve: Serve | None,
    chores: Sequence[Callable[[], None]] = (),
) -> None:
    if not (options.terms or options.kb or database.check()):
        raise StreamprocError("Nothing to track: give --term or --terms-file.")
    worker = Worker(RedisRepository(database), transport, options)
    heartbeat, learner = Heartbeat(database, worker.health), LearnerProcess(database, options)
    try:
        # Imported only now, so that the learner starts up meanwhile.
        from streamproc.pipeline.app import run_app

        serving = serve(database, worker.health) if serve else None
        run_app(worker, learner, [heartbeat.beat, *chores], serving)
    finally:
        learner.stop()
        heartbeat.retire()
