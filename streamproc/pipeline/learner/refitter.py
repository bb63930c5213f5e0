"""What a learner does for one term: look at its new posts, update its sample, and refit it."""

import dataclasses
import logging
import time
from collections.abc import Sequence

from redis import RedisError

from streamproc.learning.refit import refit
from streamproc.learning.sampling.drift import (
    POSTS_LOOKED_AT,
    common_words,
    has_changed,
    next_silences,
    silent_senses,
)
from streamproc.learning.sampling.sample import Sample, next_sample
from streamproc.pipeline.learner.schedule import (
    is_due,
    is_worth_a_refit,
)
from streamproc.pipeline.options import WorkerOptions
from streamproc.senses.events import Event, next_version
from streamproc.senses.model import Model
from streamproc.senses.settings import MIN_POSTS
from streamproc.stopping import exit_if_stopping
from streamproc.store.database import Database
from streamproc.store.ledger.keywords import tidy_keyword_counts
from streamproc.store.ledger.timeline import tidy_timeline
from streamproc.store.locks import learning
from streamproc.store.models.repository import RedisRepository
from streamproc.store.monitoring.status import report_fit
from streamproc.store.samples.backlog import Backlog, read_backlogs
from streamproc.store.samples.rounds import Notes, Round, Rounds

log = logging.getLogger("streamproc.learner")

Suggestions = Sequence[str] | None  # None keeps those of the last fit


class Refitter:
    """Refitters share the terms out by short leases. A stale one is refused when it publishes."""

    def __init__(self, database: Database, options: WorkerOptions) -> None:
        self._database, self._options = database, options
        self._repository = RedisRepository(database)
        self._rounds = Rounds(self._repository)

    def take(self, term: str, suggestions: Suggestions) -> bool:
        """False if another learner has the term. Blocks for the refit, and raises RedisError."""
        with learning(self._database, term) as lease:
            # Checked under the lease, which the next verification takes away.
            if not (lease and self._database.verification()):
                return False
            self._attend(term, lease, suggestions)
            return True

    def is_due(self, backlog: Backlog) -> bool:
        size, every = self._options.learning.sample_size, self._options.refit_every
        return is_due(backlog, size, time.time(), every)

    def _attend(self, term: str, lease: str, suggestions: Suggestions) -> None:
        backlog = read_backlogs(self._database, [term])[term]
        if not backlog.waiting:  # another learner has just been here
            return
        notes = self._rounds.notes(term)
        if self.is_due(backlog):
            self._round(term, notes, lease, suggestions, changed=False)
        elif has_changed(notes.common_words(), self._rounds.some_candidates(term, POSTS_LOOKED_AT)):
            self._round(term, notes, lease, suggestions, changed=True)
        else:
            self._rounds.note_look(term, backlog.waiting)

    def _round(
        self, term: str, notes: Notes, lease: str, suggestions: Suggestions, changed: bool
    ) -> None:
        model, taken = self._repository.model(term), self._rounds.begin(term)
        learnt, sample, started = model, taken.sample, time.process_time()
        try:
            learnt, sample, notes = self._learn(model, taken, notes, suggestions, changed)
        except RedisError:
            raise
        except Exception:
            exit_if_stopping()
            # Workers may be waiting for this round, so it has to end.
            log.exception("%s: the refit failed, so the current model stays", term)
        if learnt is not model:
            learnt, events = next_version(model, learnt)
            if not self._publish(learnt, events, lease):
                return
            report_fit(self._database, time.process_time() - started)
        if self._rounds.end(taken, sample, notes, learnt.version):
            tidy_keyword_counts(self._database, term, learnt.graph.keywords)
            tidy_timeline(self._database, term)

    def _learn(
        self, model: Model, taken: Round, notes: Notes, suggestions: Suggestions, changed: bool
    ) -> tuple[Model, Sample, Notes]:
        settings, counts = self._options.learning, self._repository.keyword_counts(model.term)
        sample = next_sample(
            model,
            *(taken.sample, taken.candidates, settings.sample_size, counts),
            silent=silent_senses(model, notes.silences),
            seed=taken.backlog.reviewed,
        )
        old = {post.id for post in taken.sample.posts}
        new, now = [post for post in sample.posts if post.id not in old], time.time()
        is_old = now - model.fitted_at >= self._options.refit_every
        is_wanted = is_worth_a_refit(len(new), len(old), changed or is_old)
        if model.sample_size < MIN_POSTS or (is_wanted and self._can_replace(model, sample)):
            counts = dataclasses.replace(counts, weights=dict(sample.weights))
            model = refit(model, sample.posts, settings, counts, suggestions)
        silences = next_silences(model, notes.silences, new, now - taken.backlog.reviewed_at)
        return model, sample, Notes(common_words(sample.posts).astype("<u8").tobytes(), silences)

    def _can_replace(self, model: Model, sample: Sample) -> bool:
        """After Redis has lost data, a few posts or old ones must not undo a good model."""
        usual = min(model.sample_size, self._options.learning.sample_size)
        return len(sample.posts) >= usual / 2 and not self._rounds.is_recounting()

    def _publish(self, new: Model, events: list[Event], lease: str) -> bool:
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
