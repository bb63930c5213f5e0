"""The `explain` command."""

import click

from streamproc.cli.options import common
from streamproc.cli.printing import print_explanation, print_json


@click.command()
@click.argument("term")
@click.argument("text")
@click.option("--author", help="Who wrote it, which the weights and mutes take into account.")
@common.json_option
@common.unsure_option
@common.place_options
def explain(
    term: str,
    text: str,
    author: str | None,
    as_json: bool,
    unsure_below: float,
    place: common.Place,
) -> None:
    """Show why a post gets its label."""
    with place.senses(unsure_below) as senses:
        why = senses.explain(term, {"text": text, "author": author} if author else text)
    (print_json if as_json else print_explanation)(why)
