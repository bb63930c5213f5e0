"""Judge by a sample of a column's values which part of a post it may hold.

Each function gives what to add to the score of the column's name, or None to rule it out.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from streamproc.posts.checks import STATUS_LINK
from streamproc.posts.formats.columns.cells import exact_id, is_blank
from streamproc.posts.formats.columns.names import Fit
from streamproc.posts.times import Precision, precision

Values = Sequence[Any]

_ENOUGH = 200  # values, for everything but ids
_FEWEST_CLASHES = 5  # Fewer may be edits.
_NOT_PROSE = re.compile(
    r"[\W\d_]*|https?://\S+|true|false|[\w-]*\d[\w-]*|[\[{]\s*['\"{\]].*", re.I | re.S
)
_SHORT_DATE = re.compile(r"(\d\d)[/.-]\d\d[/.-](\d\d)(?!\d)")
_DATED = re.compile(
    r".{0,25}\d{4}.{0,15}\d:\d\d.{0,25}|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}"
    r"|\d\d?[./]\d\d?[./]\d\d,? \d\d?:\d\d.{0,25}|\d{8}T\d{4}.{0,15}"
)
_TIME_OF_DAY = re.compile(r"\s*(?:[01]?\d|2[0-3])(?::[0-5]\d){1,2}\s*(?:[AP]M)?\s*", re.I)
_TWITTER = re.compile(r"https?://(?:\w+\.)?(?:twitter|x)\.com/")


class Clashes(NamedTuple):
    """How many rows have an id, and have an earlier row's with another text, and author too."""

    filled: int
    other_text: int
    other_author: int


def for_text(values: Values, is_sure: bool) -> float | None:
    filled = _filled(values)
    if not (is_sure or is_prose(values, words=3)):
        return None
    if not filled:
        return -3
    # A value that many rows share is a kind of post, or the post that they all answer.
    variety = len(set(map(str, filled))) / len(values[:_ENOUGH])
    return 3 * (variety - 1) - 4 * _share(filled, lambda value: not _has_words(value))


def is_prose(values: Values, words: int) -> bool:
    """Whether most values have this many words, or as much to say without spaces."""

    def is_long(value: Any) -> bool:
        if not _has_words(value):
            return False
        unspaced = sum(letter >= "\u0e00" for letter in value[:100] if letter.isalpha())
        is_long = len(value.split(None, words)) + unspaced / 2 >= words
        return is_long and not _DATED.fullmatch(value)

    return _share(_filled(values), is_long) > 0.5


def for_id(
    values: Values, texts: Values, authors: Values, links: Values, name: Fit
) -> float | None:
    """An id that different posts share is their parent's, or their author's.

    One that the post's own link names is the service's, and better than a tool's row number.
    """
    named = [
        (exact_id(id), status_in(link)) for id, link in zip(values[:_ENOUGH], links, strict=False)
    ]
    is_linked = _share(named, lambda pair: pair[1] and str(pair[0]) == pair[1]["id"]) > 0.5
    if not (is_linked or name.is_known):
        return None
    filled, other_text, other_author = clashes(values, texts, authors)
    may_be_edits = other_text < 0.3 * filled or name.score >= 10
    if not filled or other_author >= max(_FEWEST_CLASHES, 0.02 * filled):
        return None
    if (other_text >= _FEWEST_CLASHES and not may_be_edits) or (other_text and not name.is_sure):
        return None
    return 3 * (filled / len(values) - 1) - 4 * (other_text > 0.02 * filled) + 4 * is_linked


def clashes(ids: Values, texts: Values, authors: Values) -> Clashes:
    first: dict[str, tuple[Any, Any]] = {}
    filled = other_text = other_author = 0
    for value, text, author in zip(ids, texts, authors, strict=True):
        if (id := exact_id(value)) in (None, ""):
            continue
        filled += 1
        if not isinstance(id, float):  # A rounded id is replaced anyway.
            earlier = first.setdefault(str(id), (text, author))
            other_text += earlier[0] != text
            other_author += earlier[0] != text and earlier[1] != author
    return Clashes(filled, other_text, other_author)


def for_author(values: Values, is_sure: bool) -> float | None:
    filled = [str(value) for value in _filled(values)]
    names = _share(filled, lambda value: len(value.split()) <= 4 and not _DATED.fullmatch(value))
    if not is_sure and (names < 0.9 or _share(filled, _is_flag) > 0.5):
        return None
    if not filled:
        return -3
    if _share(filled, _DATED.fullmatch) > 0.5:
        return None
    # A handle is better than the name that goes with it.
    handles = _share(filled, lambda value: " " not in value.strip() and not value.isdecimal())
    return 3 * (len(filled) / len(values[:_ENOUGH]) - 1) + 0.8 * handles


def for_time(values: Values, is_sure: bool) -> float | None:
    """A time with its zone is better than one without, and that is better than a day."""
    filled = _filled(values)[:20]
    exactness = [precision(value) for value in filled]
    if not is_sure and _share(exactness, bool) < 0.9:
        return None
    scores = {Precision.NONE: -6, Precision.DAY: -3, Precision.LOCAL: -1.5, Precision.EXACT: 0}
    return sum(map(scores.__getitem__, exactness)) / len(filled) if filled else -4


def is_time(value: Any) -> bool:
    """Whether the value is a time beyond doubt, whatever its column is called."""
    return bool(_DATED.fullmatch(str(value)) and precision(value))


def is_dated(values: Values) -> bool:
    return _share(_filled(values)[:20], is_time) > 0.9


def are_days(values: Values) -> bool:
    return _share(_filled(values)[:20], lambda value: precision(value) == Precision.DAY) > 0.7


def are_times_of_day(values: Values) -> bool:
    return _share(_filled(values), lambda value: _TIME_OF_DAY.fullmatch(str(value))) > 0.9


def status_in(value: Any) -> re.Match[str] | None:
    """The author and the id in a link to a tweet."""
    is_link = isinstance(value, str) and _TWITTER.match(value)
    return STATUS_LINK.search(value) if is_link else None


def are_links_to_posts(values: Values) -> bool:
    return _share(values[:_ENOUGH], status_in) > 0.7


def has_year_first(values: Values) -> bool:
    """Whether dates such as 26/05/01 start with the year: it is the end that keeps changing."""
    if not any(_SHORT_DATE.match(str(value)) for value in values[:20]):
        return False
    dates = [_SHORT_DATE.match(str(value)) for value in values if not is_blank(value)]
    starts, ends = ({date[part] for date in dates if date} for part in (1, 2))
    return all(dates) and len(starts) == 1 and len(ends) > 2


def for_detail(values: Values, is_sure: bool) -> float | None:
    filled = _filled(values)
    return 3 * (len(filled) / len(values[:_ENOUGH]) - 1) if is_sure else None


def are_titles(values: Values) -> bool:
    """Whether each row has a title of its own, and not that of the video or thread it is under."""
    filled = _filled(values)
    worded = _share(filled, _has_words) > 0.5
    return not filled or (worded and len(set(map(str, filled))) > 0.6 * len(filled))


def _filled(values: Values) -> list[Any]:
    return [value for value in values[:_ENOUGH] if not is_blank(value)]


def _has_words(value: Any) -> bool:
    return isinstance(value, str) and not _NOT_PROSE.fullmatch(value[:300].strip())


def _is_flag(value: str) -> bool:
    return value.lower() in ("true", "false", "yes", "no", "0", "1")


def _share(values: Values, test: Callable[[Any], object]) -> float:
    return sum(1 for value in values if test(value)) / len(values) if values else 0
