"""What a worker needs from whatever brings it posts and takes away its labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol
from uuid import uuid4

from msgspec import Struct

from streamproc.entities.record import Links
from streamproc.posts.record import Batch, DeadLetter, Deletion
from streamproc.senses.events import Event
from streamproc.senses.labelling.labeller import Label
from streamproc.senses.labelling.routes import Routed

_KEPT_BYTES = 16_000


class OutOfStepError(Exception):
    """Redis is not as the worker left it, so the worker has to find its place again."""


class InterruptionError(Exception):
    """The batch in hand is dropped, to be read again by this worker or another."""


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
        """Takes a moment. False once all are there."""

    def restore(self, labels: Sequence[Label]) -> None:
        """Gives each label the sense that was published for it, if that is known."""


@dataclass(slots=True)
class Delivery:
    """A batch, and what is still to be done with it.

    Input that was counted before moves no `marks`. Input whose counts Redis has lost is
    `published` already. It is `repeatable` if it can be read again.
    """

    batch: Batch = field(default_factory=Batch)
    dead_letters: list[DeadLetterRecord] = field(default_factory=list)
    marks: dict[str, tuple[str, str]] = field(default_factory=dict)
    published: PublishedSenses | None = None
    repeatable: bool = True
    id: str = field(default_factory=lambda: uuid4().hex)

    def is_empty(self) -> bool:
        return not (self.batch.size() or self.marks)


@dataclass(slots=True)
class Results:
    """All that a batch publishes."""

    labels: Sequence[Label] = ()
    deletions: Sequence[Deletion] = ()
    routed: Routed = field(default_factory=dict)
    links: Sequence[Links] | None = None
    dead_letters: Sequence[DeadLetterRecord] = ()
    # Posts that relabelling has taken out of a route.
    withdrawn: dict[str, list[Deletion]] = field(default_factory=dict)


class Transport(Protocol):
    """Used from one thread. After any error, `resume` comes before the next `fetch`."""

    def resume(self) -> None:
        """Goes back to the end of the last batch that was both published and counted."""

    def fetch(self, limit: int) -> Delivery:
        """About `limit` posts at most. Waits a moment if there are none, and may be empty."""

    def publish(self, delivery: Delivery, results: Results) -> None:
        """Makes the results safe, all or none."""

    def announce(self, events: Sequence[Event]) -> None: ...

    def keep_alive(self) -> None:
        """Keeps the worker's place while a batch waits. Raises InterruptionError if it is lost."""

    def handle_fault(self, fault: Exception) -> None:
        """Raises if waiting cannot mend this fault."""

    def is_finished(self) -> bool:
        """Whether the input has ended, or with `--drain`, what was there at the start has."""

    def lag(self) -> int | None:
        """The messages after the last batch fetched, where that is known."""

    def announced(self) -> Iterable[Event]:
        """Every event that was ever published."""

    def own_names(self) -> set[str]:
        """The places that no route may lead to."""
