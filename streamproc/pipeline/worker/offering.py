"""Leaves a batch's posts for the learner, and waits for it where a model is overdue."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from streamproc.pipeline.learner.schedule import has_been_served, must_wait
from streamproc.pipeline.worker.health import Health
from streamproc.pipeline.worker.models import LiveModels
from streamproc.posts.record import Deletion
from streamproc.senses.labelling.matches import Matches
from streamproc.store.samples.backlog import Backlog
from streamproc.store.samples.candidates import Candidates

# A wait for the learner to look at a term is over in moments, so the first checks come sooner.
_FIRST_CHECK_SECONDS, _CHECK_SECONDS = 0.005, 0.05
_FOR_LEARNER = "waiting for the learner"


class Offering:
    """Every method blocks, may raise RedisError, and does no harm if a crash repeats it."""

    def __init__(self, candidates: Candidates, models: LiveModels, health: Health) -> None:
        self._candidates, self._models, self._health = candidates, models, health
        self._was_recounting = False

    def erase(self, deletions: Sequence[Deletion]) -> None:
        self._candidates.erase(deletions)

    def offer_recounted(self, matches: Matches) -> None:
        self.note_recount()
        self._candidates.offer(matches)

    def note_recount(self) -> None:
        self._candidates.note_recount()
        self._was_recounting = True

    def offer(self, matches: Matches, keep_alive: Callable[[], None]) -> None:
        """`keep_alive` is called again and again during a wait, and may raise to end it."""
        if self._was_recounting:
            self._candidates.end_recount()
            self._was_recounting = False
        sizes = dict(zip(matches.terms, np.bincount(matches.term).tolist(), strict=False))
        awaited = {
            term: backlog
            for term, backlog in self._candidates.offer(matches).items()
            if must_wait(backlog, sizes[term], len(matches.posts))
            and not self._models.by_term[term].corrections.frozen
        }
        if awaited:
            self._wait(awaited, keep_alive)
        self._models.refresh()

    def _wait(self, awaited: dict[str, Backlog], keep_alive: Callable[[], None]) -> None:
        self._candidates.wake_learner()
        self._health.beat(_FOR_LEARNER)
        started = time.monotonic()
        while awaited:
            keep_alive()
            time.sleep(min(_FIRST_CHECK_SECONDS + (time.monotonic() - started) / 8, _CHECK_SECONDS))
            self._models.refresh()
            now = self._candidates.progress(awaited)
            for term, then in list(awaited.items()):
                if has_been_served(then, now.get(term)):
                    del awaited[term]
                    self._health.beat(_FOR_LEARNER)
