"""Applies records of the labels topic: labels, withdrawals and deletions."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime
from itertools import compress
from typing import Literal

import msgspec

from streamproc.archive import index
from streamproc.archive.database import LISTED, as_list
from streamproc.archive.rows import Stored, decode_label, details_of, posts_of, stored_in, stored_of
from streamproc.archive.writing import Writer
from streamproc.posts.deletions import Authored, covered, until
from streamproc.posts.record import Deletion
from streamproc.senses.labelling.label import Label

# Gives the ids of those of the posts that are known, outside the archive, to be deleted.
DeletedElsewhere = Callable[[Sequence[Label]], Collection[str]]
_WITHDRAWN = 0  # in place of a deletion's `until`, which is never 0


class _Removal(msgspec.Struct):
    status: Literal["deleted"]
    id: str
    account: str | None = None
    time: str | None = None
    withdrawn: bool = False


_decode_removal = msgspec.json.Decoder(_Removal).decode


class Intake:
    """One batch of records, in their order. `foreign` counts those that are not ours."""

    def __init__(self, records: Iterable[bytes]) -> None:
        self._labels: dict[str, dict[str, tuple[bytes, Label]]] = {}
        self._withdrawn, self._deletions, self.foreign = set[str](), list[Deletion](), 0
        for record in records:
            if isinstance(read := _decode(record), Label):
                self._labels.setdefault(read.id, {})[read.term] = record, read
            elif read is None:
                self.foreign += 1
            elif read.withdrawn:
                self._withdrawn.add(read.id)
                self._labels.pop(read.id, None)
            else:
                account = read.account
                self._deletions.append(
                    Deletion.of_account(account, read.time) if account else Deletion.of(read.id)
                )

    def leave_out(self, is_deleted: DeletedElsewhere) -> None:
        for post in is_deleted(self._all_labels()):
            del self._labels[post]

    def apply(self, database: sqlite3.Connection, now: int, is_streamed: bool) -> bool:
        """Returns whether any text was erased."""
        writer = Writer(database)
        self._delete(database, writer)
        labels = self._all_labels()
        for label in compress(labels, deleted(database, labels)):
            self._labels.pop(label.id, None)
        stored = stored_of(database, [*self._labels, *self._withdrawn])
        if is_streamed:
            _remember(database, dict.fromkeys(self._withdrawn, _WITHDRAWN))
        else:
            stored = self._give_way_to_stream(database, stored)

        self._supersede(writer, stored, is_streamed)
        arrivals = [(now, *each) for terms in self._labels.values() for each in terms.values()]
        writer.append(arrivals, is_streamed)
        return writer.has_erased

    def _supersede(self, writer: Writer, stored: list[Stored], is_streamed: bool) -> None:
        stale, old, new = [], [], []
        for row, was in stored:
            successors = self._labels.get(was.id, {})
            label = successors[was.term][1] if was.term in successors else None
            if label and posts_of([label]) == posts_of([was]):
                # The post is the same, so its row keeps its place and its age.
                del successors[was.term]
                sent = writer.row_of(label, row.arrival, row.second, is_streamed)
                old.append(row)
                new.append(sent if label == was else sent._replace(details=details_of(label)))
            elif label or was.id in self._withdrawn:
                stale.append(Stored(row, was))
        writer.erase(stale)
        writer.change(old, new)

    def _delete(self, database: sqlite3.Connection, writer: Writer) -> None:
        untils: dict[str, int] = {}
        for each in self._deletions:
            untils[each.id] = max(until(each), untils.get(each.id, 0))
        _remember(database, untils)
        accounts = [index.deletion_token(each.id) for each in self._deletions if each.account]
        query = "SELECT rowid FROM words(?)"
        places = {place for token in accounts for (place,) in database.execute(query, (token,))}
        named = [*stored_of(database, untils), *stored_in(database, list(places))]
        named = list({each.row.arrival: each for each in named}.values())
        writer.erase(list(compress(named, deleted(database, [each.label for each in named]))))

    def _give_way_to_stream(
        self, database: sqlite3.Connection, stored: list[Stored]
    ) -> list[Stored]:
        """A file may be older than the stream, so it must not undo an edit."""
        settled = {label.id for row, label in stored if row.is_streamed}
        settled.update(_remembered(database, self._labels))
        for post in settled:
            self._labels.pop(post, None)
        return [each for each in stored if each.label.id not in settled]

    def _all_labels(self) -> list[Label]:
        return [label for terms in self._labels.values() for _, label in terms.values()]


def deleted(database: sqlite3.Connection, posts: Sequence[Authored]) -> list[bool]:
    """Which of the posts are covered by a deletion that the archive has seen."""

    def look_up(ids: list[str]) -> list[int]:
        untils = _remembered(database, ids)
        return [untils.get(each, 0) for each in ids]

    return list(covered(posts, look_up).tolist()) if posts else []


def _remember(database: sqlite3.Connection, untils: dict[str, int]) -> None:
    database.executemany(
        "INSERT INTO deletions (token, until) VALUES (?, ?2)"
        " ON CONFLICT (token) DO UPDATE SET until = max(until, ?2)",
        [(index.deletion_token(each), second) for each, second in untils.items()],
    )


def _remembered(database: sqlite3.Connection, ids: Collection[str]) -> dict[str, int]:
    tokens = {index.deletion_token(each): each for each in set(ids)}
    query = f"SELECT token, until FROM deletions WHERE token IN {LISTED}"
    return {tokens[token]: second for token, second in database.execute(query, as_list(tokens))}


def _decode(record: bytes) -> Label | _Removal | None:
    for decode in (decode_label, _decode_removal):
        try:
            read: Label | _Removal = decode(record)
            if read.time:
                datetime.fromisoformat(read.time)
        except (ValueError, RecursionError):
            continue
        return read
    return None
