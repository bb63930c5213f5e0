"""What a worker needs from whatever brings it posts and takes away its labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol
from uuid import uuid4

from msgspec import Struct

from streamproc.entities.record import Links
from streamproc.posts.record import Batch, DeadLetter, Deletion, Post
from streamproc.senses.events import Event
from streamproc.senses.labelling.label import Label
from streamproc.store.setup import KafkaSetup

_KEPT_BYTES = 16_000
# Marks the labels on Kafka that are published again, and so are not counted.
RELABEL_HEADER = ("streamproc-relabel", b"1")


class OutOfStepError(Exception):
    """Redis is not as the worker left it, so the worker has to find its place again."""


class InterruptionError(Exception):
    """The batch in hand is dropped, to be read again by this worker or another."""


class UnavailableError(Exception):
    """A service other than Redis and Kafka is down, and is to be waited for."""

    def __init__(self, service: str, reason: str) -> None:
        super().__init__(f"{service}: {reason}")
        self.service, self.reason = service, reason


class DeadLetterRecord(Struct):
    """A dead letter as published. `message` is the start of the input, and `bytes` its size."""

    id: str
    reason: str
    message: str
    bytes: int

    @classmethod
    def of(cls, letter: DeadLetter, origin: str) -> "DeadLetterRecord":
        start = letter.raw[:_KEPT_BYTES].decode(errors="backslashreplace")
        return cls(origin, letter.reason, start, len(letter.raw))


class PublishedSenses(Protocol):
    """The senses that posts were given when their labels went out."""

    def load_more(self) -> bool:
        """Blocks for a moment. False once all are there."""

    def restore(self, labels: Sequence[Label]) -> Sequence[bool]:
        """Gives each label the sense that was published for it, and says which to count."""

    def others(self, posts: Sequence[Post], labels: Sequence[Label]) -> list[Label]:
        """What went out for these posts besides `labels`, as for a term that has been removed."""


# A checkpoint's name, with its value before a batch and after it. "" is unset.
Checkpoints = dict[str, tuple[str, str]]


@dataclass(slots=True)
class Delivery:
    """A batch, and what is still to be done with it.

    Input that was counted before moves no `checkpoints`. Input whose counts Redis has lost is
    `published` already. `starts` says where the batch begins in each partition or file.
    """

    batch: Batch = field(default_factory=Batch)
    dead_letters: list[DeadLetterRecord] = field(default_factory=list)
    checkpoints: Checkpoints = field(default_factory=dict)
    published: PublishedSenses | None = None
    id: str = field(default_factory=lambda: uuid4().hex)
    starts: dict[str, int] = field(default_factory=dict)

    def is_empty(self) -> bool:
        return not (self.batch.size() or self.checkpoints)


@dataclass(slots=True)
class Results:
    """All that a batch publishes: for each place, its records in the order to be sent."""

    labels: Sequence[Label | Deletion] = ()
    routed: Mapping[str, Sequence[Label | Deletion]] = field(default_factory=dict)
    dead_letters: Sequence[DeadLetterRecord] = ()
    mentions: Sequence[Links | Deletion] = ()


class Changelog(Protocol):
    """A copy of the terms, corrections and models outside Redis. It blocks as `publish` does."""

    def restore(self) -> None:
        """Puts back what Redis has lost."""

    def save(self) -> None:
        """Copies what has changed in Redis."""


class Transport(Protocol):
    """Used from one thread, with one delivery in hand at a time.

    A method that blocks may raise KafkaException, RedisError or UnavailableError, which the worker
    hands to `handle_fault`, or OutOfStepError. After those, `resume` comes before the next `fetch`.
    StreamprocError ends the run.
    """

    @property
    def changelog(self) -> Changelog | None: ...

    @property
    def kafka_setup(self) -> KafkaSetup | None: ...

    def resume(self) -> None:
        """Goes back to the end of the last batch that was both published and counted.

        Blocks for as long as it takes to reach the servers, or to time out.
        """

    def fetch(self, limit: int) -> Delivery:
        """About `limit` posts at most. With none, it blocks for a moment and is empty.

        Raises InterruptionError if the worker's share of the input is changing.
        """

    def publish(self, delivery: Delivery, results: Results) -> None:
        """Blocks until all the results are safe. If it raises, all or none of them are."""

    def announce(self, events: Sequence[Event]) -> None:
        """Blocks until the events are safe. If it raises, they may have gone out."""

    def keep_alive(self) -> None:
        """Keeps the worker's share of the input while a batch waits, and returns at once.

        Raises InterruptionError if that share is lost.
        """

    def handle_fault(self, fault: Exception) -> None:
        """Lets go of the input. Raises StreamprocError if waiting cannot mend this fault."""

    def is_finished(self) -> bool:
        """Whether the input has ended, or in a drain, what was there at the start. May block."""

    def lag(self) -> int | None:
        """The messages after the last batch fetched, where that is known. Never blocks."""

    def announced(self) -> Iterable[Event]:
        """Every event that was ever published. Blocks while they are read."""

    def own_names(self) -> set[str]:
        """The places that no route may lead to. Never blocks."""
