"""The `link` and `kb` commands."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamproc.cli.commands.reading import read_files, read_options
from streamproc.cli.printing import Progress
from streamproc.entities.record import METHODS
from streamproc.posts.record import ReadOptions

if TYPE_CHECKING:
    from streamproc.entities.kb.facts import Fact

_folder = click.option(
    "-o",
    "--output",
    "folder",
    metavar="DIR",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the knowledge base. An earlier one in it is replaced, and nothing else.",
)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--kb", "folder", metavar="DIR", required=True, help="Folder of a knowledge base.")
@click.option("-o", "--output", metavar="FILE", help="Write to a .jsonl, .gz, .csv or .tsv file.")
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="default",
    help="The others are those of Habib and van Keulen's paper.",
)
@read_options
def link(
    files: tuple[str, ...], folder: str, output: str | None, method: str, reading: ReadOptions
) -> None:
    """Find the entities that posts mention.

    Writes one record a post, and passes deletions on. A FILE of - is standard input.
    """
    from streamproc.entities.api import Entities
    from streamproc.posts.output import open_output
    from streamproc.posts.record import Batch
    from streamproc.senses.recent_deletions import RecentDeletions

    entities, deleted = Entities(folder, method), RecentDeletions()
    with open_output(output, ["id", "status", "mentions", *reading.keep], inputs=files) as writer:
        for batch in read_files(files, reading):
            links = entities.link_batch(Batch(deleted.admit(batch), batch.deletions))
            writer.write([*links, *batch.deletions])


@click.group()
def kb() -> None:
    """Build or download a knowledge base of entities."""


@kb.command()
@click.argument(
    "sources",
    metavar="SOURCE...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, allow_dash=True, path_type=Path),
)
@_folder
@click.option(
    "--language",
    metavar="CODE",
    help="Language of the posts and aliases, such as de. A Wikipedia dump's own, or else en.",
)
def build(sources: tuple[Path, ...], folder: Path, language: str | None) -> None:
    """Build a knowledge base from dumps or from your own tables.

    A SOURCE is a Wikipedia XML dump, a file of YAGO or DBpedia, a table with the columns alias,
    entity and perhaps count, or one with subject and object. It may be compressed, or a folder.
    """
    from streamproc.entities.kb.sources.files import files_in

    _build([file for source in sources for file in files_in(source)], folder, language)


@kb.command()
@click.argument("edition", default="simple")
@_folder
@click.option(
    "--mirror",
    metavar="URL",
    default="https://dumps.wikimedia.org",
    show_default=True,
    help="Server of the dumps.",
)
@click.option(
    "--contact",
    metavar="ADDRESS",
    help="Your e-mail address or URL, which Wikimedia asks every download to give.",
)
def download(edition: str, folder: Path, mirror: str, contact: str | None) -> None:
    """Download a Wikipedia and build a knowledge base from it.

    EDITION is simple (Simple English, some hundreds of MB, the default) or a language code such as
    en or de. The dump is deleted afterwards.
    """
    from streamproc.services.wikimedia import download_wikipedia

    progress = Progress()

    def report(done: int, total: int | None) -> None:
        whole = f" of {total / 1e6:,.0f}" if total else ""
        progress.show("Downloading", f"{done / 1e6:,.0f}{whole} MB")

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".downloading-", dir=folder) as scratch:
        try:
            dumps = download_wikipedia(edition, mirror, Path(scratch), report, contact)
        finally:
            progress.end()
        _build(dumps, folder, None)


def _build(sources: Sequence[Path], folder: Path, language: str | None) -> None:
    from streamproc.entities.kb import build as building
    from streamproc.entities.kb.sources.files import read_source
    from streamproc.entities.kb.vocabulary import language_code

    progress, language = Progress(), language and language_code(language)

    def facts() -> Iterator["Fact"]:
        for source in sources:
            for number, fact in enumerate(read_source(str(source), language)):
                if number % 20_000 == 0:
                    progress.show("Reading", f"{source.name}, {number:,} facts")
                yield fact

    try:
        made = building.build(
            facts(), folder, language, lambda step: progress.show("Building", step)
        )
    finally:
        progress.end()
    click.echo(
        f"{folder}: {made.entities:,} entities, {made.aliases:,} aliases,"
        f" {made.relations:,} relations.",
        err=True,
    )
