"""Read Parquet files."""

import os
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, islice, repeat
from typing import Any

import msgspec

from streamproc.posts.formats.columns.cells import without_bytes
from streamproc.posts.formats.tables.headers import Row
from streamproc.posts.formats.tables.table import Table, in_batches
from streamproc.posts.record import Batch, ReadOptions, UnreadableError

_PARQUET_ROWS = 1_000


class _Range(msgspec.Struct):
    start: int
    step: int
    name: str | None = None


class _Pandas(msgspec.Struct):
    index_columns: list[str | _Range] = []


def read_parquet(path: str, options: ReadOptions, start: int) -> Iterator[Batch]:
    from arro3 import io

    with open(path, "rb") as file:
        file.seek(-4, os.SEEK_END)
        if file.read() != b"PAR1":
            raise UnreadableError("cannot open it as Parquet: its end is missing")
    with _parquet_errors():
        schema = io.read_parquet(path).schema
        names, ranges = schema.names, _named_ranges(schema.metadata.get(b"pandas", b"{}"))

    def rows(used: Container[int] | None) -> Iterator[Row]:
        lines, counters = count(1), [count(each.start, each.step) for each in ranges]
        with _parquet_errors():
            for part in io.read_parquet(path, batch_size=_PARQUET_ROWS):
                columns = [_values(part, place, used) for place in range(len(names))]
                cells = islice(zip(*columns, *counters, strict=False), part.num_rows)
                yield from (
                    Row(line, line, list(row)) for row, line in zip(cells, lines, strict=False)
                )

    table = Table([*names, *(each.name or "" for each in ranges)], options, rows(None))
    return table.read(in_batches(rows(table.used()), table), start)


def _named_ranges(metadata: bytes) -> list[_Range]:
    """pandas writes an index of evenly spaced numbers, such as ids, in the metadata alone."""
    with suppress(msgspec.DecodeError):
        index = msgspec.json.decode(metadata, type=_Pandas).index_columns
        return [each for each in index if isinstance(each, _Range) and each.name]
    return []


def _values(part: Any, place: int, used: Container[int] | None) -> Iterable[Any]:
    """A column's values if it is used. Until that is known, those of any that Python can hold."""
    if used is None:
        with suppress(UnreadableError), _parquet_errors():
            return without_bytes(part.column(place).to_pylist())
    elif place in used:
        return without_bytes(part.column(place).to_pylist())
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
