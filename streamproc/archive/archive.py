"""The archive: one row for each post and term, as the labels last had it."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from streamproc.archive import index
from streamproc.archive.counting import Count, Period, count
from streamproc.archive.database import connect, notes, set_notes, transaction
from streamproc.archive.search import Page, Query, Search
from streamproc.archive.writing import Writer, newest_arrival
from streamproc.senses.counts.timeline import iso_time
from streamproc.senses.events import Event
from streamproc.senses.labelling.labeller import Label
from streamproc.senses.model import Model

MOST_MEGABYTES, MOST_DAYS = 10_000, 365
_EXPORTED_AT_ONCE = 5_000


class Archive:
    """Any number of processes may open one folder's archive; each uses it from one thread.

    Every call blocks on the disk, and raises StreamprocError for a bad query or a full disk.
    """

    def __init__(self, folder: Path | None) -> None:
        self._database = connect(folder)
        # An earlier process may have been killed with erased text still in the log.
        self._log_has_erased = True

    def close(self) -> None:
        self._database.close()

    def terms(self) -> list[str]:
        return [term for (term,) in self._database.execute("SELECT DISTINCT term FROM senses")]

    def posts(self, query: Query, after: str | None = None, limit: int = 50) -> Page:
        with transaction(self._database):
            return Search(self._database, query).page(after, limit)

    def export(self, query: Query, most: int | None = None) -> Iterator[list[Label]]:
        """Every match, or the first `most`, in batches. Nothing is held open between them."""
        after, left = None, most or index.MOST_ROWS
        while left:
            page = self.posts(query, after, min(left, _EXPORTED_AT_ONCE))
            yield page.labels
            after, left = page.next, left - len(page.labels) if page.next else 0

    def kept_fields(self) -> list[str]:
        """The names of the input fields that labels have carried, for a table's header."""
        return list(notes(self._database, "field "))

    def counts(self, query: Query, by: Period) -> list[Count]:
        """Quick by sense and time. By the minute, or with other filters, it visits every match."""
        with transaction(self._database):
            return count(self._database, Search(self._database, query), by)

    def time_range(self, term: str) -> tuple[str, str] | None:
        """The times of the term's oldest and newest posts, if any has a time."""
        ends = "SELECT rowid FROM words(?) WHERE rowid >= ? ORDER BY rowid {} LIMIT 1"
        given = index.term_token(term), index.place_of(index.UNDATED + 1)
        with transaction(self._database):
            times = [
                iso_time(place >> index.ARRIVAL_BITS)
                for order in ("ASC", "DESC")
                for (place,) in self._database.execute(ends.format(order), given)
            ]
        return (times[0], times[1]) if times else None

    def follow_model(self, model: Model, history: Sequence[Event]) -> None:
        """Takes up the term's names, merges and answers. Writes nothing if none has changed."""
        with transaction(self._database):
            reader = Writer(self._database)
            senses, answers = reader.senses(model.term), reader.answers_of(model)
        if senses.answers != answers or senses.differences(model, history):
            with transaction(self._database, writes=True):
                writer = Writer(self._database)
                writer.senses(model.term).follow(model, history)
                writer.set_answers(model.term, writer.answers_of(model))

    def add(self, records: Iterable[bytes], positions: Mapping[str, int] | None = None) -> int:
        """Applies records of the labels topic, and keeps the `positions` that they reach, all or
        none. Applying them again changes nothing. Returns how many were not ours."""
        with transaction(self._database, writes=True):
            writer = Writer(self._database)
            foreign = writer.add(records, int(time.time()))
            set_notes(self._database, "position ", dict(positions or {}))
        self._log_has_erased |= writer.has_erased
        self.tidy()
        return foreign

    def positions(self) -> dict[str, int]:
        return notes(self._database, "position ")

    def set_limits(self, megabytes: int | None, days: int | None) -> None:
        """They last until they are set again."""
        given = {"megabytes": megabytes, "days": days}
        with transaction(self._database, writes=True):
            set_notes(self._database, "limit ", {name: n for name, n in given.items() if n})

    def tidy(self) -> None:
        """Drops the oldest arrivals past the limits, and clears erased text from the log."""
        limits = {"megabytes": MOST_MEGABYTES, "days": MOST_DAYS} | notes(self._database, "limit ")
        arrived_before = int(time.time()) - limits["days"] * 86_400
        while True:
            oldest = self._database.execute(
                "SELECT arrival, arrived FROM labels LIMIT 1"
            ).fetchone()
            if not oldest:
                break
            is_full = self._bytes_used() > limits["megabytes"] * 10**6
            is_full |= newest_arrival(self._database) - oldest[0] > index.MOST_ROWS // 2
            if not is_full and oldest[1] >= arrived_before:
                break
            with transaction(self._database, writes=True):
                Writer(self._database).expire(arrived_before, is_full)
            self._log_has_erased = True
        if self._log_has_erased:
            is_busy, *_ = self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            self._log_has_erased = bool(is_busy)

    def _bytes_used(self) -> int:
        used = "SELECT (page_count - freelist_count) * page_size"
        pragmas = "pragma_page_count, pragma_freelist_count, pragma_page_size"
        return int(self._database.execute(f"{used} FROM {pragmas}").fetchone()[0])
