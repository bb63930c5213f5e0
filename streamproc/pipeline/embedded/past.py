"""An embedded run's input file as the source of a sweep through the past.

A position in the file is the number of posts before it. Only the process that writes the run's
results may use this, so nothing is published between a sweep's look at the input and its commit.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from operator import eq

from streamproc.errors import StreamprocError
from streamproc.pipeline.embedded.outputs import Outputs
from streamproc.pipeline.embedded.progress import Progress, furthest_in
from streamproc.pipeline.past.source import Chunk, Headers, InputChangedError, Place
from streamproc.pipeline.transport import Delivery, Results
from streamproc.posts.files import read_file
from streamproc.posts.record import Post, ReadOptions
from streamproc.store.ledger.ledger import EMBEDDED_BATCH, Ledger
from streamproc.store.past.work import Spans


class FilePast:
    """A `PastInput`."""

    is_shared = False

    def __init__(
        self, ledger: Ledger, path: str | None, reading: ReadOptions, outputs: Outputs
    ) -> None:
        if not path:
            raise StreamprocError("A pipe or a live feed keeps no past: only new posts will count.")
        self._ledger, self._path, self._reading, self._outputs = ledger, path, reading, outputs
        self._stream, self._is_replaced = "", False
        self._old: Iterator[Chunk] = iter(())
        self._new = deque[Chunk]()

    def recover(self) -> None:
        pass  # the journal has, at the start of the process

    def spans(self, since: str | None, is_current: Callable[[str], bool]) -> Spans:
        progress = self._progress()
        return {progress.stream: (-self._uncounted(progress), progress.posts)} if progress else {}

    def open(self, spans: Spans) -> None:
        if not (progress := self._progress()) or progress.stream not in spans:
            raise InputChangedError
        self._stream, self._is_replaced = progress.stream, False
        self._old = self._read(progress, spans[progress.stream][0])
        self._new.clear()

    def read_on(self) -> Iterator[Chunk]:
        while not self._is_replaced:
            if not (chunk := self._new.popleft() if self._new else next(self._old, None)):
                return
            yield chunk
        raise InputChangedError

    def note(self, delivery: Delivery) -> None:
        for stream, start in delivery.starts.items() if self._stream else ():
            self._is_replaced |= stream != self._stream
            self._new.append(
                Chunk(delivery.batch, partial(_place, stream, start), may_be_early=True)
            )

    def new_batch_id(self) -> str:
        return EMBEDDED_BATCH

    def publish(
        self,
        batch_id: str | None,
        results: Results,
        headers: Mapping[str, Headers],
        check: Callable[[], None],
    ) -> None:
        self._outputs.publish(results)

    def close(self) -> None:
        self._old = iter(())

    def _progress(self) -> Progress | None:
        try:
            with open(self._path, "rb") as file:
                found = furthest_in(file, self._ledger.checkpoints())
        except OSError as error:
            raise StreamprocError(f"Cannot read {self._path}: {error.strerror}.") from error
        return found[1] if found else None

    def _read(self, progress: Progress, start: int) -> Iterator[Chunk]:
        """As far as the run has read."""
        for batch in read_file(self._path, self._reading):
            yield Chunk(batch, partial(_place, progress.stream, start))
            start += len(batch.posts)
            if batch.position >= progress.position:
                return

    def _uncounted(self, progress: Progress) -> int:
        """How many posts lie before the position from which the run has counted them."""
        if not progress.counted_from:
            return 0
        following = read_file(self._path, self._reading, progress.counted_from)
        after, before = next((batch.posts for batch in following if batch.posts), []), 0
        for batch in read_file(self._path, self._reading):
            if batch.position > progress.counted_from:
                return before + _overlap_from(batch.posts, after)
            before += len(batch.posts)
        return before


def _place(stream: str, start: int, at: int) -> Place:
    return Place(stream, start + at)


def _overlap_from(posts: list[Post], after: list[Post]) -> int:
    """Where in `posts` the other list begins."""
    starts = (at for at, post in enumerate(posts) if [post] == after[:1])
    return next((at for at in starts if all(map(eq, posts[at:], after))), len(posts))
