"""The `label` command."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from streamproc.cli import options
from streamproc.cli.configuration import Lines
from streamproc.cli.printing import Progress, print_senses
from streamproc.cli.reading import read_files, read_options
from streamproc.errors import StreamprocError
from streamproc.posts.record import Batch, ReadOptions

if TYPE_CHECKING:
    from streamproc.api import Senses
    from streamproc.posts.output import Writer
    from streamproc.senses.corrections.toml_file import TermCorrections
    from streamproc.senses.labelling.routes import Router
    from streamproc.senses.settings import Settings
    from streamproc.web.report import Report


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@options.term_options
@options.meaning_options
@click.option("-o", "--output", metavar="FILE", help="Write to a .jsonl, .gz, .csv or .tsv file.")
@click.option("--save-model", metavar="FILE", help="Keep what was learnt, to correct and reuse.")
@click.option(
    "--report", "report_file", metavar="FILE", help="Write the dashboard's views as HTML."
)
@click.option("--answers", metavar="FILE", help="Posts whose sense you know: id, term and sense.")
@click.option("--corrections", metavar="FILE", help="A file from `corrections export`.")
@click.option(
    "--only",
    metavar="SENSE",
    multiple=True,
    type=Lines(),
    help="Write only this sense. Repeatable.",
)
@click.option("--with-unsure", is_flag=True, help="With --only, write 'unsure' posts too.")
@options.unsure_option
@options.place_options
@options.learning_options
@options.autocomplete_option
@options.kb_option
@read_options
def label(
    files: tuple[str, ...],
    terms: tuple[str, ...],
    meanings: dict[str, dict[str, str]],
    output: str | None,
    save_model: str | None,
    report_file: str | None,
    answers: str | None,
    corrections: str | None,
    only: tuple[str, ...],
    with_unsure: bool,
    unsure_below: float,
    place: options.Place,
    learning: "Settings",
    autocomplete: str | None,
    kb: str | None,
    reading: ReadOptions,
) -> None:
    """Label the posts in files.

    With terms, it learns their senses from the files first. With --model, --state or --redis it
    uses the senses there, and leaves them as they are.
    """
    from streamproc.api import Senses
    from streamproc.cli.side_files import read_answers, read_corrections
    from streamproc.posts.output import open_output
    from streamproc.posts.spool import Spool
    from streamproc.senses.corrections.toml_file import with_meanings
    from streamproc.senses.labelling.labeller import LABEL_COLUMNS
    from streamproc.text.spellings import distinct_terms

    terms = tuple(distinct_terms([*terms, *meanings]))
    kept = _kept_senses(terms, place, unsure_below)
    terms = tuple(kept.terms()) if kept else terms
    said = read_corrections(corrections, terms) if corrections else {}
    known: dict[str, dict[str, str]] = {}
    for answer in read_answers(answers, terms) if answers else ():
        known.setdefault(answer.term, {})[answer.id] = answer.sense
    inputs = [*files, *filter(None, (answers, corrections))]
    _check_path(save_model, [*inputs, output])
    _check_path(report_file, [*inputs, output, save_model, place.model])
    report = None
    if report_file:
        from streamproc.web.report import Report

        report = Report()

    progress, columns = Progress(), [*LABEL_COLUMNS, *reading.keep]
    with Spool() as spool, open_output(output, columns, [*inputs, place.model or ""]) as writer:
        batches: Iterable[Batch] = read_files(files, reading)
        first_pass = map(spool.add, _counted(batches, progress, "Reading"))
        if kept:
            _correct(kept, said, known, first_pass if known else ())
            kept.start_with(meanings)
            senses, batches = kept, spool if known else batches
        else:
            from streamproc.senses.learning.entity_names import entity_namer
            from streamproc.senses.learning.file_learner import FileLearner

            file_learner = FileLearner(terms, learning, known, with_meanings(said, meanings, terms))
            for batch in first_pass:
                file_learner.add(batch)
            for done, _ in enumerate(
                file_learner.learn(_suggester(autocomplete), entity_namer(kb)), 1
            ):
                progress.show("Learning", f"{done} of {len(terms)} terms")
            senses, batches = Senses(file_learner.repository, unsure_below), spool
        router = _filter(senses, only, with_unsure) if only else None
        batches = _counted(batches, progress, "Labelling")
        read, unmatched = _write(senses, batches, writer, router, report)
    if save_model:
        senses.save(save_model)
    if report and report_file:
        report.write(senses, unsure_below, report_file)
    progress.end()
    print_senses([senses.describe(term) for term in senses.terms()], err=True)
    click.echo(f"{read:,} posts read; {unmatched:,} held no term.", err=True)


def _kept_senses(
    terms: Sequence[str], place: options.Place, unsure_below: float
) -> "Senses | None":
    """A private copy of senses that were learnt before, or None if they are to be learnt now."""
    from streamproc.api import Senses
    from streamproc.senses.repository import MemoryRepository

    # A worker's settings name both terms and a Redis, so only a flag says to use the Redis.
    if terms and not (place.model or options.is_flag("state") or options.is_flag("redis")):
        return None
    if options.is_flag("term") or options.is_flag("terms_file"):
        if any(map(options.is_flag, ("model", "state", "redis"))):
            raise click.UsageError("Senses that were learnt before have their terms: give no more.")
        return None
    if not (place.model or place.state or place.redis):
        raise click.UsageError(
            "Give --term or --terms-file to learn senses, or --model to use some."
        )
    with place.senses() as senses:
        return Senses(MemoryRepository.copy_of(senses.repository), unsure_below)


def _check_path(path: str | None, others: Sequence[str | None]) -> None:
    """Before the work is done, not after."""
    if path is None:
        return
    target = Path(path).resolve()
    if target in [Path(other).resolve() for other in others if other]:
        raise StreamprocError(f"{path} is already an input or an output: name another file.")
    if target.is_dir() or not target.parent.is_dir():
        raise StreamprocError(f"Cannot write {path}: name a file in an existing folder.")


def _correct(
    senses: "Senses",
    said: Mapping[str, "TermCorrections"],
    known: Mapping[str, Mapping[str, str]],
    batches: Iterable[Batch],
) -> None:
    from streamproc.senses.corrections.edits import Answer

    wanted = {post for answers in known.values() for post in answers}
    posts = {post.id: post for batch in batches for post in batch.posts if post.id in wanted}
    if missing := len(wanted) - len(posts):
        click.echo(f"{missing} answers are for posts that are not in the input.", err=True)
    for term in senses.terms():
        answers = [
            Answer(posts[p], sense) for p, sense in known.get(term, {}).items() if p in posts
        ]
        if edits := [*([said[term]] if term in said else []), *answers]:
            senses.correct(term, *edits)


def _suggester(source: str | None) -> Callable[[str], Sequence[str]] | None:
    if source is None:
        return None
    import dbm.dumb

    from streamproc.services.autocomplete import suggestions

    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "streamproc")
    folder.mkdir(parents=True, exist_ok=True)

    def suggest(term: str) -> Sequence[str]:
        with dbm.dumb.open(folder / "autocomplete") as cache:
            return suggestions(term, source, cast(MutableMapping[str, bytes], cache))

    return suggest


def _filter(senses: "Senses", wanted: Sequence[str], with_unsure: bool) -> "Router":
    from streamproc.senses.corrections.edits import find_sense
    from streamproc.senses.corrections.record import Route
    from streamproc.senses.labelling.routes import Router

    routes = []
    for name in wanted:
        found = [
            (model.term, sense.id, Route("output", with_unsure))
            for model in senses.labeller().models
            for sense in model.senses
            if sense.id == find_sense(model, name)
        ]
        if not found:
            raise StreamprocError(f"No sense has the name or id {name!r}.")
        routes += found
    return Router(routes)


def _write(
    senses: "Senses",
    batches: Iterable[Batch],
    writer: "Writer",
    router: "Router | None",
    report: "Report | None",
) -> tuple[int, int]:
    """Returns how many posts were read, and how many of them held no term."""
    from streamproc.senses.repository import MemoryRepository

    assert isinstance(senses.repository, MemoryRepository)
    labeller, counts, read, unmatched = senses.labeller(), Counter[tuple[str, str | None]](), 0, 0
    for batch in batches:
        matches = labeller.matcher.match(batch.posts)
        labels = labeller.label_matches(matches).labels
        counts.update(map(attrgetter("term", "sense"), labels))
        read, unmatched = read + len(batch.posts), unmatched + matches.unmatched()
        writer.write([*(router.route(labels)["output"] if router else labels), *batch.deletions])
        if report:
            report.add(len(batch.posts), labels)
        if batch.deletions:
            senses.repository.erase({deletion.id for deletion in batch.deletions})
    senses.repository.count(counts)
    return read, unmatched


def _counted(batches: Iterable[Batch], progress: Progress, step: str) -> Iterator[Batch]:
    posts = 0
    for batch in batches:
        posts += len(batch.posts)
        progress.show(step, f"{posts:,} posts")
        yield batch
