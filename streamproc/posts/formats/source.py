"""A file or pipe as chunks of bytes, unpacked and in UTF-8, and those chunks as lines."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import select
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain

from streamproc.posts.checks import BATCH_BYTES, BATCH_POSTS, MAX_MESSAGE_BYTES

_CHUNK_BYTES = BATCH_BYTES // 2
_HEAD_BYTES = 8 * 2**20
_RUN_UP_BYTES = 2**19  # Enough for a table's reader to find its step after landing inside a cell.
# On a pipe: how long a chunk, and the head, may wait for more once they have something.
_CHUNK_SECONDS = 0.02
_HEAD_SECONDS = 0.2

# Code pages for Central Europe, Turkey and Thailand are mistaken for Windows-1252 and the other
# way round, so they are read only on request.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1251", "cp1252", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5"),
)


@dataclass(slots=True)
class Bookmark:
    """The start of a line that has been passed, so that a growing file need not be read from 0."""

    offset: int = 0
    line: int = 1


class Source:
    """Bytes to be read once. `head` is their beginning, from which the format is recognised.

    If packed data turns out to be damaged, the chunks end there and `damage` says why.
    `bookmark` is set for a file that is still being written, whose end may be half a post.
    """

    def __init__(self, stream: io.BufferedIOBase, pipe: int | None = None) -> None:
        self.damage: str | None = None
        self.bookmark: Bookmark | None = None
        self.lines_unpacked = 0
        self.is_plain_file = (
            pipe is None and isinstance(stream, io.BufferedReader) and isinstance(stream.name, str)
        )
        self.is_live = pipe is not None
        self._stream = stream
        self._pipe = pipe
        self._ended = False
        # Where the text starts in a file whose bytes are the text's own, and can be sought.
        self._text_start = 0 if self.is_plain_file else None
        self.head = self._gather(_HEAD_BYTES, _HEAD_SECONDS)
        while self.is_live and not self._ended and not _has_a_line(self.head):
            self.head += self._gather(_HEAD_BYTES, _HEAD_SECONDS)
        self._rest: Iterator[bytes] = iter(lambda: self._gather(_CHUNK_BYTES, _CHUNK_SECONDS), b"")

    @property
    def is_growing(self) -> bool:
        return self.bookmark is not None

    def lines(self, start: int, is_whole: Callable[[bytes], bool]) -> Iterator["Block"]:
        """As `split_lines`. `is_whole` is asked only if the file is growing."""
        mark = self.bookmark
        if mark is None or self._text_start is None:
            return split_lines(self.chunks(), start, is_whole if mark else bool)
        self._stream.seek(self._text_start + mark.offset)
        self._ended = False
        return split_lines(self._rest, start, is_whole, mark)

    def chunks(self) -> Iterator[bytes]:
        return chain(self.head_chunks(), self._rest)

    def head_chunks(self) -> Iterator[bytes]:
        starts = range(0, len(self.head), _CHUNK_BYTES)
        return (self.head[start : start + _CHUNK_BYTES] for start in starts)

    def detect_encoding(self) -> str | None:
        if self.head.isascii() and b"\0" not in self.head:
            return "ascii"
        import chardet  # slow to start

        # A few damaged bytes in UTF-8 cost their rows, and do not make all the rest a code page.
        text = self.head.decode(errors="replace")
        if "\ufffd" in text and len(text) - len(text.encode("ascii", "ignore")) > 10 * text.count(
            "\ufffd"
        ):
            return "utf-8"
        found = chardet.detect(self.head, max_bytes=_HEAD_BYTES, include_encodings=_ENCODINGS)
        return found["encoding"]

    def decode_as(self, encoding: str) -> None:
        """Turn the bytes into UTF-8 without a byte-order mark."""
        if codecs.lookup(encoding).name not in ("ascii", "utf-8", "utf-8-sig"):
            decoder = codecs.getincrementaldecoder(encoding)("replace")
            self.head = decoder.decode(self.head).encode()
            self._rest = (decoder.decode(chunk).encode() for chunk in self._rest)
            self._text_start = None
        elif self.is_plain_file and self.head.startswith(codecs.BOM_UTF8):
            self._text_start = len(codecs.BOM_UTF8)
        self.head = self.head.removeprefix(codecs.BOM_UTF8)

    def _gather(self, size: int, patience: float) -> bytes:
        parts: list[bytes] = []
        gathered, deadline = 0, 0.0
        while not self._ended and gathered < size:
            if gathered and self._pipe is not None:
                deadline = deadline or time.monotonic() + patience
                left = deadline - time.monotonic()
                if left <= 0 or not select.select([self._pipe], [], [], left)[0]:
                    break
            try:
                part = self._stream.read1(_CHUNK_BYTES)
            except Exception as error:
                if not _is_damage(error):
                    raise
                part, self.damage = b"", f"the compressed data is cut off or damaged ({error})"
            self._ended = not part
            parts.append(part)
            gathered += len(part)
            if not self.is_plain_file:
                self.lines_unpacked += part.count(b"\n")
        return b"".join(parts)


@contextmanager
def open_source(path: str, file: io.BufferedReader | None = None) -> Iterator[Source]:
    """Open a file, or standard input for "-", and unpack it if it is compressed."""
    with ExitStack() as stack:
        if file is None:
            place = sys.stdin.fileno() if path == "-" else path
            file = stack.enter_context(open(place, "rb", closefd=path != "-"))
        is_file = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
        yield Source(_unpacked(file), None if is_file else file.fileno())


def _unpacked(file: io.BufferedReader) -> io.BufferedIOBase:
    magic = file.peek(10)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if magic.startswith(b"BZh") and magic[4:10] == b"1AY&SY":
        return bz2.BZ2File(file)
    if magic.startswith(b"\xfd7zXZ\0"):
        return lzma.LZMAFile(file)
    if magic.startswith(b"\x28\xb5\x2f\xfd"):
        from streamproc.posts.zstandard import zstd

        # Public dumps of posts are packed with the largest window.
        return zstd.ZstdFile(file, options={zstd.DecompressionParameter.window_log_max: 31})
    return file


def _is_damage(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno is None  # Raised by gzip or bz2, and not by the system.
    kind = type(error).__name__
    return isinstance(error, EOFError | zlib.error) or kind in (
        "LZMAError",
        "ZstdError",
        "BadZipFile",
    )


def _has_a_line(head: bytes) -> bool:
    return len(head) >= _HEAD_BYTES or b"\n" in head.lstrip()


@dataclass(slots=True)
class Block:
    """Whole lines with their endings. `first` is a line number, and `end` a byte offset."""

    lines: list[bytes]
    first: int
    end: int

    def after(self, start: int) -> "Block":
        """Without the lines that were read up to `start`. One that has grown since is kept."""
        offset, done = self.end, len(self.lines)
        while done:
            offset -= len(self.lines[done - 1])
            if offset + len(self.lines[done - 1].rstrip(b"\r\n")) <= start:
                break
            done -= 1
        return Block(self.lines[done:], self.first + done, self.end)


def split_lines(
    chunks: Iterable[bytes],
    start: int = 0,
    is_whole: Callable[[bytes], bool] = bool,
    mark: Bookmark | None = None,
) -> Iterator[Block]:
    """Yield the lines of each chunk as it comes. Of an overlong line only the start is held.

    Lines well before `start` are only counted. A last line without an ending must pass `is_whole`.
    The chunks begin at `mark`, which is moved past the counted lines.
    """
    mark = mark or Bookmark()
    number, offset = mark.line, mark.offset
    unfinished = b""
    for chunk in chunks:
        if len(unfinished) > MAX_MESSAGE_BYTES and b"\n" not in chunk and b"\r" not in chunk:
            offset += len(chunk)
            continue
        data = unfinished + chunk
        if offset + len(data) < start - _RUN_UP_BYTES and (cut := data.rfind(b"\n") + 1):
            number += data.count(b"\n")
            if b"\r" in data:
                number += data.count(b"\r", 0, cut) - data.count(b"\r\n")
            offset, unfinished = offset + cut, data[cut:]
            mark.line, mark.offset = number, offset
            continue
        # `readlines` is three times as fast, but does not know the old Mac's line ending.
        lines = data.splitlines(keepends=True) if b"\r" in data else io.BytesIO(data).readlines()
        # A final carriage return may be the first half of a line ending.
        unfinished = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
        for first in range(0, len(lines), BATCH_POSTS):
            part = lines[first : first + BATCH_POSTS]
            offset += sum(map(len, part))
            yield Block(part, number, offset)
            number += len(part)
    if unfinished and is_whole(unfinished):
        yield Block([unfinished], number, offset + len(unfinished))
