"""Opens an archive's file, after making it or upgrading that of an earlier release."""

import sqlite3
from contextlib import closing
from pathlib import Path

from streamproc.archive.database import FILE, FORMAT, create, locked, open_file
from streamproc.errors import StreamprocError


def connect(folder: Path | None) -> sqlite3.Connection:
    """Makes the file if it is missing, and upgrades an older one. None is in memory.

    It writes nothing outside `folder`.
    """
    if not folder:
        return create(Path(":memory:"))
    path = folder / FILE
    try:
        if not path.exists() or _format_of(path) < FORMAT:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with locked(folder):
                _prepare(path)
        return open_file(path)
    except sqlite3.DatabaseError as error:
        raise StreamprocError(f"Cannot open {path}: {error}.") from error


def _prepare(path: Path) -> None:
    if not path.exists():
        path.touch(0o600)
    if (found := _format_of(path)) == 0:
        create(path).close()
    elif found == 1:
        from streamproc.archive.migration import migrate_from_1  # a reader starts without numpy

        migrate_from_1(path)


def _format_of(path: Path) -> int:
    with closing(open_file(path)) as database:
        (found,) = database.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise StreamprocError(f"{path} has format {found}, which needs a newer streamproc.")
    return int(found)
