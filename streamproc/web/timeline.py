"""Puts a term's labels over time into a few dozen steps, for a chart."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from streamproc.senses.labelling.counts import DAY, HOUR, MINUTE

# Labels by sense for each moment, which is an ISO time cut off after its minute, hour or day.
Moments = Mapping[str, Mapping[str, int]]
Span = Literal["hour", "day", "week", "all"]

MOST_COLUMNS, _FEWEST_COLUMNS, _POSTS_PER_COLUMN = 48, 16, 20
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_LENGTHS = {MINUTE: _MINUTE, HOUR: _HOUR, DAY: _DAY}
_SPANS = {"hour": _HOUR, "day": _DAY, "week": 7 * _DAY, "all": float("inf")}
_STEPS = [
    *(count * _MINUTE for count in (1, 2, 5, 10, 15, 30)),
    *(count * _HOUR for count in (1, 2, 3, 6, 12)),
    *(count * _DAY for count in (1, 2, *(7 << doubled for doubled in range(20)))),
]
_EPOCH, _SECOND = datetime(1970, 1, 1), timedelta(seconds=1)
_STRAYS = 0.02


class Timeline(Struct):
    """`starts` are the Unix times of the steps that have labels; `labels` has a count for each."""

    step: int
    starts: list[int]
    labels: dict[str, list[int]]


def in_steps(moments: Moments, span: Span, counted_as: Callable[[str], str]) -> Timeline:
    """A span ends at the newest post, so that an old export can be looked at like a live feed."""
    times = {moment: (datetime.fromisoformat(moment) - _EPOCH) // _SECOND for moment in moments}
    since = max(times.values(), default=0) - _SPANS[span]
    times = {moment: time for moment, time in times.items() if time > since}
    by_length = Counter[int]()
    for moment in times:
        by_length[_LENGTHS[len(moment)]] += sum(moments[moment].values())

    # A few backdated posts are counted by the day, and should not make every step a day long.
    total = by_length.total()
    shortest = max((each for each, n in by_length.items() if n >= _STRAYS * total), default=0)
    room = min(max(total // _POSTS_PER_COLUMN, _FEWEST_COLUMNS), MOST_COLUMNS)
    for step in (each for each in _STEPS if each >= shortest):
        starts = sorted({time // step * step for time in times.values()})
        # A silence takes one column, however long it is.
        if len(starts) + sum(later - start > step for start, later in pairwise(starts)) <= room:
            break

    labels = defaultdict[str, list[int]](lambda: [0] * len(starts))
    places = {start: at for at, start in enumerate(starts)}
    for moment, time in times.items():
        place = places[time // step * step]
        for sense, count in moments[moment].items():
            labels[counted_as(sense)][place] += count
    return Timeline(step, starts, dict(labels))
