"""Reads the small files that go with the posts: terms, meanings, answers and corrections."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from streamproc.errors import StreamprocError
from streamproc.posts.record import ReadOptions

if TYPE_CHECKING:
    from streamproc.senses.corrections.toml_file import TermCorrections


@dataclass(frozen=True, slots=True)
class AnswerRow:
    id: str
    term: str
    sense: str
    text: str | None
    author: str | None


class Meaning(NamedTuple):
    term: str
    name: str
    description: str


def parse_meaning(text: str) -> Meaning:
    """A term may hold a colon, and a description anything."""
    found = re.fullmatch(r"([^=]+)[:：]([^:：=]+)=(.+)", text, re.DOTALL)
    if not (found and all(parts := [part.strip() for part in found.groups()])):
        raise click.UsageError(
            f"{text[:60]!r} is not a meaning: write one as "
            '"subway: restaurant = the sandwich chain".'
        )
    return Meaning(*parts)


def read_meanings(path: str) -> list[Meaning]:
    from streamproc.posts.formats.rows import read_rows

    meanings = []
    for line, row in read_rows(path, Meaning._fields):
        meaning = Meaning(*(row[column].strip() for column in Meaning._fields))
        if missing := [column for column, cell in meaning._asdict().items() if not cell]:
            raise StreamprocError(f"{path}:{line}: this meaning has no {missing[0]}.")
        meanings.append(meaning)
    if not meanings:
        raise StreamprocError(f"{path} has no meanings: give each a term, name and description.")
    return meanings


def by_term(meanings: Sequence[Meaning]) -> dict[str, dict[str, str]]:
    """Each term's descriptions by name. Of two for one name, the later holds."""
    from streamproc.senses.repository import as_known
    from streamproc.text.terms import check_terms

    found: dict[str, dict[str, str]] = {}
    for term, each in zip(as_known([m.term for m in meanings], []), meanings, strict=True):
        found.setdefault(term, {})[each.name] = each.description
    check_terms(found)
    return found


def read_terms(path: str) -> list[str]:
    from streamproc.cli.reading import read_files

    batches = read_files([path], ReadOptions(plain_text=True))
    return [term for batch in batches for post in batch.posts if (term := post.text.strip())]


def read_answers(path: str, terms: Collection[str]) -> list[AnswerRow]:
    """Rows with no sense are unanswered. `term` may be left out when only one is tracked."""
    from streamproc.posts.formats.rows import read_rows
    from streamproc.text.folding import fold

    spelt, only = {fold(term): term for term in terms}, next(iter(terms)) if len(terms) == 1 else ""
    answers, untracked, spellings = [], set(), dict[str, str]()
    for line, row in read_rows(path, ("sense",)):
        if not (sense := row.get("sense", "").strip()):
            continue
        term = row.get("term", "").strip() or only
        if not term or not (row.get("id") or row.get("text")):
            raise StreamprocError(f"{path}:{line}: an answer needs an id, a term and a sense.")
        if term in terms or fold(term) in spelt:
            term = term if term in terms else spelt[fold(term)]
            sense = spellings.setdefault(sense.casefold(), sense)
            answers.append(
                AnswerRow(
                    row.get("id", "").strip(), term, sense, row.get("text"), row.get("author")
                )
            )
        else:
            untracked.add(term)
    _mention_untracked(path, untracked)
    if not (answers or untracked):
        click.echo(f"{path}: no row has a sense, so there are no answers.", err=True)
    return answers


def read_toml(path: str) -> str:
    try:
        return Path(path).read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise StreamprocError(
            f"{path} is not UTF-8, as TOML has to be: save it as that."
        ) from error


def read_corrections(path: str, terms: Collection[str]) -> dict[str, "TermCorrections"]:
    from streamproc.senses.corrections.toml_file import parse_corrections

    said = parse_corrections(read_toml(path))
    _mention_untracked(path, said.keys() - terms)
    return said


def _mention_untracked(path: str, terms: set[str]) -> None:
    if terms:
        listed = ", ".join(sorted(terms)[:10])
        click.echo(f"{path}: leaving out terms that are not tracked: {listed}", err=True)
