"""The commands on the archive of labelled posts: `posts`, `counts` and `archive`."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamproc.cli.options import common
from streamproc.cli.options.configuration import Lines
from streamproc.cli.options.kafka import group_option, kafka_options
from streamproc.cli.printing import Progress
from streamproc.errors import StreamprocError
from streamproc.logs import start_logging

if TYPE_CHECKING:
    from streamproc.archive.archive import Archive
    from streamproc.archive.search import Query
    from streamproc.pipeline.kafka.client.cluster import Cluster

_state = click.option(
    "--state",
    metavar="DIR",
    type=Path,
    default=common.DEFAULT_STATE,
    show_default=True,
    help="The folder of an embedded run, or of `streamproc archive`.",
)
_prefix = click.option("--prefix", default="streamproc", help="Starts every Redis key.")
_output = click.option(
    "-o", "--output", metavar="FILE", help="Write to a .jsonl, .gz, .csv or .tsv file."
)
_HUNDREDTHS = click.FloatRange(0, 1)
_FILTERS = (
    click.argument("term"),
    click.option(
        "--sense", "senses", multiple=True, type=Lines(), help="A name, id or 'unsure'. Repeatable."
    ),
    click.option("--search", default="", metavar="WORDS", help="All of them; -word for without."),
    click.option("--author", metavar="NAME"),
    click.option("--since", metavar="TIME", help="Such as 2026-05-01 or 2026-05-01T12:00Z."),
    click.option("--until", metavar="TIME", help="Up to this time, but not at it."),
    click.option("--confidence-from", type=_HUNDREDTHS, default=0.0),
    click.option("--confidence-below", type=_HUNDREDTHS),
    _output,
    _state,
    _prefix,
)


def _filters(command: common.Command) -> common.Command:
    return common.stacked(command, *_FILTERS)


@click.command()
@_filters
@click.option(
    "--order",
    type=click.Choice(["oldest", "newest", "least-sure"]),
    default="oldest",
    show_default=True,
)
@click.option("--limit", type=click.IntRange(1), help="Write only the first so many.")
def posts(output: str | None, state: Path, prefix: str, limit: int | None, **filters: Any) -> None:
    """Search and export the labelled posts of a run."""
    from streamproc.posts.output import open_output
    from streamproc.senses.labelling.labeller import LABEL_COLUMNS

    with _opened(state, prefix, filters) as (archive, query):
        columns = [*LABEL_COLUMNS, *archive.kept_fields()]
        with open_output(output, columns) as writer:
            for labels in archive.export(query, limit):
                writer.write(labels)


@click.command()
@_filters
@click.option(
    "--by",
    type=click.Choice(["minute", "hour", "day", "week", "month"]),
    default="day",
    show_default=True,
)
def counts(output: str | None, state: Path, prefix: str, by: Any, **filters: Any) -> None:
    """Count the labelled posts of a run by sense and time."""
    from streamproc.archive.counting import Count
    from streamproc.posts.output import open_output

    with (
        _opened(state, prefix, filters) as (archive, query),
        open_output(output, Count.__struct_fields__) as writer,
    ):
        writer.write(archive.counts(query, by))


@contextmanager
def _opened(
    state: Path, prefix: str, filters: dict[str, Any]
) -> Iterator[tuple["Archive", "Query"]]:
    """An embedded run's archive is first brought up to date, whether or not the run goes on."""
    from streamproc.archive import inbox
    from streamproc.archive.archive import Archive
    from streamproc.archive.database import FILE
    from streamproc.archive.search import Query
    from streamproc.store.models.repository import RedisRepository
    from streamproc.store.private import visit_state
    from streamproc.text.terms import find_term

    is_embedded = (state / "redis.url").exists()
    if not (is_embedded or (state / FILE).exists()):
        raise StreamprocError(
            f"{state} has no archive. Give the --state of an embedded run or, on Kafka, "
            "of `streamproc archive`."
        )
    with closing(Archive(state)) as archive:
        inbox.take_in(state, archive)
        terms = archive.terms()
        if not (term := find_term(filters["term"], terms)):
            known = ", ".join(terms[:20]) or "none yet"
            raise StreamprocError(f"The archive has no {filters['term']!r}. It has: {known}.")
        if is_embedded:
            with visit_state(state, prefix) as database:
                repository = RedisRepository(database)
                archive.follow_model(repository.model(term), repository.history(term))
        filters["term"] = term
        yield archive, Query(**filters)


@click.command()
@click.argument("files", metavar="[FILE...]", nargs=-1)
@_state
@kafka_options
@click.option("--output-topic", default="labels", show_default=True, help="The topic to follow.")
@group_option
@click.option("--redis", metavar="URL", help="The workers' Redis, for names, merges and answers.")
@_prefix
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
    from streamproc.pipeline.archiving.files import read_labels

    start_logging(json_logs)
    sets_limits = most_megabytes or most_days
    follows = connect and (common.is_flag("kafka") or not (files or sets_limits))
    if not (files or follows or sets_limits):
        raise click.UsageError("Give --kafka and --redis, files of labels, or a limit.")
    if follows and not redis:
        raise click.UsageError("Give --redis too: names, merges and answers come from there.")
    with closing(Archive(state)) as opened:
        opened.set_limits(most_megabytes, most_days)
        progress, total = Progress(), 0
        for count in read_labels(files, opened):
            progress.show("Archiving", f"{(total := total + count):,} records")
        progress.end()
        opened.tidy()
    if follows and connect and redis:
        from streamproc.pipeline.archiving.topic import follow_topic
        from streamproc.store.database import Database

        stopping, database = threading.Event(), Database(redis, prefix)
        database.check()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        follow_topic(state, connect(), output_topic, group, database, stopping, drain)
