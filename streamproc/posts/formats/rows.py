"""Read a user's small table of something other than posts, such as answers."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from streamproc.posts.files import OLD_EXCEL, ZIP, decode_text, on_disk, opened
from streamproc.posts.formats.columns.cells import exact_id, is_empty
from streamproc.posts.formats.columns.names import name_key
from streamproc.posts.formats.json.documents import FENCE, Scanner
from streamproc.posts.formats.source import Source, split_lines
from streamproc.posts.formats.tables.delimited import layouts
from streamproc.posts.formats.tables.headers import CERTAIN, Row, Score, names_in
from streamproc.posts.formats.tables.sheets import open_sheets
from streamproc.posts.output import unguard
from streamproc.posts.record import ReadOptions, UnreadableError

_JSON = re.compile(rf"\s*(?:{FENCE}\s+)?[{{\[]".encode())

Line = tuple[int, dict[str, Any]]
HeadedRows = tuple[list[str], Iterator[Row]]


def read_rows(
    path: str, required: Sequence[str], ignored: Collection[str] = ()
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield (line number, row) for JSON, CSV or a workbook that has the `required` columns.

    Keys are in lower case without spaces or punctuation, and a missing value is "". Unlike a file
    of posts, this one must be right throughout: a broken line raises StreamprocError. The
    `ignored` columns are dropped before any check.
    """
    with opened(path) as source:
        for line, found in _lines(source, path, required):
            row = {key: v for name, v in found.items() if (key := name_key(name)) not in ignored}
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


def delimited_tables(source: Source, score: Score) -> Iterator[HeadedRows]:
    """The table in a text file, if it has the wanted header."""
    for layout in layouts(source.head, score)[:1]:
        if layout.header.score >= CERTAIN:
            yield _below(layout.header.row, layout.rows(split_lines(source.chunks())))


def workbook_tables(path: str, score: Score) -> Iterator[HeadedRows]:
    """Each sheet that has the wanted header."""
    with open_sheets(path, score) as sheets:
        for header, rows in sheets:
            if header.score >= CERTAIN:
                yield _below(header.row, rows())


def _below(header: Row, rows: Iterable[Row | None]) -> HeadedRows:
    """Without empty rows, or the header again where files were joined."""
    body = (row for row in rows if row and row.line > header.line and row.cells != header.cells)
    return names_in(header.cells), (
        row for row in body if row.cells != ["```"] and not is_empty(row.cells)
    )


def _lines(source: Source, path: str, required: Sequence[str]) -> Iterator[Line]:
    def score(names: list[str]) -> int:
        return CERTAIN * set(required).issubset(map(name_key, names))

    if source.head.startswith((ZIP, OLD_EXCEL)):
        with on_disk(source, path) as workbook:
            yield from _by_name(workbook_tables(workbook, score), required)
        return
    decode_text(source, ReadOptions())
    if _JSON.match(source.head):
        yield from _objects(source)
    else:
        yield from _by_name(delimited_tables(source, score), required)


def _objects(source: Source) -> Iterator[Line]:
    for line, _, value, _ in filter(None, Scanner(source).values()):
        if not isinstance(value, dict):
            problem = value if isinstance(value, UnreadableError) else "not a JSON object"
            raise UnreadableError(f"line {line}: {problem}")
        yield line, value


def _by_name(tables: Iterable[HeadedRows], required: Sequence[str]) -> Iterator[Line]:
    names = None
    for names, rows in tables:
        for row in rows:
            if row.problem or not is_empty(row.cells[len(names) :]):
                cause = "it has more cells than the header: put quotes around a text with a comma"
                raise UnreadableError(f"line {row.line}: {row.problem or cause}")
            cells = [unguard(c.strip()) if isinstance(c, str) else c for c in row.cells]
            yield row.line, dict(zip(names, cells, strict=False))
    if names is None:
        raise UnreadableError(f"it needs a header with the columns {', '.join(required)}")
