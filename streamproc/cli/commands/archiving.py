"""The `archive` command, which fills an archive and sets its limits."""

import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamproc.cli.options import common
from streamproc.cli.options.archive import archive_options, models_of
from streamproc.cli.options.kafka import group_option, kafka_options
from streamproc.cli.printing import Progress
from streamproc.logs import start_logging

if TYPE_CHECKING:
    from streamproc.archive.archive import Archive
    from streamproc.pipeline.kafka.client.cluster import Cluster


@click.command()
@click.argument("files", metavar="[FILE...]", nargs=-1)
@archive_options
@kafka_options
@click.option("--output-topic", default="labels", show_default=True, help="The topic to follow.")
@group_option
@click.option("--drain", is_flag=True, help="Stop once the labels that are there now are in.")
@click.option("--most-megabytes", type=click.IntRange(1), help="Kept as a limit. [default: 10000]")
@click.option("--most-days", type=click.IntRange(1), help="Kept as a limit. [default: 365]")
@common.json_logs_option
def archive(
    files: tuple[str, ...],
    state: Path,
    connect: Callable[[], "Cluster"] | None,
    output_topic: str,
    group: str,
    redis: str | None,
    prefix: str,
    drain: bool,
    most_megabytes: int | None,
    most_days: int | None,
    json_logs: bool,
) -> None:
    """Fill an archive from the labels topic or from files of labels, or set its limits.

    An embedded run keeps its own, and so does `dashboard --kafka`.
    """
    from streamproc.archive.archive import Archive

    start_logging(json_logs)
    sets_limits = most_megabytes or most_days
    follows = connect and (common.is_flag("kafka") or not (files or sets_limits))
    if not (files or follows or sets_limits):
        raise click.UsageError("Give --kafka and --redis, files of labels, or a limit.")
    if follows and not redis:
        raise click.UsageError("Give --redis too: names and corrections come from there.")
    with closing(Archive(state)) as opened:
        opened.set_limits(most_megabytes, most_days)
        if files:
            _add_files(files, opened, state, redis, prefix)
        opened.tidy()
    if follows and connect and redis:
        from streamproc.pipeline.archiving.topic import follow_topic
        from streamproc.store.database import Database
        from streamproc.store.recovery.opening import check_state

        stopping, database = threading.Event(), Database(redis, prefix)
        check_state(database)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        follow_topic(state, connect(), output_topic, group, database, stopping, drain)


def _add_files(
    files: Sequence[str], archive: "Archive", state: Path, redis: str | None, prefix: str
) -> None:
    """Leaves out the posts that the archive or Redis knows to have been deleted since."""
    from streamproc.archive import inbox
    from streamproc.archive.rows import posts_of
    from streamproc.pipeline.archiving.files import read_labels
    from streamproc.store.models.repository import RedisRepository

    inbox.take_in(state, archive)
    progress, total = Progress(), 0
    with models_of(archive, state, redis, prefix) as database:
        repository = RedisRepository(database) if database else None
        for count in read_labels(
            files,
            archive,
            lambda labels: repository.deleted(posts_of(labels)) if repository else (),
        ):
            progress.show("Archiving", f"{(total := total + count):,} records")
    progress.end()
