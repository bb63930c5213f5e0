"""The `run` command."""

import os
import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamproc.cli.commands.reading import read_options
from streamproc.cli.options import common
from streamproc.cli.options.help_sections import in_sections
from streamproc.cli.options.kafka import group_option, kafka_options, topic_options
from streamproc.cli.options.learning import (
    autocomplete_option,
    learning_options,
    meaning_options,
    term_options,
)
from streamproc.cli.options.teacher import teacher_options
from streamproc.logs import start_logging
from streamproc.posts.record import ReadOptions
from streamproc.stopping import exit_on

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.client.cluster import Cluster, Topics
    from streamproc.pipeline.run import Serve
    from streamproc.senses.settings import Settings
    from streamproc.services.teacher import TeacherOptions


_SECTIONS = {
    "Everyday options": "--meaning --term --input --output --drain --port --state --config --help",
    "More to start from": "--meanings --terms-file --model --kb --feed-url",
    "A language model as the teacher": "--teacher --teacher-model --questions",
    "On Kafka": "--kafka --redis --prefix --group --input-topic --output-topic --senses-topic "
    "--dead-letter-topic --entities-topic --changelog-topic --kafka-option --schema-registry",
    "Reading posts": "--text-column --id-column --author-column --time-column --keep --day-first "
    "--encoding --plain-text",
    "Learning": "--method --unsure-below --refit-every --sample-size --autocomplete --background "
    "--seed --keywords --keywords-per-round --removed-per-round",
}


@click.command(cls=in_sections(_SECTIONS, "Other options"))
@term_options
@meaning_options
@teacher_options
@click.option(
    "--input",
    "source",
    metavar="FILE|-|FEED",
    help="Run embedded, on a file, standard input, bluesky, mastodon or x.",
)
@click.option("-o", "--output", metavar="FILE", help="Append the embedded run's labels here.")
@click.option(
    "--model",
    "saved",
    metavar="FILE",
    help="Start from a saved model. A term that has live senses keeps them.",
)
@click.option("--no-archive", is_flag=True, help="Keep no archive of an embedded run's posts.")
@common.feed_url_option
@kafka_options
@common.live_options
@topic_options
@group_option
@click.option("--drain", is_flag=True, help="Stop once the input that is there now is committed.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="Serve the dashboard, /metrics and /healthz. 0 takes any free port.",
)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any other needs STREAMPROC_TOKEN."
)
@click.option(
    "--refit-every",
    metavar="SECONDS",
    type=click.FloatRange(0),
    default=300,
    show_default=True,
    help="Longest wait of new posts for a refit.",
)
@click.option("--kb", metavar="DIR", help="Knowledge base: publish mentions, and name senses.")
@common.unsure_option
@learning_options
@autocomplete_option
@common.json_logs_option
@read_options
@exit_on(signal.SIGINT, signal.SIGTERM)  # until the worker starts and takes over
def run(
    terms: tuple[str, ...],
    meanings: dict[str, dict[str, str]],
    teacher: "TeacherOptions | None",
    source: str | None,
    output: str | None,
    saved: str | None,
    no_archive: bool,
    feed_url: str | None,
    connect: Callable[[], "Cluster"] | None,
    place: common.Place,
    topics: "Topics",
    group: str,
    drain: bool,
    port: int | None,
    host: str,
    refit_every: float,
    kb: str | None,
    unsure_below: float,
    learning: "Settings",
    autocomplete: str | None,
    json_logs: bool,
    reading: ReadOptions,
) -> None:
    """Label a stream as it comes, and keep learning.

    With --input it runs by itself, on a private Redis. With --kafka and --redis it is one of any
    number of workers.
    """
    from streamproc.pipeline.options import WorkerOptions
    from streamproc.pipeline.run import run_embedded, run_on_kafka
    from streamproc.store.database import Database
    from streamproc.store.private import own_state
    from streamproc.store.recovery.opening import check_state
    from streamproc.text.spellings import distinct_terms

    start_logging(json_logs)
    worker = WorkerOptions(
        tuple(distinct_terms([*terms, *meanings])),
        learning,
        reading,
        unsure_below,
        refit_every,
        autocomplete,
        kb,
        drain,
        json_logs,
        meanings,
        saved,
        teacher,
    )
    state = place.state or common.DEFAULT_STATE
    archive = state if source and not (common.is_flag("kafka") or no_archive) else None
    serve = None if port is None else _server(host, port, unsure_below, archive)
    if source and common.is_flag("kafka") and common.is_flag("source"):
        raise click.UsageError("Give --input or --kafka. To fill Kafka, use `streamproc ingest`.")
    if source and not common.is_flag("kafka"):
        if common.is_flag("redis"):
            raise click.UsageError(
                "With --input, Redis is private: choose its folder with --state."
            )
        from streamproc.pipeline.embedded.inputs import open_input
        from streamproc.services.feeds.feed import FEEDS

        if source in FEEDS and drain:
            raise click.UsageError("A live feed has no end, so --drain cannot be used with it.")
        posts = open_input(source, feed_url, reading, drain)  # before a state folder is made
        with own_state(state, place.prefix) as database:
            run_embedded(database, state, posts, output, worker, serve, archive=not no_archive)
    elif connect and place.redis:
        if common.is_flag("output"):
            raise click.UsageError("On Kafka, labels go to --output-topic and not to a file.")
        database = Database(place.redis, place.prefix)
        check_state(database)
        run_on_kafka(database, connect(), topics, group, worker, serve)
    else:
        raise click.UsageError("Give --input to run embedded, or both --kafka and --redis.")


def _server(host: str, port: int, unsure_below: float, archive: Path | None) -> "Serve":
    from streamproc.web.server import server_for

    return server_for(host, port, os.environ.get("STREAMPROC_TOKEN"), unsure_below, archive)
