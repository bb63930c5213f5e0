"""A scratch database that sorts and counts a knowledge base's facts, on disk where it must."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import msgspec
from numpy.typing import NDArray

from streamproc.entities.kb.facts import Alias, Fact, Language, Redirect, Relation

_MEMORY_LIMIT = "1GB"
_ROWS_AT_ONCE = 100_000

_TABLES = {Alias: "said_alias", Relation: "said_relation", Redirect: "said_redirect"}
_SCHEMA = """
CREATE TABLE said_alias (alias VARCHAR, entity VARCHAR, uses BIGINT);
CREATE TABLE said_relation (subject VARCHAR, object VARCHAR);
CREATE TABLE said_redirect (source VARCHAR, target VARCHAR);
CREATE TABLE keyed (
    key UBIGINT, joined_key UBIGINT, entity INTEGER, uses DOUBLE, origin UTINYINT, shows_small BOOL
);
"""


class Staging:
    def __init__(self, scratch: Path) -> None:
        self.language: str | None = None
        self._database = duckdb.connect(
            scratch / "staging.duckdb",
            config={
                "memory_limit": _MEMORY_LIMIT,
                "threads": 2,  # Each thread needs its share of the memory limit.
                "autoinstall_known_extensions": False,
            },
        )
        self.run("SET enable_progress_bar = false;" + _SCHEMA)

    def close(self) -> None:
        self._database.close()

    def run(self, statements: str) -> None:
        self._database.execute(statements)

    def size(self, table: str) -> int:
        return int(self._database.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0])

    def add_facts(self, facts: Iterable[Fact]) -> None:
        stream = iter(facts)
        while chunk := list(islice(stream, _ROWS_AT_ONCE)):
            for kind, table in _TABLES.items():
                if rows := [fact for fact in chunk if type(fact) is kind]:
                    # One JSON text a column is many times faster than a list of parameters.
                    columns = [
                        msgspec.json.encode(cells).decode() for cells in zip(*rows, strict=True)
                    ]
                    cells = ", ".join(["""unnest(from_json(?, '["VARCHAR"]'))"""] * len(columns))
                    self._database.execute(f"INSERT INTO {table} SELECT {cells}", columns)
            codes = (fact.code for fact in chunk if type(fact) is Language)
            self.language = self.language or next(codes, None)

    def add_columns(self, table: str, columns: Mapping[str, NDArray[Any]]) -> None:
        self._database.register("piece", dict(columns))
        self.run(f"CREATE TABLE IF NOT EXISTS {table} AS FROM piece LIMIT 0")
        self.run(f"INSERT INTO {table} FROM piece")
        self._database.unregister("piece")

    def pieces(self, table: str, columns: str) -> Iterator[list[NDArray[Any]]]:
        """A table's columns in their stored order, some rows at a time."""
        query = f"SELECT {columns} FROM {table} WHERE rowid >= ? AND rowid < ? ORDER BY rowid"
        for start in range(0, self.size(table), _ROWS_AT_ONCE):
            result = self._database.execute(query, [start, start + _ROWS_AT_ONCE]).fetchnumpy()
            yield list(result.values())
