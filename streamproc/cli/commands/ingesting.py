"""The `ingest` command."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from streamproc.cli.commands.reading import read_files, read_options
from streamproc.cli.options import common
from streamproc.cli.options.kafka import naming_refusals, producer_options
from streamproc.cli.printing import Progress
from streamproc.logs import start_logging
from streamproc.posts.record import ReadOptions

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.client.cluster import Cluster


@click.command()
@click.argument("sources", metavar="FILE...|bluesky|mastodon|x", nargs=-1, required=True)
@producer_options
@click.option("--input-topic", "--topic", "topic", default="posts", show_default=True)
@click.option("--again", is_flag=True, help="Also send what this topic has been sent before.")
@common.feed_url_option
@common.json_logs_option
@read_options
def ingest(
    sources: tuple[str, ...],
    connect: Callable[[], "Cluster"] | None,
    topic: str,
    again: bool,
    feed_url: str | None,
    json_logs: bool,
    reading: ReadOptions,
) -> None:
    """Send posts from files or a live feed to Kafka.

    Of files, it sends only what is new to the topic, so it is safe to run again.
    """
    import asyncio

    from streamproc.pipeline.kafka.ingest.files import FileIngester
    from streamproc.pipeline.kafka.ingest.ingest import Ingester
    from streamproc.services.feeds.feed import FEEDS

    start_logging(json_logs)
    if not connect:
        raise click.UsageError("Give --kafka HOST:PORT.")
    if len(sources) > 1 and not set(sources).isdisjoint(FEEDS):
        raise click.UsageError("Give one feed, or only files.")
    with naming_refusals():
        if sources[0] in FEEDS:
            feed = Ingester(connect(), topic)
            asyncio.run(feed.follow(sources[0], feed_url, reading))
            sent, skipped = feed.sent, 0
        else:
            ingester, progress = FileIngester(connect(), topic), Progress()
            files = (
                (os.path.abspath(x), read_files([x], reading), not os.path.isfile(x))
                for x in sources
            )
            try:
                for _ in ingester.send_files(files, again):
                    progress.show("Sending", f"{ingester.sent + ingester.skipped:,} records")
            finally:
                progress.end()
            sent, skipped = ingester.sent, ingester.skipped
    click.echo(f"Sent {sent:,} records to {topic}.", err=True)
    if skipped:
        click.echo(
            f"Left out {skipped:,} that it was sent before: --again sends those too.", err=True
        )
