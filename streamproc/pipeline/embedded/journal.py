"""Appends to output files in a way that a crash cannot leave half done."""

import os
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from streamproc.errors import StreamprocError
from streamproc.store.ledger import Ledger

_KNOWN_BYTES = 64


class _Append(Struct):
    """Written down before it is done, with enough to tell these bytes from anyone else's."""

    path: str
    start: int
    length: int
    head: bytes


class Journal:
    """Appends count once the ledger has applied their batch. Until then, a restart undoes them."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def undo(self) -> None:
        """Never cuts a file that has been changed or replaced since."""
        for append in msgspec.json.decode(self._ledger.note() or b"[]", type=list[_Append]):
            if os.path.isfile(append.path):
                with open(append.path, "r+b") as file:
                    extra = file.seek(0, os.SEEK_END) - append.start
                    head = os.pread(file.fileno(), len(append.head), append.start)
                    if 0 < extra <= append.length and append.head.startswith(head):
                        file.truncate(append.start)
                        os.fsync(file.fileno())
        self.keep()

    def keep(self) -> None:
        """Lets the last append stand although it belongs to no batch."""
        self._ledger.set_note(b"")

    def append(self, contents: Mapping[Path, bytes]) -> None:
        notes = [
            _Append(str(path), size_of(path), len(data), data[:_KNOWN_BYTES])
            for path, data in contents.items()
        ]
        self._ledger.set_note(msgspec.json.encode(notes))
        for path, data in contents.items():
            try:
                with path.open("ab") as file:
                    file.write(data)
                    file.flush()
                    if path.is_file():
                        os.fsync(file.fileno())
            except OSError as error:
                self.undo()
                raise StreamprocError(
                    f"Cannot write {path}: {error.strerror}. Run again to go on from here."
                ) from error


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
