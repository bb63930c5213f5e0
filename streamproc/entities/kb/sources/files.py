"""Recognises a source of a knowledge base from its content, and reads its facts."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from streamproc.entities.kb.facts import Fact
from streamproc.entities.kb.sources.rdf import read_turtle, read_yago3
from streamproc.entities.kb.sources.tables import read_delimited, read_workbook
from streamproc.entities.kb.sources.wikipedia import read_wikipedia
from streamproc.entities.kb.storage import FILE_NAME
from streamproc.posts.files import OLD_EXCEL, ZIP, decode_text, on_disk, opened
from streamproc.posts.formats.source import Source
from streamproc.posts.record import ReadOptions, UnreadableError

_WIKIPEDIA = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<mediawiki")
_YAGO3 = re.compile(rb"^(?:<id_[^>\t]*>)?\t<[^>\t]+>\t[<\w][^\t\n]*\t", re.M)
_TURTLE = re.compile(rb"(?:\s|#.*\n)*+(?:@prefix\s|@base\s|PREFIX \S*:|BASE <|<\w+:\S*>\s+<|_:)")
_SEVEN_ZIP = b"7z\xbc\xaf"


def files_in(source: Path) -> list[Path]:
    """The file itself, or those in a folder that may hold facts."""
    if not source.is_dir():
        return [source]
    return [file for file in sorted(source.iterdir()) if file.is_file() and _is_data(file.name)]


def read_source(path: str, language: str | None = None) -> Iterator[Fact]:
    """The facts in a file. Of labels in many languages, those in `language` or English are read."""
    with opened(path) as source:
        if source.head.startswith((ZIP, OLD_EXCEL)):
            with on_disk(source, path) as archive:
                yield from _read_archive(archive, language)
        else:
            yield from _read_plain(source, language)


def _is_data(name: str) -> bool:
    return name != FILE_NAME and not name.upper().startswith((".", "README", "LICEN"))


def _read_archive(path: str, language: str | None) -> Iterator[Fact]:
    if not zipfile.is_zipfile(path):
        yield from read_workbook(path)
        return
    try:
        with zipfile.ZipFile(path) as archive:
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                yield from read_workbook(path)
                return
            for member in archive.infolist():
                if not member.is_dir() and _is_data(Path(member.filename).name):
                    with archive.open(member) as stream:
                        yield from _read_plain(Source(cast(io.BufferedIOBase, stream)), language)
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise UnreadableError(f"cannot open it as a zip file ({error})") from None


def _read_plain(source: Source, language: str | None) -> Iterator[Fact]:
    head = source.head[: 2**16].removeprefix(b"\xef\xbb\xbf")
    try:
        if head.startswith(_SEVEN_ZIP):
            raise UnreadableError("it is a 7z archive: unpack it first")
        if _WIKIPEDIA.match(head):
            yield from read_wikipedia(source.chunks())
        elif _TURTLE.match(head):
            source.decode_as("utf-8")
            yield from read_turtle(source.chunks(), language)
        elif _YAGO3.search(head):
            yield from read_yago3(source.chunks(), language)
        else:
            decode_text(source, ReadOptions())
            yield from read_delimited(source)
    except UnreadableError:
        # A cut-off download also makes for bad syntax, but that is not the cause.
        if not source.damage:
            raise
    if source.damage:
        raise UnreadableError(source.damage)
