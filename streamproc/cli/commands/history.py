"""The commands for the history of a term's corrections and models, and for their file."""

import click

from streamproc.cli.commands.correcting import show_correction
from streamproc.cli.options import common
from streamproc.cli.options.trials import Trial, trial_options
from streamproc.cli.printing import one_line, print_json, print_table, with_escapes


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
    show_correction(trial, place, effect, f"{verb} correction {effect.number}: {effect.summary}")


@click.command()
@click.argument("term")
@click.argument("version", type=int, required=False)
@trial_options
@common.place_options
def rollback(term: str, version: int | None, trial: Trial, place: common.Place) -> None:
    """Go back to the last fit, or to a given version, and freeze it."""
    with place.senses(save=not trial.dry_run) as senses:
        effect = senses.roll_back(term, version, dry_run=trial.dry_run)
    advice = "The model is frozen until you run `streamproc freeze TERM --off`."
    show_correction(trial, place, effect, after=advice)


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
        show_correction(trial, place, effect)
