"""The `terms` command."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from streamproc.cli.options import common
from streamproc.cli.options.kafka import kafka_options, naming_refusals
from streamproc.cli.printing import Progress, note, one_line

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.client.cluster import Cluster
    from streamproc.store.database import Database
    from streamproc.store.past.requests import Request


@click.command()
@click.option("--add", metavar="TERM", multiple=True, help="Repeatable.")
@click.option("--remove", metavar="TERM", multiple=True, help="Repeatable.")
@click.option(
    "--since",
    metavar="TIME",
    help="Also learn from, label and count the added terms' posts that the input still holds from "
    "this time on, such as 2026-05-01.",
)
@kafka_options
@common.place_options
def terms(
    add: tuple[str, ...],
    remove: tuple[str, ...],
    since: str | None,
    connect: Callable[[], "Cluster"] | None,
    place: common.Place,
) -> None:
    """List the tracked terms, and add or remove some without a restart.

    With --since it lists nothing, and waits until the past is in. The labels go where the run's
    do. If it is stopped, the next worker goes on with that.
    """
    from streamproc.posts.times import parse_time

    if since and (place.model or not add):
        raise click.UsageError("--since goes with --add, on a run or on workers.")
    start = parse_time(since) if since else None
    with place.senses(save=bool(add or remove), connect=connect) as senses:
        added = list(dict.fromkeys(map(senses.add_term, add)))
        for term in remove:
            senses.remove_term(term)
        if added and not place.model:
            _take_in(added, start, place, connect)
        for term in () if since else senses.terms():
            click.echo(one_line(term))


def _take_in(
    terms: list[str],
    since: str | None,
    place: common.Place,
    connect: Callable[[], "Cluster"] | None,
) -> None:
    from streamproc.store.past.requests import ask_for_past, keeps_past

    with place.database() as database:
        if not keeps_past(database):
            note("Only new posts will count, since a pipe or a live feed keeps no past.")
        elif not since:
            note("Only new posts will count. To take in the past too, do it again with --since.")
        else:
            labels = _wait_for_past(database, ask_for_past(database, terms, since), place, connect)
            note(f"Published {labels:,} labels of past posts.")


def _wait_for_past(
    database: "Database",
    asked: Sequence["Request"],
    place: common.Place,
    connect: Callable[[], "Cluster"] | None,
) -> int:
    """Shows the progress until all is done, and returns the number of labels published."""
    from streamproc.pipeline.catching_up import see_through

    progress, labels = Progress(), {}
    try:
        with naming_refusals():
            for request in see_through(
                database, asked, place.state or common.DEFAULT_STATE, connect
            ):
                now, labels[request.id] = request.progress, request.progress.labels
                progress.show("Taking in the past", f"{now.state}, {now.share:.0%}")
    finally:
        progress.end()
    return sum(labels.values())
