"""The `dashboard` command."""

import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamproc.cli.options import common
from streamproc.cli.options.kafka import kafka_options
from streamproc.logs import start_logging

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.client.cluster import Cluster


@click.command()
@click.option(
    "--state",
    metavar="DIR",
    type=Path,
    help="An embedded run's folder or, with --redis, the archive's. [default: .streamproc]",
)
@click.option("--redis", metavar="URL", help="The Redis of workers on Kafka.")
@click.option("--prefix", default="streamproc", show_default=True, help="Starts every Redis key.")
@kafka_options
@click.option("--output-topic", help="The labels to archive. [default: the workers']")
@click.option("--group", help="Kafka consumer group. [default: the workers']")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8080,
    show_default=True,
    help="0 takes any free port.",
)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any other needs STREAMPROC_TOKEN."
)
@common.unsure_option
@common.json_logs_option
def dashboard(
    state: Path | None,
    redis: str | None,
    prefix: str,
    connect: Callable[[], "Cluster"] | None,
    output_topic: str | None,
    group: str | None,
    port: int,
    host: str,
    unsure_below: float,
    json_logs: bool,
) -> None:
    """Serve a page to see, search and correct the posts and senses, and its JSON API.

    With --kafka and --redis it also keeps the archive of the workers' labels, in --state.
    """
    import asyncio
    from functools import lru_cache

    from streamproc.archive import inbox
    from streamproc.archive.archive import Archive
    from streamproc.child import ChildProcess
    from streamproc.store.database import Database
    from streamproc.store.recovery.opening import require_state
    from streamproc.store.setup import read_setup
    from streamproc.web.server import Server

    start_logging(json_logs)
    folder, redis, follows = _places(state, redis, bool(connect))
    connect = connect if follows else None
    own, database_at = folder or common.DEFAULT_STATE, lru_cache(1)(Database)
    token = os.environ.get("STREAMPROC_TOKEN")
    server = Server(host, port, token, unsure_below, folder, connect)

    def current() -> Database:
        # Each start of an embedded run gives its Redis a new socket.
        return database_at(redis or (own / "redis.url").read_text() or "unix:///", prefix)

    with common.Place(None if redis else own, redis, None, prefix).database() as database:
        require_state(database)
        if not folder:
            return asyncio.run(server.serve_until_signal(current, None))
        job: tuple[Any, ...] = "streamproc.web.archiving:follow_folder", folder, database
        if connect:
            if common.is_flag("kafka"):
                connect()  # so that a wrong address is told at once
            workers = read_setup(database).kafka
            topic = output_topic or (workers.topics["output"] if workers else "labels")
            group = group or (workers.group if workers else "streamproc")
            job = "streamproc.web.archiving:follow_kafka", folder, database, connect, topic, group
        if connect or inbox.expects_archive(folder):
            with closing(Archive(folder)) as archive:
                inbox.take_in(folder, archive)  # what a killed run has left
        follower = ChildProcess("archive", json_logs)
        try:
            asyncio.run(server.serve_until_signal(current, lambda: follower.keep_running(*job)))
        finally:
            follower.stop()


def _places(
    state: Path | None, redis: str | None, has_kafka: bool
) -> tuple[Path | None, str | None, bool]:
    """The archive's folder, the workers' Redis, and whether to fill the archive from Kafka.

    Settings that are shared with workers name their Kafka, which alone asks for no archive.
    """
    folder = state or common.DEFAULT_STATE
    is_embedded = (folder / "redis.url").exists()
    if common.is_flag("kafka"):
        if not redis:
            raise click.UsageError("Give --redis too: the senses and their corrections are there.")
        if is_embedded:
            raise click.UsageError(f"{folder} is an embedded run's: give another as --state.")
        return folder, redis, True
    if not redis or (is_embedded and common.nearest("state", "redis") == "state"):
        return folder, None, False
    return (None, redis, False) if is_embedded or not state else (folder, redis, has_kafka)
