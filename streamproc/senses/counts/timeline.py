"""A term's labels over time: by the minute at first, then by the hour, the day and the month.

Ages count back from the term's newest post, so that an old export keeps its detail.

>>> coarsened(["2026-05-01T12:05", "2026-04-30T08:30", "2026-01-02T03", "2020-02-03"])
['2026-05-01T12:05', '2026-04-30T08', '2026-01-02', '2020-02']
"""

import time
from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from streamproc.senses.counts.periods import (
    DAY,
    FURTHEST_AHEAD,
    HOUR,
    MINUTE,
    MONTH,
    UNDATED,
    Moments,
)
from streamproc.senses.labelling.label import Label
from streamproc.senses.summary import UNSURE
from streamproc.text.arrays import Ints

MINUTES_FOR = 6 * 60
# Each longer period, with the age in minutes from which it is used.
_PERIODS = (("h", MINUTES_FOR), ("D", 14 * 24 * 60), ("M", 400 * 24 * 60))
_LENGTHS = (MINUTE, HOUR, DAY, MONTH)
_NO_TIME = np.iinfo(np.int64).min  # what numpy makes of an empty time


def coarsened(moments: Sequence[str]) -> list[str]:
    """The moment that each of a term's moments now belongs to."""
    minutes = _minutes(moments)
    period, _ = _periods(minutes, minutes.max(initial=0))
    return [moment[: _LENGTHS[at]] for moment, at in zip(moments, period.tolist(), strict=True)]


class TimelineCounter:
    """Counts batches of labels. It remembers each term's newest post, to count old ones coarsely.

    A post from the next few hours counts at its arrival. So does one with no time, or with a time
    far ahead, unless the posts that have times are old: then its arrival says nothing of when it
    was written, and it is `undated`.
    """

    def __init__(self) -> None:
        self._newest: dict[str, int] = {}
        self._newest_of_all = _NO_TIME

    def count(self, labels: Sequence[Label], now: float | None) -> dict[str, dict[str, int]]:
        """For each term, its labels by a moment, a space and a sense. A file has no `now`."""
        present = int((now or time.time()) // 60)
        given = _minutes([label.time or "" for label in labels])
        minutes = np.where(
            given > present + FURTHEST_AHEAD // 60, _NO_TIME, given.clip(max=present)
        )
        self._newest_of_all = newest = int(minutes.max(initial=self._newest_of_all))
        if now and (newest == _NO_TIME or newest > present - MINUTES_FOR):
            minutes[minutes == _NO_TIME] = present

        pairs = list(map(attrgetter("term", "sense"), labels))
        kinds = {pair: at for at, pair in enumerate(dict.fromkeys(pairs))}
        kind = np.fromiter(map(kinds.__getitem__, pairs), np.int64, len(pairs))
        latest = np.zeros(len(kinds), np.int64)
        np.maximum.at(latest, kind, minutes)
        for (term, _), minute in zip(kinds, latest.tolist(), strict=True):
            self._newest[term] = max(self._newest.get(term, 0), minute)

        own_newest = np.array([self._newest[term] for term, _ in kinds], np.int64)
        period, starts = _periods(minutes, own_newest[kind])
        codes = np.where(minutes == _NO_TIME, _NO_TIME, starts * len(_LENGTHS) + period)
        distinct, moment = np.unique(codes, return_inverse=True)
        spelt = _spelt(distinct)
        names = [(term, f" {sense or UNSURE}") for term, sense in kinds]
        timelines: dict[str, dict[str, int]] = {term: {} for term, _ in kinds}
        cells, counts = np.unique(kind * len(spelt) + moment, return_counts=True)
        for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
            term, sense = names[cell // len(spelt)]
            timelines[term][spelt[cell % len(spelt)] + sense] = count
        return timelines


def by_moment(entries: dict[str, int]) -> Moments:
    """A term's entries regrouped, oldest first."""
    moments: Moments = {}
    for entry, count in sorted(entries.items()):
        moment, _, sense = entry.partition(" ")
        moments.setdefault(moment, {})[sense] = count
    return moments


def _minutes(times: Sequence[str]) -> Ints:
    return np.array(times, f"S{MINUTE}").astype("datetime64[m]").view(np.int64)


def _periods(minutes: Ints, newest: Ints | np.int64) -> tuple[Ints, Ints]:
    """For each minute since 1970, the place of its period in `_LENGTHS`, and the period's start."""
    period, starts = np.zeros(len(minutes), np.int64), minutes
    for at, (unit, age) in enumerate(_PERIODS, 1):
        # Only whole periods go, so that no hour is there both as itself and as its minutes.
        is_old = minutes < _floor(np.asarray(newest - age), unit)
        period[is_old], starts = at, np.where(is_old, _floor(minutes, unit), starts)
    return period, starts


def _floor(minutes: Ints, unit: str) -> Ints:
    floored = minutes.view("datetime64[m]").astype(f"datetime64[{unit}]")
    return floored.astype("datetime64[m]").view(np.int64)


def _spelt(codes: Ints) -> list[str]:
    starts, periods = np.divmod(codes, len(_LENGTHS))
    times = np.datetime_as_string(starts.view("datetime64[m]")).tolist()
    return [
        UNDATED if code == _NO_TIME else start[: _LENGTHS[period]]
        for code, start, period in zip(codes.tolist(), times, periods.tolist(), strict=True)
    ]
