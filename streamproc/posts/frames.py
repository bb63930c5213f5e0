"""pandas, Polars and Arrow frames: a post for each row in, and results beside the rows out."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import narwhals as nw
import numpy as np
from narwhals.exceptions import DuplicateError

from streamproc.errors import StreamprocError
from streamproc.posts.checks import BATCH_POSTS
from streamproc.posts.formats.columns.cells import without_bytes
from streamproc.posts.formats.columns.choice import overrides
from streamproc.posts.formats.columns.names import listed
from streamproc.posts.formats.tables.table import Table
from streamproc.posts.record import Batch, Post, ReadOptions, UnreadableError, for_python

_ROWS_TO_JUDGE = 1_000
_APART = "\0"
_TYPES = {str: nw.String(), float: nw.Float64(), int: nw.Int64(), list: nw.List(nw.String())}

# A column's Python type, and its values.
Column = tuple[type, Sequence[Any]]
# What must be right of each post besides its text and author: nothing, its id, or all of it.
Needs = Literal["text", "ids", "all"]


class Frame:
    """A user's frame, or a series of texts."""

    def __init__(self, frame: nw.DataFrame[Any], options: ReadOptions) -> None:
        self._frame, self._readable = frame, _with_index(frame)
        # Columns go by their names as text, and pandas numbers those that have none.
        names = {f"{role}_column": str(name) for role, name in overrides(options).items()}
        for name in overrides(options).values():
            if not isinstance(name, str) and name not in frame.columns:
                known = listed(map(str, frame.columns))
                raise StreamprocError(f"The frame has no column {name!r}: name one of {known}.")
        self._options = replace(options, **names)  # type: ignore[arg-type]

    @classmethod
    def of(cls, value: Any, options: ReadOptions) -> "Frame | None":
        """None for anything that is no frame or series."""
        try:
            found = nw.from_native(_as_arrow_table(value), pass_through=True, allow_series=True)
        except DuplicateError:
            names = Counter(getattr(value, "column_names", None) or value.columns)
            repeated = listed(str(name) for name, count in names.items() if count > 1)
            raise StreamprocError(
                f"Several columns are called {repeated}: give each a name of its own."
            ) from None
        if isinstance(found, nw.Series):
            name = found.name if isinstance(found.name, str) and found.name else "text"
            return cls(found.alias(name).to_frame(), replace(options, text_column=name))
        if isinstance(found, nw.LazyFrame):
            found = found.collect()
        return cls(found, options) if isinstance(found, nw.DataFrame) else None

    def batches(self, needs: Needs = "all") -> Iterator[tuple[Batch, list[int]]]:
        """Each batch with the row of each of its posts. Rows with no text are passed over."""
        frame, row = self._readable, None
        if not len(frame):
            return
        try:
            table = self._table(needs)
            columns, used = table.columns, table.used()
            texts = [columns.places["text"], columns.title, columns.other_text, table.attached]
            texts_at = [at for at in texts if at is not None]
            for start in range(0, len(frame), BATCH_POSTS):
                batch, rows = Batch(), []
                for row, cells in enumerate(self._rows(start, BATCH_POSTS, used), start):
                    if (
                        any(map(cells.__getitem__, texts_at))
                        and type(post := table.record(cells)) is Post
                    ):
                        batch.posts.append(post)
                        rows.append(row)
                yield batch, rows
        except UnreadableError as error:
            where = "the frame" if row is None else f"row {row}, counting from 0"
            raise StreamprocError(f"Cannot read {where}: {for_python(str(error))}.") from error

    def beside(self, rows: Sequence[int], columns: Mapping[str, Column], prefix: str) -> Any:
        """The frame with these columns added, whose values belong to these rows, in order.

        A row that is not among them has nulls, and one that is several times is repeated. A column
        whose name is taken gets the `prefix`.
        """
        frame = self._frame
        given = np.bincount(np.array(rows, np.int64), minlength=len(frame))
        repeats = np.maximum(given, 1)
        places = np.flatnonzero(np.repeat(given > 0, repeats))
        if len(places) > np.count_nonzero(given):
            frame = frame[np.repeat(np.arange(len(frame)), repeats)]
        taken, added = set(frame.columns), []
        for name, (kind, values) in columns.items():
            while name in taken:
                name = prefix + name
            taken.add(name)
            cells = np.full(len(frame), None, object)
            cells[places] = np.fromiter(values, object, len(values))
            added.append(_series(name, kind, cells.tolist(), frame))
        return frame.with_columns(added).to_native()

    def _table(self, needs: Needs) -> Table:
        """Times are slow to read. Only an id that is made from a post's content needs them."""
        frame = self._readable
        names, starts = list(map(str, frame.columns)), range(0, len(frame), _ROWS_TO_JUDGE)
        rows = (row for at in starts for row in self._rows(at, _ROWS_TO_JUDGE, range(len(names))))
        options = self._options if needs == "all" else replace(self._options, time_column="")
        table = Table(names, options, rows)
        at = table.columns.places.get("id")
        if needs == "ids" and (at is None or not _is_complete(frame[:, at])):
            return self._table("all")
        return table

    def _rows(self, start: int, count: int, used: Container[int]) -> Iterator[list[Any]]:
        part = self._readable[start : start + count]
        nothing = [None] * len(part)
        columns = [
            _values(each) if at in used else nothing for at, each in enumerate(part.iter_columns())
        ]
        return map(list, zip(*columns, strict=True))


def _with_index(frame: nw.DataFrame[Any]) -> nw.DataFrame[Any]:
    """The named levels of a pandas index as columns, since `set_index("id")` is common."""
    if (index := nw.maybe_get_index(frame)) is None:
        return frame
    levels = {
        name: index.get_level_values(at).array
        for at, name in enumerate(index.names)
        if isinstance(name, str) and name not in frame.columns
    }
    wider: nw.DataFrame[Any] = (
        nw.from_native(frame.to_native().assign(**levels)) if levels else frame
    )
    return wider


def _values(column: nw.Series[Any]) -> list[Any]:
    """With None for every library's way of saying that a value is missing."""
    is_text = column.dtype == nw.String  # for which pandas is many times faster by way of NumPy
    values: list[Any] = column.to_numpy().tolist() if is_text else column.to_list()
    missing = column.is_null() | column.is_nan() if column.dtype.is_float() else column.is_null()
    for at in missing.arg_true().to_list():
        values[at] = None
    return without_bytes(values)


def _is_complete(ids: nw.Series[Any]) -> bool:
    is_exact = ids.dtype.is_integer() or (ids.dtype == nw.String and not (ids == "").any())
    return is_exact and not ids.null_count()


def _series(name: str, kind: type, cells: list[Any], frame: nw.DataFrame[Any]) -> nw.Series[Any]:
    backend = frame.implementation
    if backend.is_pandas_like():
        # Through Narwhals, integers beside nulls would become floats, and lists need Arrow.
        dtype = {int: "Int64", float: "float64", list: object}.get(kind)
        index = frame.to_native().index
        native = backend.to_native_namespace().Series(cells, index, dtype, name)
        return _wrapped(native)
    if kind is list and backend.is_polars():
        # Polars makes a series of each list, which takes as long as labelling the post.
        polars = backend.to_native_namespace()
        joined = polars.Series(
            name, [each if each is None else _APART.join(each) for each in cells], polars.String
        )
        lists = joined.str.split(_APART).list.eval(polars.element().filter(polars.element() != ""))
        return _wrapped(lists)
    return nw.new_series(name, cells, _TYPES[kind], backend=backend)


def _wrapped(native: Any) -> nw.Series[Any]:
    series: nw.Series[Any] = nw.from_native(native, series_only=True)
    return series


def _as_arrow_table(value: Any) -> Any:
    """Narwhals takes Arrow's tables and chunked arrays, but not their parts."""
    if type(value).__module__.partition(".")[0] != "pyarrow":
        return value
    import pyarrow  # type: ignore[import-untyped]

    if isinstance(value, pyarrow.Array):
        return pyarrow.chunked_array([value])
    return pyarrow.table(value) if isinstance(value, pyarrow.RecordBatch) else value
