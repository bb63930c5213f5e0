"""What an embedded run needs from its input: a file, a pipe or a live feed."""

from collections.abc import Mapping
from typing import Protocol

from streamproc.pipeline.transport import Checkpoints
from streamproc.posts.record import Batch

IDLE_SECONDS = 0.2
# Each batch costs several syncs of the disk, so posts that come live are let gather.
GATHER_SECONDS = 0.1
_MOST_CHARACTERS = 8_000_000


class Input(Protocol):
    """One that is not `repeatable` is stopped through `end`, so that nothing taken is lost."""

    name: str
    repeatable: bool
    has_ended: bool

    def start(self, checkpoints: Mapping[str, str]) -> None:
        """Finds its place among the checkpoints of earlier runs."""

    def take(self, limit: int) -> tuple[Batch, Checkpoints]:
        """Blocks for a moment at most. Raises StreamprocError if the input cannot be read."""

    def end(self) -> None:
        """Takes no more from outside: `take` hands out what is left. May be called at any time."""

    def close(self) -> None: ...


class Gathering:
    """Joins a reader's small batches into one that is worth a commit."""

    def __init__(self, limit: int) -> None:
        self.batch, self._limit, self._characters = Batch(), limit, 0

    def is_full(self) -> bool:
        return self.batch.size() >= self._limit or self._characters >= _MOST_CHARACTERS

    def add(self, more: Batch) -> None:
        batch = self.batch
        batch.deleted_at += [len(batch.posts) + at for at in more.deleted_at]
        batch.posts += more.posts
        batch.deletions += more.deletions
        batch.dead_letters += more.dead_letters
        self._characters += sum([len(post.whole_text) for post in more.posts])
        self._characters += sum([len(letter.raw) for letter in more.dead_letters])
