"""The `relabel` command."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from streamproc.cli import options
from streamproc.cli.kafka_options import group_option, kafka_options, topic_options
from streamproc.cli.printing import Progress
from streamproc.cli.reading import read_options
from streamproc.posts.record import ReadOptions

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.cluster import Cluster, Topics


@click.command()
@click.argument("terms", metavar="[TERM...]", nargs=-1)
@click.option(
    "--since", metavar="TIME", required=True, help="Such as 2026-05-01 or 2026-05-01T12:00Z."
)
@kafka_options
@options.live_options
@topic_options
@group_option
@options.unsure_option
@read_options
def relabel(
    terms: tuple[str, ...],
    since: str,
    connect: Callable[[], "Cluster"] | None,
    place: options.Place,
    topics: "Topics",
    group: str,
    unsure_below: float,
    reading: ReadOptions,
) -> None:
    """Publish new labels for past posts, without counting them again."""
    from streamproc.api import Senses
    from streamproc.pipeline.kafka.relabel import relabel as relabel_since
    from streamproc.posts.times import parse_time
    from streamproc.store.repository import open_repository

    if not (connect and place.redis):
        raise click.UsageError(
            "Give --kafka and --redis. For a file, use `label FILE --state DIR`."
        )
    start = parse_time(since)
    progress, total = Progress(), 0
    with place.database() as database:
        repository = open_repository(database)
        spelt = [Senses(repository).model(term).term for term in terms]
        for count in relabel_since(
            repository, connect(), topics, group, spelt, start, reading, unsure_below
        ):
            total += count
            progress.show("Relabelling", f"{total:,} labels")
    progress.end()
    click.echo(f"Published {total:,} labels again.", err=True)
