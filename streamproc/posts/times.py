"""Times as people and services write them, turned into UTC to the second.

dateparser knows the zones' and the months' names. It takes 500 µs for a time where reading a whole
post takes a few, so it sees each day and each zone once, and numbers are read here.
"""

import logging
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from enum import IntEnum
from functools import cache, lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from streamproc.errors import StreamprocError
from streamproc.posts.record import UnreadableError

_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_UNIX_EPOCH = datetime(1970, 1, 1)
_LONGEST = 100
_LANGUAGES = "en es pt fr de it nl sv da nb fi pl cs ro tr ru uk id ja zh ko"
_SHARED_ZONE_NAMES = ("IST", "CST", "AST", "GST", "AMT")  # Each stands for several zones.
_REGIONS = {"ET": "America/New_York", "CT": "America/Chicago", "PT": "America/Los_Angeles"}

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?")
_NUMERIC_DATE = re.compile(r"(\d{4}|\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?!\d)\.?")
# The time of day and its zone, wherever they stand. Some write 11.35 or 11h35, after the day.
_CLOCK = re.compile(
    r"(?:(?<![\d:])|(?<=/\d{4}:))(?P<hour>\d\d?)"
    r"(?:(?:[:h]|(?<=\d[\s,]\d)\.|(?<=\d[\s,]\d\d)\.|(?<=\d, \d\d)\.)(?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d))?(?:[.,]\d+)?|(?= ?[AaPp]\.?[Mm]\b))"
    r"\s*(?:(?P<half>[AaPp])\.? ?[Mm]\b\.?|Uhr)?\s*"
    r"(?P<zone>(?:UTC|GMT)? ?[+-]\d\d?(?::?\d\d)?(?![\d/-])|Z\b|[A-Z]\w+/[\w/]+|[A-Z]{2,5}\b)?"
)
_BESIDE_DAY = re.compile(r"\(.*\)|\[.*\]|[·@|]|(?<=\d)[T:]|\b(?:at|um|a las|às|à|UTC)\b| - ")
_WORDED_DAY = re.compile(r"\D{0,30}\d{1,4}(?:\D{1,20}\d{1,4}){1,2}\D{0,15}")
_YEAR = re.compile(r"\d{4}|\w{3}-\d\d\b")
_OFFSET = re.compile(r"([+-])(\d\d?):?(\d\d)?")

log = logging.getLogger(__name__)
_warned = False


class AmbiguousDateError(UnreadableError):
    """A date whose day and month could be either way round."""


class Precision(IntEnum):
    NONE = 0
    DAY = 1
    LOCAL = 2  # a time of day in an unknown zone
    EXACT = 3


def first_time(found: Any, day_first: bool | None = None) -> str | None:
    """The time in `found`, or the first readable one if it is a tuple, as 2026-05-01T12:00:00Z.

    A time without a zone is taken as UTC. An unreadable time costs the post nothing but its time.
    """
    global _warned
    unreadable = None
    for value in found if isinstance(found, tuple) else (found,):
        if value is None or value == "":
            continue
        try:
            return _utc(value, day_first)
        except AmbiguousDateError:
            raise
        except (ValueError, OverflowError):
            unreadable = value
    if unreadable is not None and not _warned:
        _warned = True
        log.warning("Cannot read the time %.60r: posts with such times get none.", unreadable)
    return None


def parse_time(text: str, day_first: bool | None = None) -> str:
    """A time that a user typed, in the form of `first_time`. Raises StreamprocError."""
    try:
        return _utc(text, day_first)
    except (ValueError, OverflowError):
        raise StreamprocError(
            f"Cannot read the time {text!r} for sure: write it like 2026-05-01T12:00Z."
        ) from None


def precision(value: Any) -> Precision:
    """How much of a time the value gives."""
    try:
        moment = _moment(value, day_first=True)
    except (ValueError, OverflowError):
        return Precision.NONE
    if moment.tzinfo:
        return Precision.EXACT
    return Precision.DAY if moment.time() == time() else Precision.LOCAL


def has_day_and_month_first(value: Any) -> bool:
    """Whether this is a date like 01/02/2026, in which the order of the two matters."""
    parts = _NUMERIC_DATE.match(value.strip(" \"'")) if isinstance(value, str) else None
    return parts is not None and len(parts[1]) < 4


def shows_day_first(value: Any) -> bool | None:
    """Whether a date such as 25/12/2026 has its day first, or None if it does not show."""
    if not has_day_and_month_first(value):
        return None
    first, second = map(int, re.findall(r"\d+", value)[:2])
    return True if first > 12 else False if second > 12 else None


def _utc(value: Any, day_first: bool | None) -> str:
    if isinstance(value, str) and value[4:17:3] == "--T::" and value[-1] == "Z":
        datetime.fromisoformat(value)
        return value[:19] + "Z"
    moment = _moment(value, day_first)
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC)
    return moment.isoformat()[:19] + "Z"


def _moment(value: Any, day_first: bool | None) -> datetime:
    if isinstance(value, str):
        return _from_text(value.strip().strip("=\"'"), day_first)
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if type(value) in (int, float):
        return _from_number(value)
    raise ValueError(value)


def _from_number(number: float) -> datetime:
    if 10_000 < number < 100_000:
        # No post is older than 1970, so a small number counts from then, as Connect's dates do.
        epoch = (
            _SPREADSHEET_EPOCH if number > (_UNIX_EPOCH - _SPREADSHEET_EPOCH).days else _UNIX_EPOCH
        )
        return epoch + timedelta(seconds=round(number * 86_400))
    if 19_000_000 < number < 21_000_000 or 19e12 < number < 21e12:  # 20260501, 20260501120000
        digits = f"{number:.0f}".ljust(14, "0")
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}")
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 * per_second <= number < 10**10 * per_second:
            return datetime.fromtimestamp(number // per_second, UTC)
    raise ValueError(number)


def _from_text(text: str, day_first: bool | None) -> datetime:
    if len(text) > _LONGEST:
        raise ValueError(text)
    if text[19:26] == " +0000 " and len(text) == 30:  # Twitter's form, which comes in millions
        day = _day(text[:10] + text[25:], day_first)
        return datetime.combine(day, time.fromisoformat(text[11:19]), UTC)
    if _NUMBER.fullmatch(text):
        return _from_number(float(text.replace(",", ".")))
    if "." not in text[10:16]:  # It would take the 11.35 of some tables for a fraction of a second.
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    clock = _CLOCK.search(text)
    if clock is None:
        return datetime.combine(_day(text, day_first), time())
    hour, minute, second, half, zone = clock.groups()
    hour = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
    day = _day(f"{text[: clock.start()]} {text[clock.end() :]}", day_first)
    of_day = time(hour, int(minute or 0), int(second or 0))
    return datetime.combine(day, of_day, _zone(zone) if zone else None)


@lru_cache(1024)
def _zone(name: str) -> tzinfo:
    if offset := _OFFSET.search(name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    if name in ("Z", "UTC", "GMT"):
        return UTC
    if "/" in name or name in _REGIONS:
        try:
            return ZoneInfo(_REGIONS.get(name, name))
        except (LookupError, OSError):
            raise ValueError(name) from None
    from dateparser.timezone_parser import pop_tz_offset_from_string

    found: tzinfo | None = pop_tz_offset_from_string(f"0 {name}")[1]
    if found is None or name in _SHARED_ZONE_NAMES:
        raise ValueError(name)
    return timezone(found.utcoffset(None) or timedelta())


def _day(text: str, day_first: bool | None) -> date:
    if (day := _known_day(text, day_first)) is None:
        raise ValueError(text)
    return day


@lru_cache(2**14)
def _known_day(text: str, day_first: bool | None) -> date | None:
    text = " ".join(_BESIDE_DAY.sub(" ", text).split()).strip(" ,-")
    if parts := _NUMERIC_DATE.fullmatch(text):
        return _numeric_day(parts, day_first)
    with suppress(ValueError):  # Twitter's form is spared the time that the library takes to load.
        return datetime.strptime(text, "%a %b %d %Y").date()
    if not (_WORDED_DAY.fullmatch(text) and _YEAR.search(text) and any(map(str.isalpha, text))):
        return None
    moment: datetime | None = _parser().get_date_data(text).date_obj
    return moment.date() if moment else None


def _numeric_day(parts: re.Match[str], day_first: bool | None) -> date:
    first, second, third = int(parts[1]), int(parts[3]), int(parts[4])
    if len(parts[1]) == 4:
        return date(first, second, third)
    if (shown := shows_day_first(parts[0])) is not None:
        day_first = shown
    elif day_first is None and parts[2] != "." and first != second:
        raise AmbiguousDateError(
            f"the date {parts[0]!r} can be read two ways: pass --day-first or --month-first"
        )
    year = third if third > 99 else 2000 + third
    return date(year, first, second) if day_first is False else date(year, second, first)


@cache
def _parser() -> Any:
    from dateparser.date import DateDataParser

    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    return DateDataParser(languages=_LANGUAGES.split(), settings=settings)
