"""The commands for what is kept of terms: the terms themselves, their history and their file."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from streamproc.cli.commands.past import wait_for_past
from streamproc.cli.options import common
from streamproc.cli.options.kafka import kafka_options
from streamproc.cli.options.trials import Trial, trial_options
from streamproc.cli.printing import note, one_line, print_json, print_table, with_escapes

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.client.cluster import Cluster


@click.command()
@click.argument("term")
@click.argument("number", type=int, required=False)
@trial_options
@common.place_options
def undo(term: str, number: int | None, trial: Trial, place: common.Place) -> None:
    """Take back your last correction, or one from `corrections history`."""
    with place.senses(save=not trial.dry_run) as senses:
        effect = senses.undo(term, number, dry_run=trial.dry_run)
    verb = "Would undo" if trial.dry_run else "Undid"
    trial.show(effect, before=f"{verb} correction {effect.number}: {effect.summary}")


@click.command()
@click.argument("term")
@click.argument("version", type=int, required=False)
@trial_options
@common.place_options
def rollback(term: str, version: int | None, trial: Trial, place: common.Place) -> None:
    """Go back to the last fit, or to a given version, and freeze it."""
    with place.senses(save=not trial.dry_run) as senses:
        effect = senses.roll_back(term, version, dry_run=trial.dry_run)
    trial.show(effect, after="The model is frozen until you run `streamproc freeze TERM --off`.")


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
            labels = wait_for_past(database, ask_for_past(database, terms, since), place, connect)
            note(f"Published {labels:,} labels of past posts.")


@click.group()
def corrections() -> None:
    """List the corrections made, export them as one TOML file, or import it."""


@corrections.command("history")
@click.argument("term")
@common.json_option
@common.place_options
def list_corrections(term: str, as_json: bool, place: common.Place) -> None:
    """List a term's corrections, with the numbers that `undo` takes."""
    with place.senses() as senses:
        history = senses.corrections(term)
    if as_json:
        for entry in history:
            print_json(entry)
        return
    rows = []
    for e in history:
        said = ": ".join([e.summary, *(one_line(post.whole_text) for post in e.posts[:1])])
        rows.append((e.number, e.time, e.by, "undone" if e.undone else "", said))
    print_table(("number", "time", "by", "state", "correction"), rows)


@corrections.command("export")
@common.place_options
def export_corrections(place: common.Place) -> None:
    """Print every term's corrections."""
    with place.senses() as senses:
        click.echo(with_escapes(senses.export_corrections()).encode(), nl=False)


@corrections.command("import")
@click.argument("file")
@trial_options
@common.place_options
def import_corrections(file: str, trial: Trial, place: common.Place) -> None:
    """Replace the corrections of each term in FILE, and track those that are new."""
    from streamproc.cli.options.side_files import read_toml

    with place.senses(save=not trial.dry_run) as senses:
        effects = senses.import_corrections(read_toml(file), dry_run=trial.dry_run)
    for effect in effects:
        trial.show(effect)
