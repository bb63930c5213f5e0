"""The `label` command."""

import os
from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from streamproc.cli.asking import Keyboard, rounds_of_answers
from streamproc.cli.commands.reading import read_files, read_options
from streamproc.cli.left_out import print_left_out
from streamproc.cli.options import common
from streamproc.cli.options.configuration import Lines
from streamproc.cli.options.help_sections import in_sections
from streamproc.cli.options.learning import (
    autocomplete_option,
    kb_option,
    learning_options,
    meaning_options,
    term_options,
)
from streamproc.cli.options.teacher import teacher_options
from streamproc.cli.printing import Progress, note, print_senses
from streamproc.errors import StreamprocError
from streamproc.posts.record import ReadOptions

if TYPE_CHECKING:
    from streamproc.senses.memory import MemoryRepository
    from streamproc.senses.settings import Settings
    from streamproc.services.teacher import TeacherOptions


_SECTIONS = {
    "Everyday options": "--meaning --term --only --ask --output --report --save-model --model "
    "--help",
    "More to start from": "--meanings --terms-file --answers --corrections --teacher "
    "--teacher-model --questions --kb --state --redis --prefix --config",
    "Learning": "--method --keywords --keywords-per-round --removed-per-round --sample-size "
    "--seed --background --autocomplete",
    "Labelling": "--unsure-below --with-unsure",
}


@click.command(cls=in_sections(_SECTIONS, "Reading"))
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@term_options
@meaning_options
@teacher_options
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
@click.option(
    "--ask",
    metavar="N",
    type=click.IntRange(0),
    default=0,
    help="Ask you about N posts of each described term, then label. 10 is a good number.",
)
@click.option("--with-unsure", is_flag=True, help="With --only, write 'unsure' posts too.")
@common.unsure_option
@common.place_options
@learning_options
@autocomplete_option
@kb_option
@read_options
def label(
    files: tuple[str, ...],
    terms: tuple[str, ...],
    meanings: dict[str, dict[str, str]],
    teacher: "TeacherOptions | None",
    output: str | None,
    save_model: str | None,
    report_file: str | None,
    answers: str | None,
    corrections: str | None,
    only: tuple[str, ...],
    ask: int,
    with_unsure: bool,
    unsure_below: float,
    place: common.Place,
    learning: "Settings",
    autocomplete: str | None,
    kb: str | None,
    reading: ReadOptions,
) -> None:
    """Label the posts in files.

    With terms or meanings, it learns their senses from the files first. With --model, --state or
    --redis it uses the senses there, and leaves them as they are.
    """
    from streamproc.api import Senses
    from streamproc.cli.options.side_files import read_given
    from streamproc.pipeline.files.job import FileJob
    from streamproc.posts.output import open_output
    from streamproc.senses.describing import describe
    from streamproc.senses.labelling.label import LABEL_COLUMNS
    from streamproc.text.spellings import distinct_terms

    learnt = _learnt_before(bool(terms or meanings), place)
    tracked = distinct_terms([*(learnt.tracked() if learnt else terms), *meanings])
    given = read_given(tracked, meanings, answers, corrections)
    if teacher:
        given = replace(given, teacher=teacher.client(), questions=teacher.questions)
    inputs = [*files, *common.files_given("terms_file", "meanings", "answers", "corrections")]
    _check_path(save_model, [*inputs, output])
    _check_path(report_file, [*inputs, output, save_model, place.model])
    report, progress = None, Progress()
    if report_file:
        from streamproc.web.report import Report

        report = Report(filtered=bool(only))
    job = FileJob(
        tracked,
        learnt,
        learning,
        given,
        _suggester(autocomplete),
        unsure_below,
        only,
        with_unsure,
        will_be_saved=bool(save_model),
        watch=report.add if report else None,
        progress=progress.show,
        revise=partial(_ask, ask, Keyboard(holds_posts="-" in files), progress) if ask else None,
    )
    columns = [*LABEL_COLUMNS, *reading.keep]
    with open_output(output, columns, [*inputs, place.model or ""]) as writer:
        outcome = job.run(read_files(files, reading), writer)
    senses = Senses(outcome.repository, unsure_below)
    if save_model:
        senses.save(save_model)
    if report and report_file:
        report.save(senses, report_file)
    progress.end()
    models = map(senses.model, senses.terms())
    print_senses([describe(senses.repository, m, exact_shares=False) for m in models], err=True)
    click.echo(f"{outcome.posts:,} posts read; {outcome.unmatched:,} held no term.", err=True)
    if only:
        print_left_out(outcome, only, with_unsure)


def _ask(count: int, keyboard: Keyboard, progress: Progress, learnt: "MemoryRepository") -> None:
    """Asks about the terms that have a description, or about all of them if none has."""
    from streamproc.api import Senses

    progress.end()
    senses = Senses(learnt)
    described = [
        term
        for term in senses.terms()
        if any(sense.description for sense in senses.model(term).corrections.senses)
    ]
    for term in described or senses.terms():
        note(f"Which meaning does {term} have in these posts?")
        for answers in rounds_of_answers(senses, term, count, keyboard):
            senses.correct(term, *answers)


def _learnt_before(has_terms: bool, place: common.Place) -> "MemoryRepository | None":
    """A private copy of senses that were learnt before, or None if they are to be learnt now."""
    from streamproc.senses.memory import MemoryRepository

    # A worker's settings name both terms and a Redis, so only a flag says to use the Redis.
    if has_terms and not (place.model or common.is_flag("state") or common.is_flag("redis")):
        return None
    if common.is_flag("term") or common.is_flag("terms_file"):
        if any(map(common.is_flag, ("model", "state", "redis"))):
            raise click.UsageError("Senses that were learnt before have their terms: give no more.")
        return None
    if not (place.model or place.state or place.redis):
        raise click.UsageError(
            "Give --term, --terms-file or --meaning to learn senses, or --model to use some."
        )
    with place.senses() as senses:
        return MemoryRepository.copy_of(senses.repository)


def _check_path(path: str | None, others: Sequence[str | None]) -> None:
    """Before the work is done, not after."""
    if path is None:
        return
    target = Path(path).resolve()
    if target in [Path(other).resolve() for other in others if other]:
        raise StreamprocError(f"{path} is already an input or an output: name another file.")
    if target.is_dir() or not target.parent.is_dir():
        raise StreamprocError(f"Cannot write {path}: name a file in an existing folder.")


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
