"""Picks a period out of a term's timeline, and puts it into a few dozen steps for a chart."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.posts.times import parse_time
from streamproc.senses.counts.timeline import DAY, HOUR, MINUTE, MONTH, UNDATED, Moments

Span = Literal["hour", "day", "week", "all"]

MOST_COLUMNS, _FEWEST_COLUMNS, _POSTS_PER_COLUMN = 48, 16, 10
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_WEEK, _MONTH = 7 * _DAY, 31 * _DAY  # a step of months follows the calendar
_LENGTHS = {MINUTE: _MINUTE, HOUR: _HOUR, DAY: _DAY, MONTH: _MONTH}
_SPANS = {"hour": _HOUR, "day": _DAY, "week": _WEEK}
_STEPS = [
    *(count * _MINUTE for count in (1, 2, 5, 10, 15, 30)),
    *(count * _HOUR for count in (1, 2, 3, 6, 12)),
    *(_DAY, 2 * _DAY, _WEEK, 2 * _WEEK),
    *(count * _MONTH for count in (1, 3, 6, 12, 24, 60, 120, 600, 6000, 120_000)),
]
_EPOCH, _SECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(seconds=1)
_A_MONDAY = 4 * _DAY
_STRAYS, _FEW_SILENCES = 0.02, 2


class Period(NamedTuple):
    """A stretch of Unix time that includes `since` and not `until`, or else the `undated` posts."""

    span: Span = "all"
    since: int | None = None
    until: int | None = None
    undated: bool = False

    @classmethod
    def of(cls, span: Span, since: str | None, until: str | None, undated: bool) -> Self:
        if (span != "all") + bool(since or until) + undated > 1:
            raise StreamprocError("Give a span, or since and until, or undated, but only one.")
        first, last = (start_of(parse_time(time)) if time else None for time in (since, until))
        return cls(span, first, last, undated)

    def ending_at(self, newest: int) -> Self:
        """The span as times."""
        return self._replace(span="all", since=newest + 1 - _SPANS[self.span], until=newest + 1)

    def within(self, moments: Moments) -> Moments:
        """Those that start in it. A span must have been given its end."""
        if self.since is None and self.until is None:
            return {UNDATED: moments.get(UNDATED, {})} if self.undated else moments
        return {
            moment: counts
            for moment, counts in moments.items()
            if moment != UNDATED
            and (self.since is None or start_of(moment) >= self.since)
            and (self.until is None or start_of(moment) < self.until)
        }

    def clipped(self, timeline: "Timeline") -> "Timeline":
        """Its first and last steps reach no further than the period, as their counts do not."""
        starts = [
            start if self.since is None else max(start, self.since) for start in timeline.starts
        ]
        ends = [end if self.until is None else min(end, self.until) for end in timeline.ends]
        return replace(timeline, starts=starts, ends=ends)


class Timeline(Struct):
    """The Unix times of the steps that have labels, and in `labels` each sense's count in each.

    `undated` counts the labels that are in no step.
    """

    step: int
    starts: list[int]
    ends: list[int]
    labels: dict[str, list[int]]
    undated: int


def start_of(moment: str) -> int:
    """The Unix time of a moment, or of a whole ISO time in UTC."""
    time = datetime.fromisoformat(moment + "0001-01-01"[len(moment) :])
    return (time.replace(tzinfo=UTC) - _EPOCH) // _SECOND


def length_of(moment: str) -> int:
    return _LENGTHS[len(moment)]


def in_steps(moments: Moments, counted_as: Callable[[str], str]) -> Timeline:
    times = {moment: start_of(moment) for moment in moments if moment != UNDATED}
    by_length = Counter[int]()
    for moment in times:
        by_length[length_of(moment)] += sum(moments[moment].values())

    # A few backdated posts are counted by the day, and should not make every step a day long.
    total = by_length.total()
    shortest = max((each for each, n in by_length.items() if n >= _STRAYS * total), default=0)
    room = min(max(total // _POSTS_PER_COLUMN, _FEWEST_COLUMNS), MOST_COLUMNS)
    for step in (each for each in _STEPS if each >= shortest):
        if steps := _steps(list(times.values()), step, room):
            break

    labels = defaultdict[str, list[int]](lambda: [0] * len(steps))
    places = {each: at for at, each in enumerate(steps)}
    for moment, time in times.items():
        place = places[_step_of(time, step)]
        for sense, count in moments[moment].items():
            labels[counted_as(sense)][place] += count
    starts, ends = [start for start, _ in steps], [end for _, end in steps]
    return Timeline(step, starts, ends, dict(labels), sum(moments.get(UNDATED, {}).values()))


def _steps(times: list[int], step: int, room: int) -> list[tuple[int, int]]:
    """The steps that hold these times, or none if they are too many or mostly stand apart."""
    found: set[tuple[int, int]] = set()
    for time in times:
        found.add(_step_of(time, step))
        if len(found) > room:
            return []
    steps = sorted(found)
    # A silence takes one column, however long it is.
    silences = sum(start > end for (_, end), (start, _) in pairwise(steps))
    is_scattered = silences > max(len(steps) // 2, _FEW_SILENCES) and step < _MONTH
    return [] if len(steps) + silences > room or is_scattered else steps


def _step_of(time: int, step: int) -> tuple[int, int]:
    if step < _MONTH:
        start = time - (time - _A_MONDAY) % step
        return start, start + step
    day, months = _EPOCH + time * _SECOND, step // _MONTH
    first = (12 * day.year + day.month - 1) // months * months
    return _month_start(first), _month_start(first + months)


@cache
def _month_start(month: int) -> int:
    return int(np.datetime64(month - 12 * 1970, "M").astype("datetime64[s]").astype(np.int64))
