"""What `label --only` did not write. A feed's reader cannot see what is missing from it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from streamproc.cli.printing import note, one_line

if TYPE_CHECKING:
    from streamproc.pipeline.files.job import Outcome

_SENSES_SHOWN = 5


def print_left_out(outcome: "Outcome", only: Sequence[str], with_unsure: bool) -> None:
    """A line for each term that has one of the `only` senses, and then how to check the feed."""
    from streamproc.senses.corrections.senses import find_sense

    is_unchecked = False
    for model in map(outcome.repository.model, outcome.repository.tracked()):
        names: dict[str | None, str] = {sense.id: sense.name for sense in model.senses}
        kept = {find_sense(model, name) for name in only} & names.keys()
        if not kept:
            continue
        counts = {sense: n for (term, sense), n in outcome.labels.items() if term == model.term}
        left = [(n, sense) for sense, n in counts.items() if sense not in kept]
        left = sorted((each for each in left if each[1] or not with_unsure), key=lambda x: -x[0])
        parts = [f"{n:,} in {one_line(names.get(sense, 'unsure'), 28)!r}" for n, sense in left]
        if more := sum(n for n, _ in left[_SENSES_SHOWN:]):
            parts[_SENSES_SHOWN:] = [f"{more:,} in other senses"]
        total = f"{sum(n for n, _ in left):,} of {sum(counts.values()):,} posts"
        note(f"{model.term}: --only left out {total}{': ' * bool(parts)}{', '.join(parts)}.")
        is_unchecked |= not model.corrections.answered_texts
    if is_unchecked:
        note("No answers have checked this feed. Add --ask 10 to correct it with ten answers.")
        note("To read what was left out, drop --only. `streamproc audit` measures the feed.")
