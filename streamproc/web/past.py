"""A live system's past: its labelled posts, and their figures for a period."""

import time
from collections.abc import Callable, Hashable

import msgspec

from streamproc.archive.archive import Archive
from streamproc.archive.search import Query
from streamproc.senses.counts.periods import UNDATED, Period, iso_time, length_of, start_of
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model
from streamproc.senses.summary import UNSURE
from streamproc.store.ledger.timeline import read_timeline
from streamproc.store.models.repository import RedisRepository
from streamproc.web.counts import Figures, archived_moments, best_moments, bounded, figures_of
from streamproc.web.recent import Recent


class Past:
    """Every method blocks on Redis and the archive. `labeller` gives one for a term."""

    def __init__(
        self,
        repository: RedisRepository,
        archive: Archive | None,
        labeller: Callable[[str], Labeller],
    ) -> None:
        self.archive, self._repository, self._labeller = archive, repository, labeller
        self._figures, self._samples = Recent[Figures](), Recent[Archive]()

    def posts(self, model: Model) -> Archive:
        """The archive with the model's names, merges and answers. If it has nothing of the term,
        as when the run keeps none, then one of the sample."""

        def of_sample() -> Archive:
            labels = self._labeller(model.term).label(self._repository.sample(model.term))
            archive = Archive(None)
            archive.add(map(msgspec.json.encode, labels))
            return archive

        archive = self._holding(model.term) or self._samples.get(edition(model), of_sample)
        archive.follow_model(model, self._repository.history(model.term))
        return archive

    def retired(self, model: Model) -> tuple[str, ...]:
        """The ids of the senses that have posts, and are gone without a merge."""
        counted = {each.sense for each in self.posts(model).counts(Query(model.term), "month")}
        return tuple(counted - {UNSURE, *(sense.id for sense in model.senses)})

    def figures(self, model: Model, asked: Period) -> Figures:
        def count() -> Figures:
            period = self.settled(model.term, asked)
            counted = read_timeline(self._repository.database, model.term)
            if self._holding(model.term):
                query = bounded(Query(model.term), period)
                moments = best_moments(counted, archived_moments(self.posts(model), query), period)
            else:
                moments = period.within(counted)
            return figures_of(moments, period, model, self._repository.history(model.term))

        return self._figures.get((edition(model), asked), count)

    def figures_for(self, model: Model, query: Query, asked: Period) -> Figures:
        """Of the posts that a search finds."""

        def count() -> Figures:
            period = self.settled(model.term, asked)
            moments = archived_moments(self.posts(model), bounded(query, period))
            return figures_of(moments, period, model)

        return self._figures.get((edition(model), asked, query), count)

    def settled(self, term: str, period: Period) -> Period:
        """A span ends at the newest post, so that an old export reads like a live feed."""
        return period if period.span == "all" else period.ending_at(self._newest(term))

    def _holding(self, term: str) -> Archive | None:
        return (
            self.archive
            if self.archive and self.archive.posts(Query(term), limit=1).labels
            else None
        )

    def _newest(self, term: str) -> int:
        """Posts from the future do not count. Without an archive it is the end of a minute."""
        moments = read_timeline(self._repository.database, term).keys() - {UNDATED}
        last = max(moments, key=start_of, default=None)
        if self.archive:
            since, until = last and iso_time(start_of(last)), iso_time(time.time() + 1)
            for label in self.archive.posts(Query(term, since=since, until=until), limit=1).labels:
                return start_of(label.time or "")
        return start_of(last) + length_of(last) - 1 if last else int(time.time())


def edition(model: Model) -> Hashable:
    """After a restore, a version's number can come a second time."""
    last = model.corrections.history[-1:]
    return model.term, model.version, model.fitted_at, *(entry.time for entry in last)
