"""Reads the small files that go with the posts: terms, meanings, answers and corrections."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from streamproc.cli.printing import note
from streamproc.errors import StreamprocError
from streamproc.posts.record import ReadOptions

if TYPE_CHECKING:
    from streamproc.senses.corrections.given import Given, Meanings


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
    from streamproc.cli.commands.reading import read_files

    batches = read_files([path], ReadOptions(plain_text=True))
    return [term for batch in batches for post in batch.posts if (term := post.text.strip())]


def read_answers(path: str, terms: Sequence[str]) -> list[AnswerRow]:
    """Rows with no sense are unanswered. `term` may be left out when only one is tracked."""
    from streamproc.posts.formats.rows import read_rows
    from streamproc.senses.repository import as_known

    only, rows, names = terms[0] if len(terms) == 1 else "", [], dict[str, str]()
    for line, row in read_rows(path, ("sense",)):
        if not (sense := row.get("sense", "").strip()):
            continue
        post, term = row.get("id", "").strip(), row.get("term", "").strip() or only
        if not term or not (post or row.get("text")):
            raise StreamprocError(f"{path}:{line}: an answer needs an id, a term and a sense.")
        sense = names.setdefault(sense.casefold(), sense)
        rows.append(AnswerRow(post, term, sense, row.get("text"), row.get("author")))
    if not rows:
        note(f"{path}: no row has a sense, so there are no answers.")
    spellings = list(dict.fromkeys(row.term for row in rows))
    spelt = dict(zip(spellings, as_known(spellings, terms), strict=True))
    untracked = _untracked(path, spelt.values(), terms)
    return [replace(row, term=spelt[row.term]) for row in rows if spelt[row.term] not in untracked]


def read_toml(path: str) -> str:
    try:
        return Path(path).read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise StreamprocError(
            f"{path} is not UTF-8, as TOML has to be: save it as that."
        ) from error


def read_given(
    terms: Sequence[str], meanings: "Meanings", answers: str | None, corrections: str | None
) -> "Given":
    """All that is said of these terms: the meanings, and what the two files hold."""
    from streamproc.senses.corrections.given import Given
    from streamproc.senses.corrections.toml_file import parse_corrections

    by_id: dict[str, dict[str, str]] = {}
    for row in read_answers(answers, terms) if answers else ():
        by_id.setdefault(row.term, {})[row.id] = row.sense
    said = parse_corrections(read_toml(corrections)) if corrections else {}
    given = Given(said, meanings, by_id).spelt_as(terms)
    _untracked(corrections or "", given.corrections, terms)
    return given


def _untracked(path: str, found: Iterable[str], terms: Sequence[str]) -> set[str]:
    if untracked := set(found).difference(terms):
        note(f"{path}: leaving out terms that are not tracked: {', '.join(sorted(untracked)[:10])}")
    return untracked
