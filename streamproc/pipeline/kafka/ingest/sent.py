"""Which records of files a topic has been sent, by a digest of each."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from streamproc.posts.record import Deletion, Post

DIGEST = np.dtype("<u8")
Digests = NDArray[np.uint64]


def digests_of(records: Sequence[Post | Deletion]) -> Digests:
    """An edited post is a new record. The same post with other fields kept is not."""
    contents = (
        f"{each.id}\0{each.time}\0{each.text}" if isinstance(each, Post) else each.id
        for each in records
    )
    return np.fromiter(
        (xxh3_64_intdigest(each.encode()) for each in contents), DIGEST, len(records)
    )


class SentRecords:
    """A record that one file holds three times is sent until the topic has had it three times.

    So a file that is sent in several attempts gives the same messages as one that is sent in one.
    """

    def __init__(self, digests: Iterable[Digests]) -> None:
        self._sent, self._new = np.zeros(0, DIGEST), list(digests)
        self.begin_file()

    def begin_file(self) -> None:
        self._sent, self._new = np.concatenate([self._sent, *self._new]), []
        self._sent.sort(kind="stable")  # nearly in order already, which this kind makes use of
        self._matched = np.zeros(len(self._sent), np.uint32)

    def take_new(self, digests: Digests) -> NDArray[np.bool_]:
        """Marks those of the file's next records that the topic lacks, and notes them as sent."""
        firsts = np.searchsorted(self._sent, digests)
        copies = np.searchsorted(self._sent, digests, "right") - firsts
        is_new: NDArray[np.bool_] = copies == 0
        for at in np.flatnonzero(copies).tolist():
            is_new[at] = self._matched[firsts[at]] >= copies[at]
            self._matched[firsts[at]] += 1
        self._new.append(digests[is_new])
        return is_new
