"""Put a time together again whose day, time of day and zone stand in different columns."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from streamproc.posts.formats.columns.names import name_key, words_of
from streamproc.posts.times import first_time

_DAYS = {"date", "datum", "fecha", "дата"}
_CLOCKS = {"time", "zeit", "uhrzeit", "hora", "время"}
_TIME_OF_DAY = re.compile(r"\s*\d\d?[:.]\d\d(?![./-]\d{4})")
_ZONE_IN_NAME = re.compile(r"(?:UTC|GMT) ?[+-]\d\d?(?::?\d\d)?")


class Moment(NamedTuple):
    """The columns of one time. `offset` is a zone given in the header, as in "Date (UTC+2)"."""

    day: int
    clock: int | None = None
    zone: int | None = None
    offset: str = ""
    century: str = ""  # goes before a date that starts with a short year

    def places(self) -> list[int]:
        return [place for place in (self.day, self.clock, self.zone) if place is not None]

    def of(self, row: Sequence[Any]) -> tuple[Any, ...]:
        """The row's time, followed by what to read instead if that cannot be read."""
        day, clock, zone, offset, century = self
        value = f"{century}{row[day]}" if century and row[day] else row[day]
        if clock is not None:
            date = str(value or "").removesuffix(" 00:00:00")
            if not _TIME_OF_DAY.match(str(row[clock])):
                return (row[clock], value) if row[clock] else (value,)
            if date.isdecimal() and len(date) < 9:  # A spreadsheet's number of the day.
                date = (first_time(date) or date)[:10]
            if ":" not in date:
                value = f"{date} {row[clock]}"
            offset = offset if zone is None else str(row[zone] or "")
        return (f"{value} {offset}", value) if offset and value else (value,)


def moments_in(names: Sequence[str]) -> list[Moment]:
    """For each column, the time that it is, or is a part of."""
    zone = next((at for at, name in enumerate(names) if name_key(name) == "timezone"), None)
    offsets = [(_ZONE_IN_NAME.findall(name) or [""])[0].replace(" ", "") for name in names]
    moments = [Moment(place, offset=offset) for place, offset in enumerate(offsets)]
    days = _by_other_words(names, _DAYS)
    for words, clock in _by_other_words(names, _CLOCKS).items():
        if (day := days.get(words)) not in (None, clock) and day is not None:
            moments[day] = moments[clock] = Moment(day, clock, zone, offsets[clock] or offsets[day])
    return moments


def _by_other_words(names: Sequence[str], these: set[str]) -> dict[frozenset[str], int]:
    """The first column that has one of these words, for each set of other words in its name."""
    return {
        frozenset(words) - these - {"utc", "gmt"}: place
        for place, words in reversed([*enumerate(map(words_of, names))])
        if not these.isdisjoint(words)
    }
