"""Reads a user's tables of aliases and of relations, as CSV, TSV or a workbook."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from streamproc.entities.kb.facts import Alias, Fact, Relation
from streamproc.posts.formats.columns.cells import is_empty
from streamproc.posts.formats.columns.names import name_key
from streamproc.posts.formats.rows import HeadedRows, delimited_tables, workbook_tables
from streamproc.posts.formats.source import Source
from streamproc.posts.formats.tables.headers import CERTAIN, Row
from streamproc.posts.record import UnreadableError

_HEADINGS = {
    "alias": ("alias", "aliases", "surfaceform", "mention", "name", "label"),
    "entity": ("entity", "title", "entitytitle"),
    "count": ("count", "uses", "frequency"),
    "subject": ("subject", "source", "from", "head"),
    "object": ("object", "target", "to", "tail"),
}
_NO_HEADER = (
    "it is no known dump, and a table needs a header with the columns alias and entity,"
    " or subject and object"
)
_COUNT = re.compile(r"(\d{1,15}|[1-9]\d{0,2}(?:[,.'’\s]\d{3}){1,4})(?:[.,]00?)?")
_EXPONENT = re.compile(r"\d(?:[.,]\d+)?[eE]\+?(?:0?\d|1[0-4])")  # R writes 100000 as 1e+05


def read_delimited(source: Source) -> Iterator[Fact]:
    if not source.head.strip():
        raise UnreadableError("it is empty")
    return _read(delimited_tables(source, _score))


def read_workbook(path: str) -> Iterator[Fact]:
    """Every sheet that has one of the two headers."""
    return _read(workbook_tables(path, _score))


def _read(tables: Iterable[HeadedRows]) -> Iterator[Fact]:
    header = None
    for header, rows in tables:
        yield from _facts(header, rows)
    if header is None:
        raise UnreadableError(_NO_HEADER)


def _score(header: list[str]) -> int:
    return CERTAIN * bool(_columns(header))


def _columns(header: list[str]) -> dict[str, int]:
    """Where the columns of an alias table are, or else those of a relation table."""
    names = [name_key(name) for name in header]
    places = {
        role: names.index(present[0])
        for role, headings in _HEADINGS.items()
        if (present := [heading for heading in headings if heading in names])
    }
    for roles in (("alias", "entity", "count"), ("subject", "object")):
        if places.keys() >= set(roles[:2]):
            return {role: places[role] for role in roles if role in places}
    return {}


def _facts(header: list[str], rows: Iterable[Row]) -> Iterator[Fact]:
    columns, width = _columns(header), len(header)
    roles, (left, right, *count) = list(columns), columns.values()
    for line, _, cells, problem in rows:
        if len(cells) != width:
            if not is_empty(cells[width:]):
                problem = problem or "it has more cells than the header: put quotes around names"
            cells = [*cells, *[""] * width]
        if problem:
            raise UnreadableError(f"line {line}: {problem}")
        one, other = _text(cells[left]), _text(cells[right])
        if not one and not other:
            continue
        if not one or not other:
            raise UnreadableError(f"line {line}: it has no {roles[bool(one)]}")
        if roles[0] == "subject":
            yield Relation(_title(one), _title(other))
        else:
            yield Alias(one, _title(other), _uses(cells[count[0]], line) if count else 0)


def _text(cell: Any) -> str:
    return "" if cell is None else " ".join(str(cell).replace("\0", "").split())


def _title(name: str) -> str:
    """Wikipedia's addresses have underscores where its titles have spaces."""
    return name if " " in name else name.replace("_", " ")


def _uses(cell: Any, line: int) -> int:
    text = _text(cell)
    if text.isdecimal() and len(text) <= 15:
        return int(text)
    if text.upper() in ("", "-", "NA", "N/A", "NAN", "NULL"):
        return 0
    if found := _COUNT.fullmatch(text):
        return int(re.sub(r"\D", "", found[1]))
    if _EXPONENT.fullmatch(text):
        return round(float(text.replace(",", ".")))
    raise UnreadableError(f"line {line}: the count {text[:30]!r} is not a whole number from 0 up")
