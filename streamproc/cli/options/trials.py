"""The options of every command that corrects: whether to, and how to show the effect."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from streamproc.cli.options import common
from streamproc.cli.printing import one_line, print_json

if TYPE_CHECKING:
    from streamproc.senses.corrections.effect import Effect

_SHIFTS, _POSTS = 8, 10


@dataclass(frozen=True)
class Trial:
    """Whether a correction is only tried, and how its effect is shown."""

    dry_run: bool
    as_json: bool

    def show(self, effect: "Effect", before: str = "", after: str = "") -> None:
        if self.as_json:
            print_json(effect)
            return
        if before:
            click.echo(one_line(before))
        _print_effect(effect, self.dry_run)
        if after and not self.dry_run:
            click.echo(after)


def _print_effect(effect: "Effect", dry_run: bool) -> None:
    sampled = f"of {effect.sample_size} sampled posts"
    for phrase, posts in effect.phrases.items():
        click.echo(one_line(f'{effect.term}: {posts} {sampled} hold "{phrase}".'))
    moved = sum(shift.posts for shift in effect.shifts)
    click.echo(
        one_line(f"{effect.term}: {moved} {sampled} {'would change' if dry_run else 'changed'}.")
    )
    for shift in effect.shifts if dry_run else effect.shifts[:_SHIFTS]:
        was, now = _called(shift.before_name, shift.before), _called(shift.after_name, shift.after)
        click.echo(
            "  " + one_line(f"{was} -> {now}: {shift.posts}{' (only the name)' * shift.renamed}")
        )
        if dry_run and not shift.renamed:
            for post in shift.changed[:_POSTS]:
                click.echo("      " + one_line(f"{post.id}: {post.whole_text}", 130))
            if shift.posts > _POSTS:
                click.echo(f"      and {shift.posts - _POSTS} more, which --json lists")


def _called(name: str, handle: str) -> str:
    return name if name == handle else f"{name} ({handle})"


trial_options = common.gathered(
    "trial",
    lambda dry_run, as_json: Trial(dry_run, as_json),
    click.option("-n", "--dry-run", is_flag=True, help="Only show which posts would change."),
    common.json_option,
)
