"""Upgrades the archive of an earlier release."""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path

from streamproc.archive.database import create, notes, open_file, transaction
from streamproc.archive.rows import decode_label
from streamproc.archive.writing import Writer
from streamproc.posts.deletions import until
from streamproc.posts.record import Deletion

log = logging.getLogger("streamproc.archive")
_ROWS_AT_ONCE, _LONGEST_CHAIN = 20_000, 100


def migrate_from_1(path: Path) -> None:
    """Format 1 had other tokens, laid answers over its labels, and could not shrink.

    Its rows go into a new file, which then replaces it in one transaction. After a crash it starts
    again. Answers come back by relabelling.
    """
    log.info("Upgrading %s, which takes about a minute for every million posts", path)
    draft = path.with_name(f"{path.name}.upgrade")
    _remove(draft)
    draft.touch(0o600)
    try:
        with closing(open_file(path)) as old, closing(create(draft)) as new:
            is_streamed = path.with_name("redis.url").exists() or bool(notes(old, "position "))
            with transaction(old):
                _copy(old, new, is_streamed)
            new.backup(old)
            old.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        _remove(draft)


def _copy(old: sqlite3.Connection, new: sqlite3.Connection, is_streamed: bool) -> None:
    with transaction(new, writes=True):
        new.executemany("INSERT INTO notes VALUES (?, ?)", old.execute("SELECT * FROM notes"))
        accounts = old.execute("SELECT token, time FROM deleted_accounts")
        untils = [(token, until(Deletion.of_account(token, time))) for token, time in accounts]
        new.executemany("INSERT INTO deletions (token, until) VALUES (?, ?)", untils)
        senses = old.execute("SELECT term, id, name, heir FROM senses").fetchall()
        heirs, writer = {(term, sense): heir for term, sense, _, heir in senses}, Writer(new)
        for term, sense, name, _ in senses:
            last = sense
            for _ in range(_LONGEST_CHAIN):  # format 1 kept each merge of a chain
                if (term, heirs[term, last]) in heirs:
                    last = heirs[term, last]
            writer.term(term).put_sense(sense, name, None if last == sense else last)
    rows = old.execute("SELECT arrived, record FROM labels ORDER BY arrival")
    while some := rows.fetchmany(_ROWS_AT_ONCE):
        kept = [(arrived, record, decode_label(record)) for arrived, record in some if record[0]]
        with transaction(new, writes=True):
            Writer(new).append(kept, is_streamed)


def _remove(path: Path) -> None:
    for each in path.parent.glob(f"{path.name}*"):
        each.unlink()
