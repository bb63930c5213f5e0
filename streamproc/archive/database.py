"""The archive's file: its tables, and transactions on it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from streamproc.errors import StreamprocError

FORMAT = 1
FILE = "archive.sqlite"
_LOCK_SECONDS = 60

# `labels` is only appended to, blanked in place, and cut at its old end. SQLite can leave a copy
# of a row behind when it moves one between pages, and this way it has no cause to.
# `words` holds hashes, since FTS5 keeps a deleted row's words until some later merge.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS labels (arrival INTEGER PRIMARY KEY, arrived INTEGER, record BLOB);
CREATE TABLE IF NOT EXISTS current (
    post TEXT, term TEXT, arrival INTEGER, PRIMARY KEY (post, term)) WITHOUT ROWID;
CREATE VIRTUAL TABLE IF NOT EXISTS words
    USING fts5 (tokens, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE TABLE IF NOT EXISTS senses (
    number INTEGER PRIMARY KEY, term TEXT, id TEXT, name TEXT, heir TEXT, UNIQUE (term, id));
CREATE TABLE IF NOT EXISTS answers (
    term TEXT, post TEXT, sense TEXT, checksum INTEGER, PRIMARY KEY (term, post)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS hours (
    sense INTEGER, hour INTEGER, posts INTEGER, PRIMARY KEY (sense, hour)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS deleted_accounts (token TEXT PRIMARY KEY, time TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""


def connect(folder: Path | None) -> sqlite3.Connection:
    """Makes the file if it is missing, and writes nothing outside `folder`. None is in memory."""
    path = folder / FILE if folder else Path(":memory:")
    if folder and not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(0o600)
    try:
        database = sqlite3.connect(
            path, _LOCK_SECONDS, isolation_level=None, check_same_thread=False
        )
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise StreamprocError(f"{path} has format {found}, which needs a newer streamproc.")
        for setting in ("secure_delete=ON", "temp_store=MEMORY", "cache_size=-65536"):
            database.execute(f"PRAGMA {setting}")
        if not found:
            database.execute("PRAGMA journal_mode=WAL")
            database.executescript(_SCHEMA)
    except sqlite3.DatabaseError as error:
        raise StreamprocError(f"Cannot open {path}: {error}.") from error
    return database


@contextmanager
def transaction(database: sqlite3.Connection, writes: bool = False) -> Iterator[None]:
    """A writer waits for any other writer. Readers wait for no one."""
    try:
        with database:
            database.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield
    except sqlite3.DatabaseError as error:
        raise StreamprocError(f"The archive failed: {error}.") from error


def notes(database: sqlite3.Connection, prefix: str) -> dict[str, int]:
    """The notes whose names start with `prefix`, without it."""
    rows = database.execute(
        "SELECT name, value FROM notes WHERE name >= ?1 AND name < ?1 || char(1114111)", (prefix,)
    )
    return {name.removeprefix(prefix): value for name, value in rows}


def set_notes(database: sqlite3.Connection, prefix: str, values: dict[str, int]) -> None:
    rows = [(prefix + name, value) for name, value in values.items()]
    database.executemany("REPLACE INTO notes VALUES (?, ?)", rows)
