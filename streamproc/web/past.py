"""A live system's past: its labelled posts, and their figures for a period."""

import time
from collections.abc import Callable, Hashable
from pathlib import Path

import msgspec

from streamproc.archive.archive import Archive
from streamproc.archive.inbox import expects_archive
from streamproc.archive.relabelling import POSTS_AT_ONCE
from streamproc.archive.search import Query
from streamproc.archive.terms import ArchiveStatus
from streamproc.posts.record import Post
from streamproc.senses.counts.periods import UNDATED, Period, length_of, start_of
from streamproc.senses.labelling.label import UNSURE
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model
from streamproc.store.ledger.timeline import read_timeline
from streamproc.store.models.repository import RedisRepository
from streamproc.web.counts import Figures, figures_of

_FIGURES_KEPT = 256


class Past:
    """Every method blocks on Redis and the archive. `labeller` gives one for a term.

    With an archive, all comes from there. Without one, the counts are those of the labels that
    were published, and the posts are the sample's.
    """

    def __init__(
        self,
        repository: RedisRepository,
        state: Path | None,
        labeller: Callable[[str], Labeller],
    ) -> None:
        self._state, self._repository, self._labeller = state, repository, labeller
        self._archive: Archive | None = None
        self._sampled: tuple[tuple[Hashable, list[Post]], Archive] | None = None
        self._figures: dict[Hashable, Figures] = {}

    @property
    def archive(self) -> Archive | None:
        """Looked for again and again, since a run may make it after the server has started."""
        if not self._archive and self._state and expects_archive(self._state):
            self._archive = Archive(self._state)
        return self._archive

    def posts(self, model: Model) -> Archive:
        """A small term is relabelled here and now, so that a correction shows at once. A large one
        is left to the archive's follower, and so is all if that is busy writing."""
        if not self.archive:
            return self._of_sample(model)
        self.archive.follow_model(model, wait=False)
        if 0 < self.archive.term(model.term).waiting <= POSTS_AT_ONCE:
            self.archive.relabel_some(self._labeller(model.term), wait=False)
        return self.archive

    def status(self, model: Model) -> ArchiveStatus | None:
        if not self.archive:
            return None
        status = self.archive.status(model.term)
        if self.archive.term(model.term).corrected_in < model.corrected_in:
            status.waiting = status.posts
        return status

    def retired(self, model: Model) -> tuple[str, ...]:
        """The ids of the senses that have posts, and are gone without a merge."""
        counted = self.posts(model).totals(model.term).keys()
        return tuple(counted - {UNSURE, *(sense.id for sense in model.senses)})

    def figures(self, model: Model, asked: Period) -> Figures:
        if self.archive:
            return self.figures_for(model, Query(model.term), asked)
        period = self.settled(model.term, asked)
        counted = read_timeline(self._repository.database, model.term)
        return figures_of(period.within(counted), period, model) | {"archive": None}

    def figures_for(self, model: Model, query: Query, asked: Period) -> Figures:
        """Of the posts that a search finds."""
        archive, period = self.posts(model), self.settled(model.term, asked)
        status = self.status(model)

        def count() -> Figures:
            return figures_of(archive.moments([query.during(period)])[0], period, model)

        if not status:
            return count() | {"archive": None}
        # The revision rises with any change to the term's posts, so what is kept outlives none.
        key = edition(model), status.revision, query, period
        figures = self._figures.pop(key, None) or count()
        self._figures = dict([*self._figures.items(), (key, figures)][-_FIGURES_KEPT:])
        return figures | {"posts": status.posts, "archive": status}

    def settled(self, term: str, period: Period) -> Period:
        """A span ends at the newest post. The counters know that only to the minute."""
        if self.archive:
            return self.archive.settled(period, [term])
        if period.span == "all":
            return period
        moments = read_timeline(self._repository.database, term).keys() - {UNDATED}
        last = max(moments, key=start_of, default=None)
        return period.ending_at(start_of(last) + length_of(last) - 1 if last else int(time.time()))

    def _of_sample(self, model: Model) -> Archive:
        made_of = edition(model), self._repository.sample(model.term)
        if not self._sampled or self._sampled[0] != made_of:
            archive = Archive(None)
            archive.add(map(msgspec.json.encode, self._labeller(model.term).label(made_of[1])))
            archive.follow_model(model)
            self._sampled = made_of, archive
        return self._sampled[1]


def edition(model: Model) -> Hashable:
    """After a restore, a version's number can come a second time."""
    last = model.corrections.history[-1:]
    return model.term, model.version, model.fitted_at, *(entry.time for entry in last)
