"""The `ingest` command."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from streamproc.cli import options
from streamproc.cli.kafka_options import kafka_options
from streamproc.cli.printing import Progress
from streamproc.cli.reading import read_files, read_options
from streamproc.logs import start_logging
from streamproc.posts.record import ReadOptions

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.cluster import Cluster


@click.command()
@click.argument("sources", metavar="FILE...|bluesky|mastodon|x", nargs=-1, required=True)
@kafka_options
@click.option("--topic", "--input-topic", default="posts", show_default=True)
@options.feed_url_option
@options.json_logs_option
@read_options
def ingest(
    sources: tuple[str, ...],
    connect: Callable[[], "Cluster"] | None,
    topic: str,
    feed_url: str | None,
    json_logs: bool,
    reading: ReadOptions,
) -> None:
    """Send posts from files or a live feed to Kafka."""
    from streamproc.pipeline.kafka.ingest import Ingester
    from streamproc.services.feeds.live import FEEDS

    start_logging(json_logs)
    if not connect:
        raise click.UsageError("Give --kafka HOST:PORT.")
    if len(sources) > 1 and not set(sources).isdisjoint(FEEDS):
        raise click.UsageError("Give one feed, or only files.")
    ingester = Ingester(connect(), topic)
    if sources[0] in FEEDS:
        ingester.follow(sources[0], feed_url, reading)
    else:
        progress = Progress()
        try:
            for batch in read_files(sources, reading):
                ingester.send(batch)
                progress.show("Sending", f"{ingester.sent:,} records")
        finally:
            progress.end()
            ingester.flush()  # also what was read before a bad file
    click.echo(f"Sent {ingester.sent:,} records to {topic}.", err=True)
