"""The one rule for what a deletion covers.

A post's deletion covers that id for good. An account's deletion covers the account's posts up to
the second of its `time`, and those with no time. Later posts stay, since an account can be
restored. With no time of its own, it covers them all. The order of arrival plays no part.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import compress
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from streamproc.posts.record import Batch, Deletion

FOR_GOOD = 2**32 - 1


class Authored(Protocol):
    """A post, or a label of one."""

    @property
    def id(self) -> str: ...
    @property
    def author(self) -> str | None: ...
    @property
    def author_id(self) -> str | None: ...
    @property
    def time(self) -> str | None: ...


Record = TypeVar("Record", bound=Authored)


def until(deletion: Deletion) -> int:
    """The last second, in Unix time, whose posts it covers. It is never 0."""
    return max(_seconds(deletion.time), 1) if deletion.account and deletion.time else FOR_GOOD


def covered(
    posts: Sequence[Authored], look_up: Callable[[list[str]], Sequence[int] | NDArray[np.uint32]]
) -> NDArray[np.bool_]:
    """Which of the posts are deleted, wherever the deletions are kept.

    For each deletion id, `look_up` gives the greatest `until` that it has come with, or else 0.
    """
    untils = np.asarray(look_up(deletion_ids(posts)), np.int64).reshape(2, -1).max(axis=0)
    found: NDArray[np.bool_] = untils == FOR_GOOD
    for at in np.flatnonzero((untils > 0) & ~found).tolist():
        found[at] = _seconds(posts[at].time) <= untils[at]
    return found


def deletion_ids(posts: Sequence[Authored]) -> list[str]:
    """The ids that their deletions would have: first each post's, then each account's."""
    accounts = [f"account:{post.author_id or post.author or ''}" for post in posts]
    return [post.id for post in posts] + accounts


class Deletions:
    """Some deletions, held in memory.

    >>> from streamproc.posts.record import Post
    >>> posts = [Post(day, "", "ann", f"2026-05-0{day}T00:00:00Z") for day in "123"]
    >>> deletions = Deletions([Deletion.of_account("ann", "2026-05-02T00:00:00Z")])
    >>> [post.id for post in deletions.spared(posts)]
    ['3']
    """

    def __init__(self, deletions: Iterable[Deletion] = ()) -> None:
        self._untils: dict[str, int] = {}
        self.add(deletions)

    def add(self, deletions: Iterable[Deletion]) -> None:
        for each in deletions:
            self._untils[each.id] = max(until(each), self._untils.get(each.id, 0))

    def covered(self, posts: Sequence[Authored]) -> NDArray[np.bool_]:
        if not self._untils:
            return np.zeros(len(posts), bool)
        return covered(posts, lambda ids: [self._untils.get(each, 0) for each in ids])

    def spared(self, posts: Sequence[Record]) -> list[Record]:
        return list(compress(posts, ~self.covered(posts)))


def deleted_in(batch: Batch, places: Sequence[int]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which of these posts, in rising order, the batch deletes before they come, and at all."""
    if not batch.deletions:
        return np.zeros(len(places), bool), np.zeros(len(places), bool)
    posts = [batch.posts[at] for at in places]
    at_all, before = Deletions(batch.deletions).covered(posts), np.zeros(len(posts), bool)
    earlier, taken = Deletions(), 0
    for number in np.flatnonzero(at_all).tolist():
        start, taken = taken, bisect_right(batch.deleted_at, places[number])
        earlier.add(batch.deletions[start:taken])
        before[number] = earlier.covered([posts[number]])[0]
    return before, at_all


def _seconds(time: str | None) -> int:
    return min(int(datetime.fromisoformat(time).timestamp()), FOR_GOOD) if time else 0
