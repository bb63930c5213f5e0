"""Builds a knowledge base from facts.

Counts are stored per million, so that the linker's weights suit a knowledge base of any size.
"""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import numpy as np
from numpy.typing import NDArray

from streamproc.entities.kb.facts import Fact
from streamproc.entities.kb.knowledge_base import COLUMNS
from streamproc.entities.kb.staging import Staging
from streamproc.entities.kb.storage import FILE_NAME, StoreWriter
from streamproc.entities.kb.vocabulary import word_frequencies
from streamproc.entities.phrases import LONGEST_ALIAS, Phrases
from streamproc.errors import StreamprocError


class Summary(NamedTuple):
    entities: int
    aliases: int
    relations: int


def build(
    facts: Iterable[Fact],
    folder: str | Path,
    language: str | None = None,
    on_step: Callable[[str], None] = lambda step: None,
) -> Summary:
    """Write the store into `folder`, replacing an earlier one only once the new one is whole.

    Nothing else in the folder is touched. `language` overrides the one that the facts name.
    """
    folder = Path(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(prefix=".building-", dir=folder) as scratch,
            closing(Staging(Path(scratch))) as staging,
        ):
            staging.add_facts(facts)
            language = language or staging.language or "en"

            on_step("relating entities")
            staging.run(_script("entities.sql"))
            on_step("indexing aliases")
            for piece in staging.pieces("spelling", "*"):
                _add_keys(staging, *piece)
            if not staging.size("keyed"):
                raise StreamprocError("The sources hold no alias or relation: check the files.")
            for frequencies in word_frequencies(language):
                staging.add_columns("listed_word", frequencies)
            staging.run(_script("aliases.sql"))

            on_step("writing")
            draft = Path(scratch, FILE_NAME)
            _write(staging, draft, language)
            draft.replace(folder / FILE_NAME)
            return Summary(staging.size("entity"), staging.size("alias"), staging.size("edge") // 2)
    except OSError as error:
        raise StreamprocError(f"Cannot build in {folder}: {error.strerror}.") from error
    except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise StreamprocError(f"Cannot build in {folder}: {error}".splitlines()[0]) from error


def _script(name: str) -> str:
    return files("streamproc.entities.kb").joinpath(name).read_text("utf-8")


def _add_keys(staging: Staging, *columns: NDArray[Any]) -> None:
    """Key each spelling as a post's words would be, and note how its words are written."""
    aliases, entities, uses, origins, shows_case, shows_small = columns
    phrases = Phrases(aliases.tolist())
    words = phrases.words
    sizes = np.diff(words.first)
    rows = np.flatnonzero((sizes > 0) & (sizes <= LONGEST_ALIAS))
    first, after = words.first[rows], words.first[rows + 1]
    staging.add_columns(
        "keyed",
        {
            "key": phrases.key(first, after),
            "joined_key": phrases.joined_key(first, after),
            "entity": entities[rows],
            "uses": uses[rows],
            "origin": origins[rows],
            "shows_small": shows_small[rows],
        },
    )
    row = words.post
    is_full_name = (sizes == 2) & (np.bincount(row, phrases.capital, len(sizes)) == 2)
    staging.add_columns(
        "written_word",
        {
            "key": words.key,
            "is_small": phrases.small,
            "is_capital": phrases.capital,
            "is_first": np.arange(len(row)) == words.first[row],
            "in_full_name": is_full_name[row],
            "shows_case": shows_case[row],
            "origin": origins[row],
        },
    )


def _write(staging: Staging, path: Path, language: str) -> None:
    def values(table: str, expression: str) -> Iterator[NDArray[Any]]:
        return (piece[0] for piece in staging.pieces(table, expression))

    with path.open("wb") as file:
        store = StoreWriter(file)
        for table, columns in COLUMNS.items():
            for column, dtype in columns.items():
                store.add(f"{table}.{column}", dtype, values(table, column))
        store.add("entity.title_starts", np.int64, _starts(values("entity", "strlen(title)")))
        store.add("entity.edge_starts", np.int64, _starts(values("entity", "degree")))
        store.add("alias.candidate_starts", np.int64, _starts(values("alias", "candidates")))
        titles = ("".join(titles).encode() for titles in values("entity", "title"))
        store.add("entity.titles", np.uint8, (np.frombuffer(text, np.uint8) for text in titles))
        store.finish(language)
        file.flush()
        os.fsync(file.fileno())


def _starts(sizes: Iterable[NDArray[Any]]) -> Iterator[NDArray[Any]]:
    sums = np.zeros(1, np.int64)
    yield sums
    for piece in sizes:
        sums = sums[-1] + np.cumsum(piece)
        yield sums
