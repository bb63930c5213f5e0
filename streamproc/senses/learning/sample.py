"""The bounded sample of a term's posts that the learner reads.

Floods are labelled like any other posts, but get little room here: one post of a set of
near-copies, and one of an author's.
"""

import zlib
from collections import Counter, OrderedDict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_array

from streamproc.posts.record import Post
from streamproc.text.arrays import Bools, firsts
from streamproc.text.folding import DIGIT
from streamproc.text.words import Words

LONGEST_TEXT = 2000
NEAR_COPY_FROM = 0.6  # the Jaccard similarity of two posts' words
# With so few authors that the sample would be smaller than this, each gives more than one post.
_SMALLEST_SAMPLE = 300
_DELETIONS_REMEMBERED = 2000
_BANDS, _HASHES_PER_BAND = 12, 3
_MULTIPLIERS = np.random.default_rng(0).integers(0, 1 << 63, (_BANDS, _HASHES_PER_BAND), np.uint64)


def admit(
    sample: Sequence[Post], candidates: Sequence[Post], size: int, keep: Collection[str] = ()
) -> list[Post]:
    """The next sample, oldest first. Posts whose ids are in `keep` stay, beyond `size`."""
    posts = list({post.id: trimmed(post) for post in (*sample, *candidates)}.values())
    kept = set(keep)
    newest_first = _without_near_copies(posts)[::-1]
    chosen = _without_loud_authors([post for post in newest_first if post.id not in kept])[:size]
    kept.update(post.id for post in chosen)
    return [post for post in posts if post.id in kept]


class FileSample:
    """An even sample of a whole input, whatever its length and however it comes in batches.

    A post's text decides its place in a queue, and the first `size` in the queue are the sample.
    """

    def __init__(self, size: int, keep: Collection[str] = ()) -> None:
        self._size, self._keep = size, set(keep)
        self._queue: dict[str, _Entry] = {}
        self._deleted: OrderedDict[str, None] = OrderedDict()
        self._last_place = 1 << 32
        self._seen = self._waiting = 0

    def add(self, posts: Iterable[Post]) -> None:
        for post in posts:
            self._seen += 1
            self._queue.pop(post.id, None)  # an edit replaces its post
            place = zlib.crc32(post.text.encode(errors="replace"))
            wanted = place <= self._last_place or post.id in self._keep
            if wanted and post.id not in self._deleted:
                self._queue[post.id] = _Entry(place, self._seen, trimmed(post))
                self._waiting += 1
                if self._waiting == 2 * self._size:
                    self._shorten()

    def remove(self, ids: Collection[str]) -> None:
        """Takes deleted posts out, and keeps them out if they come soon after."""
        for post_id in sorted(ids):
            self._queue.pop(post_id, None)
            self._deleted[post_id] = None
        while len(self._deleted) > _DELETIONS_REMEMBERED:
            self._deleted.popitem(last=False)

    def posts(self) -> list[Post]:
        """The sample, in the order of the input."""
        chosen = self._keep | {post.id for post in self._front()}
        return [entry.post for post_id, entry in self._queue.items() if post_id in chosen]

    def _front(self) -> list[Post]:
        posts = [entry.post for entry in sorted(self._queue.values())]
        return _without_loud_authors(_without_near_copies(posts))[: self._size]

    def _shorten(self) -> None:
        front = self._front()
        if len(front) == self._size:
            self._last_place = self._queue[front[-1].id].place
        chosen = self._keep | {post.id for post in front}
        self._queue = {key: entry for key, entry in self._queue.items() if key in chosen}
        self._waiting = 0


class _Entry(NamedTuple):
    place: int
    arrival: int
    post: Post


def trimmed(post: Post) -> Post:
    """The post without what would let a sample take up unbounded memory."""
    if len(post.text) <= LONGEST_TEXT and post.fields is None:
        return post
    return replace(post, text=post.text[:LONGEST_TEXT], fields=None)


def _without_loud_authors(posts: list[Post]) -> list[Post]:
    """Keeps each author's first post, or first few where there are few authors."""
    seen, ranks = Counter[str | None](), []
    for post in posts:
        seen[post.author] += 1
        ranks.append(seen[post.author] if post.author else 1)
    allowed = max(sorted(ranks)[:_SMALLEST_SAMPLE], default=1)
    return [post for post, rank in zip(posts, ranks, strict=True) if rank <= allowed]


def _without_near_copies(posts: list[Post]) -> list[Post]:
    """Keeps the first of each set of near-copies."""
    copies = _near_copies([post.text for post in posts])
    return [post for post, is_copy in zip(posts, copies.tolist(), strict=True) if not is_copy]


def _near_copies(texts: list[str]) -> Bools:
    """Marks the texts that nearly repeat an earlier one. MinHash finds the pairs to compare."""
    words = Words(texts)
    characters = words.characters
    # Handles and numbers are what a flood varies.
    counted = characters.tag[words.start] != ord("@")
    counted &= characters.kinds[words.start] & DIGIT == 0
    keys, post = words.key[counted], words.post[counted]
    distinct, column = np.unique(keys, return_inverse=True)
    held = csr_array((np.ones(len(keys), bool), (post, column)), (len(texts), len(distinct)))
    sizes, starts = np.diff(held.indptr), np.flatnonzero(firsts(post))

    copies = np.zeros(len(texts), bool)
    mixed = keys ^ keys >> np.uint64(29)
    for multipliers in _MULTIPLIERS | np.uint64(1):
        band = sum(np.minimum.reduceat(mixed * each, starts) for each in multipliers)
        _, first, group = np.unique(band, return_index=True, return_inverse=True)
        later, earlier = post[starts], post[starts[first[group]]]
        pairs = (later != earlier) & ~copies[later]
        later, earlier = later[pairs], earlier[pairs]
        shared = held[later].multiply(held[earlier]).sum(axis=1)
        copies[later] = shared >= NEAR_COPY_FROM * (sizes[later] + sizes[earlier] - shared)
    return copies
