"""Read Excel and OpenDocument workbooks."""

import os
import pickle
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, NamedTuple

from streamproc.child import ChildProcess
from streamproc.posts.formats.tables import workbook_process
from streamproc.posts.formats.tables.headers import CERTAIN, Header, Row, Score, find_header
from streamproc.posts.formats.tables.table import Table, header_score, in_batches, rows_below
from streamproc.posts.record import Batch, ReadOptions, UnreadableError

MAX_WORKBOOK_BYTES = 2**30  # unpacked
# What a workbook may take while it is loaded: this much, and so many times its unpacked size.
_MEMORY_BYTES, _MEMORY_TIMES = 400 * 2**20, 16
_SHEET_STRIDE = 2**32  # A position in a workbook is its sheet's index times this, plus the row.


class _Frames(NamedTuple):
    """Where the pickled parts of one sheet are in the copy."""

    copy: IO[bytes]
    sheet: int
    spans: list[tuple[int, int]]

    def __call__(self) -> Iterator[Row]:
        line = 0
        for start, size in self.spans:
            self.copy.seek(start)
            for cells in pickle.loads(self.copy.read(size)):
                line += 1
                yield Row(line, self.sheet * _SHEET_STRIDE + line, cells)


class Sheet(NamedTuple):
    header: Header
    rows: _Frames  # Call it for each pass over them.


def read_workbook(path: str, options: ReadOptions, start: int) -> Iterator[Batch]:
    """Read every visible sheet that holds posts."""
    with open_sheets(path, partial(header_score, options)) as sheets:
        best = max((sheet.header.score for sheet in sheets), default=0)
        # A sheet of notes or totals is passed over, if another one looks more like posts.
        tables, problem = [], None
        for header, rows in sheets:
            if header.score >= min(best, CERTAIN):
                body = partial(rows_below, header.row, options)
                try:
                    tables.append((Table(header.row.cells, options, body(rows())), body(rows())))
                except UnreadableError as error:
                    problem = problem or error
        if problem and not tables:
            raise problem
        for table, posts in tables:
            yield from table.read(in_batches(posts, table), start)


@contextmanager
def open_sheets(path: str, score: Score) -> Iterator[list[Sheet]]:
    """The visible sheets that are not empty. Blocks while the whole workbook is loaded."""
    with tempfile.NamedTemporaryFile(prefix="streamproc-") as copy:
        _copy_sheets(path, copy.name)
        spans = defaultdict(list)
        while frame := copy.read(workbook_process.FRAME.size):
            sheet, size = workbook_process.FRAME.unpack(frame)
            spans[sheet].append((copy.tell(), size))
            copy.seek(size, os.SEEK_CUR)
        sheets = [_Frames(copy, *each) for each in spans.items()]
        yield [Sheet(header, rows) for rows in sheets if (header := find_header(rows(), score))]


def _copy_sheets(path: str, copy: str) -> None:
    size = os.path.getsize(path)
    if zipfile.is_zipfile(path):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist())
    if size > MAX_WORKBOOK_BYTES:
        raise UnreadableError("the workbook is over 1 GiB unpacked: save it as CSV")
    memory = _MEMORY_BYTES + _MEMORY_TIMES * size
    with tempfile.TemporaryFile() as errors:
        child = ChildProcess("workbook", niceness=0, errors=errors)
        try:
            cause = child.call(f"{workbook_process.__name__}:copy_sheets", path, copy, memory)
        except Exception as error:  # The library may also end the process, and say why.
            errors.seek(0)
            cause = f"{errors.read().decode(errors='replace').strip()}\n{error!r}".strip()
            if "memory" in cause.lower():
                raise UnreadableError(
                    f"its cells are spread too widely to load in {memory / 2**20:,.0f} MiB: delete "
                    "any stray cell far below or beside the table, or save it as CSV"
                ) from None
        finally:
            child.stop()
    if cause:
        raise UnreadableError(f"cannot open it as a workbook ({cause.splitlines()[-1]})")
