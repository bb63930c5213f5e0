"""Puts a worker together, on Kafka or embedded, and runs it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from streamproc.child import ChildProcess, Job
from streamproc.learning import saving
from streamproc.learning.editor import Editor
from streamproc.learning.transfer import adopt
from streamproc.pipeline.archiving.follower import finish_embedded
from streamproc.pipeline.embedded.outputs import (
    DEAD_LETTERS,
    Outputs,
    holding_files,
    remember_output,
)
from streamproc.pipeline.embedded.past import FilePast
from streamproc.pipeline.embedded.relabel import Relabeller
from streamproc.pipeline.embedded.source import Input
from streamproc.pipeline.embedded.transport import EmbeddedTransport
from streamproc.pipeline.kafka.client.cluster import Cluster, Topics
from streamproc.pipeline.kafka.consuming.transport import KafkaTransport
from streamproc.pipeline.kafka.past import TopicPast
from streamproc.pipeline.options import WorkerOptions
from streamproc.pipeline.past.runner import PastRunner
from streamproc.pipeline.transport import Transport
from streamproc.pipeline.worker.finishing import finish_learning
from streamproc.pipeline.worker.health import Health
from streamproc.pipeline.worker.heartbeat import Heartbeat
from streamproc.pipeline.worker.models import LiveModels
from streamproc.pipeline.worker.offering import Offering
from streamproc.pipeline.worker.worker import Worker
from streamproc.posts.output import refuse_input_as_output
from streamproc.senses.repository import track_checked
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.ledger.remembered import RememberedPosts
from streamproc.store.models.repository import RedisRepository
from streamproc.store.monitoring.rises import RiseWatcher
from streamproc.store.private import Compactor, private_files
from streamproc.store.requirements import check_redis
from streamproc.store.samples.candidates import Candidates
from streamproc.store.setup import Setup

_LEARNER = "streamproc.pipeline.learner.learner:run_learner"
_FOLLOWER = "streamproc.pipeline.archiving.follower:follow_embedded"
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
    """Blocks until it is stopped. Raises StreamprocError if a drain finds only dead letters."""
    check_redis(database)
    with closing(KafkaTransport(cluster, topics, group, Ledger(database), options)) as transport:
        worker = make_worker(database, transport, options)
        setup = Setup(options.reading, options.unsure_below, transport.kafka_setup)
        past = partial(TopicPast, database, cluster, setup)
        worker.past = PastRunner(
            RedisRepository(database), topics.input, past, worker.models.current
        )
        _run(worker, options, serve)
    if options.drain:
        worker.health.refuse_only_dead_letters(
            f"They are in {topics.dead_letters}. To read {topics.input} again, correct the options "
            "and give a new --group, and a new --prefix too if earlier posts must not count twice."
        )


def run_embedded(
    database: Database,
    state: Path,
    source: Input,
    output: str | None,
    options: WorkerOptions,
    serve: Serve | None = None,
    archive: bool = False,
) -> None:
    """As `run_on_kafka`. With `archive`, the labelled posts are kept in the state folder."""
    options = replace(options, file=source.name if source.repeatable else None)
    ledger, compactor = Ledger(database), Compactor(database)
    outputs = Outputs(state, output, ledger, options.reading.keep, archive)
    if outputs.output:
        refuse_input_as_output(str(outputs.output), [source.name if source.repeatable else "-"])
        outputs.output.touch()
    follower = {ChildProcess("archive", options.json_logs): (_FOLLOWER, outputs.state, database)}
    with closing(source), private_files(), holding_files(state, wait=True):
        outputs.journal.undo()
        remember_output(state, database, outputs.output)
        source.start(ledger.checkpoints())
        worker = make_worker(database, EmbeddedTransport(source, outputs), options)
        worker.between_batches = Relabeller(
            outputs, ledger, worker.remembered, worker.models.current
        ).step
        past = partial(FilePast, ledger, options.file, options.reading, outputs)
        worker.past = PastRunner(RedisRepository(database), "", past, worker.models.current)
        again = "give a new --state" if source.repeatable else "send them again"
        try:
            _run(
                worker,
                options,
                serve,
                children=follower if outputs.has_archive else {},
                services=[source] if isinstance(source, AbstractAsyncContextManager) else [],
                stop=None if source.repeatable else source.end,
                compact=compactor.compact,
            )
        finally:  # a reader that finds no post ends with an error of its own, which says less
            if options.drain or not source.repeatable:
                worker.health.refuse_only_dead_letters(
                    f"They are in {state / DEAD_LETTERS}. To read them again, correct the options "
                    f"and {again}."
                )
        if outputs.has_archive:
            finish_embedded(outputs.state, database)
        compactor.compact()


def _run(
    worker: Worker,
    options: WorkerOptions,
    serve: Serve | None,
    *,
    children: Mapping[ChildProcess, Job] = {},
    services: Sequence[AbstractAsyncContextManager[object]] = (),
    stop: Callable[[], None] | None = None,
    compact: Callable[[], None] | None = None,
) -> None:
    database = worker.ledger.database
    learner, job = ChildProcess("learner", options.json_logs), (_LEARNER, database, options)
    heartbeat, children = Heartbeat(database, worker.health), {learner: job, **children}
    try:
        learner.keep_running(*job)
        # Imported only now, so that the learner starts up meanwhile.
        from streamproc.pipeline.app import Parts, run_app

        services = [*services, *([serve(database, worker.health)] if serve else [])]
        stop, rises = stop or worker.stopping.set, RiseWatcher(database)
        at_end = partial(finish_learning, database, options)
        run_app(Parts(worker, heartbeat, rises, children, services, stop, at_end, compact))
    finally:
        for child in children:
            child.stop()
        heartbeat.retire()
    heartbeat.sum_up()


def make_worker(database: Database, transport: Transport, options: WorkerOptions) -> Worker:
    saved = saving.load(options.model) if options.model else None
    repository, health, linker = RedisRepository(database), Health(), None
    models = LiveModels(repository, transport, options)
    offering = Offering(Candidates(repository, options.learning.sample_size), models, health)
    if options.kb:
        from streamproc.pipeline.worker.linking import StreamLinker

        linker = StreamLinker(database, options.kb)

    def prepare() -> None:
        if saved is not None:
            adopt(repository, saved)
        terms = track_checked(repository, list(options.meanings))
        for term, described in zip(terms, options.meanings.values(), strict=True):
            Editor(repository, term).start_with(described)

    ledger, remembered = Ledger(database), RememberedPosts(database)
    return Worker(transport, models, ledger, remembered, offering, health, linker, prepare)
