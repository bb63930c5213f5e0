"""Meets one request: reads the past, learns from it, then labels and counts it a page at a time.

A page is committed in the order of a worker's batch, with the sweep's checkpoint in place of the
input's. Workers go on meanwhile. So that an old text never lands on an edit, a page is committed
only if the input has nothing newer on its posts once its labels are written. The labels of any
later edit then lie behind them.
"""

from collections.abc import Callable, Generator
from contextlib import closing, nullcontext
from functools import partial

from msgspec.structs import replace

from streamproc.pipeline.past.coverage import Coverage, Standing
from streamproc.pipeline.past.labelling import Outcome, PastLabeller
from streamproc.pipeline.past.latest import LatestPosts, PastPost
from streamproc.pipeline.past.source import InputChangedError, PastInput, SentLabels
from streamproc.pipeline.transport import RELABEL_HEADER, InterruptionError
from streamproc.pipeline.worker.withdrawals import NOT_KNOWN
from streamproc.senses.labelling.label import Label
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.labelling.matches import TermMatcher, spellings
from streamproc.senses.labelling.routes import Router
from streamproc.store.ledger.editions import Editions
from streamproc.store.ledger.ledger import Entry, Ledger
from streamproc.store.ledger.remembered import RememberedPosts
from streamproc.store.models.passed_over import PassedOver
from streamproc.store.models.repository import RedisRepository
from streamproc.store.past.requests import Progress, Request, Requests, State
from streamproc.store.past.work import Sweep, Work

# Gives the current labeller and router, once their senses have been announced.
Current = Callable[[], tuple[Labeller, Router]]
# Yields often: True after a piece of work, and False while it waits.
Steps = Generator[bool]
_MOST_POSTS = 8_000


class _OvertakenError(Exception):
    """A post of the page has been edited or deleted."""


class PastJob:
    """Its steps block, and raise as the input does, or InterruptionError if another took over.

    `is_ours` says whether this process still has the lease. A job that is not `logged` publishes
    somewhere else than the workers do, so it counts nothing and leaves no trace.
    """

    _coverage: Coverage
    _latest: LatestPosts
    _labeller: PastLabeller
    _sent: SentLabels | None

    def __init__(
        self,
        request: Request,
        source: PastInput,
        repository: RedisRepository,
        current: Current,
        is_ours: Callable[[], bool],
        logged: bool = True,
    ) -> None:
        self._request, self._source, self._repository = request, source, repository
        self._current, self._is_ours, self._logged = current, is_ours, logged
        self._database = database = repository.database
        self._ledger, self._remembered = Ledger(database), RememberedPosts(database)
        source.recover()
        self._work = Work(self._ledger, request)

    def steps(self) -> Steps:
        is_stale = not self._work.sweeps
        while is_stale or not self._work.sweeps[-1].is_over:
            try:
                if is_stale:
                    yield from self._begin()
                is_stale = False
                yield from self._sweep()
            except InputChangedError:
                is_stale = True
        self.close()

    def close(self) -> None:
        """Ends the request where it is. What was done still counts as done."""
        if self._request.relabels and not any(each.changed for each in self._work.sweeps):
            Requests(self._database).drop(self._request)
        self._report("done", 1)

    def _begin(self) -> Steps:
        """A sweep ends where the workers' own labelling with today's spellings begins."""
        editions, terms = Editions(self._database), self._request.terms
        edition = editions.of({model.term: spellings(model) for model in self._current()[0].models})

        def is_current(stream: str) -> bool:
            return Coverage(self._database).is_current(stream, terms, edition)

        if not (
            self._request.relabels
            or self._source.is_shared
            or Coverage(self._database).differing(terms, edition)
        ):
            self._record(Sweep(edition, {}))  # the file is not needed, and may have gone
            return
        while (spans := self._source.spans(self._request.since, is_current)) is None:
            yield False
        self._record(Sweep(edition, spans, gap=self._source.gap))

    def _sweep(self) -> Steps:
        request, sweep = self._request, self._work.sweeps[-1]
        self._coverage = coverage = Coverage(self._database)
        # A term that has been removed meanwhile keeps the labels that it has.
        terms = [term for term in request.terms if coverage.spellings(term, sweep.edition)]
        self._labeller = PastLabeller(terms, request.relabels, self._remembered)
        differing = coverage.differing(terms, sweep.edition)
        self._sent = sent = self._source.sent_labels(request.since) if self._logged else None
        if sent or (sweep.spans and (differing or request.relabels)):
            self._latest = LatestPosts(coverage.matcher(terms), sweep.spans, request.since)
            with closing(self._latest), closing(sent) if sent else nullcontext():
                while sent and sent.load_more():
                    yield True
                yield from self._read()
                if self._logged and not sweep.has_learnt:
                    yield from self._learn(differing)
                yield from self._label(differing if self._logged else [])
        self._record(replace(self._work.sweeps[-1], is_over=True))

    def _read(self) -> Steps:
        spans, done = self._work.sweeps[-1].spans, 0
        size = max(sum(end - start for start, end in spans.values()), 1)
        self._source.open(spans)
        for chunk in self._source.read_on():
            self._latest.add(chunk)
            done += chunk.batch.size()
            self._report("reading", min(done / size, 1))
            yield True

    def _catch_up(self) -> None:
        for chunk in self._source.read_on():
            self._latest.add(chunk)

    def _learn(self, terms: list[str]) -> Steps:
        if terms:
            from streamproc.pipeline.past.learning import learn_past  # slow to import

            self._report("learning", 0)
            known = self._latest, self._coverage, self._catch_up
            for has_worked in learn_past(self._repository, terms, *known):
                self._catch_up()  # or the worker's new batches would pile up
                yield has_worked
        self._record(replace(self._work.sweeps[-1], has_learnt=True))

    def _label(self, differing: list[str]) -> Steps:
        spans, most = self._work.sweeps[-1].spans, _MOST_POSTS
        size = max(sum(end - start for start, end in spans.values()), 1)
        for stream, (first, end) in spans.items():
            is_retry = False
            while (start := self._work.sweeps[-1].reached.get(stream, first)) < end:
                self._catch_up()
                if not is_retry:  # after a failed attempt, the placements have its marks
                    self._remembered.refresh(placements=True)
                posts, reached = self._latest.page(stream, start, most)
                try:
                    self._commit(posts, {stream: reached})
                    self._note_passed_over(differing, posts)
                    is_retry, most = False, min(most * 3 // 2 + 1, _MOST_POSTS)
                except _OvertakenError:
                    is_retry, most = True, max(len(posts) // 2, 1)
                done = self._work.sweeps[-1].reached
                self._report("labelling", sum(at - spans[x][0] for x, at in done.items()) / size)
                yield True

    def _commit(self, posts: list[PastPost], reached: dict[str, int]) -> None:
        sweep, source, window = self._work.sweeps[-1], self._source, self._remembered.placements
        outcome = self._outcome(posts)
        sweep = replace(
            sweep,
            reached=sweep.reached | reached,
            labels=sweep.labels + sum(isinstance(each, Label) for each in outcome.labels),
            changed=sweep.changed + outcome.changed * self._logged,
        )
        if not (outcome.labels or any(outcome.routed.values())):
            self._record(sweep)
            return
        additions = [window.changes(each) for each in outcome.additions]
        moves, batch = self._work.move(sweep), source.new_batch_id()

        def check() -> None:
            self._catch_up()
            if len(self._latest.standing(posts)) < len(posts):
                raise _OvertakenError
            if not self._is_ours():
                raise InterruptionError

        # 1. A worker that meets an edit cannot tell, for now, in which places these posts are.
        if source.is_shared:
            self._ledger.remember([window.changes(each, NOT_KNOWN) for each in outcome.additions])
        # 2. Stage the counts.
        if not self._ledger.stage(batch, Entry(moves, outcome.totals, outcome.tallies, additions)):
            raise InterruptionError
        # 3. Publish. This decides the page.
        headers = {
            each.post.id: [*each.headers, *[RELABEL_HEADER] * (each.post.id not in outcome.counted)]
            for each in (posts if source.is_shared else ())
        }
        source.publish(
            batch if outcome.changed and self._logged else None, outcome.results(), headers, check
        )
        # 4. Apply the counts, and move the sweep on.
        if not self._ledger.apply(batch):
            raise InterruptionError
        self._work.moved(moves)
        if source.is_shared:
            self._mark_edited(posts)

    def _note_passed_over(self, terms: list[str], page: list[PastPost]) -> None:
        """Counts the words that a worker would have, had it been looking for these terms."""
        for model in (x for x in self._current()[0].models if x.term in terms):
            was_seen = partial(self._coverage.was_looked_for, model.term)
            posts = [each.post for each in page if not was_seen(each.post, each.place)]
            PassedOver(self._database).note(
                TermMatcher([model]).match(posts), (), self._remembered.deleted(posts).take
            )

    def _mark_edited(self, posts: list[PastPost]) -> None:
        """The page's placements may have overwritten what a worker had just noted of an edit."""
        self._catch_up()
        standing = {each.post.id for each in self._latest.standing(posts)}
        if edited := [each for each in posts if each.post.id not in standing]:
            window, additions = self._remembered.placements, self._outcome(edited).additions
            self._ledger.remember([window.changes(each, NOT_KNOWN) for each in additions])

    def _outcome(self, page: list[PastPost]) -> Outcome:
        (labeller, router), terms = self._current(), self._request.terms
        edition, now = self._work.sweeps[-1].edition, {x.term: x for x in labeller.models}
        for term in terms:
            if self._coverage.spellings(term, edition) != set(
                spellings(now[term]) if term in now else ()
            ):
                raise InputChangedError
        posts = [each.post for each in page]
        standings = self._coverage.of(posts, [each.place for each in page])
        if not self._logged:
            standings = [Standing(each.out, set(terms)) for each in standings]
        elif self._sent:  # a recount notes today's spellings for every post that it reads
            for (out, counted), each in zip(standings, page, strict=True):
                unsent = {x for x in counted if self._sent.lacks(each.post.id, x, each.place.time)}
                out -= unsent
                counted -= unsent
        return self._labeller.label(posts, standings, labeller, router)

    def _record(self, sweep: Sweep) -> None:
        if not self._ledger.commit(Entry(moves := self._work.move(sweep))):
            raise InterruptionError
        self._work.moved(moves)

    def _report(self, state: State, share: float) -> None:
        sweeps = self._work.sweeps
        labels, changed = sum(x.labels for x in sweeps), sum(x.changed for x in sweeps)
        gap = sweeps[-1].gap if sweeps else None
        self._request.progress = Progress(state, round(share, 3), labels, None, changed, gap)
        Requests(self._database).report(self._request)
