"""The commands that read the archive: `posts`, `counts` and `why`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from streamproc.cli.options import common
from streamproc.cli.options.archive import archive_options, models_of
from streamproc.cli.options.configuration import Lines
from streamproc.cli.printing import Progress, note, one_line, print_json, print_table
from streamproc.errors import StreamprocError

if TYPE_CHECKING:
    from streamproc.archive.archive import Archive
    from streamproc.archive.search import Query
    from streamproc.archive.terms import ArchiveStatus
    from streamproc.archive.why import Why
    from streamproc.senses.counts.periods import Period
    from streamproc.store.database import Database
    from streamproc.store.models.repository import RedisRepository

_output = click.option(
    "-o", "--output", metavar="FILE", help="Write to a .jsonl, .gz, .csv or .tsv file."
)
_HUNDREDTHS = click.FloatRange(0, 1)
_FILTERS = (
    click.option(
        "--sense", "senses", multiple=True, type=Lines(), help="A name, id or 'unsure'. Repeatable."
    ),
    click.option(
        "--search",
        default="",
        metavar="QUERY",
        help='Words, with AND, OR, NOT, -word, (groups), "phrases", prefix*, NEAR/3 and @author.',
    ),
    click.option("--author", metavar="NAME"),
    click.option("--since", metavar="TIME", help="Such as 2026-05-01 or 2026-05-01T12:00Z."),
    click.option("--until", metavar="TIME", help="Up to this time, but not at it."),
    click.option("--confidence-from", type=_HUNDREDTHS, default=0.0),
    click.option("--confidence-below", type=_HUNDREDTHS),
    click.option("--wait", is_flag=True, help="Finish relabelling first, however large the term."),
    archive_options,
)


class _Opened(NamedTuple):
    archive: "Archive"
    database: "Database | None"
    queries: list["Query"]

    def repository(self) -> "RedisRepository | None":
        from streamproc.store.models.repository import RedisRepository

        return RedisRepository(self.database) if self.database else None

    def period(self) -> "Period":
        from streamproc.senses.counts.periods import Period

        return Period.of("all", self.queries[0].since, self.queries[0].until, undated=False)


def _filters(command: common.Command) -> common.Command:
    return common.stacked(command, *_FILTERS)


@click.command()
@click.argument("term")
@_filters
@click.option(
    "--order",
    type=click.Choice(["oldest", "newest", "least-sure"]),
    default="oldest",
    show_default=True,
)
@click.option("--limit", type=click.IntRange(1), help="Write only the first so many.")
@_output
def posts(term: str, output: str | None, limit: int | None, **given: Any) -> None:
    """Search and export the labelled posts of a run."""
    from streamproc.posts.output import open_output
    from streamproc.senses.labelling.label import LABEL_COLUMNS

    with (
        _opened([term], **given) as (archive, _, (query,)),
        open_output(output, [*LABEL_COLUMNS, *archive.kept_fields()]) as writer,
    ):
        for labels in archive.export(query, limit):
            writer.write(labels)


@click.command()
@click.argument("terms", metavar="TERM...", nargs=-1, required=True)
@_filters
@click.option(
    "--by",
    type=click.Choice(["minute", "hour", "day", "week", "month"]),
    default="day",
    show_default=True,
)
@click.option("--compare", is_flag=True, help="Give share of voice, and the period before.")
@_output
def counts(
    terms: tuple[str, ...], output: str | None, by: Any, compare: bool, **given: Any
) -> None:
    """Count the labelled posts of some terms by sense and time.

    Of several terms, --sense narrows those that have such a sense.
    """
    from streamproc.archive.counting import Count
    from streamproc.posts.output import open_output

    with _opened(terms, keeps_redis=compare, **given) as opened:
        if compare:
            _write_comparison(opened, by, output)
            return
        rows = [row for query in opened.queries for row in opened.archive.counts(query, by)]
        with open_output(output, Count.__struct_fields__) as writer:
            writer.write(sorted(rows, key=lambda row: (row.time is None, row.time)))


def _write_comparison(opened: _Opened, by: Any, output: str | None) -> None:
    from msgspec.structs import replace

    from streamproc.archive.comparing import TableRow, compare, table_rows
    from streamproc.posts.output import open_output

    feeds = [
        replace(query, senses=(sense,) if sense else (), since=None, until=None)
        for query in opened.queries
        for sense in query.senses or [""]
    ]
    comparison = compare(opened.archive, feeds, opened.period(), by, opened.repository())
    if comparison.since is not None and not comparison.before:
        note("The archive does not go back over the equally long period before, so it is left out.")
    with open_output(output, TableRow.__struct_fields__) as writer:
        writer.write(list(table_rows(comparison)))


@click.command()
@click.argument("term")
@_filters
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def why(term: str, as_json: bool, **given: Any) -> None:
    """Show what set a period's posts apart from those before it."""
    from streamproc.archive import why as explaining
    from streamproc.senses.model import Model

    if not given["since"]:
        raise click.UsageError("Give --since, the time at which the period starts.")
    with _opened([term], keeps_redis=True, **given) as opened:
        (query,), repository = opened.queries, opened.repository()
        model = repository.model(query.term) if repository else Model(query.term)
        found = explaining.why(opened.archive, model, query, opened.period())
    if as_json:
        print_json(found)
    else:
        _print_why(found)


def _print_why(found: "Why") -> None:
    click.echo(f"Posts: {found.posts:,}, against {found.before:,} in the same time before.")
    if not found.words:
        click.echo("No word sets them apart.")
        return
    click.echo()
    rows = [(f"{x.share:.0%}", f"{x.share_before:.0%}", x.text) for x in found.words]
    print_table(("In posts", "Before", "Words"), rows)
    click.echo("\nTypical posts:")
    for label in found.typical:
        click.echo(f"  {one_line(label.whole_text, 280)}")


def note_past(state: Path, database: "Database", term: str) -> None:
    """After a correction, relabels the term's archived posts if there are any, and says so."""
    from streamproc.archive.inbox import expects_archive
    from streamproc.pipeline.archiving.present import open_archive

    if expects_archive(state):
        with open_archive(state, database, [term]) as archive:
            _note_status(term, archive.status(term))


@contextmanager
def _opened(
    terms: Sequence[str],
    state: Path,
    redis: str | None,
    prefix: str,
    wait: bool,
    keeps_redis: bool = False,
    **filters: Any,
) -> Iterator[_Opened]:
    """The archive is first brought up to date, whether or not a run or a follower is alive.

    A stopped run cannot start while its Redis is visited, so a long export must let go of that.
    """
    from streamproc.archive import inbox
    from streamproc.archive.archive import Archive
    from streamproc.pipeline.archiving.present import (
        ModelFollower,
        bring_up_to_date,
        require_archive,
    )

    require_archive(state)
    with closing(Archive(state)) as archive, ExitStack() as visit:
        database = visit.enter_context(models_of(archive, state, redis, prefix))
        inbox.take_in(state, archive)
        if database:
            ModelFollower(archive, database).follow()
        terms = list(dict.fromkeys(_as_archived(term, archive.terms()) for term in terms))
        if database:
            progress = Progress()
            bring_up_to_date(
                archive, database, terms, wait, lambda term, x: progress.show(*_how_far(term, x))
            )
            progress.end()
        if not keeps_redis:
            visit.close()
            database = None
        statuses = list(map(archive.status, terms))
        yield _Opened(archive, database, _queries(archive, terms, filters))
        for term, status in zip(terms, statuses, strict=True):
            _note_status(term, status)


def _as_archived(term: str, terms: list[str]) -> str:
    if term in terms:
        return term
    from streamproc.text.spellings import find_term

    if not (found := find_term(term, terms)):
        known = ", ".join(terms[:20]) or "none yet"
        raise StreamprocError(f"The archive has no {term!r}. It has: {known}.")
    return found


def _queries(archive: "Archive", terms: list[str], filters: dict[str, Any]) -> list["Query"]:
    """Each term gets the senses that it has. One that no term has is refused."""
    from streamproc.archive.search import Query

    wanted, queries = filters.pop("senses"), []
    known = list(map(archive.term, terms))
    unknown = {sense for sense in wanted if not any(term.named(sense) for term in known)}
    for term in known:
        own = tuple(sense for sense in wanted if term.named(sense) or sense in unknown)
        term.numbers(own)
        if wanted and not own:
            note(f"{term.term} has none of these senses, so all of its posts are counted.")
        queries.append(Query(term.term, own, **filters))
    return queries


def _how_far(term: str, status: "ArchiveStatus") -> tuple[str, str]:
    done = max(status.posts - status.waiting, 0)
    return f"Relabelling {term}", f"{done:,} of {status.posts:,} posts"


def _note_status(term: str, status: "ArchiveStatus") -> None:
    from shlex import quote

    if status.waiting:
        note(
            "{} after a correction is under way: {} are done, and the rest have their earlier "
            "labels. `posts` and `counts` finish it with --wait.".format(*_how_far(term, status))
        )
    if count := status.differing:
        posts = f"{count:,} past posts of {term} now differ"
        note(
            f"{posts if count > 1 else f'1 past post of {term} now differs'} from what subscribers "
            f"were sent. To send the new labels: streamproc relabel {quote(term)}"
        )
