"""The `review` command: one key for each of the posts that would teach the most."""

import click

from streamproc.cli.asking import Keyboard, rounds_of_answers
from streamproc.cli.commands.correcting import show_past
from streamproc.cli.options import common
from streamproc.cli.options.trials import Trial
from streamproc.cli.printing import print_json


@click.command()
@click.argument("term")
@click.option("--count", type=click.IntRange(1), default=50, show_default=True, help="Questions.")
@click.option("--all-senses", is_flag=True, help="Offer every sense, in place of yes or no.")
@click.option("--json", "as_json", is_flag=True, help="Only print the questions, as JSON.")
@common.place_options
def review(term: str, count: int, all_senses: bool, as_json: bool, place: common.Place) -> None:
    """Answer the posts that would teach the model the most.

    With one described meaning it asks yes or no.
    """
    with place.senses(save=not as_json) as senses:
        if as_json:
            for post in senses.questions(term, count):
                print_json(post)
            return
        term, is_taught = senses.model(term).term, False
        for answers in rounds_of_answers(senses, term, count, Keyboard(), all_senses):
            Trial(dry_run=False, as_json=False).show(senses.correct(term, *answers))
            is_taught = True
            if place.model:
                senses.save(place.model)
    if is_taught:
        show_past(place, term)
