"""How far a file has been read, in a checkpoint that also tells the file by its content."""

import os
import zlib
from collections.abc import Mapping
from typing import BinaryIO

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from streamproc.posts.record import ReadOptions

_END_BYTES, _READ_BYTES = 65_536, 1 << 20


class Progress(Struct, frozen=True):
    """A reader's `position` in a file that then had `size` bytes.

    `checksum` is of both ends of those bytes, which is quick, and `whole` of them all. So many
    `posts` lie between `counted_from` and `position`. `stream` names the content, under any path.
    `turns` has, for each time that the run turned to this file from another, the `posts` by then
    and the turn's number among all files. Release 0.2.0 wrote only the first three fields.
    """

    position: int = 0
    size: int = 0
    checksum: int = 0
    whole: int | None = None
    posts: int = 0
    counted_from: int = 0
    stream: str = ""
    turns: list[tuple[int, int]] = []
    reading: ReadOptions | None = None

    def turn_of(self, post: int) -> int:
        """The turn in which the post with this number was read, or 0 if 0.2.0 read it."""
        return next((turn for start, turn in reversed(self.turns) if start <= post), 0)

    def last_turn(self) -> int:
        return self.turn_of(self.posts)

    def has_ends_of(self, file: BinaryIO) -> bool:
        return _of_ends(file, self.size) == self.checksum

    def is_of(self, file: BinaryIO) -> bool:
        """Whether the file still starts with those bytes. It may read them all."""
        return self.has_ends_of(file) and (
            self.whole is None or _of_stretch(file, 0, self.size, 0) == self.whole
        )

    def grown(self, file: BinaryIO, size: int) -> "Progress":
        """For the same file, now that it has this size."""
        start = 0 if self.whole is None else self.size
        whole = _of_stretch(file, start, size, self.whole or 0)
        return replace(self, size=size, checksum=_of_ends(file, size), whole=whole)


def read_progress(name: str, checkpoint: str) -> Progress:
    found = msgspec.json.decode(checkpoint, type=Progress)
    return found if found.stream else replace(found, counted_from=found.position, stream=name)


def of_files(checkpoints: Mapping[str, str]) -> dict[str, Progress]:
    return {x: read_progress(x, value) for x, value in checkpoints.items() if is_of_file(x)}


def furthest_in(file: BinaryIO, checkpoints: Mapping[str, str]) -> tuple[str, Progress] | None:
    """Of the checkpoints of files that this one starts with, the furthest and its name."""
    files = sorted(of_files(checkpoints).items(), key=lambda each: each[1].position, reverse=True)
    return next(((name, each) for name, each in files if each.size and each.is_of(file)), None)


def is_of_file(checkpoint_name: str) -> bool:
    return checkpoint_name.startswith("input /")


def path_of(checkpoint_name: str) -> str:
    return checkpoint_name.removeprefix("input ").partition("//")[0]


def _of_ends(file: BinaryIO, size: int) -> int:
    length = min(size, _END_BYTES)
    return zlib.crc32(b"".join(os.pread(file.fileno(), length, at) for at in (0, size - length)))


def _of_stretch(file: BinaryIO, start: int, end: int, checksum: int) -> int:
    for at in range(start, end, _READ_BYTES):
        checksum = zlib.crc32(os.pread(file.fileno(), min(_READ_BYTES, end - at), at), checksum)
    return checksum
