"""Counts a term's posts by sense over time."""

import sqlite3
from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Literal

from msgspec import Struct

from streamproc.archive import index
from streamproc.archive.search import Search
from streamproc.archive.writing import HOUR, NO_HOUR

Period = Literal["minute", "hour", "day", "week", "month"]
_HOURS = "SELECT hour, posts FROM hours WHERE sense = ? AND hour >= ? AND hour < ?"


class Count(Struct):
    """`time` is the start of a period in UTC, or None for undated posts. Weeks start on Monday."""

    time: str | None
    sense: str
    name: str | None
    posts: int


def count(database: sqlite3.Connection, search: Search, by: Period) -> list[Count]:
    """Oldest first, with the undated last.

    Whole hours are kept ready summed. Anything finer is counted in the index.
    """
    step = 60 if by == "minute" else HOUR
    since, until = max(search.since, index.UNDATED + 1), search.until
    first, last = -(-since // HOUR), until // HOUR
    is_summed = step == HOUR and search.is_by_sense_and_time() and first < last
    stretches = [(since, first * HOUR), (last * HOUR, until)] if is_summed else [(since, until)]
    cells, start_of = Counter[tuple[str | None, str]](), cache(lambda at: _start(at * step, by))
    for number, sense in search.numbers.items():
        found = [row for each in stretches for row in search.count_by(step, number, *each)]
        if is_summed:
            found += database.execute(_HOURS, (number, first, last))
        for at, posts in found:
            cells[start_of(at), sense] += posts
        if search.since == index.UNDATED:
            undated = (
                database.execute(_HOURS, (number, NO_HOUR, NO_HOUR + 1))
                if search.is_by_sense_and_time()
                else search.count_by(step, number, index.UNDATED, index.UNDATED + 1)
            )
            for _, posts in undated:
                cells[None, sense] += posts
    return [
        Count(time, sense, search.senses.known[sense].name, cells[time, sense])
        for time, sense in sorted(cells, key=lambda cell: (cell[0] is None, cell[0], cell[1]))
    ]


def _start(second: int, by: Period) -> str:
    start = datetime.fromtimestamp(second, UTC)
    if by in ("day", "week", "month"):
        back = {"day": 0, "week": start.weekday(), "month": start.day - 1}[by]
        start = start.replace(hour=0) - timedelta(days=back)
    return f"{start:%Y-%m-%dT%H:%M:%SZ}"
