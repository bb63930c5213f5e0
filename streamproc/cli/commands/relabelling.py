"""The `relabel` command."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from streamproc.cli.commands.reading import read_options
from streamproc.cli.options import common
from streamproc.cli.options.kafka import group_option, kafka_options, naming_refusals, topic_options
from streamproc.cli.printing import Progress
from streamproc.posts.record import ReadOptions

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.client.cluster import Cluster, Topics
    from streamproc.store.database import Database
    from streamproc.store.setup import Setup


@click.command()
@click.argument("terms", metavar="[TERM...]", nargs=-1)
@click.option(
    "--since", metavar="TIME", help="Such as 2026-05-01 or 2026-05-01T12:00Z. [default: all]"
)
@kafka_options
@common.live_options
@topic_options
@group_option
@common.unsure_option
@read_options
def relabel(
    terms: tuple[str, ...],
    since: str | None,
    connect: Callable[[], "Cluster"] | None,
    place: common.Place,
    topics: "Topics",
    group: str,
    unsure_below: float,
    reading: ReadOptions,
) -> None:
    """Publish new labels for past posts, without counting them again.

    Posts that only an added spelling finds are learnt from and counted, and those that only a
    removed one found are withdrawn.

    Topics, the group and the flags for reading posts are the last worker's, unless you give them.
    """
    from streamproc.api import Senses
    from streamproc.pipeline import relabelling
    from streamproc.posts.times import parse_time
    from streamproc.store.models.repository import RedisRepository
    from streamproc.store.recovery.opening import require_state

    if not (connect and place.redis) and (place.redis or common.is_flag("kafka")):
        raise click.UsageError("Give both --kafka and --redis, or for an embedded run, neither.")
    start = parse_time(since) if since else None
    progress, total = Progress(), 0
    with place.database() as database, naming_refusals():
        senses = Senses(RedisRepository(require_state(database)))
        spelt = [senses.model(term).term for term in terms]
        if connect and place.redis:
            setup = _setup(database, topics, group, unsure_below, reading)
            counts = relabelling.relabel(database, connect(), spelt, start, setup)
        else:
            counts = relabelling.relabel(
                database, place.state or common.DEFAULT_STATE, spelt, start
            )
        for count in counts:
            if total := total + count:
                progress.show("Relabelling", f"{total:,} labels")
    progress.end()
    click.echo(f"Published {total:,} labels again.", err=True)


def _setup(
    database: "Database", topics: "Topics", group: str, unsure_below: float, reading: ReadOptions
) -> "Setup":
    """The last worker's, with whatever this command was given in its place."""
    from streamproc.store.setup import KafkaSetup, Setup, read_setup

    def is_given(name: str) -> bool:
        source = click.get_current_context().get_parameter_source(name)
        return source not in (None, ParameterSource.DEFAULT)

    stored = read_setup(database, topics.input if is_given("input_topic") else None)
    names, kafka = asdict(topics), stored.kafka
    if kafka and not is_given("output_topic"):
        own = [name for name in names if is_given(f"{name.replace('letters', 'letter')}_topic")]
        names = kafka.topics | {name: names[name] for name in own}
    elif kafka:
        names["input"] = kafka.topics["input"]
    flags = {name: value for name, value in asdict(reading).items() if is_given(name)}
    return Setup(
        replace(stored.reading, **flags),
        unsure_below if is_given("unsure_below") else stored.unsure_below,
        KafkaSetup(
            "",
            kafka.group if kafka and not is_given("group") else group,
            names,
            kafka.schema_registry if kafka else None,
        ),
    )
