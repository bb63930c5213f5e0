"""What a stream remembers of past posts: which were deleted, and where each one's labels went.

Both change only through the ledger, with a batch's counts. A batch that is read again after a crash
therefore meets what it met the first time.
"""

from collections.abc import Sequence

from streamproc.posts.record import Deletion, Post
from streamproc.senses.recent_deletions import DELETIONS, RecentDeletions, as_entries
from streamproc.store.database import Database
from streamproc.store.ledger.window import Addition, SharedWindow
from streamproc.text.arrays import Bools
from streamproc.text.window import Window

PLACEMENTS = 4_000_000


class RememberedPosts:
    """`placements` is filled and read by `withdrawals.py`. Only `refresh` asks Redis."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._deletions = SharedWindow(database, "deletions", DELETIONS, RecentDeletions)
        self.placements = SharedWindow(database, "placements", PLACEMENTS, Window)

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
        return self._deletions.local.covered(posts)

    def addition(self, deletions: Sequence[Deletion]) -> Addition:
        return self._deletions.addition(*as_entries(deletions))
