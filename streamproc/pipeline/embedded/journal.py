"""Appends to output files in a way that a crash cannot leave half done."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from streamproc.errors import StreamprocError
from streamproc.store.ledger.ledger import Ledger

_KNOWN_BYTES = 64


class _Append(Struct):
    """Written down before it is done, with enough to tell these bytes from anyone else's.

    `path` is relative to the state folder, which may be moved, except for the output's.
    """

    path: str
    start: int
    length: int
    head: bytes

    def undo(self, path: Path) -> bool:
        """Never cuts a file that has been changed or replaced since."""
        if not path.is_file():
            return False
        with path.open("r+b") as file:
            extra = file.seek(0, os.SEEK_END) - self.start
            head = os.pread(file.fileno(), len(self.head), self.start)
            if is_own := 0 < extra <= self.length and self.head.startswith(head):
                file.truncate(self.start)
                os.fsync(file.fileno())
        return is_own


class Journal:
    """Appends count once the ledger has applied their batch. Until then, a restart undoes them."""

    def __init__(
        self, ledger: Ledger, state: Path, output: Path | None, last_output: Path | None = None
    ) -> None:
        self._ledger, self._state, self._output = ledger, state, output
        self._outputs = [path for path in (output, last_output) if path]

    def undo(self) -> None:
        for append in msgspec.json.decode(self._ledger.note() or b"[]", type=list[_Append]):
            # The output may have been moved, or this run may have another.
            is_output = os.path.isabs(append.path)
            any(map(append.undo, self._outputs if is_output else [self._state / append.path]))
        self.keep()

    def keep(self) -> None:
        """Lets the last append stand although it belongs to no batch."""
        self._ledger.set_note(b"")

    def append(self, parts: Iterable[Mapping[Path, bytes]]) -> None:
        """Blocks until all is on disk. Raises StreamprocError, after undoing it, if that fails."""
        notes: dict[Path, _Append] = {}
        for part in parts:
            for path, data in part.items():
                name = path if path == self._output else path.relative_to(self._state)
                notes.setdefault(path, _Append(str(name), size_of(path), 0, data[:_KNOWN_BYTES]))
                notes[path].length += len(data)
            self._ledger.set_note(msgspec.json.encode([*notes.values()]))
            for path, data in part.items():
                self._write(path, data)

    def _write(self, path: Path, data: bytes) -> None:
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
