"""Periods of time, and the steps that counts are put into, for the commands and the page alike.

A moment is an ISO time in UTC, cut off after its minute, hour, day or month.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.posts.times import parse_time

# Labels by sense for each moment.
Moments = dict[str, dict[str, int]]
Span = Literal["hour", "day", "week", "month", "all"]
Step = Literal["minute", "hour", "day", "week", "month"]

UNDATED = "undated"
# How much of an ISO time names each.
MINUTE, HOUR, DAY, MONTH = 16, 13, 10, 7
# A wrong time zone can put a post up to this many seconds ahead. Past that, its time says nothing.
FURTHEST_AHEAD = 86_400
MOST_COLUMNS, _FEWEST_COLUMNS, _POSTS_PER_COLUMN = 48, 16, 10
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_WEEK, _MONTH = 7 * _DAY, 31 * _DAY  # a step of months follows the calendar
_LENGTHS = {MINUTE: _MINUTE, HOUR: _HOUR, DAY: _DAY, MONTH: _MONTH}
SECONDS = {"minute": _MINUTE, "hour": _HOUR, "day": _DAY, "week": _WEEK, "month": _MONTH}
_SPANS = SECONDS | {"month": 30 * _DAY}
_STEPS = [
    *(count * _MINUTE for count in (1, 2, 5, 10, 15, 30)),
    *(count * _HOUR for count in (1, 2, 3, 6, 12)),
    *(_DAY, 2 * _DAY, _WEEK, 2 * _WEEK),
    *(count * _MONTH for count in (1, 3, 6, 12, 24, 60, 120, 600, 6000, 120_000)),
]
_EPOCH, _SECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(seconds=1)
_A_MONDAY, _DAYS_IN_400_YEARS = 4 * _DAY, 146_097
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
        first, last = (start_of(parse_time(each)) if each else None for each in (since, until))
        return cls(span, first, last, undated)

    def ending_at(self, newest: int) -> Self:
        """The span as times."""
        return self._replace(span="all", since=newest + 1 - _SPANS[self.span], until=newest + 1)

    def before(self) -> Self | None:
        """The equally long period that ends where this one starts, if it has both ends."""
        if self.since is None or self.until is None:
            return None
        return self._replace(since=2 * self.since - self.until, until=self.since)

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


def iso_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def start_of(moment: str) -> int:
    """The Unix time of a moment, or of a whole ISO time in UTC."""
    start = datetime.fromisoformat(moment + "0001-01-01"[len(moment) :])
    return (start.replace(tzinfo=UTC) - _EPOCH) // _SECOND


def length_of(moment: str) -> int:
    return _LENGTHS[len(moment)]


def in_steps(
    moments: Moments, counted_as: Callable[[str], str], by: Step | None = None
) -> Timeline:
    """Without `by`, the steps are the shortest that fit a chart."""
    times = {moment: start_of(moment) for moment in moments if moment != UNDATED}
    step = SECONDS[by] if by else _fitting_step(moments, times)
    steps = sorted({step_of(second, step) for second in times.values()})
    labels = defaultdict[str, list[int]](lambda: [0] * len(steps))
    places = {each: at for at, each in enumerate(steps)}
    for moment, second in times.items():
        place = places[step_of(second, step)]
        for sense, count in moments[moment].items():
            labels[counted_as(sense)][place] += count
    starts, ends = [start for start, _ in steps], [end for _, end in steps]
    return Timeline(step, starts, ends, dict(labels), sum(moments.get(UNDATED, {}).values()))


def step_of(second: int, step: int) -> tuple[int, int]:
    """The start and end of the step that holds this second. Weeks start on Monday."""
    if step < _MONTH:
        start = second - (second - _A_MONDAY) % step
        return start, start + step
    day, months = _EPOCH + second * _SECOND, step // _MONTH
    first = (12 * day.year + day.month - 1) // months * months
    return _month_start(first), _month_start(first + months)


def _fitting_step(moments: Moments, times: dict[str, int]) -> int:
    by_length = Counter[int]()
    for moment in times:
        by_length[length_of(moment)] += sum(moments[moment].values())
    # A few backdated posts are counted by the day, and should not make every step a day long.
    total = by_length.total()
    shortest = max((each for each, n in by_length.items() if n >= _STRAYS * total), default=0)
    room = min(max(total // _POSTS_PER_COLUMN, _FEWEST_COLUMNS), MOST_COLUMNS)
    fitting = (each for each in _STEPS if each >= shortest and _fits(times.values(), each, room))
    return next(fitting, _STEPS[-1])


def _fits(seconds: Iterable[int], step: int, room: int) -> bool:
    """Whether the steps that hold these times are few enough, and do not mostly stand apart."""
    found: set[tuple[int, int]] = set()
    for second in seconds:
        found.add(step_of(second, step))
        if len(found) > room:
            return False
    # A silence takes one column, however long it is.
    silences = sum(start > end for (_, end), (start, _) in pairwise(sorted(found)))
    is_scattered = silences > max(len(found) // 2, _FEW_SILENCES) and step < _MONTH
    return len(found) + silences <= room and not is_scattered


@cache
def _month_start(month: int) -> int:
    """The calendar repeats every 400 years, which reaches the years that `datetime` lacks."""
    cycles, rest = divmod(month - 12 * 2000, 12 * 400)
    start = datetime(2000 + rest // 12, rest % 12 + 1, 1, tzinfo=UTC)
    return (start - _EPOCH) // _SECOND + cycles * _DAYS_IN_400_YEARS * _DAY
