"""A file as the input of an embedded run. It is known by its content, so it may be moved."""

import logging
import os
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from typing import BinaryIO
from uuid import uuid4

import msgspec
from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.pipeline.embedded.earlier_files import rotated_from
from streamproc.pipeline.embedded.progress import (
    Progress,
    furthest_in,
    is_of_file,
    of_files,
    path_of,
)
from streamproc.pipeline.embedded.source import GATHER_SECONDS, Gathering
from streamproc.pipeline.transport import Checkpoints
from streamproc.posts.files import read_file
from streamproc.posts.formats.source import Bookmark
from streamproc.posts.record import Batch, ReadOptions

log = logging.getLogger(__name__)

# While a file grows, all of it is compared again after this many times as long as that last took.
_REST_AFTER_COMPARING = 100


class _Pause(Enum):
    """Ends a delivery, since each has the checkpoint of one file."""

    CAUGHT_UP = auto()
    NEXT_FILE = auto()


class FileInput:
    """It is followed as it grows, unless `drain` is set."""

    repeatable = True

    def __init__(self, path: str, reading: ReadOptions, drain: bool) -> None:
        self.name, self.has_ended = os.path.abspath(path), False
        self._path, self._reading, self._follows = path, reading, not drain
        self._checkpoints: dict[str, str] = {}
        # The checkpoint of the file in hand, and how far `_batches` has got in it.
        self._checkpoint, self._progress = "", Progress()
        self._batches, self._has_caught_up = self._read(), False
        self._fault: Exception | None = None
        self._compare_at = 0.0

    def start(self, checkpoints: Mapping[str, str]) -> None:
        self._checkpoints = {name: value for name, value in checkpoints.items() if is_of_file(name)}

    def take(self, limit: int) -> tuple[Batch, Checkpoints]:
        if self._fault:
            raise self._fault
        if self._has_caught_up:
            time.sleep(GATHER_SECONDS)
        gathering, reached = Gathering(limit), None
        try:
            while not gathering.is_full():
                batch = next(self._batches)
                self._has_caught_up = batch is _Pause.CAUGHT_UP
                if batch is _Pause.NEXT_FILE and reached is None:
                    continue
                if isinstance(batch, _Pause):
                    self.has_ended = self._has_caught_up and not self._follows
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

    def _read(self) -> Generator[Batch | _Pause]:
        while True:
            # Held open, so that its last lines can be read after it has been renamed.
            with open(self._path, "rb") as file:
                yield from self._follow(file)

    def _follow(self, file: BinaryIO) -> Iterator[Batch | _Pause]:
        """Until another file with something in it has taken this one's name."""
        seen, bookmark, is_compared = (-1, 0), Bookmark(), False
        while True:
            own, named = os.fstat(file.fileno()), None
            with suppress(FileNotFoundError):
                named = os.stat(self._path)
            has_name = named is not None and os.path.samestat(own, named)
            is_due, (size, _) = time.monotonic() >= self._compare_at, seen
            if seen != (seen := (own.st_size, own.st_mtime_ns)) or (is_due and not is_compared):
                is_compared = is_due or own.st_size <= size
                if not self._is_same(file, wholly=is_compared):
                    yield from self._finish_rotated(file)
                    self._recognise(file, self._path)
                    bookmark = Bookmark()
                path = self._path if has_name else f"/dev/fd/{file.fileno()}"
                yield from self._read_on(
                    file, path, own.st_size, bookmark if self._follows else None
                )
            yield _Pause.CAUGHT_UP
            if named and named.st_size and not has_name:
                return

    def _finish_rotated(self, successor: BinaryIO) -> Iterator[Batch | _Pause]:
        """The posts that a file gained between its last reading and its rotation."""
        if path := rotated_from(self.name, successor, self._checkpoints):
            with open(path, "rb") as file:
                self._recognise(file, path)
                yield from self._read_on(file, path, os.fstat(file.fileno()).st_size, None)
            yield _Pause.NEXT_FILE

    def _read_on(
        self, file: BinaryIO, path: str, size: int, growing: Bookmark | None
    ) -> Iterator[Batch]:
        progress = self._progress.grown(file, size)
        for batch in read_file(path, self._reading, progress.position, growing):
            posts = progress.posts + len(batch.posts)
            self._progress = progress = replace(progress, position=batch.position, posts=posts)
            yield batch

    def _is_same(self, file: BinaryIO, wholly: bool) -> bool:
        started, progress = time.monotonic(), self._progress
        if not (wholly and progress.position):
            return bool(progress.position) and progress.has_ends_of(file)
        is_same = progress.is_of(file)
        self._compare_at = started + _REST_AFTER_COMPARING * (time.monotonic() - started)
        return is_same

    def _recognise(self, file: BinaryIO, path: str) -> None:
        """Goes on from the furthest checkpoint of a file that this one starts with."""
        earlier, own = self._checkpoints, f"input {self.name}"
        best, self._progress = furthest_in(file, earlier) or ("", Progress(stream=uuid4().hex))
        # Another file's checkpoint is left as it is, in case that file comes again.
        if path_of(best) == self.name:
            self._checkpoint = best
        else:
            self._checkpoint = f"{own}//{uuid4().hex}" if own in earlier else own
        self._note_turn()
        if best:
            log.info("Going on with %s where it stopped; a new --state starts over", path)
        elif own in earlier and os.fstat(file.fileno()).st_size:
            log.warning("%s has been replaced: reading it from its start", path)

    def _note_turn(self) -> None:
        """A term's past is read from all files again, and needs their order and their options."""
        last_turns = {name: each.last_turn() for name, each in of_files(self._checkpoints).items()}
        turns, latest = self._progress.turns, max(last_turns.values(), default=0)
        if not (latest and last_turns.get(self._checkpoint) == latest):
            turns = [*turns, (self._progress.posts, latest + 1)]
        self._progress = replace(self._progress, turns=turns, reading=self._reading)
