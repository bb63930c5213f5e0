"""What happens to each batch, in the order that makes labels and counts exact."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka import KafkaException
from redis import RedisError

from streamproc.pipeline.health import Health
from streamproc.pipeline.models import LiveModels
from streamproc.pipeline.options import WorkerOptions
from streamproc.pipeline.schedule import is_overdue, must_wait
from streamproc.pipeline.transport import (
    Delivery,
    InterruptionError,
    OutOfStepError,
    Results,
    Transport,
)
from streamproc.senses.labelling.counts import tally
from streamproc.senses.labelling.matches import Matches
from streamproc.store.candidates import Backlog, Candidates
from streamproc.store.ledger import Entry, Ledger
from streamproc.store.repository import RedisRepository

log = logging.getLogger(__name__)

# Only a backlog fills a batch. A large one spreads the cost of its transaction and its counts, and
# lets first models see more posts.
BATCH = 16_000
_RETRY_SECONDS, _LOOK_SECONDS = 1, 0.05
_FOR_LEARNER = "waiting for the learner"


class Worker:
    """Its methods block, take turns on one thread, and outlast Redis and Kafka faults."""

    def __init__(
        self, repository: RedisRepository, transport: Transport, options: WorkerOptions
    ) -> None:
        self._transport, self._ledger = transport, Ledger(repository.database)
        self._candidates = Candidates(repository, options.learning.sample_size)
        self._models = LiveModels(repository, transport, options)
        self._linker = None
        if options.kb:
            from streamproc.pipeline.linking import StreamLinker

            self._linker = StreamLinker(repository.database, options.kb)
        self._in_step = self._was_recounting = False
        self.health = Health()
        self.stopping = threading.Event()

    def fetch(self) -> Delivery | None:
        """None after a fault. Sets `stopping` at the end of the input."""
        with self._outlasting_faults():
            if not self._in_step:
                self._models.resume()
                self._transport.resume()
                self._in_step = True
            if self._transport.is_finished():
                self.stopping.set()
                return None
            delivery = self._transport.fetch(BATCH)
            lag = self._transport.lag()
            self.health.lag = None if lag is None else lag + delivery.batch.size()
            return delivery
        return None

    def process(self, delivery: Delivery) -> None:
        with self._outlasting_faults():
            self._models.refresh()
            if not delivery.is_empty():
                self._commit(delivery)
            elif self.health.is_waiting() and self.health.lag != 0:
                self.health.turn()  # the batch that failed is still to come
                return
            self.health.beat("running")

    def finish(self) -> None:
        """Announces what the learner's last round found."""
        if self._in_step:
            with self._outlasting_faults():
                self._models.refresh()

    def _commit(self, delivery: Delivery) -> None:
        """docs/guarantees.md says what a crash after each step leads to."""
        started, batch, models = time.monotonic(), delivery.batch, self._models

        # 1. Erase deleted posts, leave the others for the learner, and wait for overdue models.
        matcher = models.labeller.matcher
        matches = matcher.match(batch.posts)
        self._candidates.erase([deletion.id for deletion in batch.deletions])
        if delivery.checkpoints:
            self._offer(matches, delivery)
            models.refresh()
        if models.labeller.matcher is not matcher:
            matches = models.labeller.matcher.match(batch.posts)

        # 2. Label, and stage the counts in Redis, where no one sees them yet.
        labelling = models.labeller.label_matches(matches)
        labels, totals = labelling.labels, _totals(delivery, matches)
        links = self._linker.link(batch.posts) if self._linker else None
        if delivery.published:
            while delivery.published.load_more():
                self._candidates.note_recount()
                self.health.beat("recounting")
                self._keep_alive(delivery)
            delivery.published.restore(labels)
        if delivery.checkpoints:
            counts = tally(labelling, models.labeller.table, time.time())
            if not self._ledger.stage(delivery.id, Entry(delivery.checkpoints, totals, counts)):
                raise OutOfStepError("the marks in Redis have moved")

        # 3. Publish the results and the input's position together. This decides the batch.
        if not delivery.published:
            routed = models.router.route(labels)
            results = Results(labels, batch.deletions, routed, links, delivery.dead_letters)
            self._transport.publish(delivery, results)

        # 4. Apply the staged counts and move the marks, in one call.
        if delivery.checkpoints:
            if not self._ledger.apply(delivery.id):
                raise OutOfStepError("the staged counts were applied by another worker, or lost")
            if self._linker and links is not None:
                self._linker.remember(batch, links)
        self.health.committed(totals["posts"], time.monotonic() - started)

    def _offer(self, matches: Matches, delivery: Delivery) -> None:
        if delivery.published:
            self._candidates.note_recount()
        elif self._was_recounting:
            self._candidates.end_recount()
        self._was_recounting = bool(delivery.published)
        places, size = matches.by_term(), len(matches.posts)
        progress = self._candidates.offer(matches.posts, places)
        awaited = {
            term: each
            for term, each in progress.items()
            if must_wait(each, len(places[term]), size)
            and not self._models.by_term[term].corrections.frozen
        }
        if awaited and not delivery.published:
            self._wait_for_learner(awaited, delivery)

    def _wait_for_learner(self, awaited: dict[str, Backlog], delivery: Delivery) -> None:
        self._candidates.wake_learner()
        self.health.beat(_FOR_LEARNER)
        while awaited:
            self._keep_alive(delivery)
            time.sleep(_LOOK_SECONDS)
            self._models.refresh()
            now = self._candidates.progress()
            for term, then in list(awaited.items()):
                # Other workers may have made it overdue again, with posts later than these.
                seen = term not in now or now[term].reviewed >= then.reviewed + then.waiting
                if seen or not is_overdue(now[term]):
                    del awaited[term]
                    self.health.beat(_FOR_LEARNER)

    def _keep_alive(self, delivery: Delivery) -> None:
        if self.stopping.is_set() and delivery.repeatable:
            raise InterruptionError
        self._transport.keep_alive()

    @contextmanager
    def _outlasting_faults(self) -> Iterator[None]:
        try:
            yield
        except InterruptionError:
            pass
        except OutOfStepError as error:
            log.warning("Finding its place again: %s", error)
            self._in_step = False
        except (RedisError, KafkaException) as error:
            self._in_step, self.health.lag = False, None
            self._transport.handle_fault(error)
            if isinstance(error, KafkaException):
                self.health.wait("Kafka", error.args[0].str())
            else:
                self.health.wait("Redis", str(error))
            self.stopping.wait(_RETRY_SECONDS)


def _totals(delivery: Delivery, matches: Matches) -> dict[str, int]:
    return {
        "posts": len(delivery.batch.posts),
        "unmatched": matches.unmatched(),
        "labels": len(matches),
        "deletions": len(delivery.batch.deletions),
        "dead_letters": len(delivery.dead_letters),
    }
