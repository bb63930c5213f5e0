"""What a stream remembers of past posts: which were deleted, and where each one's labels went.

Both change only through the ledger, with a batch's counts. A batch that is read again after a crash
therefore meets what it met the first time.
"""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from streamproc.learning.sampling.file_samples import DELETIONS
from streamproc.posts.record import Deletion, Post
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.ledger.window import Addition, SharedWindow
from streamproc.text.arrays import Bools
from streamproc.text.window import hashes

PLACEMENTS = 4_000_000
_FOR_GOOD = 2**32 - 1


class RememberedPosts:
    """`placements` is filled and read by `pipeline.withdrawals`. Only `refresh` asks Redis."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # A post is deleted for good. An account can come back, so its value is a time.
        self._deletions = SharedWindow(database, "deletions", DELETIONS)
        self.placements = SharedWindow(database, "placements", PLACEMENTS)

    def refresh(self, placements: bool = False) -> None:
        """Copies what workers have added: the deletions, and the placements if asked. Blocks."""
        lengths = self._database.numbers(self._database.key("remembered"))
        for window in (self._deletions, self.placements) if placements else (self._deletions,):
            window.copy(lengths.get(window.key, 0))

    def clear(self) -> None:
        """For when Redis may have lost data."""
        self._deletions.clear()
        self.placements.clear()

    def deleted(self, posts: Sequence[Post]) -> Bools:
        """Which of these were deleted, by themselves or with their account."""
        if not self._deletions.local:
            return np.zeros(len(posts), bool)
        names = [post.id for post in posts]
        names += [f"account:{post.author_id or post.author or ''}" for post in posts]
        own, accounts = self._deletions.local.get(hashes(names)).reshape(2, -1)
        deleted: Bools = own > 0
        for at in np.flatnonzero(accounts).tolist():
            deleted[at] |= _seconds(posts[at].time, 0) <= int(accounts[at])
        return deleted

    def addition(self, deletions: Sequence[Deletion]) -> Addition:
        keys = hashes([each.id for each in deletions])
        return self._deletions.addition(keys, np.fromiter(map(_until, deletions), np.uint32))


def is_deleted_by(post: Post, deletion: Deletion) -> bool:
    """For a deletion that names the post or its account."""
    return _seconds(post.time, 0) <= _until(deletion)


def migrate_from_1(database: Database) -> None:
    """Format 1 kept the deleted ids in a sorted set."""
    old = database.key("deleted")
    deletions = [Deletion(each.decode()) for each in database.redis.zrange(old, 0, -1)]
    Ledger(database).remember([RememberedPosts(database).addition(deletions)])
    database.redis.delete(old)


def _until(deletion: Deletion) -> int:
    return max(_seconds(deletion.time or None, _FOR_GOOD), 1)


def _seconds(time: str | None, otherwise: int) -> int:
    return min(int(datetime.fromisoformat(time).timestamp()), _FOR_GOOD) if time else otherwise
