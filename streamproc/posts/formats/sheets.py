"""Read tables that are not text: workbooks and Parquet files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, islice, repeat
from typing import Any

from streamproc.posts.checks import BATCH_BYTES
from streamproc.posts.formats.tables import (
    HEADER_ROWS,
    Row,
    Table,
    find_header,
    has_no_header,
    header_score,
    is_empty,
)
from streamproc.posts.record import Batch, ReadOptions, UnreadableError

_SHEET_STRIDE = 2**32  # A position in a workbook is its sheet's index times this, plus the row.
_PARQUET_ROWS = 1_000


def read_workbook(path: str, options: ReadOptions, start: int) -> Iterator[Batch]:
    """Read every visible sheet that holds posts, in an Excel or OpenDocument workbook."""
    sheets = open_sheets(path, options)
    best = max((sheet.score for sheet in sheets), default=0)
    # A sheet of notes or totals is passed over, if another one looks more like posts.
    tables, problem = [], None
    for sheet in sheets:
        if sheet.score >= min(best, 2):
            try:
                tables.append((sheet, Table(sheet.header, options)))
            except UnreadableError as error:
                problem = problem or error
    if problem and not tables:
        raise problem
    for sheet, table in tables:
        table.settle_dates(row.cells for row in sheet.rows())
        yield from table.read(_in_batches(sheet.rows(), table), max(start, sheet.body_start))


def open_sheets(path: str, options: ReadOptions) -> list["Sheet"]:
    """The visible sheets that are not empty."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with (
            open(path, "rb") as file,
            CalamineWorkbook.from_filelike(file) as workbook,
        ):
            sheets = [
                Sheet(index, workbook.get_sheet_by_index(index, load_merged_cells=False), options)
                for index, about in enumerate(workbook.sheets_metadata)
                if about.visible == SheetVisibleEnum.Visible
            ]
    except CalamineError as error:
        raise UnreadableError(f"cannot open it as a workbook ({error})") from None
    return [sheet for sheet in sheets if sheet.header]


class Sheet:
    def __init__(self, index: int, sheet: Any, options: ReadOptions) -> None:
        self._index = index
        self._sheet = sheet
        self.header: list[Any] = []
        self.body_start = self.score = 0
        if top := list(
            islice((row for row in self.rows() if not is_empty(row.cells)), HEADER_ROWS)
        ):
            header = top[find_header([row.cells for row in top], options)]
            self.header = header.cells
            self.score = header_score(self.header, options)
            self.body_start = 0 if has_no_header(self.header, options) else header.end

    def rows(self) -> Iterator[Row]:
        if self._sheet.start is None:
            return
        for line, cells in enumerate(self._sheet.iter_rows(), 1):
            yield Row(line, self._index * _SHEET_STRIDE + line, list(map(_as_typed, cells)))


def _as_typed(cell: Any) -> Any:
    """A workbook holds 17 as 17.0."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell


def read_parquet(path: str, options: ReadOptions, start: int) -> Iterator[Batch]:
    from arro3 import io

    with open(path, "rb") as file:
        file.seek(-4, os.SEEK_END)
        if file.read() != b"PAR1":
            raise UnreadableError("cannot open it as Parquet: its end is missing")
    with _parquet_errors():
        names = io.read_parquet(path).schema.names
    table = Table(names, options)

    def rows() -> Iterator[Row]:
        used, lines = table.used(), count(1)
        with _parquet_errors():
            for part in io.read_parquet(path, batch_size=_PARQUET_ROWS):
                columns = [
                    part.column(place).to_pylist() if place in used else repeat(None)
                    for place in range(table.width)
                ]
                for cells, line in zip(zip(*columns, strict=False), lines, strict=False):
                    yield Row(line, line, list(cells))

    table.settle_dates(row.cells for row in rows())
    return table.read(_in_batches(rows(), table), start)


@contextmanager
def _parquet_errors() -> Iterator[None]:
    """The library has no error class of its own, and reports some damage as a Rust panic."""
    try:
        yield
    except (GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise UnreadableError(f"cannot read it as Parquet ({error})") from None


def _in_batches(rows: Iterator[Row], table: Table) -> Iterator[Row | None]:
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
