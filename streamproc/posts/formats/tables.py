"""Turn the rows of any table into posts: find the header, then read each row by it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from streamproc.posts.checks import BATCH_POSTS, checked, deleted_id
from streamproc.posts.formats.columns import Columns, count_usual, fold, listed, overrides, place_of
from streamproc.posts.output import unguard
from streamproc.posts.platforms import twitter
from streamproc.posts.record import Batch, DeadLetter, Deletion, Post, ReadOptions, UnreadableError
from streamproc.posts.times import AmbiguousDateError, has_day_and_month_first, shows_day_first

HEADER_ROWS = 50  # The header is looked for among this many rows that are not empty.

_PLAIN_COLUMNS = {"id", "text", "author", "time"}
_OUTPUT_COLUMNS = {*_PLAIN_COLUMNS, "status"}
_TWITTER_SIGNS = re.compile(
    "tweet|screenname|username|conversationid|fulltext|r(?:aw|endered)content"
)
# snscrape's author, once pandas has written it: a Python dict, or a link to the profile.
_USER_CELL = re.compile(r"(?:\{.{0,80}'username': '|https://(?:twitter|x)\.com/)(\w+)")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
_DRESSED_NUMBER = re.compile(r"""(?:'|=")?(\d+)(?:[.,]0|")?""")
_NO_VALUE = {"na", "n/a", "#n/a", "nan", "null", "none", "-"}


class Row(NamedTuple):
    """`end` is the position after the row. `problem` says why it could not be split up."""

    line: int
    end: int
    cells: list[Any]
    problem: str | None = None


def header_score(cells: Sequence[Any], options: ReadOptions) -> int:
    """How much a row looks like a header: the number of names in it that are known."""
    names = [cell for cell in cells if isinstance(cell, str) and len(cell) < 200]
    named = sum(place_of(name, names) is not None for name in overrides(options).values())
    return count_usual(names) + 2 * named


def find_header(rows: Sequence[Sequence[Any]], options: ReadOptions) -> int:
    """The index of the header among a table's first rows, below any title or notes."""
    widths = [sum(cell not in ("", None) for cell in row) for row in rows]
    scores = [header_score(row, options) for row in rows]
    best = scores.index(max(scores))
    if scores[best] > 1:
        return best
    # One known word may as well be a title or a value. The header is then the first full row.
    common = max(widths, key=lambda width: (widths.count(width), width))
    if common == 1 and scores[best]:
        return best
    return next(index for index, width in enumerate(widths) if width >= common)


def has_no_header(header: Sequence[Any], options: ReadOptions) -> bool:
    """Whether the user gives the text column by number, in a table that starts with a post."""
    name = options.text_column or ""
    return name.isdecimal() and name not in header and count_usual(map(str, header)) < 2


class Table:
    """Reads rows by their header. Raises UnreadableError if the columns are unclear."""

    def __init__(self, header: Sequence[Any], options: ReadOptions) -> None:
        self._header = list(header)
        names = [str(cell).strip() for cell in header]
        if has_no_header(header, options):
            self._header, names = [], [str(number + 1) for number in range(len(header))]
        chosen = {role: _place(name, names) for role, name in overrides(options).items()}
        self._columns = Columns(names, chosen)
        if "text" not in self._columns.places:
            raise UnreadableError(
                f"cannot tell which column holds the text: pass --text-column with one of "
                f"{listed(names)}, or with its number if there is no header, or --plain-text"
            )
        self._kept = {name: _place(name, names) for name in options.keep}
        self._options = options
        self.width = len(names)
        folded = set(map(fold, names))
        self._status = names.index("status") if _OUTPUT_COLUMNS.issubset(names) else None
        self._is_escaped = not _PLAIN_COLUMNS.issubset(folded) and any(
            map(_TWITTER_SIGNS.search, folded)
        )
        # twarc-csv writes a line break as a backslash and an n.
        self._is_twarc = "conversationid" in folded and "author.username" in names

    def used(self) -> set[int]:
        """The columns whose values matter."""
        status = () if self._status is None else (self._status,)
        return {*self._columns.used(), *self._kept.values(), *status}

    def settle_dates(self, sample: Iterable[Sequence[Any]]) -> None:
        """Look ahead for a date that shows whether the day or the month comes first."""
        places = self._columns.times
        if self._options.day_first is not None or not places:
            return
        matters = False
        for number, cells in enumerate(sample):
            values = [cells[place] for place in places if place < len(cells)]
            for value in values:
                if (day_first := shows_day_first(value)) is not None:
                    self._options = replace(self._options, day_first=day_first)
                    return
            matters = matters or any(map(has_day_and_month_first, values))
            if number > 20 * HEADER_ROWS and not matters:
                return

    def read(self, rows: Iterable[Row | None], start: int) -> Iterator[Batch]:
        """Yield the rows after `start` in batches. A None among the rows ends a batch."""
        batch, count = Batch(), 0
        for row in rows:
            if row is not None and row.end > start:
                batch.position = row.end
                count += 1
                try:
                    self._add(row, batch)
                except AmbiguousDateError as error:
                    raise UnreadableError(f"on line {row.line}, {error}") from None
                except UnreadableError as error:
                    raw = ",".join(map(str, row.cells)).encode(errors="surrogateescape")
                    batch.dead_letters.append(DeadLetter(row.line, str(error), raw))
            if count >= (1 if row is None else BATCH_POSTS):
                yield batch
                batch, count = Batch(), 0
        if count:
            yield batch

    def _add(self, row: Row, batch: Batch) -> None:
        cells = row.cells
        if row.problem:
            raise UnreadableError(row.problem)
        if is_empty(cells) or cells == self._header:  # Files joined together repeat the header.
            return
        if len(cells) != self.width:
            cells = self._fitted(cells)
        if self._status is not None:
            cells = [unguard(cell) if isinstance(cell, str) else cell for cell in cells]
        post = self._columns.draft(cells)
        post.id, post.reply_to = exact_id(post.id), exact_id(post.reply_to)
        if self._status is not None and cells[self._status] == "deleted" and not post.text:
            batch.delete(Deletion(deleted_id(post.id)))
            return
        if isinstance(post.author, str):
            user = _USER_CELL.match(post.author)
            post.author = user[1] if user else post.author.strip()
        if str(post.reply_to).startswith("["):  # twint lists accounts here, not a post.
            post.reply_to = None
        post.text = self._text(post)
        if self._kept:
            post.fields = {name: cells[place] for name, place in self._kept.items()}
        post = checked(post, self._options.day_first)
        if not (post.text or post.author or post.time or self._status is not None):
            raise UnreadableError("the row has no text")
        batch.posts.append(post)

    def _fitted(self, cells: list[Any]) -> list[Any]:
        if not is_empty(cells[self.width :]) or len(cells) <= self._columns.places["text"]:
            raise UnreadableError(
                f"the row has {len(cells)} cells where the header has {self.width}"
            )
        return cells + [""] * (self.width - len(cells))

    def _text(self, post: Post) -> Any:
        text: Any = post.text
        if not isinstance(text, str):  # A spreadsheet makes a number or a date of what it can.
            return text if isinstance(text, dict | list) else "" if text is None else str(text)
        if self._is_twarc:
            text = text.replace("\\n", "\n")
        return twitter.unescape(text) if self._is_escaped else text


def is_empty(cells: Sequence[Any]) -> bool:
    for cell in cells:
        if cell is not None and (not isinstance(cell, str) or cell.strip()):
            return False
    return True


def _place(name: str, names: list[str]) -> int:
    place = place_of(name, names)
    if place is None and name.isdecimal() and 0 < int(name) <= len(names):
        return int(name) - 1
    if place is None:
        raise UnreadableError(f"there is no column {name!r}: the columns are {listed(names)}")
    return place


def exact_id(cell: Any) -> Any:
    """An id without what spreadsheets add to numbers. A rounded one becomes the float it is."""
    if not isinstance(cell, str) or cell.isdecimal():
        return cell
    cell = cell.strip()
    if number := _DRESSED_NUMBER.fullmatch(cell):
        return number[1]
    if _ROUNDED.fullmatch(cell):
        return max(float(cell.replace(",", ".")), 1e15)
    return None if cell.lower() in _NO_VALUE else cell
