"""A knowledge base as the linker reads it. Entities, aliases and words are rows of arrays."""

from bisect import bisect_left
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamproc.entities.kb.storage import open_store
from streamproc.text.arrays import Ints, Keys, spread
from streamproc.text.lookup import find

# The columns that entities.sql and aliases.sql work out, and how they are stored.
COLUMNS = {
    "entity": dict.fromkeys(["fame", "aliases", "small_share"], "<f4")
    | dict.fromkeys(["has_number", "has_comma", "has_brackets", "is_work", "ends_small"], "?")
    | {"title_words": "u1"},
    "edge": {"neighbour": "<i4"},
    "by_title": {"entity": "<i4"},
    "alias": {"key": "<u8", "uses": "<f4", "small_share": "<f2"},
    "joined": {"key": "<u8", "alias": "<i4"},
    "candidate": {"entity": "<i4", "origin": "u1", "uses": "<f4", "share_of_entity": "<f2"},
    "word": {"key": "<u8", "small_uses": "<f4", "capital_uses": "<f4"}
    | dict.fromkeys(["zipf", "zipf_abroad", "top_zipf_abroad"], "<f2")
    | dict.fromkeys(["capital_share", "given_share", "family_share"], "<f2"),
}
NONE = -1  # in place of a row

Table = dict[str, NDArray[Any]]


class Origin(IntEnum):
    """Why an alias stands for an entity. A candidate may have several of these bits."""

    SOURCE = 1
    TITLE = 2
    BARE_TITLE = 4  # without "(film)" or ", Texas"
    SURNAME = 8
    PART_OF_TITLE = 16
    HOLDS_TITLE = 32
    INITIALS = 64


class KnowledgeBase:
    """Opens the store that `streamproc kb build` wrote into a folder. It is memory-mapped."""

    def __init__(self, path: str | Path) -> None:
        self.language, arrays = open_store(Path(path))
        tables: dict[str, Table] = {table: {} for table in COLUMNS}
        for name, values in arrays.items():
            table, column = name.split(".")
            tables[table][column] = values
        self.entity, self.alias = tables["entity"], tables["alias"]
        self.candidate, self.word = tables["candidate"], tables["word"]
        self.neighbours = tables["edge"]["neighbour"]
        self._joined = tables["joined"]
        self._by_title = tables["by_title"]["entity"]
        self._titles = self.entity["titles"].data
        self.entity_named = lru_cache(50_000)(self._entity_named)

    def __len__(self) -> int:
        return len(self._by_title)

    def title(self, entity: int) -> str:
        starts = self.entity["title_starts"]
        return str(self._titles[starts[entity] : starts[entity + 1]], "utf-8")

    def aliases_with(self, keys: Keys) -> Ints:
        return _rows(self.alias["key"], keys)

    def aliases_joined_as(self, keys: Keys) -> Ints:
        """The best known alias whose words, run together, have each key."""
        rows = _rows(self._joined["key"], keys)
        return np.where(rows == NONE, NONE, self._joined["alias"][rows]).astype(np.int64)

    def words_with(self, keys: Keys) -> Ints:
        return _rows(self.word["key"], keys)

    def candidates_of(self, aliases: Ints, most: int) -> tuple[Ints, Ints]:
        """How many candidates each alias has, and their rows, by falling prior and then title."""
        return _heads(self.alias["candidate_starts"], aliases, most)

    def neighbours_of(self, entities: Ints, most: int) -> tuple[Ints, NDArray[np.int32]]:
        """How many neighbours each entity has, and those, the least connected first."""
        counts, rows = _heads(self.entity["edge_starts"], entities, most)
        return counts, self.neighbours[rows]

    def degree(self, entities: NDArray[np.integer[Any]]) -> Ints:
        starts: Ints = self.entity["edge_starts"]
        degrees: Ints = starts[entities + 1] - starts[entities]
        return degrees

    def _entity_named(self, title: str) -> int:
        place = bisect_left(self._by_title, title, key=self.title)
        found = place < len(self) and self.title(self._by_title[place]) == title
        return int(self._by_title[place]) if found else NONE


def _rows(ordered: Keys, keys: Keys) -> Ints:
    # Searching in order, and for each key once, stays in the processor's cache.
    distinct, back = np.unique(keys, return_inverse=True)
    rows = np.full(len(distinct), NONE)
    found, places = find(ordered, distinct)
    rows[found] = places
    return rows[back]


def _heads(starts: Ints, owners: Ints, most: int) -> tuple[Ints, Ints]:
    first = starts[owners]
    counts = np.minimum(starts[owners + 1] - first, most)
    return counts, spread(first, first + counts)
