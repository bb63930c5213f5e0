"""The inputs of an embedded run. Each gives batches, and a mark from which it can go on."""

import logging
import os
import queue
import threading
import time
import zlib
from contextlib import suppress
from typing import BinaryIO, Protocol

import msgspec
from msgspec import Struct

from streamproc.posts.files import read_file
from streamproc.posts.formats.source import Bookmark
from streamproc.posts.messages import read_messages
from streamproc.posts.record import Batch, ReadOptions

log = logging.getLogger(__name__)

_IDLE_SECONDS, _GATHER_SECONDS = 0.2, 0.1
_SAMPLED_BYTES = 65_536
_MOST_CHARACTERS = 8_000_000


class Input(Protocol):
    name: str
    repeatable: bool
    has_ended: bool

    def start(self, mark: str) -> None: ...

    def take(self, limit: int) -> tuple[Batch, str]:
        """Waits a moment at most. The mark is "" if there is nothing new."""

    def close(self) -> None: ...


class _Place(Struct):
    """A reader's position, with enough of the file to tell whether it is still the same one."""

    position: int = 0
    size: int = 0
    checksum: int = 0


class _Stretch(Struct):
    """What the reader hands over. No `place` means that it has caught up with the file."""

    batch: Batch
    place: _Place | None


class FileInput:
    """A file, followed as it grows unless `drain` is set, or a pipe, which cannot be resumed."""

    def __init__(self, path: str, reading: ReadOptions, drain: bool) -> None:
        self.repeatable = path != "-" and os.path.isfile(path)
        self.name = os.path.abspath(path) if self.repeatable else "pipe"
        self.has_ended = False
        self._path, self._reading = path, reading
        self._follows = self.repeatable and not drain
        self._read = queue.Queue[_Stretch | Exception](4)

    def start(self, mark: str) -> None:
        place = msgspec.json.decode(mark, type=_Place) if mark and self.repeatable else _Place()
        threading.Thread(target=self._read_ahead, args=(place,), daemon=True).start()

    def take(self, limit: int) -> tuple[Batch, str]:
        taken, mark, characters = Batch(), "", 0
        deadline = time.monotonic() + _IDLE_SECONDS
        while taken.size() < limit and characters < _MOST_CHARACTERS:
            try:
                item = self._read.get(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                break
            if isinstance(item, Exception):
                if not mark:
                    raise item
                self._read.put(item)  # what came before the fault is committed first
                break
            if item.place is None:
                self.has_ended = not self._follows
                break
            if not mark:
                deadline = time.monotonic() + (1 if self.repeatable else _GATHER_SECONDS)
            taken.posts += item.batch.posts
            taken.deletions += item.batch.deletions
            taken.dead_letters += item.batch.dead_letters
            characters += sum(len(post.text) for post in item.batch.posts)
            mark = msgspec.json.encode(item.place).decode()
        return taken, mark

    def close(self) -> None:
        pass

    def _read_ahead(self, place: _Place) -> None:
        try:
            if not self.repeatable:
                self._read_to_end(self._path, place)
                return
            while True:
                # Held open, so that its last lines can be read after it has been renamed.
                with open(self._path, "rb") as file:
                    place = self._follow(file, place)
                if not self._follows:
                    return
        except Exception as error:
            self._read.put(error)

    def _follow(self, file: BinaryIO, place: _Place) -> _Place:
        """Until another file with something in it has taken this one's name."""
        if place.position and _checksum(file, place.size) == place.checksum:
            log.info("Going on with %s where it stopped; a new --state starts over", self._path)
        seen, bookmark = None, Bookmark()
        while True:
            own, named = os.fstat(file.fileno()), None
            with suppress(FileNotFoundError):
                named = os.stat(self._path)
            has_name = named is not None and os.path.samestat(own, named)
            if seen != (seen := (own.st_size, own.st_mtime_ns)):
                if _checksum(file, place.size) != place.checksum:
                    log.warning("%s has been replaced: reading it from its start", self._path)
                    place, bookmark = _Place(), Bookmark()
                place = _Place(place.position, own.st_size, _checksum(file, own.st_size))
                path = self._path if has_name else f"/dev/fd/{file.fileno()}"
                place = self._read_to_end(path, place, bookmark if self._follows else None)
            if not self._follows or (named and named.st_size and not has_name):
                return place
            time.sleep(_GATHER_SECONDS)

    def _read_to_end(self, path: str, place: _Place, growing: Bookmark | None = None) -> _Place:
        for batch in read_file(path, self._reading, place.position, growing):
            place = _Place(batch.position, place.size, place.checksum)
            self._read.put(_Stretch(batch, place))
        self._read.put(_Stretch(Batch(), None))
        return place


class FeedInput:
    repeatable = has_ended = False

    def __init__(self, name: str, url: str | None, reading: ReadOptions) -> None:
        self.name, self._url, self._reading = name, url, reading

    def start(self, mark: str) -> None:
        from streamproc.services.feeds.live import open_feed

        self._feed = open_feed(self.name, self._url, msgspec.json.decode(mark or "null"))

    def take(self, limit: int) -> tuple[Batch, str]:
        # Each batch costs several syncs of the disk, so a live feed's events are let gather.
        time.sleep(_GATHER_SECONDS)
        messages, cursor = self._feed.take(limit, _IDLE_SECONDS)
        mark = msgspec.json.encode(cursor).decode() if messages else ""
        return read_messages(messages, self._reading), mark

    def close(self) -> None:
        if hasattr(self, "_feed"):
            self._feed.close()


def _checksum(file: BinaryIO, size: int) -> int:
    """Of both ends of the file's first `size` bytes."""
    length = min(size, _SAMPLED_BYTES)
    return zlib.crc32(b"".join(os.pread(file.fileno(), length, at) for at in (0, size - length)))
