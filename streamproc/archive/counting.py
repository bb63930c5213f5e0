"""Counts a term's posts by sense over time."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from msgspec import Struct

from streamproc.archive import index
from streamproc.archive.search import Search
from streamproc.senses.counts import periods
from streamproc.senses.counts.periods import SECONDS, Moments, Step, iso_time, step_of

HOUR, NO_HOUR = SECONDS["hour"], -1
_SUMMED = (
    "SELECT hour / ?, sum(posts) FROM hours WHERE sense = ? AND hour >= ? AND hour < ? GROUP BY 1"
)
_MOMENTS: dict[Step, int] = {"day": periods.DAY, "hour": periods.HOUR, "minute": periods.MINUTE}


class Count(Struct):
    """`time` is the start of a period in UTC, or None for undated posts. Weeks start on Monday."""

    time: str | None
    sense: str
    name: str | None
    posts: int
    term: str


def count(database: sqlite3.Connection, search: Search, by: Step) -> list[Count]:
    """Oldest first, with the undated last."""
    cells, term = _cells(database, search, by), search.term
    return [
        Count(time, sense, term.senses[sense].name, cells[time, sense], term.term)
        for time, sense in sorted(cells, key=lambda cell: (cell[0] is None, cell[0], cell[1]))
    ]


def moments(
    database: sqlite3.Connection, searches: Sequence[Search], by: Step | None
) -> list[Moments]:
    """Fine enough for steps of `by`, or else for one chart of them all, and no finer."""
    for step in ["day" if by not in _MOMENTS else by] if by else _MOMENTS:
        found: list[Moments] = [defaultdict(dict) for _ in searches]
        for search, own in zip(searches, found, strict=True):
            for (time, sense), posts in _cells(database, search, step).items():
                own[time[: _MOMENTS[step]] if time else periods.UNDATED][sense] = posts
        if len(set[str]().union(*found)) > periods.MOST_COLUMNS // 2:
            break
    return found


def _cells(
    database: sqlite3.Connection, search: Search, by: Step
) -> Counter[tuple[str | None, str]]:
    """Whole hours are kept ready summed. Anything finer is counted in the index."""
    step = min(SECONDS[by], SECONDS["day"])
    since, until = max(search.since, index.UNDATED + 1), search.until
    first, last = -(-since // HOUR), until // HOUR
    is_summed = step >= HOUR and search.is_by_sense_and_time() and first < last
    stretches = [(since, first * HOUR), (last * HOUR, until)] if is_summed else [(since, until)]
    found, undated = Counter[tuple[int, int]](), Counter[tuple[int, int]]()
    for stretch in stretches:
        found.update(search.count_by(step, *stretch))
    if is_summed:
        found.update(_summed(database, search, step // HOUR, first, last))
    if search.since == index.UNDATED and search.is_by_sense_and_time():
        undated = _summed(database, search, 1, NO_HOUR, NO_HOUR + 1)
    elif search.since == index.UNDATED:
        undated = search.count_by(step, index.UNDATED, index.UNDATED + 1)

    cells = Counter[tuple[str | None, str]]()
    start_of = cache(lambda at: iso_time(step_of(at * step, SECONDS[by])[0]))
    for (number, at), posts in found.items():
        cells[start_of(at), search.numbers[number]] += posts
    for (number, _), posts in undated.items():
        cells[None, search.numbers[number]] += posts
    return cells


def _summed(
    database: sqlite3.Connection, search: Search, hours: int, first: int, last: int
) -> Counter[tuple[int, int]]:
    """As `Search.count_by`, in steps of so many hours."""
    return Counter(
        {
            (number, at): posts
            for number in search.numbers
            for at, posts in database.execute(_SUMMED, (hours, number, first, last))
        }
    )
