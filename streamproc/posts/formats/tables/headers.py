"""Find a table's header among its first rows, below any title or notes."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from streamproc.posts.formats.columns.cells import is_empty

_HEADER_ROWS = 50  # The header is looked for among this many rows that are not empty.
CERTAIN = 2

# How much a row's cells look like the wanted header. Less than CERTAIN may be chance.
Score = Callable[[list[str]], int]


class Row(NamedTuple):
    """`end` is the position after the row. `problem` says why it could not be split up."""

    line: int
    end: int
    cells: list[Any]
    problem: str | None = None


class Header(NamedTuple):
    """`above` counts the rows before it that are not empty, and `body` is the first after it."""

    row: Row
    score: int
    above: int
    body: list[Row]


def find_header(rows: Iterable[Row | None], score: Score) -> Header | None:
    """None if every row is empty."""
    top = list(islice((row for row in rows if row and not is_empty(row.cells)), _HEADER_ROWS))
    if not top:
        return None
    scores = [score(names_in(row.cells)) for row in top]
    index = scores.index(max(scores))
    if scores[index] < CERTAIN:
        # One known word may as well be a title or a value, except in a first row that is at least
        # half full. The header is then the first full row.
        widths = [_width(row.cells) for row in top]
        common = max(widths, key=lambda width: (widths.count(width), width))
        is_first_and_wide = index == 0 and 2 * widths[0] >= common
        if not (scores[index] and (common == 1 or is_first_and_wide)):
            index = next(at for at, width in enumerate(widths) if width >= common)
    return Header(top[index], scores[index], index, top[index + 1 :])


def _width(cells: Sequence[Any]) -> int:
    """Empty cells at the start count, since pandas and R leave an index without a name."""
    filled = [cell not in ("", None) for cell in cells]
    return sum(filled) + filled.index(True)


def names_in(cells: Sequence[Any]) -> list[str]:
    return [str(cell).strip() for cell in cells]
