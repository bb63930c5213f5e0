"""Adds, changes and erases rows, and keeps the index and the sums in step with them."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from streamproc.archive import index
from streamproc.archive.counting import HOUR, NO_HOUR
from streamproc.archive.database import set_notes
from streamproc.archive.rows import Row, Stored, newest_arrival
from streamproc.archive.terms import Term
from streamproc.archive.word_tokens import word_tokens
from streamproc.posts.deletions import deletion_ids
from streamproc.senses.counts.periods import FURTHEST_AHEAD
from streamproc.senses.labelling.label import UNSURE, Label

# A post can seem a little younger than its label, since clocks differ.
_CLOCK_SLACK = 600
_ROW = ", ".join("?" * len(Row._fields))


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
        self._database.executemany("INSERT INTO labels VALUES (?, ?, ?)", records)
        keys = sorted((label.id, label.term, row.arrival) for row, label in stored)
        self._database.executemany("INSERT INTO current VALUES (?, ?, ?)", keys)
        self._write_index(_word_entries(stored))
        self.change([], [each.row for each in stored])
        fields = {name: 1 for _, label in stored for name in label.fields or ()}
        set_notes(self._database, "field ", fields)

    def erase(self, stored: Sequence[Stored]) -> None:
        self.has_erased |= bool(stored)
        for name in {label.term for _, label in stored}:
            self.term(name)
        self._write_index(_word_entries(stored), deletes=True)
        self.change([each.row for each in stored], [])
        arrivals = [each.row[:1] for each in stored]
        self._database.executemany("DELETE FROM present WHERE arrival = ?", arrivals)
        self._database.executemany(
            "UPDATE labels SET record = zeroblob(length(record)) WHERE arrival = ?", arrivals
        )
        keys = sorted((label.id, label.term) for _, label in stored)
        self._database.executemany("DELETE FROM current WHERE post = ? AND term = ?", keys)

    def change(self, old: Sequence[Row], new: Sequence[Row]) -> None:
        """Puts rows in the place of others. Their terms must have been asked for by `term`."""
        self._database.executemany(f"REPLACE INTO present VALUES ({_ROW})", new)
        before, after = _label_entries(old), _label_entries(new)
        self._write_index(before - after, deletes=True)
        self._write_index(after - before)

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

    def index_again(self, stored: Sequence[Stored]) -> None:
        """For rows that the index has lost."""
        self._write_index(_word_entries(stored))
        self._write_index(_label_entries([each.row for each in stored]))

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


def _word_entries(stored: Sequence[Stored]) -> list[tuple[int, str]]:
    if not stored:
        return []
    labels = [each.label for each in stored]
    texts = word_tokens([label.whole_text for label in labels])
    accounts = deletion_ids(labels)[len(labels) :]
    of_author, of_account = cache(index.author_token), cache(index.deletion_token)
    return [
        (
            row.place(),
            f"{words} {index.term_token(row.term)} {of_account(account)} "
            f"{of_author(label.author) if label.author else ''}",
        )
        for (row, label), words, account in zip(stored, texts, accounts, strict=True)
    ]


def _label_entries(rows: Sequence[Row]) -> set[tuple[int, str]]:
    @cache
    def tokens(term: int, sense: int, confidence: float) -> str:
        scopes = index.term_token(term), index.sense_token(sense)
        hundredths = index.in_hundredths(confidence)
        return " ".join([scopes[1], *(index.confidence_token(x, hundredths) for x in scopes)])

    return {(row.place(), tokens(row.term, row.sense, row.confidence)) for row in rows}


def _second(label: Label, arrived: int) -> int:
    """A post from the next few hours counts at its arrival, and one from further on as undated."""
    second = index.second_of(label.time) if label.time else index.UNDATED
    if second > arrived + FURTHEST_AHEAD:
        return index.UNDATED
    return arrived if second > arrived + _CLOCK_SLACK else second
