"""Copies a workbook's sheets to a file, in a child process with a limit on its memory.

The library holds every cell between a sheet's corners, and ends the whole process when it cannot.
So one stray cell, far from the rest, must cost this process and not the one that is reading.
"""

import pickle
import resource
import struct
from contextlib import suppress
from itertools import islice
from typing import IO, Any

FRAME = struct.Struct("<IQ")  # a sheet's index, and the size of the pickled rows that follow
_CELLS_A_FRAME = 100_000


def copy_sheets(path: str, copy_path: str, memory: int) -> str | None:
    """Returns the library's reason if the workbook is damaged."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # The limit is lower already, or the system has none.
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        with (
            open(path, "rb") as file,
            open(copy_path, "wb") as copy,
            CalamineWorkbook.from_filelike(file) as workbook,
        ):
            for index, about in enumerate(workbook.sheets_metadata):
                if about.visible == SheetVisibleEnum.Visible:
                    _copy(index, workbook.get_sheet_by_index(index, load_merged_cells=False), copy)
    except CalamineError as error:
        return str(error)
    return None


def _copy(index: int, sheet: Any, copy: IO[bytes]) -> None:
    if sheet.start is None:
        return
    rows, count = sheet.iter_rows(), _CELLS_A_FRAME // (sheet.total_width + 1) + 1
    while some := [list(map(_as_typed, cells)) for cells in islice(rows, count)]:
        data = pickle.dumps(some)
        copy.write(FRAME.pack(index, len(data)) + data)


def _as_typed(cell: Any) -> Any:
    """A workbook holds 17 as 17.0."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell
