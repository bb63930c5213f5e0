"""Adds, changes and erases rows, and keeps the index and the sums in step with them."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from streamproc.archive import index
from streamproc.archive.counting import HOUR, NO_HOUR
from streamproc.archive.database import set_notes, write_rows
from streamproc.archive.rows import Row, Stored, newest_arrival
from streamproc.archive.terms import Term
from streamproc.archive.word_tokens import word_tokens
from streamproc.posts.deletions import deletion_ids
from streamproc.senses.counts.periods import FURTHEST_AHEAD
from streamproc.senses.labelling.label import UNSURE, Label

# A post can seem a little younger than its label, since clocks differ.
_CLOCK_SLACK = 600


class Writer:
    """Good for one transaction. `has_erased` says whether any text was taken out."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self.has_erased = database, False
        self._by_name, self._by_number = dict[str, Term](), dict[int, Term]()

    def term(self, name: str) -> Term:
        """Adds the term if it is new."""
        if name not in self._by_name:
            self._by_name[name] = term = Term(self._database, name)
            term.register()
            self._by_number[term.number] = term
        return self._by_name[name]

    def sense_of(self, label: Label) -> int:
        return self.term(label.term).sense_number(label.sense or UNSURE, label.name)

    def row_of(self, label: Label, arrival: int, second: int, is_streamed: bool) -> Row:
        """For a label that has just been sent."""
        term, sense = self.term(label.term).number, self.sense_of(label)
        # A file's labels may be from another system's models, whose versions say nothing here.
        model = (label.model or 0) if is_streamed else 0
        return Row(arrival, term, second, is_streamed, sense, sense, label.confidence, model, None)

    def append(self, arrivals: Sequence[tuple[int, bytes, Label]], is_streamed: bool) -> None:
        """Each is a time of arrival, a record, and its label, of a post and term with no row."""
        stored, records = [], []
        for at, (arrived, record, label) in enumerate(arrivals, newest_arrival(self._database) + 1):
            stored.append(
                Stored(self.row_of(label, at, _second(label, arrived), is_streamed), label)
            )
            records.append((at, arrived, record))
        write_rows(self._database, "INSERT INTO labels VALUES {}", records)
        keys = sorted((label.id, label.term, row.arrival) for row, label in stored)
        write_rows(self._database, "INSERT INTO current VALUES {}", keys)
        rows = [each.row for each in stored]
        write_rows(self._database, "INSERT INTO present VALUES {}", rows)
        self.index(stored)
        self._change_sums([], rows)
        fields = {name: 1 for _, label in stored for name in label.fields or ()}
        set_notes(self._database, "field ", fields)

    def erase(self, stored: Sequence[Stored]) -> None:
        self.has_erased |= bool(stored)
        for name in {label.term for _, label in stored}:
            self.term(name)
        self._write_index(_entries(stored), deletes=True)
        self._change_sums([each.row for each in stored], [])
        arrivals = [each.row[:1] for each in stored]
        self._database.executemany("DELETE FROM present WHERE arrival = ?", arrivals)
        self._database.executemany(
            "UPDATE labels SET record = zeroblob(length(record)) WHERE arrival = ?", arrivals
        )
        keys = sorted((label.id, label.term) for _, label in stored)
        self._database.executemany("DELETE FROM current WHERE post = ? AND term = ?", keys)

    def change(self, old: Sequence[Row], new: Sequence[Row]) -> None:
        """Puts rows in the place of others. Their terms must have been asked for by `term`."""
        write_rows(self._database, "REPLACE INTO present VALUES {}", new)
        before, after = (
            set(zip(map(Row.place, rows), _label_tokens(rows), strict=True)) for rows in (old, new)
        )
        self._write_index(before - after, deletes=True)
        self._write_index(after - before)
        self._change_sums(old, new)

    def index(self, stored: Sequence[Stored]) -> None:
        """For rows that the index does not have."""
        self._write_index(_entries(stored))

    def _change_sums(self, old: Sequence[Row], new: Sequence[Row]) -> None:
        hours, sent = Counter[tuple[int, int]](), Counter[tuple[int, int]]()
        waiting = Counter[int]()
        for rows, step in ((old, -1), (new, 1)):
            for row in rows:
                hours[row.sense, row.second // HOUR if row.second else NO_HOUR] += step
                sent[row.sense, row.sent] += step
                waiting[row.term] += step * (row.model < self._by_number[row.term].corrected_in)
        self._add_to("hours", "hour", hours)
        self._add_to("sent", "sent", sent)
        for term, more in waiting.items():
            self._by_number[term].note_change(more)

    def _write_index(self, entries: Iterable[tuple[int, str]], deletes: bool = False) -> None:
        command = "'delete'" if deletes else "NULL"
        # Sorted, because FTS5 writes a segment whenever a row's number is below the last one's.
        self._database.executemany(
            f"INSERT INTO words (words, rowid, tokens) VALUES ({command}, ?, ?)", sorted(entries)
        )

    def _add_to(self, table: str, column: str, sums: Counter[tuple[int, int]]) -> None:
        self._database.executemany(
            f"INSERT INTO {table} VALUES (?, ?, ?3)"
            f" ON CONFLICT (sense, {column}) DO UPDATE SET posts = posts + ?3",
            [(*cell, posts) for cell, posts in sums.items() if posts],
        )
        empty = f"DELETE FROM {table} WHERE sense = ? AND {column} = ? AND posts = 0"
        self._database.executemany(empty, -sums)


def _entries(stored: Sequence[Stored]) -> list[tuple[int, str]]:
    """Each post's place in the index, and all its tokens."""
    rows, labels = [each.row for each in stored], [each.label for each in stored]

    @cache
    def of_author(author: str | None, account: str) -> str:
        return f"{index.deletion_token(account)} {index.author_token(author) if author else ''}"

    parts = (
        word_tokens([label.whole_text for label in labels]),
        [index.term_token(row.term) for row in rows],
        map(of_author, [label.author for label in labels], deletion_ids(labels)[len(labels) :]),
        _label_tokens(rows),
    )
    return list(zip(map(Row.place, rows), map(" ".join, zip(*parts, strict=True)), strict=True))


def _label_tokens(rows: Sequence[Row]) -> list[str]:
    """Those that relabelling replaces."""

    @cache
    def tokens(term: int, sense: int, hundredths: int) -> str:
        scopes = index.term_token(term), index.sense_token(sense)
        return " ".join([scopes[1], *(index.confidence_token(x, hundredths) for x in scopes)])

    return [tokens(row.term, row.sense, index.in_hundredths(row.confidence)) for row in rows]


def _second(label: Label, arrived: int) -> int:
    """A post from the next few hours counts at its arrival, and one from further on as undated."""
    second = index.second_of(label.time) if label.time else index.UNDATED
    if second > arrived + FURTHEST_AHEAD:
        return index.UNDATED
    return arrived if second > arrived + _CLOCK_SLACK else second
