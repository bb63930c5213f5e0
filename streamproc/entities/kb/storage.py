"""The file that holds a knowledge base: named arrays, then a JSON index, then the index's size.

Users have stored this format, so it stays. numpy's own `.npz` would not do in any case: it cannot
be mapped into memory, which is what lets processes share a knowledge base and open it at once.
"""

import mmap
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from streamproc.errors import StreamprocError
from streamproc.text.keys import keys_of

FILE_NAME = "knowledge-base.bin"
FORMAT_VERSION = 1
_MAGIC = b"streamproc kb\n"
_ALIGNMENT = 8


class _Version(msgspec.Struct):
    version: int


class _Index(_Version):
    # Aliases are found by their keys, so a store is of no use once keys are made another way.
    sample_key: int
    language: str
    arrays: dict[str, tuple[str, int, int]]


class StoreWriter:
    """Writes arrays piece by piece, so that none has to fit in memory."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._arrays: dict[str, tuple[str, int, int]] = {}
        stream.write(_MAGIC)

    def add(self, name: str, dtype: DTypeLike, pieces: Iterable[NDArray[Any]]) -> None:
        self._stream.write(bytes(-self._stream.tell() % _ALIGNMENT))
        offset, length = self._stream.tell(), 0
        for piece in pieces:
            self._stream.write(piece.astype(dtype).tobytes())
            length += len(piece)
        self._arrays[name] = (np.dtype(dtype).str, length, offset)

    def finish(self, language: str) -> None:
        index = msgspec.json.encode(_Index(FORMAT_VERSION, _sample_key(), language, self._arrays))
        self._stream.write(index + len(index).to_bytes(8, "little"))


def open_store(folder: Path) -> tuple[str, dict[str, NDArray[Any]]]:
    """A store's language and arrays. They stay valid when the file is replaced."""
    rebuild = f"build it with `streamproc kb build SOURCE... -o {folder}`"
    try:
        with (folder / FILE_NAME).open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if data[: len(_MAGIC)] != _MAGIC:
            raise ValueError("not a store")
        raw = data[-8 - int.from_bytes(data[-8:], "little") : -8]
        if (
            msgspec.json.decode(raw, type=_Version).version != FORMAT_VERSION
            or (index := msgspec.json.decode(raw, type=_Index)).sample_key != _sample_key()
        ):
            raise StreamprocError(
                f"The knowledge base in {folder} is for another version of streamproc: {rebuild}."
            )
        return index.language, {
            name: np.frombuffer(data, dtype, length, offset)
            for name, (dtype, length, offset) in index.arrays.items()
        }
    except (FileNotFoundError, NotADirectoryError) as error:
        raise StreamprocError(f"There is no knowledge base in {folder}: {rebuild}.") from error
    except OSError as error:
        raise StreamprocError(f"Cannot read {folder / FILE_NAME}: {error.strerror}.") from error
    except (ValueError, msgspec.DecodeError) as error:
        raise StreamprocError(f"The knowledge base in {folder} is damaged: {rebuild}.") from error


def _sample_key() -> int:
    return int(keys_of(["São Paulo"])[0])
