"""The last deletions of an input of any length, remembered by their hashes in bounded memory."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from streamproc.posts.deletions import Authored, covered, deleted_in, until
from streamproc.posts.record import Batch, Deletion, Post
from streamproc.text.arrays import Bools, Codes, Keys
from streamproc.text.window import Window, hashes

DELETIONS = 2_000_000


class RecentDeletions(Window):
    """Maps the hash of each deletion's id to the last second that it covers."""

    def __init__(self, size: int = DELETIONS) -> None:
        super().__init__(size)

    def add(self, keys: Keys, values: Codes) -> None:
        """An account that is deleted twice keeps the later time, whichever comes last."""
        values = np.maximum(values, self.get(keys))
        order = np.argsort(values, kind="stable")
        super().add(keys[order], values[order])

    def note(self, deletions: Sequence[Deletion]) -> None:
        if deletions:
            self.add(*as_entries(deletions))

    def covered(self, posts: Sequence[Authored]) -> Bools:
        if not self:
            return np.zeros(len(posts), bool)
        return covered(posts, lambda ids: self.get(hashes(ids)))

    def admit(self, batch: Batch) -> list[Post]:
        """Notes the batch's deletions, and returns its posts but those that came after theirs."""
        if not (self or batch.deletions):
            return batch.posts
        came_after = self.covered(batch.posts) | deleted_in(batch, range(len(batch.posts)))[0]
        self.note(batch.deletions)
        return list(compress(batch.posts, ~came_after))


def as_entries(deletions: Sequence[Deletion]) -> tuple[Keys, Codes]:
    return hashes([each.id for each in deletions]), np.fromiter(map(until, deletions), np.uint32)
