"""The learner: a process beside each worker that refits whichever terms need it most."""

import logging
import time
from contextlib import suppress

from redis import RedisError

from streamproc.errors import StreamprocError
from streamproc.learning.parallel import on_every_core, start_helpers
from streamproc.learning.warming import warm_up
from streamproc.logs import start_logging
from streamproc.pipeline.learner.refitter import Refitter, Suggestions
from streamproc.pipeline.learner.schedule import (
    is_overdue,
    is_stale,
    is_worth_a_look,
)
from streamproc.pipeline.learner.suggester import Suggester
from streamproc.pipeline.learner.teacher import start_teacher
from streamproc.pipeline.options import WorkerOptions
from streamproc.store.database import Database
from streamproc.store.samples.backlog import Backlog, read_backlogs
from streamproc.store.samples.waking import wait_for_worker

log = logging.getLogger("streamproc.learner")

_IDLE_SECONDS = 1
# Before work that no worker waits for, rest this many times as long as the last took. A busy
# stream is always worth a look, so the second keeps the learner to a small share of a core.
_REST, _REST_BEFORE_A_LOOK = 3, 40
_FITS_WORTH_A_PROCESS = 4
_HELPERS_LAST_SECONDS = 50  # they end when they have been idle for a little longer


class Learner:
    """Works alone, unless workers are waiting for many terms. Then it uses every core."""

    def __init__(self, database: Database, options: WorkerOptions) -> None:
        self._database, self._options = database, options
        self._refitter, self._suggester = Refitter(database, options), Suggester(database, options)
        self._busy_from = self._busy_until = 0.0
        self._helpers, self._helped_at = 0, 0.0

    def run(self) -> None:
        while True:
            try:
                if not self.learn_next() and wait_for_worker(self._database, _IDLE_SECONDS):
                    self._take_stale()
            except RedisError:
                time.sleep(_IDLE_SECONDS)  # the worker says what is wrong
                self._database.reconnect()

    def start_helpers(self) -> None:
        """A first run needs every term fitted at once, so they get ready while its worker does."""
        helpers = len(self._options.terms) // _FITS_WORTH_A_PROCESS
        with suppress(RedisError, StreamprocError):  # they are met again, and dealt with, later
            if helpers > 1 and not self._database.redis.exists(self._database.key("reviewed")):
                start_helpers(_warm_up, helpers).result()
                self._helpers, self._helped_at = helpers, time.monotonic()

    def learn_next(self) -> bool:
        """Attends to the overdue terms, or else to one other. False if there was none to take."""
        backlogs = read_backlogs(self._database)
        terms = sorted(backlogs, key=lambda term: backlogs[term].reviewed_at)
        if overdue := {term: backlogs[term] for term in terms if is_overdue(backlogs[term])}:
            return self._take_all(overdue)
        rest, work = time.monotonic() - self._busy_until, self._busy_until - self._busy_from
        needy = []
        if rest >= _REST * work:
            needy += [term for term in terms if self._refitter.is_due(backlogs[term])]
        if rest >= _REST_BEFORE_A_LOOK * work:
            needy += [term for term in terms if is_worth_a_look(backlogs[term])]
        return any(map(self._take, needy))

    def _take_stale(self) -> None:
        """For a worker that is about to end, and this learner with it."""
        now, every = time.time(), self._options.refit_every
        backlogs = read_backlogs(self._database).items()
        self._take_all({term: each for term, each in backlogs if is_stale(each, now, every)})

    def _take(self, term: str) -> bool:
        suggestions, started = self._suggester.suggestions(term), time.monotonic()
        if taken := self._refitter.take(term, suggestions):
            self._busy_from, self._busy_until = started, time.monotonic()
        return taken

    def _take_all(self, backlogs: dict[str, Backlog]) -> bool:
        """Helper processes are started for many fits. While they last, any two terms use them."""
        if time.monotonic() - self._helped_at > _HELPERS_LAST_SECONDS:
            self._helpers = 0
        fits = sum(map(self._refitter.is_due, backlogs.values()))
        self._helpers = max(self._helpers, fits // _FITS_WORTH_A_PROCESS)
        if min(self._helpers, len(backlogs)) > 1:
            set_up = self._database, self._options, log.getEffectiveLevel()
            # The largest go first, so that no core is left alone with one at the end.
            terms = sorted(backlogs, key=lambda term: -backlogs[term].waiting)
            jobs = [(*set_up, term, self._suggester.suggestions(term)) for term in terms]
            try:
                taken = sum(on_every_core(_take_in_helper, jobs, self._helpers))
                self._helped_at = time.monotonic()
                return taken > 0
            except StreamprocError as error:
                log.warning("%s Refitting these terms without helpers.", error)
        return sum(map(self._take, backlogs)) > 0


_refitter: Refitter | None = None


def _warm_up() -> None:
    """To call this, a helper imports this module too."""
    warm_up()


def _take_in_helper(
    database: Database, options: WorkerOptions, level: int, term: str, suggestions: Suggestions
) -> bool:
    """A helper keeps its refitter, which has a connection and a copy of the recent deletions."""
    global _refitter
    if not _refitter:
        start_logging(options.json_logs)
        logging.getLogger("streamproc").setLevel(level)
        _refitter = Refitter(database, options)
    try:
        return _refitter.take(term, suggestions)
    except RedisError:
        _refitter = None
        raise


def run_learner(database: Database, options: WorkerOptions) -> None:
    start_teacher(database, options.teacher)
    learner = Learner(database, options)
    learner.start_helpers()
    learner.run()
