"""Write records as JSON Lines, or as a table that opens safely in a spreadsheet."""

import csv
import gzip
import io
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import msgspec

from streamproc.errors import StreamprocError
from streamproc.posts.keeping import EVERY_FIELD

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_NOT_WRITTEN = {".xlsx", ".xls", ".ods", ".parquet", ".zip", ".bz2", ".xz", ".zst"}
_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")
_encode_lines = msgspec.json.Encoder().encode_lines

# A spreadsheet would run the first kind of cell as a formula, and would round the second.
_UNSAFE_CELL = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r]|(?:[0-9]{12,}|0[0-9]+)\Z)")
# What a terminal may obey and JSON need not escape: controls, and marks that reorder a line.
# A pattern is far faster if it starts with one known byte.
_UNESCAPED = [
    re.compile(each)
    for each in (rb"\x7f", rb"\xc2[\x80-\x9f]", rb"\xe2(?:\x80[\xaa-\xae]|\x81[\xa6-\xa9])")
]


class Writer:
    def __init__(self, stream: IO[bytes], path: str | None, columns: Sequence[str]) -> None:
        self._stream = stream
        self._path = path
        self._columns = columns
        self._has_header = False

    def write(self, records: Sequence[msgspec.Struct]) -> None:
        if not records:
            return
        if not self._has_header and EVERY_FIELD in self._columns:
            self._columns = _with_every_field(self._columns, records)
        data = encode_records(self._path, self._columns, records, header=not self._has_header)
        self._has_header = True
        if self._path is None or self._path.startswith(_STREAMS):
            for pattern in _UNESCAPED:
                data = pattern.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), data)
        self._stream.write(data)
        self._stream.flush()

    def finish(self) -> None:
        if not self._has_header:
            self._stream.write(encode_records(self._path, self._columns, [], header=True))


def _own_names(records: Sequence[msgspec.Struct]) -> set[str]:
    return set().union(*{record.__struct_fields__ for record in records})


def _with_every_field(columns: Sequence[str], records: Sequence[msgspec.Struct]) -> list[str]:
    """Gives the first records' fields a column each. Fields that come later share the last."""
    place = columns.index(EVERY_FIELD)
    named = [*columns[:place], *columns[place + 1 :]]
    own = _own_names(records)
    found = (name for record in records for name in getattr(record, "fields", None) or ())
    # A second column of one name is the kept field beside the record's own.
    added = [
        name
        for name in dict.fromkeys(found)
        if name not in named or (name in own and named.count(name) == 1)
    ]
    return [*named, *(name for name in added if name != EVERY_FIELD), EVERY_FIELD]


@contextmanager
def open_output(
    path: str | None, columns: Sequence[str] = (), inputs: Sequence[str] = ()
) -> Iterator[Writer]:
    """Open `path`, or standard output for None or "-", in the format that its name asks for.

    `columns` is a table's header: attributes of the records, then names of kept fields. A file
    takes its place only if the block ends without an error, and may not be one of `inputs`.
    """
    if path is None or path == "-":
        yield Writer(sys.stdout.buffer, None, columns)
        return
    encode_records(path, columns, [], header=True)  # Refuses a format that is not written.
    refuse_input_as_output(path, inputs)
    with replacing(path) as stream:
        writer = Writer(stream, path, columns)
        yield writer
        writer.finish()


def encode_records(
    path: str | None, columns: Sequence[str], records: Sequence[msgspec.Struct], header: bool
) -> bytes:
    """The bytes that add these records to a file of this name. `header` is for its very start."""
    name = (path or "").lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix in _NOT_WRITTEN:
        raise StreamprocError(f"Cannot write {suffix} files: use .jsonl, .jsonl.gz, .csv or .tsv.")
    if suffix in _SEPARATORS:
        data = _table(records, _SEPARATORS[suffix], columns, header)
    else:
        data = _encode_lines(records)
    # Gzip members may follow each other, so the file can be cut back to the end of any call.
    return gzip.compress(data, compresslevel=3, mtime=0) if name.endswith(".gz") else data


def columns_in(path: Path, columns: Sequence[str]) -> Sequence[str]:
    """Those of `columns` that can be added to this file: all, unless it has a header already."""
    name = path.name.lower()
    separator = _SEPARATORS.get(Path(name.removesuffix(".gz")).suffix)
    if not (separator and path.is_file() and path.stat().st_size):
        return columns
    opener = gzip.open if name.endswith(".gz") else open
    with opener(path, "rt", encoding="utf-8-sig", errors="replace", newline="") as file:
        header = {EVERY_FIELD, *map(unguard, next(csv.reader(file, delimiter=separator), []))}
    return [column for column in columns if column in header]


def refuse_input_as_output(path: str, inputs: Sequence[str]) -> None:
    for source in inputs:
        with suppress(OSError):
            status = os.fstat(0) if source == "-" else os.stat(source)
            if os.path.isfile(path) and os.path.samestat(os.stat(path), status):
                raise StreamprocError(f"{path} is also an input: write to another file.")


@contextmanager
def replacing(path: str | Path) -> Iterator[IO[bytes]]:
    """Write beside `path` and move the result over it, so that a failure leaves it as it was."""
    exists = os.path.exists(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.part")
    in_place = (exists and not os.path.isfile(path)) or str(path).startswith(_STREAMS)
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(open(path if in_place else draft, "ab"))
            if not in_place:
                stack.callback(draft.unlink, missing_ok=True)
            if exists and not in_place:
                target.open("ab").close()  # A move would go through even if it is read-only.
                shutil.copymode(target, draft)
        except OSError as error:
            raise StreamprocError(f"Cannot write {path}: {error.strerror}.") from error
        yield stream
        if not in_place:
            stream.flush()
            os.fsync(stream.fileno())
            draft.replace(target)


def unguard(cell: str) -> str:
    """Undo the apostrophe that keeps a cell as text in a spreadsheet."""
    return cell[1:] if cell.startswith("'") and _UNSAFE_CELL.match(cell) else cell


def _table(
    records: Sequence[msgspec.Struct], separator: str, columns: Sequence[str], header: bool
) -> bytes:
    # A name that comes twice is a kept field named like one of the record's own.
    marked = [(name, name in columns[:place]) for place, name in enumerate(columns)]
    own_names = _own_names(records)
    in_columns = {name for name, kept in marked if kept or name not in own_names}
    text = io.StringIO()
    # Text is always quoted, so a spreadsheet that also splits at semicolons keeps it whole.
    table = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    if header:
        text.write("\ufeff")  # Without the mark, Excel reads UTF-8 as Windows-1252.
        names = [f"input_{name}" if kept else name for name, kept in marked]
        table.writerow([_cell("other_fields" if name == EVERY_FIELD else name) for name in names])
    for record in records:
        own = msgspec.structs.asdict(record)
        fields = own.get("fields") or {}
        if EVERY_FIELD in columns:
            own[EVERY_FIELD] = {k: v for k, v in fields.items() if k not in in_columns} or None
        table.writerow(
            [
                _cell(fields.get(name) if kept or name not in own else own[name])
                for name, kept in marked
            ]
        )
    return text.getvalue().encode()


def _cell(value: Any) -> str | float:
    if not isinstance(value, str):
        if value is None or value is msgspec.UNSET:
            return ""
        if isinstance(value, float) or (type(value) is int and abs(value) < 10**11):
            return value
        if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
            value = ", ".join(value)
        else:
            value = msgspec.json.encode(value).decode()
    return f"'{value}" if _UNSAFE_CELL.match(value) else str(value)
