"""Reads the small files that go with the posts: terms, answers and corrections."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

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
