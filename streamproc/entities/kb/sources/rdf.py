"""Reads YAGO and DBpedia: Turtle, N-Triples, and the tab-separated files of YAGO 3."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import langcodes
from pyoxigraph import Literal, NamedNode, RdfFormat, parse

from streamproc.entities.kb.facts import Alias, Fact, Redirect, Relation
from streamproc.posts.formats.source import split_lines
from streamproc.posts.record import UnreadableError

# Predicates go by the last part of their name. With each, how many uses as link text it shows.
_NAMES = dict.fromkeys(
    ["label", "prefLabel", "altLabel", "alternateName", "name", "nick", "alias", "redirectedFrom"],
    0,
) | {"wikiPageWikiLinkText": 1, "hasWikipediaAnchorText": 1}
# Being of one kind or sex does not relate two entities.
_NO_RELATION = {"type", "subClassOf", "subPropertyOf", "sameAs", "subject", "gender", "hasGender"}
_NO_RELATION |= {"wikiPageUsesTemplate", "domain", "range", "hasWikipediaCategory"}
# Categories, templates, classes, and the helper nodes of both projects.
_NO_ENTITY = re.compile(
    r"^(?:[^\d:_]+:[^_]|wikicat_|wordnet_|yago[A-Z]|id_)|__\d+$|_generic_instance$|^https?:"
)
_ESCAPE = re.compile(r"_u([0-9A-Fa-f]{4})_|\\u([0-9A-Fa-f]{4})")
_YAGO3_TEXT = re.compile(r'"(.*)"(?:@([\w-]+))?')
_YAGO3_LANGUAGE = re.compile(r"^[a-z]{2,3}/")


def read_turtle(chunks: Iterator[bytes], language: str | None) -> Iterator[Fact]:
    # Lenient, because the public dumps hold addresses that are not valid IRIs.
    triples = parse(io.BufferedReader(_Joined(chunks)), RdfFormat.TURTLE, lenient=True)
    try:
        for triple in triples:
            subject, value = triple.subject, triple.object
            if not isinstance(subject, NamedNode) or not (title := _resource(subject.value)):
                continue
            predicate = _last_part(triple.predicate.value)
            if predicate == "mainEntityOfPage" and isinstance(value, NamedNode | Literal):
                host, _, page = value.value.partition(".wikipedia.org/wiki/")
                if page and host.endswith(f"//{language or 'en'}"):
                    yield Redirect(title, unquote(page).replace("_", " "))
            elif isinstance(value, Literal):
                yield from _named(title, predicate, value.value, value.language, language)
            elif isinstance(value, NamedNode):
                yield from _related(title, predicate, _resource(value.value))
    except SyntaxError as error:
        raise UnreadableError(f"it is not valid Turtle or N-Triples ({error.msg})") from None


def read_yago3(chunks: Iterable[bytes], language: str | None) -> Iterator[Fact]:
    """Each line has a fact's id, which may be empty, then subject, predicate and object."""
    for block in split_lines(chunks):
        for line in block.lines:
            cells = line.decode(errors="replace").rstrip("\r\n").split("\t")
            if len(cells) < 4 or not (title := _yago3_title(cells[1])):
                continue
            predicate = _last_part(cells[2].strip("<>"))
            if text := _YAGO3_TEXT.fullmatch(cells[3]):
                name = _unescaped(text[1]).replace('\\"', '"')
                yield from _named(title, predicate, name, text[2], language)
            else:
                yield from _related(title, predicate, _yago3_title(cells[3]))


def _named(
    title: str, predicate: str, name: str, tag: str | None, language: str | None
) -> Iterator[Fact]:
    if predicate in _NAMES and (not tag or _language(tag) in (language or "en", "mul")):
        yield Alias(name, title, _NAMES[predicate])


def _related(title: str, predicate: str, other: str) -> Iterator[Fact]:
    if not other or predicate in _NO_RELATION:
        return
    if predicate == "wikiPageRedirects":
        yield Redirect(title, other)
        yield Alias(title, other)
    elif predicate == "wikiPageDisambiguates":
        yield Alias(title.partition(" (")[0], other)
    else:
        yield Relation(title, other)


def _resource(iri: str) -> str:
    """The title of the entity with this address, or "" if it is none."""
    return _title(unquote(iri.partition("/resource/")[2]))


def _yago3_title(term: str) -> str:
    is_entity = term.startswith("<") and term.endswith(">")
    return _title(_YAGO3_LANGUAGE.sub("", term[1:-1])) if is_entity else ""


def _title(name: str) -> str:
    name = _unescaped(name)
    return "" if _NO_ENTITY.search(name) else name.replace("_", " ").strip()


def _unescaped(text: str) -> str:
    plain, found = _ESCAPE.subn(lambda escape: chr(int(escape[1] or escape[2], 16)), text)
    # Characters beyond 16 bits are escaped as two halves.
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if found else text


@lru_cache(4096)
def _last_part(predicate: str) -> str:
    return re.split("[/#:]", predicate)[-1]


@lru_cache(4096)
def _language(tag: str) -> str | None:
    """The tags "en", "en-GB" and "eng" all give "en"."""
    return langcodes.get(tag).language if langcodes.tag_is_valid(tag) else None


class _Joined(io.RawIOBase):
    """Chunks as the file that the parser asks for."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._current = chunks, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._current.readinto(buffer)):
            if (chunk := next(self._chunks, None)) is None:
                break
            self._current = io.BytesIO(chunk)
        return size
