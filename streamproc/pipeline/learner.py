"""The learner: a process beside each worker that refits whichever term needs it most."""

import logging
import os
import pickle
import queue
import signal
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait

from msgspec.structs import replace
from redis import RedisError

from streamproc.logs import start_logging
from streamproc.pipeline.options import WorkerOptions
from streamproc.pipeline.schedule import is_due, is_overdue
from streamproc.posts.record import Post
from streamproc.senses.events import changes
from streamproc.senses.learning.entity_names import entity_namer
from streamproc.senses.learning.refit import refit
from streamproc.senses.learning.sample import admit
from streamproc.senses.model import Model
from streamproc.store.cache import RedisCache
from streamproc.store.candidates import Candidates
from streamproc.store.database import Database
from streamproc.store.keywords import tidy_keyword_counts
from streamproc.store.locks import hold
from streamproc.store.repository import RedisRepository
from streamproc.store.status import report_fit
from streamproc.store.timeline import tidy_timeline

log = logging.getLogger("streamproc.learner")

_IDLE_SECONDS = 1
# After a refit that no worker waits for, rest this many times as long as it took.
_REST = 3
_SUGGESTION_SECONDS = 3


class Learner:
    """Learners share the terms out by short leases. A stale one is refused when it publishes."""

    def __init__(self, database: Database, options: WorkerOptions) -> None:
        self._database, self._options = database, options
        self._repository = RedisRepository(database)
        self._candidates = Candidates(self._repository, options.learning.sample_size)
        self._namer = entity_namer(options.kb)
        self._suggester = _Suggester(database, options.autocomplete)
        self._rested_at = 0.0

    def run(self) -> None:
        while True:
            try:
                if not self.learn_next():
                    self._candidates.sleep(_IDLE_SECONDS)
            except RedisError:
                time.sleep(_IDLE_SECONDS)  # the worker says what is wrong
                self._database.reconnect()

    def learn_next(self) -> bool:
        """One round for the neediest term that no other learner has. False if there is none."""
        for term in self._needy_terms():
            with hold(self._database, self._database.key_of("lease", term), wait=False) as lease:
                # Checked under the lease, which the next verification takes away.
                if lease and self._database.verification():
                    started = time.monotonic()
                    self._round(term, lease)
                    self._rested_at = time.monotonic() + _REST * (time.monotonic() - started)
                    return True
        return False

    def _needy_terms(self) -> list[str]:
        progress, now = self._candidates.progress(), time.time()
        needy = [term for term, each in progress.items() if is_overdue(each)]
        if not needy and time.monotonic() >= self._rested_at:
            every = self._options.refit_every
            needy = [term for term, each in progress.items() if is_due(each, now, every)]
        return sorted(needy, key=lambda term: progress[term].reviewed_at)

    def _round(self, term: str, lease: str) -> None:
        model, taken = self._repository.model(term), self._candidates.begin_round(term)
        if not taken.waiting:  # another learner has just been here
            return
        learnt, sample, started = model, taken.sample, time.process_time()
        try:
            size, answered = self._options.learning.sample_size, model.corrections.answers()
            sample = admit(taken.sample, taken.candidates, size, answered)
            if not model.topics or (sample != taken.sample and self._can_replace(model, sample)):
                learnt = self._refit(model, sample)
        except RedisError:
            raise
        except Exception:
            # Workers may be waiting for this round, so it has to end.
            log.exception("%s: the refit failed, so the current model stays", term)
        if learnt is not model:
            learnt = replace(learnt, version=model.version + 1)
            if not self._publish(model, learnt, lease):
                return
            report_fit(self._database, time.process_time() - started)
        if self._candidates.end_round(taken, [post.id for post in sample], learnt.version):
            tidy_keyword_counts(self._database, term, learnt.graph.keywords)
            tidy_timeline(self._database, term)

    def _can_replace(self, model: Model, sample: Sequence[Post]) -> bool:
        """After Redis has lost data, a few posts or old ones must not undo a good model."""
        usual = min(model.sample_size, self._options.learning.sample_size)
        return len(sample) >= usual / 2 and not self._candidates.is_recounting()

    def _refit(self, model: Model, sample: Sequence[Post]) -> Model:
        clues = self._repository.keyword_counts(model.term), self._suggester.suggestions(model.term)
        return refit(model, sample, self._options.learning, *clues, self._namer)

    def _publish(self, old: Model, new: Model, lease: str) -> bool:
        events = changes(old, new)
        if not self._repository.publish(new, events, lease=lease):
            log.info("%s: dropping a refit that was overtaken", new.term)
            return False
        # Routine refits would drown the log.
        level = logging.INFO if any(each.event != "topic" for each in events) else logging.DEBUG
        names = " | ".join(sense.name for sense in new.senses)
        log.log(
            level, "%s: model %d, from %d posts: %s", new.term, new.version, new.sample_size, names
        )
        return True


class _Suggester:
    """Asks for suggestions on a thread of its own: a term takes half a minute of paced requests."""

    def __init__(self, database: Database, source: str | None) -> None:
        self._source, self._cache = source, RedisCache(database)
        self._asked: dict[str, Future[list[str]]] = {}
        self._known: dict[str, list[str]] = {}
        self._queue = queue.SimpleQueue[str]()
        threading.Thread(target=self._fetch, daemon=True).start()

    def suggestions(self, term: str) -> Sequence[str]:
        """What is known so far."""
        if not self._source:
            return ()
        if term not in self._asked:
            idle = all(asked.done() for asked in self._asked.values())
            self._asked[term] = Future()
            self._queue.put(term)
            wait([self._asked[term]], _SUGGESTION_SECONDS if idle else 0)
        if self._asked[term].done():
            self._known[term] = self._asked.pop(term).result()
        return self._known.get(term, ())

    def _fetch(self) -> None:
        while self._source:
            from streamproc.services.autocomplete import suggestions

            term, found = self._queue.get(), []
            try:
                found = suggestions(term, self._source, self._cache)
            except Exception as error:
                log.warning("%s: learning without autocomplete: %s", term, error)
            self._asked[term].set_result(found)


def main() -> None:
    """Reads its set-up from standard input, where no password shows, and ends when that closes."""
    url, prefix, options, level = pickle.load(sys.stdin.buffer)
    start_logging(options.json_logs)
    logging.getLogger("streamproc").setLevel(level)
    os.nice(5)

    def stop_with_worker() -> None:
        os.read(0, 1)  # returns when the worker has gone, however it went
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=stop_with_worker, daemon=True).start()
    Learner(Database(url, prefix), options).run()


if __name__ == "__main__":
    main()
