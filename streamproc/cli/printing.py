"""Tables and progress for people. A post's text never reaches the terminal as control codes."""

import re
import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from streamproc.senses.explanation import Explanation
    from streamproc.senses.summary import TermSummary

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_RAW = re.compile(r"[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPED_WIDTH, _NARROWEST, _GAP = 160, 20, 2
_WEIGHTS = 12
_CAUSES = {
    "mute": "Its author is muted.",
    "answer": "You answered this post.",
    "teacher": "The teacher answered this post.",
    "pin": "A pin decided.",
    "weights": "The model's weights decided.",
    "no model": "The term has had too few posts to learn from.",
    "no clue": "The model knows none of its words, or every sense is ruled out.",
    "too unsure": "No sense is likely enough.",
}


def one_line(text: str, longest: int | None = None) -> str:
    text = _CONTROLS.sub(" ", text)
    return text if longest is None or len(text) <= longest else text[: longest - 1] + "…"


def with_escapes(text: str) -> str:
    """JSON or TOML, with the controls that their encoders leave raw escaped too."""
    return _RAW.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def note(text: str) -> None:
    click.echo(one_line(text), err=True)


def print_json(value: object) -> None:
    import msgspec

    click.echo(with_escapes(msgspec.json.encode(value).decode()).encode())


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], err: bool = False) -> None:
    """Only the last column gives way, since the others hold ids that people copy."""
    from rich.cells import cell_len

    table = [
        [one_line("-" if cell is None else str(cell)) for cell in row] for row in (header, *rows)
    ]
    widths = [max(map(cell_len, column)) + _GAP for column in zip(*table, strict=True)][:-1]
    is_terminal = (sys.stderr if err else sys.stdout).isatty()
    room = (shutil.get_terminal_size().columns if is_terminal else _PIPED_WIDTH) - sum(widths)
    lines = []
    for *cells, last in table:
        start = "".join(c + " " * (w - cell_len(c)) for c, w in zip(cells, widths, strict=True))
        wrapped = f"\n{' ' * sum(widths)}".join(textwrap.wrap(last, max(room, _NARROWEST)))
        lines.append((start + wrapped).rstrip())
    click.echo("\n".join([click.style(lines[0], bold=True), *lines[1:]]), err=err)


def print_senses(summaries: Sequence["TermSummary"], err: bool = False) -> None:
    """Shares are of the labels, or of the sample where there are none or they are out of date."""
    rows: list[Sequence[object]] = []
    for each in summaries:
        by_labels = each.posts and not each.counts_predate_corrections
        for sense in each.senses:
            share = sense.labels / each.posts if by_labels else sense.share
            name, keywords = one_line(sense.name, 28), ", ".join(sense.keywords[:8])
            rows.append((each.term, sense.id, name, f"{sense.labels:,}", f"{share:.0%}", keywords))
        if each.unsure or each.model is None:
            why = "" if each.model else "too few posts to learn from"
            rest = max(1 - sum(sense.share for sense in each.senses), 0)
            share = each.unsure / each.posts if by_labels else rest if each.posts else 0
            rows.append((each.term, "unsure", "", f"{each.unsure:,}", f"{share:.0%}", why))
    print_table(("term", "sense", "name", "posts", "share", "keywords"), rows, err)
    missed = [
        (each.term, ", ".join(f"{word} ({posts:,})" for word, posts in each.passed_over.items()))
        for each in summaries
        if each.passed_over
    ]
    if missed:
        click.echo("\nThese words get no label. `streamproc alias TERM WORD` adds one.", err=err)
        print_table(("term", "passed over (posts)"), missed, err)


def print_topics(summary: "TermSummary") -> None:
    for sense in summary.senses:
        click.secho(one_line(f"{sense.id}: {sense.name}").join("\n\n"), bold=True, nl=False)
        for topic in sense.topics:
            keywords = ", ".join(topic.keywords[:10])
            click.echo("  " + one_line(f"{topic.id} ({topic.share:.0%}): {keywords}"))
            for post in topic.examples[:2]:
                click.echo(f"      {one_line(post.whole_text, 110)}")


def print_explanation(why: "Explanation") -> None:
    label, first, second = why.label, why.winner, why.runner_up
    sense = f"{label.sense} ({label.name})" if label.sense else "unsure"
    click.secho(one_line(f"{label.term}: {sense}, confidence {label.confidence:.2f}"), bold=True)
    phrases = ", ".join(map(repr, why.phrases))
    click.echo(one_line(_CAUSES[why.cause] + (f" Phrases that count: {phrases}." * bool(phrases))))
    if why.barred:
        click.echo(one_line(f"Ruled out by your corrections: {', '.join(why.barred)}."))
    for title, each in (("Topic", first), ("Runner-up", second)):
        if each and each.topic:
            about = f"{each.topic} of {each.sense} ({each.name}), {each.likelihood:.1%} likely"
            click.echo(one_line(f"{title}: {about}: {', '.join(each.keywords)}", 160))
    if first and second and why.weights:
        click.echo()
        rows = [
            (each.feature, f"{abs(each.weight):.2f}", (first if each.weight > 0 else second).name)
            for each in why.weights[:_WEIGHTS]
        ]
        print_table(("feature", "weight", "for"), rows)


class Progress:
    """One line on standard error: rewritten on a terminal, and seldom repeated in a log."""

    def __init__(self) -> None:
        self._terminal, self._shown_at, self._step = sys.stderr.isatty(), 0.0, ""

    def show(self, step: str, detail: str) -> None:
        now = time.monotonic()
        if step != self._step or now - self._shown_at > (0.1 if self._terminal else 5):
            self._shown_at, self._step = now, step
            line = one_line(f"{step}: {detail}", 70)
            click.echo(
                f"\r\033[K{line}" if self._terminal else line, err=True, nl=not self._terminal
            )

    def end(self) -> None:
        if self._terminal:
            click.echo("\r\033[K", err=True, nl=False)
