"""The commands that correct senses. Each works on a live system and on a saved model."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from streamproc.cli.options import common
from streamproc.cli.options.trials import Trial, trial_options

if TYPE_CHECKING:
    from streamproc.senses.corrections.effect import Effect

_remove = click.option("--remove", is_flag=True, help="Take it back.")
_match_case = click.option("--match-case", is_flag=True, help="Only with these capitals.")


def _correction(*parameters: Callable[..., Any]) -> Callable[[Callable[..., Any]], click.Command]:
    """Makes a command of a function that turns its arguments into the fields of an edit."""

    def decorate(describe: Callable[..., list[dict[str, Any]]]) -> click.Command:
        @functools.wraps(describe)
        def command(term: str, trial: Trial, place: common.Place, **values: Any) -> None:
            import msgspec

            from streamproc.senses.corrections.edits import AnyEdit

            edits = msgspec.convert(describe(**values), list[AnyEdit])
            with place.senses(save=not trial.dry_run) as senses:
                effect = senses.correct(term, *edits, dry_run=trial.dry_run)
            show_correction(trial, place, effect)

        shared = (trial_options, common.place_options)
        return click.command()(
            common.stacked(command, click.argument("term"), *parameters, *shared)
        )

    return decorate


@_correction(
    click.argument("senses", metavar="SENSE...", nargs=-1, required=True), click.argument("name")
)
def name(senses: tuple[str, ...], name: str) -> list[dict[str, Any]]:
    """Name a sense. Senses with one name become one sense."""
    return [{"action": "name", "sense": sense, "name": name} for sense in senses]


@_correction(
    click.argument("senses", metavar="SENSE...", nargs=-1, required=True), click.argument("into")
)
def merge(senses: tuple[str, ...], into: str) -> list[dict[str, Any]]:
    """Merge senses into the last one given."""
    return [{"action": "merge", "senses": senses, "into": into}]


@_correction(click.argument("topic"), click.argument("sense"))
def move(topic: str, sense: str) -> list[dict[str, Any]]:
    """Move a topic to a sense. A new name makes a new sense."""
    return [{"action": "move", "topic": topic, "sense": sense}]


_PHRASES = (
    click.argument("sense"),
    click.argument("phrases", metavar="PHRASE...", nargs=-1, required=True),
    _match_case,
    _remove,
)


@_correction(*_PHRASES)
def pin(phrases: tuple[str, ...], **how: Any) -> list[dict[str, Any]]:
    """Give a sense to posts with a phrase. A new name makes a new sense."""
    return [{"action": "pin", "phrase": phrase, **how} for phrase in phrases]


@_correction(*_PHRASES)
def exclude(phrases: tuple[str, ...], **how: Any) -> list[dict[str, Any]]:
    """Keep posts with a phrase out of a sense."""
    return [{"action": "exclude", "phrase": phrase, **how} for phrase in phrases]


@_correction(click.argument("authors", metavar="AUTHOR...", nargs=-1, required=True), _remove)
def mute(authors: tuple[str, ...], remove: bool) -> list[dict[str, Any]]:
    """Keep an author's posts out of every sense and route."""
    return [{"action": "mute", "author": author, "remove": remove} for author in authors]


@_correction(
    click.argument("alias"), click.option("--sense", help="The sense that it always has."), _remove
)
def alias(**how: Any) -> list[dict[str, Any]]:
    """Track another spelling of a term."""
    return [{"action": "alias", **how}]


@_correction(
    click.argument("sense"),
    click.option(
        "--to", metavar="NAME", help="A Kafka topic; when embedded, STATE/routes/NAME.jsonl."
    ),
    click.option("--with-unsure", is_flag=True, help="Send the term's 'unsure' posts there too."),
    _remove,
)
def route(sense: str, to: str | None, with_unsure: bool, remove: bool) -> list[dict[str, Any]]:
    """Send a named sense's labels, and all deletions, to a topic."""
    if remove == bool(to):
        raise click.UsageError("Give either --to or --remove.")
    return [{"action": "send", "sense": sense, "to": to, "with_unsure": with_unsure}]


@_correction(click.option("--off", is_flag=True, help="Let it be refitted again."))
def freeze(off: bool) -> list[dict[str, Any]]:
    """Stop refitting a term's model."""
    return [{"action": "freeze", "frozen": not off}]


@_correction(click.argument("sense"), click.argument("description", required=False), _remove)
def describe(sense: str, description: str | None, remove: bool) -> list[dict[str, Any]]:
    """Say in a sentence what a sense means. A new name makes a new sense."""
    if remove == (description is not None):
        raise click.UsageError("Give either a description or --remove.")
    return [{"action": "describe", "sense": sense, "description": description}]


@_correction(click.argument("sense"))
def unname(sense: str) -> list[dict[str, Any]]:
    """Clear a sense's name and description. It keeps its id and its posts."""
    return [{"action": "name", "sense": sense, "name": None}]


@_correction(click.argument("sense"))
def delete(sense: str) -> list[dict[str, Any]]:
    """Delete a sense that has no topics."""
    return [{"action": "delete", "sense": sense}]


@_correction()
def drop_teacher() -> list[dict[str, Any]]:
    """Drop all of the teacher's answers, names and descriptions."""
    return [{"action": "drop_teacher"}]


def show_correction(
    trial: Trial, place: common.Place, effect: "Effect", before: str = "", after: str = ""
) -> None:
    """Shows the effect on the sample and, unless it was only tried, on the past."""
    trial.show(effect, before, after)
    if not trial.dry_run:
        show_past(place, effect.term)


def show_past(place: common.Place, term: str) -> None:
    """Lets an embedded run's archive follow a correction, and says what subscribers now lack."""
    if not (place.model or place.redis):
        from streamproc.cli.commands.searching import note_past

        with place.database() as database:
            note_past(place.state or common.DEFAULT_STATE, database, term)
