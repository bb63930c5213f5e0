"""What a sweep through the past needs from a topic or a file."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from streamproc.pipeline.transport import Delivery, Results
from streamproc.posts.record import Batch
from streamproc.store.past.work import Spans

Headers = list[tuple[str, Any]]


class Place(NamedTuple):
    """Where a post is. Positions order one partition or file, and `time` orders several."""

    stream: str
    position: int
    time: int = 0


@dataclass(frozen=True, slots=True)
class Chunk:
    """`place_of` takes the number of one of the batch's posts, and `headers` are by post id.

    In a chunk that `may_be_early`, an edit can come before the chunk that has its post.
    """

    batch: Batch
    place_of: Callable[[int], Place]
    may_be_early: bool = False
    headers: Mapping[str, Headers] = field(default_factory=dict)


class InputChangedError(Exception):
    """The topic or file is no longer the one that was being read."""


class SentLabels(Protocol):
    """The labels that went out, for posts of which Redis has lost that record."""

    def load_more(self) -> bool:
        """Blocks for a moment. False once all are there."""

    def lacks(self, post: str, term: str, time: int) -> bool:
        """Whether the post, whose place has this time, has never had a label for the term."""

    def close(self) -> None: ...


class PastInput(Protocol):
    """Its methods block, and raise as those of a `Transport` do.

    One that `is_shared` has workers that publish at the same time as the sweep.
    """

    @property
    def is_shared(self) -> bool: ...

    @property
    def gap(self) -> str | None:
        """Says what the last `spans` had to leave out, if anything."""

    def recover(self) -> None:
        """Shuts out whoever worked on the past before, and finishes their last batch."""

    def spans(self, since: str | None, is_current: Callable[[str], bool]) -> Spans | None:
        """What workers have counted. None while one may go on with earlier spellings.

        `is_current` says whether a partition's last batch had today's.
        """

    def sent_labels(self, since: str | None) -> SentLabels | None:
        """None if Redis knows which terms the posts from this time on were labelled for."""

    def open(self, spans: Spans) -> None:
        """Goes back to their starts. Raises InputChangedError if they are not of this input."""

    def read_on(self) -> Iterator[Chunk]:
        """All that is new since the last call, up to the last post that a worker can have read."""

    def note(self, delivery: Delivery) -> None:
        """Is shown each batch of the worker that it runs in."""

    def new_batch_id(self) -> str: ...

    def publish(
        self,
        batch_id: str | None,
        results: Results,
        headers: Mapping[str, Headers],
        check: Callable[[], None],
    ) -> None:
        """Publishes nothing if `check`, which comes last, raises.

        If the results go out, `recover` will apply the batch with this id. None needs no recovery.
        """

    def close(self) -> None: ...
