"""Keeps the archive within its limits of size and age, by dropping the oldest arrivals."""

import math
import sqlite3
from bisect import bisect_left
from itertools import accumulate, takewhile

from streamproc.archive import index
from streamproc.archive.database import notes, set_notes, transaction
from streamproc.archive.rows import newest_arrival, stored_at
from streamproc.archive.writing import Writer

MOST_MEGABYTES, MOST_DAYS = 10_000, 365
# Getting room back means rewriting the index, so a full archive makes room for many batches.
_FILLED_TO = 0.95
_ROWS_AT_ONCE, _PAGES_AT_ONCE = 5_000, 2_000
# Past deletions may take this part of the room.
_DELETIONS_SHARE, _BYTES_A_DELETION = 0.1, 64
# Up to SQLite 3.40 every full merge adds a level to the index, which is unreadable past 2,000.
_MERGES_PER_REBUILD = 250


def is_past_limits(database: sqlite3.Connection, now: int) -> bool:
    room, arrived_before = _limits(database, now)
    return _size(database) > room or _last_expired(database, arrived_before) > 0


def enforce_limits(database: sqlite3.Connection, now: int) -> None:
    """For one process at a time. Other writers get a turn every few thousand rows."""
    room, arrived_before = _limits(database, now)
    while through := _last_expired(database, arrived_before):
        _drop(database, through)
    _release_free_pages(database)
    if _FILLED_TO * _size(database) > room:
        # Far over, so the measure must be right: a kill may have come between a drop and its purge.
        _purge_index(database)
        _release_free_pages(database)
    has_posts = True
    while has_posts and (size := _size(database)) > room:
        has_posts = _make_room(database, size, room)


def _limits(database: sqlite3.Connection, now: int) -> tuple[int, int]:
    """The most bytes, and the time before which arrivals are too old."""
    limits = {"megabytes": MOST_MEGABYTES, "days": MOST_DAYS} | notes(database, "limit ")
    return limits["megabytes"] * 10**6, now - limits["days"] * 86_400


def _last_expired(database: sqlite3.Connection, arrived_before: int) -> int:
    """The last of the oldest few arrivals that are too old, or too far back for the index."""
    numbered_before = newest_arrival(database) - index.MOST_ROWS // 2
    oldest = database.execute(
        "SELECT arrival, arrived FROM labels ORDER BY arrival LIMIT ?", (_ROWS_AT_ONCE,)
    )
    expired = takewhile(lambda row: row[0] < numbered_before or row[1] < arrived_before, oldest)
    through = max((arrival for arrival, _ in expired), default=0)
    oldest.close()
    return int(through)


def _make_room(database: sqlite3.Connection, size: int, room: int) -> bool:
    """Drops the share of the rows by which the file is too large, or fewer if they are long.

    How much that frees shows only after the index is merged, so it drops at most half at a time.
    False if there was nothing to drop.
    """
    share = min(1 - _FILLED_TO * room / size, 0.5)
    newest = newest_arrival(database)
    (first,) = database.execute("SELECT coalesce(min(arrival), 1) FROM labels").fetchone()
    last, excess = first + math.ceil(share * (newest - first + 1)) - 1, share * size
    query = "SELECT arrival, length(record) FROM labels WHERE arrival <= ? ORDER BY arrival LIMIT ?"
    while excess > 0 and (rows := database.execute(query, (last, _ROWS_AT_ONCE)).fetchall()):
        freed = list(accumulate(length for _, length in rows))
        _drop(database, rows[min(bisect_left(freed, excess), len(rows) - 1)][0])
        excess -= freed[-1]
    with transaction(database, writes=True):
        database.execute(
            "DELETE FROM deletions WHERE number <= (SELECT max(number) FROM deletions) - ?",
            (int(_DELETIONS_SHARE * room / _BYTES_A_DELETION),),
        )
    _purge_index(database)
    _release_free_pages(database)
    return newest > 0


def _drop(database: sqlite3.Connection, through: int) -> None:
    with transaction(database, writes=True):
        found = database.execute("SELECT arrival FROM present WHERE arrival <= ?", (through,))
        Writer(database).erase(stored_at(database, [arrival for (arrival,) in found]))
        database.execute("DELETE FROM labels WHERE arrival <= ?", (through,))


def _purge_index(database: sqlite3.Connection) -> None:
    """FTS5 notes a deletion beside the entry, and frees both only when it merges them."""
    with transaction(database, writes=True):
        merges = notes(database, "index ").get("merges", 0) + 1
        set_notes(database, "index ", {"merges": merges})
        if merges % _MERGES_PER_REBUILD == 0:
            return _rebuild_index(database)
    pages = -_PAGES_AT_ONCE  # a negative number starts a merge of everything
    while True:
        before = database.total_changes
        with transaction(database, writes=True):
            database.execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", (pages,))
        if database.total_changes - before < 2:
            return None
        pages = _PAGES_AT_ONCE


def _rebuild_index(database: sqlite3.Connection) -> None:
    database.execute("INSERT INTO words (words) VALUES ('delete-all')")
    writer, arrivals = Writer(database), database.execute("SELECT arrival FROM present")
    while some := arrivals.fetchmany(_ROWS_AT_ONCE):
        writer.index(stored_at(database, [arrival for (arrival,) in some]))


def _release_free_pages(database: sqlite3.Connection) -> None:
    database.executescript("PRAGMA incremental_vacuum")


def _size(database: sqlite3.Connection) -> int:
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return int(database.execute(query).fetchone()[0])
