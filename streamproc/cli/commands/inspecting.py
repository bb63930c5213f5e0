"""The commands that only look: `senses`, `status` and `evaluate`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import click

from streamproc.cli.commands.reading import read_files, read_options
from streamproc.cli.options import common
from streamproc.cli.printing import one_line, print_json, print_senses, print_table, print_topics
from streamproc.errors import StreamprocError
from streamproc.posts.record import Post, ReadOptions

if TYPE_CHECKING:
    from streamproc.audit.evaluation import SenseScore
    from streamproc.senses.teacher import Usage
    from streamproc.store.monitoring.status import Status

_RARE_TOTALS = {
    "suppressed": "posts came after their deletion, and were not labelled",
    "lost": "messages expired from the input topic before they were read",
}


@click.command()
@click.argument("term", required=False)
@click.option("--history", is_flag=True, help="List births, merges, splits and retirements.")
@common.json_option
@common.place_options
def senses(term: str | None, history: bool, as_json: bool, place: common.Place) -> None:
    """Show the senses, or one term's topics and example posts."""
    with place.senses() as kept:
        terms = [term] if term else kept.terms()
        events = [event for each in terms for event in kept.history(each)] if history else []
        summaries = [] if history else [kept.describe(each) for each in terms]
    if as_json:
        for record in (*events, *summaries):
            print_json(record)
    elif history:
        rows = [(e.time, e.model, e.event, e.sense, e.into or e.parent, e.name) for e in events]
        print_table(("time", "model", "event", "sense", "into or from", "name"), rows)
    else:
        print_senses(summaries)
        if term:
            print_topics(summaries[0])


@click.command()
@common.json_option
@common.live_options
def status(as_json: bool, place: common.Place) -> None:
    """Show lag, rates and the ages of models."""
    from msgspec.structs import asdict

    from streamproc.store.models.routes import failed_routes
    from streamproc.store.models.teacher import teacher_usage
    from streamproc.store.monitoring.status import read_status
    from streamproc.store.recovery.opening import require_state

    with place.database() as database:
        found = read_status(require_state(database))
        teacher, routes = teacher_usage(database), failed_routes(database)
    if as_json:
        print_json(asdict(found) | {"teacher": teacher, "failed_routes": routes})
        return
    totals = {name: n for name, n in found.totals.items() if name not in _RARE_TOTALS}
    click.echo(", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in totals.items()))
    for line in (*_troubles(found, routes), *_teacher_lines(teacher)):
        click.echo(one_line(line))
    click.echo()
    if found.workers:
        rows = [(w.id, f"{w.posts_per_second:,.0f}", w.lag, w.state) for w in found.workers]
        print_table(("worker", "posts a second", "lag", "state"), rows)
    else:
        click.echo("No worker is running.")
    click.echo()
    print_table(
        ("term", "posts", "new to the learner", "model", "age in seconds"),
        [(t.term, f"{t.posts:,}", t.waiting, t.model, t.model_age) for t in found.terms],
    )


def _troubles(found: "Status", failed_routes: Mapping[str, str]) -> Iterator[str]:
    if found.dead_letter_reason:
        yield f"The commonest reason for a dead letter: {found.dead_letter_reason}"
    for term in (each.term for each in found.terms if each.set_aside):
        yield f"{term} gets no labels, because labelling it fails. The worker's log has the error."
    for route, reason in failed_routes.items():
        yield f"Nothing is sent to the route {route}: {reason}"
    for name, meaning in _RARE_TOTALS.items():
        if found.totals[name]:
            yield f"{found.totals[name]:,} {meaning}."


def _teacher_lines(by_term: Mapping[str, "Usage"]) -> Iterator[str]:
    def total(name: str) -> str:
        return f"{sum(getattr(usage, name) for usage in by_term.values()):,}"

    if by_term:
        yield (
            f"The teacher was asked about {total('posts')} posts in {total('requests')} requests, "
            f"of which {total('failures')} failed. It read {total('prompt_tokens')} tokens and "
            f"wrote {total('completion_tokens')}."
        )
    for term, usage in by_term.items():
        if usage.error:
            yield f"{term}: the last request to the teacher failed: {usage.error}"


@click.command()
@click.argument("answers")
@click.argument("files", metavar="[FILE...]", nargs=-1)
@common.json_option
@common.unsure_option
@common.place_options
@read_options
def evaluate(
    answers: str,
    files: tuple[str, ...],
    as_json: bool,
    unsure_below: float,
    place: common.Place,
    reading: ReadOptions,
) -> None:
    """Give each sense's precision and recall on your own answers.

    ANSWERS has a term and a sense for each post, and either its text or its id in the FILEs.
    """
    from streamproc.cli.options.side_files import read_answers

    with place.senses(unsure_below) as kept:
        rows = read_answers(answers, kept.terms())
        wanted = {row.id for row in rows}
        batches = read_files(files, reading)
        posts = {post.id: post for batch in batches for post in batch.posts if post.id in wanted}
        by_term: dict[str, list[tuple[Post, str]]] = {}
        for row in rows:
            if post := Post(row.id, row.text, row.author) if row.text else posts.get(row.id):
                by_term.setdefault(row.term, []).append((post, row.sense))
        if not by_term:
            raise StreamprocError(
                f"{answers} has no answer with a text: name the posts' files too."
            )
        scores = [score for term, pairs in by_term.items() for score in kept.evaluate(term, pairs)]
    if left_out := len(rows) - sum(score.answers for score in scores):
        why = "no such post, it lacks its term, or it has taught the model"
        click.echo(f"{left_out} answers are left out: {why}.", err=True)
    if as_json:
        for score in scores:
            print_json(score)
        return
    interval = "95% interval"
    print_table(
        ("term", "sense", "answers", "labels", "precision", interval, "recall", interval),
        map(_score_row, scores),
    )


def _score_row(score: "SenseScore") -> tuple[object, ...]:
    precision, recall = (
        f"{each[0]} to {each[1]}" if each else None
        for each in (score.precision_interval, score.recall_interval)
    )
    start = score.term, one_line(score.sense, 40), score.answers, score.labels
    return *start, score.precision, precision, score.recall, recall
