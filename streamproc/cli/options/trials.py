"""The options of every command that corrects: whether to, and how to show the effect."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from streamproc.cli.options import common
from streamproc.cli.printing import one_line, print_effect, print_json

if TYPE_CHECKING:
    from streamproc.senses.evaluation import Effect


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
        print_effect(effect, self.dry_run)
        if after and not self.dry_run:
            click.echo(after)


trial_options = common.gathered(
    "trial",
    lambda dry_run, as_json: Trial(dry_run, as_json),
    click.option("-n", "--dry-run", is_flag=True, help="Only show which posts would change."),
    common.json_option,
)
