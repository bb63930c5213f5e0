"""What happens to each batch, in the order that makes labels and counts exact.

docs/operations/guarantees.md says what a crash after each numbered step leads to.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from confluent_kafka import KafkaException
from redis import RedisError

from streamproc.entities.record import Links
from streamproc.pipeline.transport import (
    Delivery,
    InterruptionError,
    OutOfStepError,
    Results,
    Transport,
    UnavailableError,
)
from streamproc.pipeline.worker.health import Health
from streamproc.pipeline.worker.isolation import OTHER_FAULTS, without_failing_posts
from streamproc.pipeline.worker.models import LiveModels
from streamproc.pipeline.worker.offering import Offering
from streamproc.pipeline.worker.screening import Screened, screen
from streamproc.pipeline.worker.tallying import label_and_tally
from streamproc.pipeline.worker.withdrawals import place
from streamproc.posts.record import Post
from streamproc.senses.labelling.counts import BatchCounter
from streamproc.store.ledger.ledger import Entry, Ledger
from streamproc.store.ledger.remembered import RememberedPosts
from streamproc.store.models.passed_over import PassedOver
from streamproc.store.monitoring.dead_letters import count_reasons

if TYPE_CHECKING:
    from streamproc.pipeline.worker.linking import StreamLinker

log = logging.getLogger(__name__)

# Only a backlog fills a batch. A large one spreads the cost of its transaction and its counts, and
# lets first models see more posts.
BATCH = 16_000
_RETRY_SECONDS = 1


@dataclass(frozen=True, slots=True)
class Labelled:
    """A batch that is ready to be committed. `links` are those of `posts`."""

    delivery: Delivery
    results: Results
    entry: Entry
    posts: Sequence[Post]
    links: Sequence[Links]
    started: float


class Past(Protocol):
    """Takes in the past of new terms and spellings, between a worker's batches."""

    def step(self) -> bool:
        """Blocks for a moment. False if there is nothing to do."""

    def note(self, delivery: Delivery) -> None: ...

    def close(self) -> None: ...


@dataclass
class Worker:
    """`read`, `announce`, `label` and `commit` are called in that order, on one thread.

    They block. When Redis or Kafka fails they wait a moment and return None, and the next `read`
    finds the worker's place again. `prepare` is called once, as soon as Redis is ready, and
    `between_batches` whenever no batch is in hand.
    """

    transport: Transport
    models: LiveModels
    ledger: Ledger
    remembered: RememberedPosts
    offering: Offering
    health: Health
    linker: "StreamLinker | None" = None
    prepare: Callable[[], None] | None = None
    between_batches: Callable[[], object] | None = None
    past: Past | None = None

    def __post_init__(self) -> None:
        self.stopping = threading.Event()
        self._passed_over = PassedOver(self.ledger.database)
        self._in_step, self._counter = False, BatchCounter()

    def read(self) -> Delivery | None:
        """Sets `stopping` at the end of the input."""
        with self._outlasting_faults():
            if not self._in_step:
                self._resume()
            if self.between_batches:
                self.between_batches()
            is_busy = self.past and self.past.step()
            if not is_busy and self.transport.is_finished():
                self.stopping.set()
                return None
            delivery = self.transport.fetch(BATCH)
            if self.past:
                self.past.note(delivery)
            lag = self.transport.lag()
            self.health.lag = None if lag is None else lag + delivery.batch.size()
            return delivery
        return None

    def announce(self, delivery: Delivery) -> Delivery | None:
        """Takes up new models once their events are out. None if there is nothing to label."""
        with self._outlasting_faults():
            self.models.refresh()
            if not delivery.is_empty():
                return delivery
            if self.health.is_waiting() and self.health.lag != 0:
                self.health.turn()  # the batch that failed is still to come
            else:
                self.health.beat("running")
        return None

    def label(self, delivery: Delivery) -> Labelled | None:
        """A term that makes this fail is set aside, and such a post becomes a dead letter."""
        with self._outlasting_faults():
            while True:
                try:
                    return self._label(delivery)
                except OTHER_FAULTS:
                    raise
                except Exception:
                    if self.models.set_failing_aside():
                        self.models.refresh()
                    elif rest := without_failing_posts(delivery, self.models.labeller):
                        delivery = rest
                    else:
                        raise
        return None

    def _label(self, delivery: Delivery) -> Labelled:
        started, deletions = time.monotonic(), delivery.batch.deletions
        # 1. Erase deleted posts, leave the others for the learner, and wait for overdue models.
        self.remembered.refresh(placements=True)
        matcher, screened = self.models.labeller.matcher, self._screen(delivery)
        self.offering.erase(deletions)
        self._passed_over.note(screened.matches, deletions, screened.is_deleted)
        self._offer(delivery, screened)
        while self.models.labeller.matcher is not matcher:  # a term or spelling came meanwhile
            matcher, screened = self.models.labeller.matcher, self._screen(delivery)
            self._offer(delivery, screened)

        # 2. Label, and work out all that the batch publishes and counts.
        while delivery.published and delivery.published.load_more():
            self.offering.note_recount()
            self.health.beat("recounting")
            self._keep_alive()
        tallied = label_and_tally(delivery, screened, self.models.labeller, self._counter)
        posts = screened.matches.posts
        placed = place(self.remembered.placements, screened, tallied.labels, self.models.router)
        links = self.linker.link(posts) if self.linker else []
        results = Results(
            labels=[*placed.labels, *deletions],
            routed={name: [*records, *deletions] for name, records in placed.routed.items()},
            mentions=[*links, *deletions] if self.linker else (),
            dead_letters=[*delivery.dead_letters, *screened.refused],
        )
        additions = [placed.addition, self.remembered.addition(deletions)]
        counts, edition = (tallied.totals, tallied.tallies), self.models.edition()
        entry = Entry(delivery.checkpoints, *counts, additions, delivery.starts, edition)
        return Labelled(delivery, results, entry, posts, links, started)

    def commit(self, batch: Labelled) -> None:
        delivery, entry = batch.delivery, batch.entry
        reasons = [letter.reason for letter in batch.results.dead_letters]
        with self._outlasting_faults():
            # 3. Stage the counts in Redis, where no one sees them yet.
            if entry.checkpoints and not self.ledger.stage(delivery.id, entry):
                raise OutOfStepError("the checkpoints in Redis have moved")

            # 4. Publish the results and the input's position together. This decides the batch.
            if not delivery.published:
                self.transport.publish(delivery, batch.results)

            # 5. Apply the staged counts and move the checkpoints, in one call.
            if not entry.checkpoints:
                self.ledger.remember(entry.additions)
            elif self.ledger.apply(delivery.id):
                self._keep_notes(batch, reasons)
            else:
                raise OutOfStepError("the staged counts were applied by another worker, or lost")
            seconds = time.monotonic() - batch.started
            self.health.committed(entry.totals["posts"], seconds)
            self.health.took(entry.totals["deletions"], [] if delivery.published else reasons)
            self.health.beat("running")

    def finish(self) -> None:
        """Announces what the learner's last round found."""
        if self.past:
            self.past.close()
        if self._in_step:
            with self._outlasting_faults():
                self.models.refresh()

    def _resume(self) -> None:
        if self.past:
            self.past.close()
        self.models.resume()
        if self.prepare:
            self.prepare()
            self.prepare = None
        self.remembered.clear()
        self.transport.resume()
        self._in_step = True

    def _screen(self, delivery: Delivery) -> Screened:
        matcher = self.models.labeller.matcher
        return screen(delivery.batch, matcher, self.remembered, every_post=bool(self.linker))

    def _offer(self, delivery: Delivery, screened: Screened) -> None:
        if delivery.published:
            self.offering.offer_recounted(screened.lasting)
        elif delivery.checkpoints:
            self.offering.offer(screened.lasting, self._keep_alive)

    def _keep_notes(self, batch: Labelled, reasons: Sequence[str]) -> None:
        """These need not be exact, so a crash may lose a batch of them."""
        count_reasons(self.ledger.database, reasons)
        if self.linker:
            self.linker.remember(batch.posts, batch.links, batch.delivery.batch.deletions)

    def _keep_alive(self) -> None:
        if self.stopping.is_set():
            raise InterruptionError
        self.transport.keep_alive()

    @contextmanager
    def _outlasting_faults(self) -> Iterator[None]:
        try:
            yield
        except InterruptionError:
            pass
        except OutOfStepError as error:
            log.warning("Finding its place again: %s", error)
            self._in_step = False
        except RedisError as error:
            self._wait_out(error, "Redis", str(error))
        except KafkaException as error:
            self._wait_out(error, "Kafka", error.args[0].str())
        except UnavailableError as error:
            self._wait_out(error, error.service, error.reason)

    def _wait_out(self, fault: Exception, service: str, reason: str) -> None:
        """No call is tried again by itself: what is safe to repeat is the whole batch."""
        self._in_step, self.health.lag = False, None
        self.transport.handle_fault(fault)
        self.health.wait(service, reason)
        self.stopping.wait(_RETRY_SECONDS)
