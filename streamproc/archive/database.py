"""The archive's file: its tables, and transactions on it."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fcntl import LOCK_EX, LOCK_NB, flock
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from streamproc.errors import StreamprocError

FORMAT = 2
FILE = "archive.sqlite"
# For `WHERE x IN`, with `as_list` as its parameter. It has no limit on its length.
LISTED = "(SELECT value FROM json_each(?))"
# Another process may be rebuilding the index of a full archive.
_LOCK_SECONDS, _BRIEF_SECONDS = 900, 1
_ROWS_A_STATEMENT = 100
_SETTINGS = "secure_delete=ON", "temp_store=MEMORY", "cache_size=-65536", "journal_size_limit=0"

# `labels` has the records as they first came, and is the only table with text. It is only appended
# to, blanked in place, and cut at its old end: SQLite can leave a copy of a row behind when it
# moves one between pages, and this way it has no cause to. `present` has a `rows.Row` for each.
# `words` holds hashes, since FTS5 keeps a deleted row's words until some later merge.
# `hours` and `sent` are sums over `present`. No statement needs an SQLite later than 3.34.
_SCHEMA = f"""
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE labels (arrival INTEGER PRIMARY KEY, arrived INTEGER, record BLOB);
CREATE TABLE current (
    post TEXT, term TEXT, arrival INTEGER, PRIMARY KEY (post, term)) WITHOUT ROWID;
CREATE TABLE present (
    arrival INTEGER PRIMARY KEY, term INTEGER, second INTEGER, is_streamed INTEGER, sent INTEGER,
    sense INTEGER, confidence REAL, model INTEGER, details BLOB);
CREATE INDEX present_by_model ON present (term, model);
CREATE VIRTUAL TABLE words
    USING fts5 (tokens, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE TABLE terms (
    number INTEGER PRIMARY KEY, term TEXT UNIQUE, model INTEGER DEFAULT 0,
    corrected_in INTEGER DEFAULT 0, waiting INTEGER DEFAULT 0, revision INTEGER DEFAULT 0);
CREATE TABLE senses (
    number INTEGER PRIMARY KEY, term TEXT, id TEXT, name TEXT, heir TEXT, UNIQUE (term, id));
CREATE TABLE hours (
    sense INTEGER, hour INTEGER, posts INTEGER, PRIMARY KEY (sense, hour)) WITHOUT ROWID;
CREATE TABLE sent (
    sense INTEGER, sent INTEGER, posts INTEGER, PRIMARY KEY (sense, sent)) WITHOUT ROWID;
CREATE TABLE deletions (number INTEGER PRIMARY KEY, token TEXT UNIQUE, until INTEGER);
CREATE TABLE notes (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class BusyError(StreamprocError):
    """Another process kept writing for longer than this one would wait."""


def has_archive(folder: Path) -> bool:
    return (folder / FILE).exists()


def create(path: Path) -> sqlite3.Connection:
    database = open_file(path)
    database.executescript(_SCHEMA)
    return database


def open_file(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, _LOCK_SECONDS, isolation_level=None, check_same_thread=False)
    for setting in _SETTINGS:
        database.execute(f"PRAGMA {setting}")
    return database


@contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[None]:
    """Keeps other processes that ask the same out. Without `wait` it raises BusyError."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            flock(descriptor, LOCK_EX | (0 if wait else LOCK_NB))
        except BlockingIOError as error:
            raise BusyError(f"Another process is working on {folder}.") from error
        yield
    finally:
        os.close(descriptor)


@contextmanager
def transaction(database: sqlite3.Connection, writes: bool = False) -> Iterator[None]:
    """A writer waits for any other writer. Readers wait for no one."""
    with plain_errors(), database:
        database.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        yield


@contextmanager
def waiting_briefly(database: sqlite3.Connection) -> Iterator[None]:
    """Gives the block up if another process holds what it needs for more than a moment."""
    database.execute(f"PRAGMA busy_timeout = {1000 * _BRIEF_SECONDS}")
    try:
        with suppress(BusyError):
            yield
    finally:
        database.execute(f"PRAGMA busy_timeout = {1000 * _LOCK_SECONDS}")


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        is_busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        kind = BusyError if is_busy else StreamprocError
        raise kind(f"The archive failed: {error}.") from error


def as_list(values: Iterable[object]) -> tuple[str]:
    return (msgspec.json.encode(list(values)).decode(),)


def write_rows(
    database: sqlite3.Connection, statement: str, rows: Sequence[Sequence[object]]
) -> None:
    """Runs a statement that has `VALUES {}`, on many rows at a time, which costs less."""
    if not rows:
        return
    one, whole = f"({','.join('?' * len(rows[0]))})", len(rows) - len(rows) % _ROWS_A_STATEMENT
    database.executemany(
        statement.format(",".join([one] * _ROWS_A_STATEMENT)),
        (
            list(chain.from_iterable(rows[start : start + _ROWS_A_STATEMENT]))
            for start in range(0, whole, _ROWS_A_STATEMENT)
        ),
    )
    database.executemany(statement.format(one), rows[whole:])


def notes(database: sqlite3.Connection, prefix: str) -> dict[str, Any]:
    """The notes whose names start with `prefix`, without it."""
    rows = database.execute(
        "SELECT name, value FROM notes WHERE name >= ?1 AND name < ?1 || char(1114111)", (prefix,)
    )
    return {name.removeprefix(prefix): value for name, value in rows}


def set_notes(database: sqlite3.Connection, prefix: str, values: Mapping[str, int | str]) -> None:
    rows = [(prefix + name, value) for name, value in values.items()]
    database.executemany("REPLACE INTO notes VALUES (?, ?)", rows)
