"""Read CSV and its relatives, and tell them from plain text."""

import csv
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from streamproc.posts.checks import BATCH_BYTES, MAX_MESSAGE_BYTES, NOT_UTF8, TOO_LARGE
from streamproc.posts.formats.source import Block, Source, split_lines
from streamproc.posts.formats.tables.headers import CERTAIN, Header, Row, Score, find_header
from streamproc.posts.formats.tables.table import Table, has_no_header, header_score, rows_below
from streamproc.posts.record import Batch, ReadOptions

_SEPARATORS = ",;\t|"
_LAYOUT_BYTES = 2**19


@dataclass(frozen=True, slots=True)
class Layout:
    separator: str
    header: Header

    @property
    def agreement(self) -> float:
        """The share of the first rows that are as wide as the header."""
        body, width = self.header.body, len(self.header.row.cells)
        return sum(len(row.cells) == width for row in body) / len(body) if body else 1

    def rows(self, blocks: Iterator[Block], growing: bool = False) -> Iterator[Row | None]:
        names = self.header.row.cells
        padded = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
        return split_rows(blocks, self.separator, len(names), padded, growing)


def layouts(head: bytes, score: Score) -> list[Layout]:
    """The table that each separator would make of a file, best first."""

    def rank(layout: Layout) -> tuple[int, float, int]:
        width = len(layout.header.row.cells)
        return layout.header.score, layout.agreement if width > 1 else 0.5, width

    found = [
        Layout(mark, header)
        for mark in _SEPARATORS
        if (header := find_header(split_rows(split_lines([head[:_LAYOUT_BYTES]]), mark), score))
    ]
    return sorted(found, key=rank, reverse=True)


def find_layout(head: bytes, options: ReadOptions, named_table: bool) -> Layout | None:
    """The separator and header of a table of posts, or None for plain text."""
    found = layouts(head, partial(header_score, options))
    return next(
        (each for each in found if named_table or options.text_column or _is_table(each)), None
    )


def _is_table(layout: Layout) -> bool:
    """Whether a file that is not named as a table is one all the same."""
    row, score, above, body = layout.header
    if len(row.cells) == 1:
        return not above and row.cells[0].strip().lower() == "text"
    if score >= CERTAIN:
        return layout.agreement >= 0.5
    # Unlike prose with a comma in every line, a header has short names and no space before them.
    names = all(len(name.split()) <= 3 and not name.startswith(" ") for name in row.cells)
    return not above and names and layout.agreement > 0.9 and len(body) >= 2 - score


def read_delimited(
    source: Source, layout: Layout, options: ReadOptions, start: int
) -> Iterator[Batch]:
    header = layout.header.row
    head = split_lines(source.head_chunks())
    table = Table(header.cells, options, rows_below(header, options, layout.rows(head)))
    body = 0 if has_no_header(header.cells, options) else header.end
    blocks = source.lines(max(start, body), is_whole=lambda _: False)
    return table.read(layout.rows(blocks, source.is_growing), start, body)


class _Lines:
    """Feeds the csv module, and remembers a row's lines so that they can be read again."""

    def __init__(self, blocks: Iterator[Block]) -> None:
        self._blocks = blocks
        self.waiting: deque[bytes] = deque()
        self.taken: list[bytes] = []
        self.number = self.offset = 0  # of the next line
        self.ran_out = False

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if not self.waiting:
            block = next(self._blocks, None)
            if block is None:
                self.ran_out = True
                raise StopIteration
            self.waiting.extend(block.lines)
            self.number, self.offset = block.first, block.end - sum(map(len, block.lines))
        line = self.waiting.popleft()
        self.taken.append(line)
        self.number += 1
        self.offset += len(line)
        return line.decode(errors="surrogateescape")

    def keep_only_first(self) -> None:
        while len(self.taken) > 1:
            self.waiting.appendleft(self.taken.pop())
            self.number -= 1
            self.offset -= len(self.waiting[0])


def split_rows(
    blocks: Iterator[Block],
    separator: str,
    width: int | None = None,
    padded: bool = False,
    growing: bool = False,
) -> Iterator[Row | None]:
    """Yield rows, and None at the end of each block. A stray quote costs at most its own line."""
    lines = _Lines(blocks)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=padded)
    flushed = 0
    while True:
        problem = None
        try:
            cells = next(reader, None)
            if cells is None:
                return
        except csv.Error:
            if growing and lines.ran_out:
                return
            lines.keep_only_first()
            cells, problem = _split_unquoted(lines.taken[0], separator, width)
        if width == 1 and len(cells) > 1:
            cells = [separator.join(cells).rstrip(separator)]
        raw = b"".join(lines.taken)
        try:
            raw.decode()
        except UnicodeDecodeError:
            problem = NOT_UTF8
        end = lines.offset - len(raw) + len(raw.rstrip(b"\r\n"))
        yield Row(lines.number - len(lines.taken), end, cells, problem)
        lines.taken.clear()
        if not lines.waiting or lines.offset - flushed > BATCH_BYTES:
            flushed = lines.offset
            yield None


def _split_unquoted(line: bytes, separator: str, width: int | None) -> tuple[list[str], str | None]:
    """Read a line whose quotes are not CSV's, as in a TSV written without any quoting."""
    text = line.decode(errors="surrogateescape").rstrip("\r\n")
    if len(line) > MAX_MESSAGE_BYTES:
        return [text[:1000]], TOO_LARGE
    cells = [text] if width == 1 else text.split(separator)
    if max(map(len, cells)) > csv.field_size_limit():
        return cells, f"a cell is longer than {csv.field_size_limit():,} characters"
    if len(cells) == width and (separator == "\t" or text.count('"') % 2 == 0):
        return cells, None
    return cells, "a quotation mark is out of place or never closed"
