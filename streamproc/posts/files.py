"""Recognise a file's format from its content, and read its posts in batches."""

import codecs
import io
import logging
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePath
from typing import cast

from streamproc.errors import StreamprocError
from streamproc.logs import escaped
from streamproc.posts.checks import BATCH_BYTES, BATCH_POSTS
from streamproc.posts.formats.chat_logs import is_chat_log, read_chat_log
from streamproc.posts.formats.json.documents import ASSIGNMENT, FENCE, read_documents
from streamproc.posts.formats.json.sampling import settled
from streamproc.posts.formats.lines import event_reader, read_lines, read_text
from streamproc.posts.formats.source import Bookmark, Source, open_source
from streamproc.posts.formats.tables.delimited import find_layout, read_delimited
from streamproc.posts.formats.tables.parquet import read_parquet
from streamproc.posts.formats.tables.sheets import read_workbook
from streamproc.posts.formats.x_archive import TWEETS, completed
from streamproc.posts.messages import read_messages
from streamproc.posts.record import Batch, DeadLetter, ReadOptions, UnreadableError
from streamproc.posts.repeats import SharedIds

log = logging.getLogger(__name__)

ZIP, OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_JSON_NAMES = {".json", ".jsonl", ".ndjson", ".js"}
_TABLE_NAMES = {".csv", ".tsv", ".tab"}

_ARRAY = re.compile(
    rb"\s*(?:"
    + FENCE.encode()
    + rb"\s+)?(?:\[\s*(?:[{\]]|\[\s*\{|\Z)|"
    + ASSIGNMENT.encode()
    + rb")"
)
_OBJECT = re.compile(rb"""\s*\{\s*(?:["'}]|\Z)""")
_OBJECT_LINE = re.compile(rb'\s*+\{\s*+".*\},?\s*+')
_EVENTS = re.compile(rb"(?::.*\n|\s)*+event: ?[\w.]+\r?\ndata:")
_MARKUP = re.compile(rb"\s*(?:<!doctype|<html|<\?xml|%PDF-|\{\\rtf)", re.I)


def read_file(
    path: str,
    options: ReadOptions,
    start: int = 0,
    growing: Bookmark | None = None,
    *,
    file: io.BufferedReader | None = None,
    ids: SharedIds | None = None,
) -> Iterator[Batch]:
    """Yield the posts of a file, or of standard input for "-", in bounded batches.

    `start` is the position of an earlier batch, after which reading goes on. A dead letter's
    place is its line number. Raises StreamprocError if the file has nothing readable. A file
    that is `growing` may be empty, and a half-written post at its end is left for next time. Give
    each of its readings the same bookmark. With `file`, which is left open, `path` is only a name.
    Files that are read as one input share their `ids`.
    """
    with opened(path, file) as source:
        source.bookmark = growing
        batches = completed(_read_source(source, path, options, start), Path(path))
        ids = ids or SharedIds()
        for batch in batches if start else _with_something_readable(batches, source):
            ids.watch(batch.posts, name_of(path))
            yield batch


def name_of(path: str) -> str:
    """What a message calls the file."""
    return "standard input" if path == "-" else escaped(path)


@contextmanager
def opened(path: str, file: io.BufferedReader | None = None) -> Iterator[Source]:
    """Open a file, and name it in any error that comes of reading it."""
    name = name_of(path)
    try:
        with open_source(path, file) as source:
            yield source
    except UnreadableError as error:
        raise StreamprocError(f"{name}: {escaped(str(error))}.") from None
    except OSError as error:
        raise StreamprocError(f"Cannot read {name}: {error.strerror or error}.") from error


def _with_something_readable(batches: Iterator[Batch], source: Source) -> Iterator[Batch]:
    """Hold back broken lines until a post shows up, so that a wrong file gives only one error."""
    held: Batch | None = Batch()
    first: DeadLetter | None = None
    readable = False
    for batch in batches:
        readable = readable or bool(batch.posts or batch.deletions)
        first = first or next(iter(batch.dead_letters), None)
        if held is not None:
            batch.dead_letters[:0] = held.dead_letters
            held, size = batch, sum(len(letter.raw) for letter in batch.dead_letters)
            if not (readable or source.is_live or batch.size() > BATCH_POSTS or size > 2**24):
                continue
            held = None
        yield batch
    if readable or (source.is_growing and not first):
        return
    if first:
        raise UnreadableError(
            f"no post could be read; line {first.place} is at fault: {first.reason}"
        )
    raise UnreadableError("it holds no posts" if source.head.strip() else "it is empty")


def _read_source(source: Source, name: str, options: ReadOptions, start: int) -> Iterator[Batch]:
    if source.head.startswith((ZIP, OLD_EXCEL, _PARQUET)):
        with on_disk(source, name) as path:
            if source.head.startswith(_PARQUET):
                yield from read_parquet(path, options, start)
            elif source.head.startswith(OLD_EXCEL):
                yield from read_workbook(path, options, start)
            else:
                yield from _read_zip(path, options, start)
        return
    position = 0
    for batch in _read_text_format(source, name, options, start):
        position = batch.position
        yield batch
    if source.damage and not source.is_growing and (position or not start):
        letter = DeadLetter(source.lines_unpacked + 1, source.damage, b"")
        yield Batch(dead_letters=[letter], position=position)


def _read_text_format(
    source: Source, name: str, options: ReadOptions, start: int
) -> Iterator[Batch]:
    suffixes = {suffix.lower() for suffix in PurePath(name).suffixes[-2:]}
    encoding = decode_text(source, options)
    if not (start or options.encoding or encoding.lower().startswith(("utf", "ascii"))):
        log.warning(
            "%s is not UTF-8: reading it as %s. If wrong, pass --encoding.", name_of(name), encoding
        )
    head = source.head
    if options.plain_text:
        return read_lines(source, read_text, options, start)
    if _ARRAY.match(head) or (_OBJECT.match(head) and not _is_json_lines(head)):
        return read_documents(source, settled(options, head), start)
    if _EVENTS.match(head):
        return read_lines(source, event_reader(), options, start)
    if _MARKUP.match(head):
        raise UnreadableError("it is a web page or a document: save the posts as CSV or JSON")
    if _is_json_lines(head):
        return read_lines(source, read_messages, settled(options, head), start)
    if source.is_growing and b"\n" not in head:
        return iter(())
    named_table = bool(suffixes & _TABLE_NAMES)
    if not (named_table or options.text_column) and is_chat_log(head):
        return read_chat_log(source, options, start)
    if layout := find_layout(head, options, named_table):
        return read_delimited(source, layout, options, start)
    reader = read_messages if suffixes & _JSON_NAMES else read_text
    return read_lines(source, reader, options, start)


def decode_text(source: Source, options: ReadOptions) -> str:
    """Turn the source into UTF-8, and return the encoding that it had."""
    # JSON is UTF-8 by definition, so a bad byte in it spoils one line and no more.
    head = source.head.removeprefix(codecs.BOM_UTF8)
    is_json = _ARRAY.match(head) or _OBJECT.match(head) or _is_json_lines(head)
    encoding = options.encoding or ("utf-8" if is_json else source.detect_encoding())
    if source.head[257:262] == b"ustar":
        raise UnreadableError("it is a tar archive: unpack it first")
    if encoding is None and b"\0" in head:
        raise UnreadableError("it is neither text nor a known kind of table")
    encoding = encoding or "utf-8"
    try:
        "".encode(encoding)  # Also refuses codecs that are not for text.
        source.decode_as(encoding)
    except (LookupError, UnicodeError):
        raise UnreadableError(f"it cannot be read in the encoding {encoding!r}") from None
    return encoding


def _is_json_lines(head: bytes) -> bool:
    """Whether the first lines are whole objects, allowing for some broken ones or a heading."""
    lines = [line for line in islice(io.BytesIO(head), 100) if line.strip()]
    if not lines or lines[0].rstrip().endswith((b"{", b"[")):
        return False
    whole = sum(_OBJECT_LINE.fullmatch(line) is not None for line in lines)
    if len(lines) == 1:  # A large object, or objects run together, are read piece by piece.
        return whole == 1 and len(lines[0]) < BATCH_BYTES and b'}{"' not in lines[0]
    return whole > 0 if _OBJECT.match(lines[0]) else whole * 2 >= len(lines)


def _read_zip(path: str, options: ReadOptions, start: int) -> Iterator[Batch]:
    try:
        with zipfile.ZipFile(path) as archive:
            if not _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                yield from read_workbook(path, options, start)
                return
            for index, name in enumerate(_members_with_posts(archive)):
                base = index << 44  # Positions in each member follow those of the one before.
                if start < base + (1 << 44):
                    with archive.open(name) as member:
                        source = Source(cast(io.BufferedIOBase, member))
                        if source.head.startswith(ZIP):
                            raise UnreadableError(f"unpack {name} from it first")
                        batches = _read_source(source, name, options, max(0, start - base))
                        for batch in completed(batches, zipfile.Path(archive, name)):
                            batch.position += base
                            yield batch
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise UnreadableError(f"cannot open it as a zip file or workbook ({error})") from None


def _members_with_posts(archive: zipfile.ZipFile) -> list[str]:
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not PurePath(name).name.startswith(".")
    ]
    if tweets := sorted(filter(TWEETS.search, names)):
        return tweets
    if len(names) != 1:
        raise UnreadableError(
            f"it is a zip of {len(names)} files: unpack it and name those with posts"
        )
    return names


@contextmanager
def on_disk(source: Source, path: str) -> Iterator[str]:
    """A path for libraries that need to seek: the file itself, or a copy of what was unpacked."""
    if source.is_plain_file:
        yield path
        return
    with tempfile.NamedTemporaryFile(prefix="streamproc-") as copy:
        copy.writelines(source.chunks())
        copy.flush()
        yield copy.name
