"""Read a user's small table of something other than posts, such as answers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from streamproc.posts.files import OLD_EXCEL, ZIP, decode_text, on_disk, opened
from streamproc.posts.formats.columns import fold
from streamproc.posts.formats.delimited import SEPARATORS, split_rows
from streamproc.posts.formats.documents import Scanner
from streamproc.posts.formats.sheets import open_sheets
from streamproc.posts.formats.source import Source, split_lines
from streamproc.posts.formats.tables import HEADER_ROWS, Row, exact_id, is_empty
from streamproc.posts.output import unguard
from streamproc.posts.record import ReadOptions, UnreadableError

Line = tuple[int, dict[str, Any]]


def read_rows(path: str, required: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield (line number, row) for JSON, CSV or a workbook that has the `required` columns.

    Keys are in lower case without spaces or punctuation, and a missing value is "". Unlike a file
    of posts, this one must be right throughout: a broken line raises StreamprocError.
    """
    with opened(path) as source:
        for line, found in _lines(source, path, required):
            row = {fold(name): value for name, value in found.items()}
            if "id" in row:
                row["id"] = exact_id(row["id"])
                if isinstance(row["id"], float):
                    raise UnreadableError(
                        f"the id on line {line} was rounded: save the id column as text"
                    )
            cells = {name: "" if value is None else str(value) for name, value in row.items()}
            yield line, dict.fromkeys(required, "") | cells
        if source.damage:
            raise UnreadableError(source.damage)


def _lines(source: Source, path: str, required: Sequence[str]) -> Iterator[Line]:
    if source.head.startswith((ZIP, OLD_EXCEL)):
        with on_disk(source, path) as workbook:
            sheets = open_sheets(workbook, ReadOptions())
        return _below_header((list(sheet.rows()) for sheet in sheets), required)
    decode_text(source, ReadOptions())
    if source.head.lstrip().startswith((b"{", b"[")):
        return _objects(source)
    data = b"".join(source.chunks())
    readings = (list(filter(None, split_rows(split_lines([data]), mark))) for mark in SEPARATORS)
    return _below_header(readings, required)


def _objects(source: Source) -> Iterator[Line]:
    for line, _, value, _ in filter(None, Scanner(source).values()):
        if not isinstance(value, dict):
            problem = value if isinstance(value, UnreadableError) else "not a JSON object"
            raise UnreadableError(f"line {line}: {problem}")
        yield line, value


def _below_header(readings: Iterable[list[Row]], required: Sequence[str]) -> Iterator[Line]:
    """The rows of the first reading, a sheet or a choice of separator, that has the header."""
    for reading in readings:
        rows = (row for row in reading if not is_empty(row.cells))
        for header in islice(rows, HEADER_ROWS):
            names = list(map(str, header.cells))
            if set(required) <= set(map(fold, names)):
                for row in rows:
                    if row.problem or not is_empty(row.cells[len(names) :]):
                        raise UnreadableError(f"line {row.line}: {row.problem or 'too many cells'}")
                    cells = [unguard(c.strip()) if isinstance(c, str) else c for c in row.cells]
                    yield row.line, dict(zip(names, cells, strict=False))
                return
    raise UnreadableError(f"it needs a header with the columns {', '.join(required)}")
