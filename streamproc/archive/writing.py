"""Changes the archive's rows, and with them its index and its counts."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Literal, NamedTuple

import msgspec

from streamproc.archive import index
from streamproc.archive.database import set_notes
from streamproc.archive.senses import Answers, TermSenses, answers_of
from streamproc.senses.counts.timeline import iso_time
from streamproc.senses.labelling.labeller import Label
from streamproc.senses.model import Model
from streamproc.senses.summary import UNSURE

HOUR, NO_HOUR = 3600, -1
# A post can seem a little younger than its label, since clocks differ.
_CLOCK_SLACK = 600
_EXPIRED_AT_ONCE = 2000
_LISTED = "(SELECT value FROM json_each(?))"


class _Deletion(msgspec.Struct):
    status: Literal["deleted"]
    id: str
    account: str | None = None
    time: str | None = None


_decode_label = msgspec.json.Decoder(Label).decode
_decode_deletion = msgspec.json.Decoder(_Deletion).decode


class _Row(NamedTuple):
    arrival: int
    arrived: int
    record: bytes
    label: Label


class Writer:
    """Good for one transaction. `has_erased` says whether any text was taken out."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self.has_erased = database, False
        self.senses = cache(lambda term: TermSenses(database, term))

    def add(self, records: Iterable[bytes], now: int) -> int:
        """Applies records of the labels topic in their order. Returns how many were not ours."""
        new: dict[str, dict[str, _Row]] = {}
        deleted, accounts, foreign = set(), {}, 0
        for record in records:
            if isinstance(read := _decode(record), Label):
                new.setdefault(read.id, {})[read.term] = _Row(0, now, record, read)
            elif read is None:
                foreign += 1
            elif read.account:
                accounts[index.account_token(read.account)] = read.time or iso_time(now)
            else:
                deleted.add(read.id)
                new.pop(read.id, None)
        stale = []
        for row in self._rows_of([*new, *deleted]):
            post, term = row.label.id, row.label.term
            successor = new.get(post, {}).get(term)
            if successor and successor.record == row.record:
                del new[post][term]
            elif successor or post in deleted:
                stale.append(row)
        self._erase(stale)
        self._database.executemany("REPLACE INTO deleted_accounts VALUES (?, ?)", accounts.items())
        self._erase(self._by_liveness(self._rows_with(accounts))[1])
        self._append(self._by_liveness([row for each in new.values() for row in each.values()])[0])
        return foreign

    def answers_of(self, model: Model) -> Answers:
        rows = self._rows_of(model.corrections.others)
        labels = [row.label for row in rows if row.label.term == model.term]
        return answers_of(model, self.senses(model.term), labels)

    def set_answers(self, term: str, answers: Answers) -> None:
        senses = self.senses(term)
        if changed := {post for post, _ in answers.items() ^ senses.answers.items()}:
            rows = [row for row in self._rows_of(changed) if row.label.term == term]
            self._index(rows, -1)
            senses.set_answers(answers)
            self._index(rows, 1)

    def expire(self, arrived_before: int, at_least: bool) -> bool:
        """Drops some of the oldest arrivals: those past their age, or with `at_least` any."""
        oldest = self._database.execute(
            "SELECT arrival, arrived FROM labels ORDER BY arrival LIMIT ?", (_EXPIRED_AT_ONCE,)
        )
        arrivals = [at for at, arrived in oldest if at_least or arrived < arrived_before]
        rows = self._rows_at(arrivals)
        self._erase(rows)
        self._database.execute("DELETE FROM labels WHERE arrival <= ?", (max(arrivals, default=0),))
        return bool(arrivals)

    def _append(self, rows: list[_Row]) -> None:
        first = newest_arrival(self._database) + 1
        rows = [_Row(at, *row[1:]) for at, row in enumerate(rows, first)]
        self._database.executemany("INSERT INTO labels VALUES (?, ?, ?)", [r[:3] for r in rows])
        keys = sorted((row.label.id, row.label.term, row.arrival) for row in rows)
        self._database.executemany("INSERT INTO current VALUES (?, ?, ?)", keys)
        self._index(rows, 1)
        fields = {name: 1 for row in rows for name in row.label.fields or ()}
        set_notes(self._database, "field ", fields)

    def _erase(self, rows: list[_Row]) -> None:
        self.has_erased |= bool(rows)
        self._index(rows, -1)
        self._database.executemany(
            "UPDATE labels SET record = zeroblob(length(record)) WHERE arrival = ?",
            [row[:1] for row in rows],
        )
        keys = [(row.label.id, row.label.term) for row in rows]
        self._database.executemany("DELETE FROM current WHERE post = ? AND term = ?", keys)

    def _index(self, rows: Sequence[_Row], change: int) -> None:
        """Puts the rows into the index and the counts, or with -1 takes them out."""
        if not rows:
            return
        entries, hours, term_token = [], Counter[tuple[int, int]](), cache(index.term_token)
        texts = index.word_tokens([row.label.text for row in rows])
        for (arrival, arrived, _, label), words in zip(rows, texts, strict=True):
            senses = self.senses(label.term)
            answer = senses.answer(label.id, label.text)
            sense = senses.number(answer or label.sense or UNSURE, None if answer else label.name)
            second = index.second_of(label.time) if label.time else index.UNDATED
            second = arrived if second > arrived + _CLOCK_SLACK else second
            confidence = index.in_hundredths(1 if answer else label.confidence)
            of_term, of_sense = term_token(label.term), index.sense_token(sense)
            tokens = (
                words,
                of_term,
                of_sense,
                index.confidence_token(of_term, confidence),
                index.confidence_token(of_sense, confidence),
                index.author_token(label.author) if label.author else "",
                _account_token(label),
            )
            entries.append((index.place_of(second, arrival), " ".join(tokens)))
            hours[sense, second // HOUR if second else NO_HOUR] += change
        entries.sort()  # FTS5 writes a segment whenever a row's number is below the last one's
        command = "NULL" if change > 0 else "'delete'"
        self._database.executemany(
            f"INSERT INTO words (words, rowid, tokens) VALUES ({command}, ?, ?)", entries
        )
        self._database.executemany(
            "INSERT INTO hours VALUES (?, ?, ?3) ON CONFLICT DO UPDATE SET posts = posts + ?3",
            [(*cell, posts) for cell, posts in hours.items()],
        )
        if change < 0:
            empty = "DELETE FROM hours WHERE sense = ? AND hour = ? AND posts = 0"
            self._database.executemany(empty, hours)

    def _rows_of(self, posts: Collection[str]) -> list[_Row]:
        found = self._database.execute(
            f"SELECT arrival FROM current WHERE post IN {_LISTED}", _as_list(posts)
        )
        return self._rows_at([arrival for (arrival,) in found])

    def _rows_with(self, tokens: Iterable[str]) -> list[_Row]:
        newest, query = newest_arrival(self._database), "SELECT rowid FROM words(?)"
        places = [place for each in tokens for (place,) in self._database.execute(query, (each,))]
        return self._rows_at([index.arrival_at(place, newest) for place in places])

    def _by_liveness(self, rows: list[_Row]) -> tuple[list[_Row], list[_Row]]:
        """The rows that may stay, and those posted before their account was deleted.

        An account's deletion is in one partition, so its posts in the others can come after it.
        """
        tokens = [_account_token(row.label) for row in rows]
        deleted = dict(
            self._database.execute(
                f"SELECT * FROM deleted_accounts WHERE token IN {_LISTED}", _as_list(set(tokens))
            )
        )
        sides: tuple[list[_Row], list[_Row]] = [], []
        for row, token in zip(rows, tokens, strict=True):
            sides[token in deleted and (row.label.time or "") <= deleted[token]].append(row)
        return sides

    def _rows_at(self, arrivals: Sequence[int]) -> list[_Row]:
        return [
            _Row(arrival, arrived, record, _decode_label(record))
            for arrival, arrived, record in stored_rows(self._database, arrivals)
        ]


def stored_rows(
    database: sqlite3.Connection, arrivals: Sequence[int]
) -> list[tuple[int, int, bytes]]:
    """Those that have not been blanked."""
    found = database.execute(f"SELECT * FROM labels WHERE arrival IN {_LISTED}", _as_list(arrivals))
    return [row for row in found if row[2][0]]


def newest_arrival(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT max(arrival) FROM labels").fetchone()[0] or 0)


def _decode(record: bytes) -> Label | _Deletion | None:
    try:
        label = _decode_label(record)
        if label.time:
            datetime.fromisoformat(label.time)
        return label
    except (ValueError, RecursionError):
        with suppress(ValueError, RecursionError):
            return _decode_deletion(record)
    return None


def _account_token(label: Label) -> str:
    account = label.author_id or label.author
    return index.account_token(account) if account else ""


def _as_list(values: Iterable[object]) -> tuple[str]:
    """The parameter for `_LISTED`, which has no limit on its length."""
    return (msgspec.json.encode(list(values)).decode(),)
