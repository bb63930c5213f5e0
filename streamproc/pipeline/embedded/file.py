"""A file as the input of an embedded run. It is known by its content, so it may be moved."""

import logging
import os
import time
import zlib
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from typing import BinaryIO
from uuid import uuid4

import msgspec
from msgspec import Struct

from streamproc.errors import StreamprocError
from streamproc.pipeline.embedded.source import GATHER_SECONDS, Gathering
from streamproc.pipeline.transport import Checkpoints
from streamproc.posts.files import read_file
from streamproc.posts.formats.source import Bookmark
from streamproc.posts.record import Batch, ReadOptions

log = logging.getLogger(__name__)

_SAMPLED_BYTES = 65_536


class _Progress(Struct, frozen=True):
    """A reader's position, with enough of the file to tell whether it is the same one."""

    position: int = 0
    size: int = 0
    checksum: int = 0

    def is_of(self, file: BinaryIO) -> bool:
        return _checksum(file, self.size) == self.checksum


class FileInput:
    """It is followed as it grows, unless `drain` is set."""

    repeatable = True

    def __init__(self, path: str, reading: ReadOptions, drain: bool) -> None:
        self.name, self.has_ended = os.path.abspath(path), False
        self._path, self._reading, self._follows = path, reading, not drain
        self._checkpoints: dict[str, str] = {}
        # The checkpoint of the file in hand, and how far `_batches` has got in it.
        self._checkpoint, self._progress = "", _Progress()
        self._batches, self._has_caught_up = self._read(), False
        self._fault: Exception | None = None

    def start(self, checkpoints: Mapping[str, str]) -> None:
        self._checkpoints = {
            name: value for name, value in checkpoints.items() if name.startswith("input /")
        }

    def take(self, limit: int) -> tuple[Batch, Checkpoints]:
        if self._fault:
            raise self._fault
        if self._has_caught_up:
            time.sleep(GATHER_SECONDS)
        gathering, reached = Gathering(limit), None
        try:
            while not gathering.is_full():
                batch = next(self._batches)
                self._has_caught_up = batch is None
                if batch is None:
                    self.has_ended = not self._follows
                    break
                gathering.add(batch)
                reached = msgspec.json.encode(self._progress).decode()
        except (StreamprocError, OSError) as fault:
            self._fault = fault  # what came before it is committed first
        if reached is None:
            return gathering.batch, {}
        move = self._checkpoints.get(self._checkpoint, ""), reached
        self._checkpoints[self._checkpoint] = reached
        return gathering.batch, {self._checkpoint: move}

    def end(self) -> None:
        self._follows = False

    def close(self) -> None:
        self._batches.close()

    def _read(self) -> Generator[Batch | None]:
        """None whenever it has caught up, which is always before it turns to another file."""
        while True:
            # Held open, so that its last lines can be read after it has been renamed.
            with open(self._path, "rb") as file:
                yield from self._follow(file)

    def _follow(self, file: BinaryIO) -> Iterator[Batch | None]:
        """Until another file with something in it has taken this one's name."""
        seen, bookmark = None, Bookmark()
        while True:
            own, named = os.fstat(file.fileno()), None
            with suppress(FileNotFoundError):
                named = os.stat(self._path)
            has_name = named is not None and os.path.samestat(own, named)
            if seen != (seen := (own.st_size, own.st_mtime_ns)):
                if not (self._progress.position and self._progress.is_of(file)):
                    self._recognise(file)
                    bookmark = Bookmark()
                path = self._path if has_name else f"/dev/fd/{file.fileno()}"
                growing, checksum = (
                    bookmark if self._follows else None,
                    _checksum(file, own.st_size),
                )
                for batch in read_file(path, self._reading, self._progress.position, growing):
                    self._progress = _Progress(batch.position, own.st_size, checksum)
                    yield batch
            yield None
            if named and named.st_size and not has_name:
                return

    def _recognise(self, file: BinaryIO) -> None:
        """Goes on from the furthest checkpoint of a file that this one starts with."""
        earlier = {
            name: msgspec.json.decode(value, type=_Progress)
            for name, value in self._checkpoints.items()
        }
        same = [name for name, each in earlier.items() if each.size and each.is_of(file)]
        best, own = (
            max(same, key=lambda name: earlier[name].position, default=""),
            f"input {self.name}",
        )
        self._progress = earlier.get(best, _Progress())
        # Another file's checkpoint is left as it is, in case that file comes again.
        if best.partition("//")[0] == own:
            self._checkpoint = best
        else:
            self._checkpoint = f"{own}//{uuid4().hex}" if own in earlier else own
        if best:
            log.info("Going on with %s where it stopped; a new --state starts over", self._path)
        elif own in earlier and os.fstat(file.fileno()).st_size:
            log.warning("%s has been replaced: reading it from its start", self._path)


def _checksum(file: BinaryIO, size: int) -> int:
    """Of both ends of the file's first `size` bytes."""
    length = min(size, _SAMPLED_BYTES)
    return zlib.crc32(b"".join(os.pread(file.fileno(), length, at) for at in (0, size - length)))
