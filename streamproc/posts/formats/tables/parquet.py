"""Read Parquet files."""

import os
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, islice, repeat
from typing import Any

from streamproc.posts.formats.tables.headers import Row
from streamproc.posts.formats.tables.table import Table, in_batches
from streamproc.posts.record import Batch, ReadOptions, UnreadableError

_PARQUET_ROWS = 1_000


def read_parquet(path: str, options: ReadOptions, start: int) -> Iterator[Batch]:
    from arro3 import io

    with open(path, "rb") as file:
        file.seek(-4, os.SEEK_END)
        if file.read() != b"PAR1":
            raise UnreadableError("cannot open it as Parquet: its end is missing")
    with _parquet_errors():
        names = io.read_parquet(path).schema.names

    def rows(used: Container[int] | None) -> Iterator[Row]:
        lines = count(1)
        with _parquet_errors():
            for part in io.read_parquet(path, batch_size=_PARQUET_ROWS):
                columns = [_values(part, place, used) for place in range(len(names))]
                cells = islice(zip(*columns, strict=False), part.num_rows)
                yield from (
                    Row(line, line, list(row)) for row, line in zip(cells, lines, strict=False)
                )

    table = Table(names, options, rows(None))
    return table.read(in_batches(rows(table.used()), table), start)


def _values(part: Any, place: int, used: Container[int] | None) -> Iterable[Any]:
    """A column's values if it is used. Until that is known, those of any that Python can hold."""
    if used is None:
        with suppress(UnreadableError), _parquet_errors():
            return list(part.column(place).to_pylist())
    elif place in used:
        return list(part.column(place).to_pylist())
    return repeat(None)


@contextmanager
def _parquet_errors() -> Iterator[None]:
    """The library has no error class of its own, and reports some damage as a Rust panic."""
    try:
        yield
    except (GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise UnreadableError(f"cannot read it as Parquet ({error})") from None
