"""Turn the rows of any table into posts."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from streamproc.posts.checks import BATCH_BYTES, BATCH_POSTS, checked, deleted_id, repeatable_id
from streamproc.posts.formats.columns.cells import exact_author, exact_id, exact_text, is_empty
from streamproc.posts.formats.columns.choice import SAMPLE_ROWS, choose, overrides
from streamproc.posts.formats.columns.names import (
    LONGEST_NAME,
    ROLES,
    fit,
    listed,
    name_key,
    place_of,
)
from streamproc.posts.formats.json.decoding import embedded
from streamproc.posts.formats.json.envelopes import DELETED_FLAG
from streamproc.posts.formats.tables.headers import CERTAIN, Row, names_in
from streamproc.posts.keeping import EVERY_FIELD, within_limit
from streamproc.posts.output import unguard
from streamproc.posts.platforms import twitter
from streamproc.posts.record import Batch, DeadLetter, Deletion, Post, ReadOptions, UnreadableError
from streamproc.posts.times import AmbiguousDateError, has_day_and_month_first, shows_day_first

_PLAIN_COLUMNS = ("id", "text", "author", "time")
# These tools save a text with the entities that the service wrote.
_ESCAPING_SIGNS = re.compile(
    "tweet|screenname|username|conversationid|fulltext|r(?:aw|endered)content"
)
_AT_SIGNS = re.compile("tweet|twitter|influencer")

log = logging.getLogger(__name__)


def header_score(options: ReadOptions, names: list[str]) -> int:
    """How much a row looks like the header of posts: the number of their parts that it names."""
    names = [name for name in names if len(name) < LONGEST_NAME and not name.endswith(":")]
    named = sum(place_of(name, names) is not None for name in overrides(options).values())
    fits = ((role, fit(role, name)) for role in ROLES for name in names if len(name) < 60)
    return len({role for role, found in fits if found and found.is_sure}) + CERTAIN * named


def has_no_header(header: Sequence[Any], options: ReadOptions) -> bool:
    """Whether the user gives the text column by number, in a table that starts with a post."""
    name = options.text_column or ""
    is_number = name.isdecimal() and name not in header
    return is_number and header_score(ReadOptions(), names_in(header)) < CERTAIN


def rows_below(header: Row, options: ReadOptions, rows: Iterable[Row | None]) -> Iterator[Row]:
    last = 0 if has_no_header(header.cells, options) else header.line
    return (row for row in rows if row and row.line > last)


class Table:
    """Reads rows by their header. Raises UnreadableError if the columns are unclear.

    `sample` is a first pass over the rows, of which only as many are taken as it needs.
    """

    def __init__(
        self, header: Sequence[Any], options: ReadOptions, sample: Iterable[Row | list[Any]] = ()
    ) -> None:
        self._header, names = list(header), names_in(header)
        if has_no_header(header, options):
            self._header, names = [], [str(number + 1) for number in range(len(header))]
        self.width = len(names)
        keys = [name_key(name) for name in names]
        is_plain = set(_PLAIN_COLUMNS).issubset(keys)
        # Others' tables have a "Status" too, so in another letter case it takes more to tell.
        is_own = is_plain and ("status" in names or {"status", "attached"}.issubset(keys))
        self._status = keys.index("status") if is_own else None

        chosen: dict[str, int | None] = {}
        if self._status is not None:  # streamproc's own output, where other columns are kept ones
            chosen = {role: keys.index(role) for role in ROLES if role in keys}
        for role, name in overrides(options).items():
            chosen[role] = _place(name, names) if name else None
        rows = self._whole_rows(sample)
        first = list(islice(rows, SAMPLE_ROWS))
        self.columns = choose(names, first, chosen)
        if "text" not in self.columns.places:
            raise UnreadableError(
                f"cannot tell which column holds the text: pass --text-column with one of "
                f"{listed(names)}, or with its number if there is no header, or --plain-text"
            )
        self._options, self._has_ids = options, "id" in self.columns.places
        self._deleted = names.index(DELETED_FLAG) if DELETED_FLAG in names else None
        self.attached = names.index("attached") if "attached" in names else None
        self._settle_dates(chain(first, rows))

        self._kept = {name: _place(name, names) for name in options.keep if name != EVERY_FIELD}
        if EVERY_FIELD in options.keep:
            self._kept = _by_distinct_name(names) | self._kept
        self._is_escaped = not (is_plain or self.columns.is_reddit) and (
            self.columns.title is not None or any(map(_ESCAPING_SIGNS.search, keys))
        )
        self._at_sign = "@" if not is_plain and any(map(_AT_SIGNS.search, keys)) else ""
        # twarc-csv writes a line break as a backslash and an n.
        self._is_twarc = "conversationid" in keys and "author.username" in names

    def used(self) -> set[int]:
        """The columns whose values matter."""
        others = (at for at in (self._status, self._deleted, self.attached) if at is not None)
        return {*self.columns.used(), *self._kept.values(), *others}

    def read(self, rows: Iterable[Row | None], start: int, body: int = 0) -> Iterator[Batch]:
        """Yield the rows after `start` and `body` in batches. A None among them ends a batch."""
        if not start and (taken := self.columns.described()):
            log.info("Columns: %s.", taken)
        batch, count, start = Batch(), 0, max(start, body)
        above: list[Any] = []
        previous = None
        for row in rows:
            if row is not None and row.end > start:
                batch.position = row.end
                count += 1
                try:
                    if row.problem:
                        raise UnreadableError(row.problem)
                    if isinstance(record := self.record(row.cells), Post):
                        # An edge list has a row for each account that a post mentions.
                        if record != previous or row.cells == above or not self._has_ids:
                            batch.posts.append(record)
                        previous, above = record, row.cells
                    elif record is not None:
                        batch.delete(record)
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

    def record(self, cells: list[Any]) -> Post | Deletion | None:
        """What one row holds, or None if it is empty. Raises UnreadableError."""
        if is_empty(cells) or cells == self._header:  # Files joined together repeat the header.
            return None
        if len(cells) != self.width:
            cells = self._fitted(cells)
        if self._status is not None:
            cells = [unguard(cell) if isinstance(cell, str) else cell for cell in cells]
        post = self.columns.draft(cells)
        post.id = exact_id(post.id)
        if self._status is not None and cells[self._status] == "deleted" and not post.text:
            return Deletion.of(deleted_id(post.id))
        if self._deleted is not None and str(cells[self._deleted]).lower() == "true":
            return Deletion(deleted_id(post.id))
        if isinstance(post.author, str):
            post.author = exact_author(post.author).removeprefix(self._at_sign)
        if post.reply_to is not None:  # twint lists accounts here, not a post.
            post.reply_to = None if str(post.reply_to).startswith("[") else exact_id(post.reply_to)
        post.text = self._text(post.text)
        if self.attached is not None:
            post.attached = embedded(cells[self.attached])
        if self._kept:
            post.fields = within_limit({name: cells[at] for name, at in self._kept.items()}, post)
        post = checked(post, self._options.day_first)
        if not (post.text or post.attached or post.author or post.time or self._status is not None):
            raise UnreadableError("the row has no text")
        if (parent := self.columns.shared_id) is not None:
            post.id = repeatable_id(f"{cells[parent]}\0{post.text}", post.author, post.time)
        return post

    def _whole_rows(self, rows: Iterable[Row | list[Any]]) -> Iterator[list[Any]]:
        for row in rows:
            cells = row if isinstance(row, list) else [] if row.problem else row.cells
            if not is_empty(cells) and cells != self._header:
                yield cells + [None] * (self.width - len(cells))

    def _settle_dates(self, rows: Iterable[list[Any]]) -> None:
        """Look ahead for a date that shows whether the day or the month comes first."""
        places = [at for time in self.columns.times if not time.century for at in time.places()]
        if self._options.day_first is not None or not places:
            return
        matters = False
        for number, cells in enumerate(rows, 1):
            values = [cells[place] for place in places]
            for value in values:
                if (day_first := shows_day_first(value)) is not None:
                    self._options = replace(self._options, day_first=day_first)
                    return
            matters = matters or any(map(has_day_and_month_first, values))
            if number >= SAMPLE_ROWS and not matters:
                return

    def _fitted(self, cells: list[Any]) -> list[Any]:
        if not is_empty(cells[self.width :]) or len(cells) <= self.columns.places["text"]:
            raise UnreadableError(
                f"the row has {len(cells)} cells where the header has {self.width}"
            )
        return cells + [""] * (self.width - len(cells))

    def _text(self, text: Any) -> Any:
        if not isinstance(text, str):  # A spreadsheet makes a number or a date of what it can.
            return text if isinstance(text, dict | list) else "" if text is None else str(text)
        if self._is_twarc:
            text = text.replace("\\n", "\n")
        if self._status is None:
            text = exact_text(text)
        return twitter.unescape(text) if self._is_escaped else text


def in_batches(rows: Iterable[Row], table: Table) -> Iterator[Row | None]:
    """Mark the end of a batch whenever the rows' text comes to a batch's worth."""
    used, size = table.used(), 0
    for row in rows:
        yield row
        for place in used:
            if type(cell := row.cells[place]) is str:
                size += len(cell)
        if size > BATCH_BYTES:
            size = 0
            yield None


def _by_distinct_name(names: list[str]) -> dict[str, int]:
    """A column with no name, or with an earlier one's, goes by its number."""
    places: dict[str, int] = {}
    for place, name in enumerate(names):
        places[name if name and name not in places else f"{name or 'column'}_{place + 1}"] = place
    return places


def _place(name: str, names: list[str]) -> int:
    place = place_of(name, names)
    if place is None and name.isdecimal() and 0 < int(name) <= len(names):
        return int(name) - 1
    if place is None:
        raise UnreadableError(f"there is no column {name!r}: the columns are {listed(names)}")
    return place
