"""An embedded run's input files as the source of a sweep through the past.

A position in a file is the number of posts before it. Only the process that writes the run's
results may use this, so nothing is published between a sweep's look at the input and its commit.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import eq

from streamproc.errors import StreamprocError
from streamproc.pipeline.embedded.earlier_files import EarlierFile, earlier_files, is_at
from streamproc.pipeline.embedded.outputs import Outputs
from streamproc.pipeline.past.source import Chunk, Headers, InputChangedError, Place
from streamproc.pipeline.transport import Delivery, Results
from streamproc.posts.files import opened, read_file
from streamproc.posts.record import Post, ReadOptions
from streamproc.store.ledger.ledger import EMBEDDED_BATCH, Ledger
from streamproc.store.past.work import Spans

_LATEST_TURN = 2**62


class FilePast:
    """A `PastInput`. The time of a place is the turn in which the run read it."""

    is_shared = False

    def __init__(
        self, ledger: Ledger, path: str | None, reading: ReadOptions, outputs: Outputs
    ) -> None:
        if not path:
            raise StreamprocError("A pipe or a live feed keeps no past: only new posts will count.")
        self._ledger, self._path, self._reading, self._outputs = ledger, path, reading, outputs
        self._streams, self._is_replaced = set[str](), False
        self.gap: str | None = None
        self._old: Iterator[Chunk] = iter(())
        self._new = deque[Chunk]()

    def recover(self) -> None:
        pass  # the journal has, at the start of the process

    def spans(self, since: str | None, is_current: Callable[[str], bool]) -> Spans:
        return {x.progress.stream: (-_uncounted(x), x.progress.posts) for x in self._files()}

    def sent_labels(self, since: str | None) -> None:
        pass  # a private Redis is never recounted

    def open(self, spans: Spans) -> None:
        files = self._files()
        self._streams, self._is_replaced = {each.progress.stream for each in files}, False
        if self._streams != spans.keys():
            raise InputChangedError
        self._old = _read(files, spans)
        self._new.clear()

    def read_on(self) -> Iterator[Chunk]:
        while not self._is_replaced:
            if not (chunk := self._new.popleft() if self._new else next(self._old, None)):
                return
            yield chunk
        raise InputChangedError

    def note(self, delivery: Delivery) -> None:
        for stream, start in delivery.starts.items() if self._streams else ():
            self._is_replaced |= stream not in self._streams
            place_of = partial(_place, stream, start, lambda _: _LATEST_TURN)
            self._new.append(Chunk(delivery.batch, place_of, may_be_early=True))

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

    def _files(self) -> list[EarlierFile]:
        files, missing = earlier_files(self._ledger.checkpoints(), self._path, self._reading)
        if not files:
            with opened(self._path):  # raises, with the cause, if the last file cannot be read
                pass
        self.gap = missing and (
            f"The past leaves out {missing}, which cannot be read again as it was, and any files "
            "that were read before it."
        )
        return files


def _read(files: Sequence[EarlierFile], spans: Spans) -> Iterator[Chunk]:
    """Each file as far as the run has read it."""
    took_turns = len(files) > 1 and any(len(each.progress.turns) > 1 for each in files)
    for path, reading, progress in files:
        start = spans[progress.stream][0]
        if not is_at(path, progress):  # it has been rotated meanwhile
            raise InputChangedError
        for batch in read_file(path, reading):
            place_of = partial(_place, progress.stream, start, progress.turn_of)
            yield Chunk(batch, place_of, may_be_early=took_turns)
            start += len(batch.posts)
            if batch.position >= progress.position:
                break


def _uncounted(file: EarlierFile) -> int:
    """How many posts lie before the position from which the run has counted them."""
    path, reading, progress = file
    if not progress.counted_from:
        return 0
    following = read_file(path, reading, progress.counted_from)
    after, before = next((batch.posts for batch in following if batch.posts), []), 0
    for batch in read_file(path, reading):
        if batch.position > progress.counted_from:
            return before + _overlap_from(batch.posts, after)
        before += len(batch.posts)
    return before


def _place(stream: str, start: int, turn_of: Callable[[int], int], at: int) -> Place:
    return Place(stream, start + at, turn_of(start + at))


def _overlap_from(posts: list[Post], after: list[Post]) -> int:
    """Where in `posts` the other list begins."""
    starts = (at for at, post in enumerate(posts) if [post] == after[:1])
    return next((at for at in starts if all(map(eq, posts[at:], after))), len(posts))
