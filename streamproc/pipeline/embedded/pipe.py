"""Standard input or a named pipe as the input of an embedded run. Neither can be read again."""

import io
import os
import select
import sys
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from streamproc.pipeline.embedded.source import GATHER_SECONDS, IDLE_SECONDS, Gathering
from streamproc.pipeline.transport import Checkpoints
from streamproc.posts.files import read_file
from streamproc.posts.record import Batch, ReadOptions

_CHECKPOINT = "input pipe"
_LARGEST_PIPE = 2**20
_LINE_SECONDS = 1


class _Endable(io.FileIO):
    """After `end`, it gives what the pipe holds and the rest of that line, and no more."""

    has_read, _is_ending, _is_in_line = False, False, False
    _left = _LARGEST_PIPE

    def end(self) -> None:
        self._is_ending = True

    def readinto(self, buffer: Any, /) -> int:
        while not (self._is_ending or self._is_ready(GATHER_SECONDS)):
            pass
        view = memoryview(buffer)
        if not self._is_ending:
            return self._read(view)
        if self._left and self._is_ready(0):
            size = self._read(view[: self._left])
            self._left = self._left - size if size == len(view) else 0
            return size
        self._left = 0
        self._is_in_line = self._is_in_line and self._is_ready(_LINE_SECONDS)
        return self._read(view[:1]) if self._is_in_line else 0

    def _read(self, view: memoryview) -> int:
        size = super().readinto(view) or 0
        self.has_read |= size > 0
        self._is_in_line = size > 0 and view[size - 1] != ord("\n")
        return size

    def _is_ready(self, seconds: float) -> bool:
        return bool(select.select([self], [], [], seconds)[0])


class PipeInput:
    name, repeatable, has_ended = "pipe", False, False

    def __init__(self, path: str, reading: ReadOptions) -> None:
        if path == "-":
            self._pipe = _Endable(sys.stdin.fileno(), closefd=False)
        else:  # without the flag, opening it would wait for a writer
            self._pipe = _Endable(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
        self._batches = read_file(path, reading, file=io.BufferedReader(self._pipe))
        # The reader blocks for as long as the pipe is silent, and a worker must not.
        self._reader = ThreadPoolExecutor(1, "pipe")
        self._next: Future[Batch | None] | None = None
        self._checkpoint, self._was_stopped = "", False

    def start(self, checkpoints: Mapping[str, str]) -> None:
        self._checkpoint = checkpoints.get(_CHECKPOINT, "")

    def take(self, limit: int) -> tuple[Batch, Checkpoints]:
        gathering, deadline = Gathering(limit), time.monotonic() + IDLE_SECONDS
        while not (gathering.is_full() or self.has_ended):
            self._next = self._next or self._reader.submit(next, self._batches, None)
            if not wait([self._next], max(deadline - time.monotonic(), 0)).done:
                break
            if self._next.exception() and gathering.batch.size():
                break  # what came before the fault is committed first
            # To the reader, a pipe that is ended before its first byte is a mistake.
            is_unused = self._was_stopped and not self._pipe.has_read
            batch, self._next = None if is_unused else self._next.result(), None
            if batch is None:
                self.has_ended = True
            else:
                deadline = min(deadline, time.monotonic() + GATHER_SECONDS)
                gathering.add(batch)
        if not gathering.batch.size():
            return gathering.batch, {}
        old, self._checkpoint = self._checkpoint, str(time.time_ns())
        return gathering.batch, {_CHECKPOINT: (old, self._checkpoint)}

    def end(self) -> None:
        self._was_stopped = True
        self._pipe.end()

    def close(self) -> None:
        self.end()
        self._reader.shutdown()
