"""The `audit` command: measures a feed on a random sample that is judged blind."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamproc.cli import asking
from streamproc.cli.commands.reading import read_files, read_options
from streamproc.cli.options import common
from streamproc.cli.options.archive import archive_options
from streamproc.cli.options.teacher import judge_options
from streamproc.cli.printing import note, one_line, print_json, print_table
from streamproc.posts.record import Post, ReadOptions

if TYPE_CHECKING:
    from streamproc.api import Senses
    from streamproc.audit.auditor import Auditor
    from streamproc.audit.draw import Draw
    from streamproc.audit.pool import Pool
    from streamproc.audit.record import Audit
    from streamproc.services.teacher import TeacherOptions

_EXAMPLES = 5


@click.command()
@click.argument("term")
@click.argument("files", metavar="[FILE...]", nargs=-1)
@click.option("--sense", help="Its name or id. [default: the described one]")
@click.option(
    "--questions", type=click.IntRange(1, 5000), default=100, show_default=True, help="To judge."
)
@click.option("--since", metavar="TIME", help="Such as 2026-05-01 or 2026-05-01T12:00Z.")
@click.option("--until", metavar="TIME", help="Up to this time, but not at it.")
@click.option("--sheet", metavar="OUT", help="Write the drawn posts to a .csv, and ask nothing.")
@click.option("--answers", metavar="SHEET", help="Read that sheet back, with yes or no filled in.")
@click.option("--judge", metavar="NAME", help="Who answers, for the report.")
@click.option("--teach", is_flag=True, help="Afterwards, have the model learn from the answers.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Another gives another sample.")
@common.json_option
@common.unsure_option
@archive_options
@click.option("--model", metavar="FILE", help="A saved model.")
@judge_options
@read_options
def audit(
    term: str,
    files: tuple[str, ...],
    sense: str | None,
    questions: int,
    since: str | None,
    until: str | None,
    sheet: str | None,
    answers: str | None,
    judge: str | None,
    teach: bool,
    seed: int,
    as_json: bool,
    unsure_below: float,
    state: Path,
    redis: str | None,
    prefix: str,
    model: str | None,
    teacher: "TeacherOptions | None",
    reading: ReadOptions,
) -> None:
    """Measure a feed's precision, recall and true size.

    It draws posts from the FILEs, or else from the archive. You judge them, unless a teacher or
    a sheet is given.
    """
    from streamproc.audit.auditor import Auditor, finish
    from streamproc.audit.pool import within
    from streamproc.audit.sheet import read_sheet, write_sheet
    from streamproc.posts.times import parse_time

    answers = answers if common.is_flag("answers") else None  # `label` has a setting of that name
    if sum(map(common.is_flag, ("sheet", "answers", "teacher_url"))) > 1:
        raise click.UsageError("Give only one of --sheet, --answers and --teacher.")
    if sheet and teach:
        raise click.UsageError("Give --teach when the sheet comes back, with --answers.")
    place = _place(state, redis, prefix, model)
    with place.senses(unsure_below, save=True) as senses:
        repository, current = senses.repository, senses.model(term)
        if answers:
            filled = read_sheet(repository, current.term, answers)
            result = finish(repository, *filled, judge or "the people who filled in a sheet")
        else:
            auditor = Auditor(repository, current, sense, seed)
            since, until = (time and parse_time(time, reading.day_first) for time in (since, until))
            if files:
                pool = auditor.pool(within(read_files(files, reading), since, until), unsure_below)
            else:
                pool = _archived(senses, auditor, state, since, until)
            if sheet:
                drawn, posts = auditor.draw(pool, questions)
                write_sheet(repository, drawn, posts, sheet, [*files, *common.files_given("model")])
                note(
                    f"{len(posts)} posts are in {sheet}. Have yes or no written in the column "
                    "`answer`, and run this again with --answers in place of --sheet."
                )
                return
            if teacher:
                result = auditor.ask(teacher.client(), pool, questions)
            else:
                drawn, posts = auditor.draw(pool, questions)
                given = _ask(drawn, posts, asking.Keyboard(holds_posts="-" in files))
                result = finish(repository, drawn, given, posts, judge or "one person")
        if as_json:
            print_json(result)
        else:
            _print_audit(result)
        if teach:
            senses.correct(term, *result.answers())
            note("The answers have taught the model, so measuring it again takes a new audit.")


def _place(state: Path, redis: str | None, prefix: str, model: str | None) -> common.Place:
    """Unlike for other commands, `state` may be beside `redis`: on Kafka it has the archive."""
    from streamproc.archive.archive import Archive
    from streamproc.archive.database import has_archive

    is_embedded, chosen = (state / "redis.url").exists(), common.nearest("redis", "model")
    if chosen and (common.is_flag(chosen) or not (is_embedded and common.is_flag("state"))):
        is_live = chosen == "redis"
        return common.Place(None, redis if is_live else None, None if is_live else model, prefix)
    if not is_embedded and has_archive(state):
        with closing(Archive(state)) as archive:
            if not ((followed := archive.source()) and followed["redis"]):
                raise click.UsageError("Say where the senses are, with --redis.")
        return common.Place(None, followed["redis"], None, followed["prefix"])
    return common.Place(None if state == common.DEFAULT_STATE else state, None, None, prefix)


def _archived(
    senses: "Senses", auditor: "Auditor", state: Path, since: str | None, until: str | None
) -> "Pool":
    from streamproc.archive.auditing import archived_pool
    from streamproc.archive.search import Query
    from streamproc.pipeline.archiving.present import open_archive
    from streamproc.store.models.repository import RedisRepository

    if not isinstance(senses.repository, RedisRepository):
        raise click.UsageError("A saved model has no archive: name the FILEs to draw posts from.")
    term = auditor.model.term
    with open_archive(state, senses.repository.database, [term], wait=True) as archive:
        return archived_pool(archive, Query(term, since=since, until=until), auditor)


def _ask(drawn: "Draw", posts: Sequence[Post], keyboard: asking.Keyboard) -> dict[str, bool]:
    note(drawn.question())
    keys: list[str] = []
    while len(keys) < len(posts):
        asking.show_post(posts[len(keys)], len(keys) + 1, len(posts))
        click.echo(f"  {one_line(drawn.name)}?   y  yes   n  no   {asking.OTHER_KEYS}", err=True)
        key = keyboard.key({asking.YES, asking.NO, asking.SKIP, asking.UNDO, asking.QUIT})
        if key == asking.QUIT:
            break
        keys = keys[:-1] if key == asking.UNDO else [*keys, key]
    click.echo(err=True)
    pairs = zip(posts, keys, strict=False)
    return {post.id: key == asking.YES for post, key in pairs if key != asking.SKIP}


def _print_audit(audit: "Audit") -> None:
    from streamproc.audit.summary import percentages

    count = audit.count
    print_table(
        (f"{audit.term}: {audit.name}", "measured (95% interval)"),
        [
            ("precision", percentages(audit.precision) if audit.feed else None),
            ("recall", percentages(audit.recall) if count.value else None),
            ("true posts", f"{count.value:,.0f} ({count.low:,.0f} to {count.high:,.0f})"),
            ("posts in the feed", f"{audit.feed:,} of {audit.posts:,}"),
        ],
    )
    for title, posts in (("Missed", audit.missed), ("Got in wrongly", audit.wrong)):
        if posts:
            click.secho(f"\n{title}: {len(posts)} of the judged posts", bold=True)
        for post in posts[:_EXAMPLES]:
            click.echo(f"  {one_line(post.whole_text, 200)}")
    click.echo(f"\n{one_line(audit.summary)}")
    if audit.outdated:
        click.secho("This audit is outdated: the term was corrected after its draw.", bold=True)
