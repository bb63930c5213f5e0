"""The archive: one row for each post and term, with the label that it has now."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

from streamproc.archive import counting, index
from streamproc.archive.database import (
    locked,
    notes,
    plain_errors,
    set_notes,
    transaction,
    waiting_briefly,
)
from streamproc.archive.opening import connect
from streamproc.archive.rows import stored_of
from streamproc.archive.search import Draw, Page, Query, Search, page_of
from streamproc.archive.terms import ABSENT, ArchiveStatus, Term
from streamproc.senses.counts.periods import Moments, Period, Step
from streamproc.senses.labelling.label import Label

if TYPE_CHECKING:
    from streamproc.archive.intake import DeletedElsewhere
    from streamproc.posts.deletions import Authored
    from streamproc.senses.labelling.labeller import Labeller
    from streamproc.senses.model import Model

_EXPORTED_AT_ONCE = 5_000


class Archive:
    """Any number of processes may open one folder's archive; each uses it from one thread.

    Every call blocks on the disk, and raises StreamprocError for a bad query or a full disk.
    What writing needs is imported late, so that a command that only reads starts without numpy.
    """

    def __init__(self, folder: Path | None) -> None:
        self._database, self._folder = connect(folder), folder
        # An earlier process may have been killed with erased text still in the log.
        self._log_has_erased = True

    def close(self) -> None:
        self._database.close()

    def terms(self) -> list[str]:
        return [term for (term,) in self._database.execute("SELECT term FROM terms ORDER BY 1")]

    def term(self, term: str) -> Term:
        """Its senses and versions as they are now, to be read only."""
        with transaction(self._database):
            return Term(self._database, term)

    def status(self, term: str) -> ArchiveStatus:
        with transaction(self._database):
            return Term(self._database, term).status()

    def totals(self, term: str) -> dict[str, int]:
        """Each sense's posts of all time."""
        with transaction(self._database):
            return Term(self._database, term).totals()[0]

    def posts(self, query: Query, after: str | None = None, limit: int = 50) -> Page:
        with transaction(self._database):
            return Search(self._database, query).page(after, limit)

    def held(self, term: str, ids: Collection[str]) -> Page:
        """Those of these posts that it holds of the term."""
        with transaction(self._database):
            known = Term(self._database, term)
            shown = {number for number, sense in known.heirs().items() if sense != ABSENT}
            return page_of(
                known, [x for x in stored_of(self._database, ids) if x.row.sense in shown]
            )

    def export(
        self, query: Query, most: int | None = None, at_once: int = _EXPORTED_AT_ONCE
    ) -> Iterator[list[Label]]:
        """Every match, or the first `most`, in batches. Nothing is held open between them."""
        after, left = None, most or index.MOST_ROWS
        while left:
            with transaction(self._database):
                page = Search(self._database, query).page(after, min(left, at_once), counts=False)
            yield page.labels
            after, left = page.next, left - len(page.labels) if page.next else 0

    def draw(self, query: Query, most: int, seed: int) -> Draw:
        """The exact number of matches, and at most `most` of them, drawn evenly in random order."""
        with transaction(self._database):
            return Search(self._database, query).draw(most, seed)

    def kept_fields(self) -> list[str]:
        """The names of the input fields that labels have carried, for a table's header."""
        return list(notes(self._database, "field "))

    def counts(self, query: Query, by: Step) -> list[counting.Count]:
        """Quick by sense and time. By the minute, or with other filters, it visits every match."""
        with transaction(self._database):
            return counting.count(self._database, Search(self._database, query), by)

    def moments(self, queries: Sequence[Query], by: Step | None = None) -> list[Moments]:
        """The counts of each query, fine enough for steps of `by` or else for one chart."""
        with transaction(self._database):
            searches = [Search(self._database, query) for query in queries]
            return counting.moments(self._database, searches, by)

    def newest(self, terms: Iterable[str]) -> int:
        """The Unix time of these terms' newest post, or the present if none has a time."""
        with transaction(self._database):
            times = [Search(self._database, Query(term)).first_second() for term in terms]
        return max(times, default=index.UNDATED) or int(time.time())

    def oldest(self, terms: Iterable[str]) -> int:
        """The Unix time of these terms' oldest post, or the present if none has a time."""
        dated = Period(since=index.UNDATED + 1)
        with transaction(self._database):
            queries = (Query(term, order="oldest").during(dated) for term in terms)
            times = [Search(self._database, query).first_second() for query in queries]
        return min(filter(None, times), default=int(time.time()))

    def settled(self, period: Period, terms: Iterable[str]) -> Period:
        """A span ends at the newest post, so that an old export reads like a live feed."""
        return period if period.span == "all" else period.ending_at(self.newest(terms))

    def deleted(self, posts: Sequence["Authored"]) -> set[str]:
        """The ids of those that are covered by a deletion that the archive has seen."""
        from streamproc.archive.intake import deleted

        with transaction(self._database):
            return {post.id for post in compress(posts, deleted(self._database, posts))}

    def followed(self) -> dict[str, int]:
        """The version of the model that each term has followed."""
        return dict(self._database.execute("SELECT term, model FROM terms"))

    def follow_model(self, model: "Model", wait: bool = True) -> None:
        """Takes up names and merges, and notes which labels a correction has put out of date.

        It writes nothing if there is no news, or without `wait` if another writer takes long.
        """
        if model.version and not self.term(model.term).has_followed(model):
            with self._patience(wait), transaction(self._database, writes=True):
                Term(self._database, model.term).follow(model)

    def waiting(self) -> list[str]:
        """The terms that have posts to be relabelled, the one with the fewest first."""
        query = "SELECT term FROM terms WHERE waiting > 0 ORDER BY waiting"
        return [term for (term,) in self._database.execute(query)]

    def relabel_some(self, labeller: "Labeller", wait: bool = True) -> bool:
        """Relabels a few thousand of the posts that wait for the labeller's one model.

        False if there are none, or without `wait` if another process is at it.
        """
        from streamproc.archive.relabelling import relabel_some

        with self._patience(wait), self._alone(wait):
            return relabel_some(self._database, labeller)
        return False

    def add(self, records: Iterable[bytes], positions: Mapping[str, int] | None = None) -> int:
        """Applies records of the labels topic, and keeps the `positions` that they reach, all or
        none. Applying them again changes nothing. Returns how many were not ours."""
        from streamproc.archive.intake import Intake

        intake = Intake(records)
        with transaction(self._database, writes=True):
            self._log_has_erased |= intake.apply(self._database, int(time.time()), is_streamed=True)
            set_notes(self._database, "position ", positions or {})
        self.tidy()
        return intake.foreign

    def add_from_file(self, records: Iterable[bytes], is_deleted: "DeletedElsewhere") -> int:
        """As `add`, but a post that the stream has labelled or withdrawn stays as it is."""
        from streamproc.archive.intake import Intake

        intake = Intake(records)
        intake.leave_out(is_deleted)
        with transaction(self._database, writes=True):
            self._log_has_erased |= intake.apply(
                self._database, int(time.time()), is_streamed=False
            )
        self.tidy()
        return intake.foreign

    def positions(self) -> dict[str, int]:
        return notes(self._database, "position ")

    def set_limits(self, megabytes: int | None, days: int | None) -> None:
        """They last until they are set again."""
        given = {"megabytes": megabytes, "days": days}
        with transaction(self._database, writes=True):
            set_notes(self._database, "limit ", {name: n for name, n in given.items() if n})

    def source(self) -> dict[str, str]:
        """What `note_source` was last given."""
        return notes(self._database, "source ")

    def note_source(self, **values: str) -> None:
        with transaction(self._database, writes=True):
            set_notes(self._database, "source ", values)

    def tidy(self) -> None:
        """Drops the oldest arrivals past the limits, and clears erased text from the log."""
        from streamproc.archive.limits import enforce_limits, is_past_limits

        with plain_errors():
            if is_past_limits(self._database, now := int(time.time())):
                self._log_has_erased = True
                with self._alone(wait=True):
                    enforce_limits(self._database, now)
            if self._log_has_erased:
                # This waits for readers, and a long count must not hold new labels up.
                with waiting_briefly(self._database):
                    outcome = self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                    self._log_has_erased = bool(outcome[0])

    def _alone(self, wait: bool) -> AbstractContextManager[None]:
        """For work that takes many transactions, and that two processes would do twice."""
        return locked(self._folder, wait) if self._folder else nullcontext()

    def _patience(self, wait: bool) -> AbstractContextManager[None]:
        return nullcontext() if wait else waiting_briefly(self._database)
