"""The options that say what `label` and `run` track, and how they learn it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamproc.cli.options.common import gathered
from streamproc.cli.options.configuration import Commas, Lines

if TYPE_CHECKING:
    from streamproc.senses.settings import Settings


def _terms(term: tuple[str, ...], terms_file: str | None) -> tuple[str, ...]:
    from streamproc.cli.options.side_files import read_terms
    from streamproc.text.spellings import distinct_terms
    from streamproc.text.terms import check_terms

    found = [each.strip() for each in term] + (read_terms(terms_file) if terms_file else [])
    check_terms(terms := tuple(distinct_terms(found)))
    return terms


term_options = gathered(
    "terms",
    _terms,
    click.option("--term", multiple=True, type=Commas(), help="A name to track. Repeatable."),
    click.option("--terms-file", metavar="FILE", help="A file with one term a line."),
)


def _meanings(meaning: tuple[str, ...], meanings: str | None) -> dict[str, dict[str, str]]:
    from streamproc.cli.options.side_files import by_term, parse_meaning, read_meanings

    return by_term([*(read_meanings(meanings) if meanings else []), *map(parse_meaning, meaning)])


meaning_options = gathered(
    "meanings",
    _meanings,
    click.option(
        "--meaning",
        metavar='"TERM: NAME = DESCRIPTION"',
        multiple=True,
        type=Lines(),
        help="Say in a sentence what you mean by a term, and track it. Repeatable.",
    ),
    click.option(
        "--meanings", metavar="FILE", help="The same for many: a table of term, name, description."
    ),
)


def _learning(
    method: Any,
    keywords: int | None,
    keywords_per_round: int | None,
    removed_per_round: int | None,
    sample_size: int | None,
    seed: int | None,
    background: str | None,
) -> "Settings":
    given = {name: value for name, value in locals().items() if value is not None}

    from streamproc.cli.commands.reading import read_files
    from streamproc.posts.record import ReadOptions
    from streamproc.senses.settings import Settings

    if background:
        from streamproc.text.frequencies import count_background

        batches = read_files([background], ReadOptions())
        given["background"] = count_background(p.text for batch in batches for p in batch.posts)
    if kb := click.get_current_context().params.get("kb"):
        given["kb"] = str(Path(kb).resolve())
    return Settings(**given)


learning_options = gathered(
    "learning",
    _learning,
    click.option("--method", type=click.Choice(["refined", "paper"]), help="[default: refined]"),
    click.option(
        "--keywords",
        type=click.IntRange(10, 700),
        help="Keywords a term. [default: the method's own; 100 for paper]",
    ),
    click.option(
        "--keywords-per-round", type=click.IntRange(1), help="The paper's x. [default: 10]"
    ),
    click.option(
        "--removed-per-round",
        type=click.IntRange(0),
        help="The paper's y; 0 gives plain tf-idf. [default: 1]",
    ),
    click.option(
        "--sample-size",
        type=click.IntRange(100, 20_000),
        help="Posts of each term to learn from. [default: 2000]",
    ),
    click.option(
        "--seed", type=click.IntRange(0), help="For the learner's random choices. [default: 0]"
    ),
    click.option(
        "--background", metavar="FILE", help="Random posts to take general word frequencies from."
    ),
)


def _checked_source(_: click.Context, __: click.Parameter, source: str | None) -> str | None:
    if source is not None:
        from streamproc.services.autocomplete import check_source

        check_source(source)
    return source


autocomplete_option = click.option(
    "--autocomplete",
    metavar="SOURCE",
    is_flag=False,
    flag_value="google",
    callback=_checked_source,
    help="Add keywords from 'google', an OpenSearch URL with {query}, or a file. "
    "A service learns what you track.",
)
kb_option = click.option("--kb", metavar="DIR", help="Knowledge base to name senses after.")
