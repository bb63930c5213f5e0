"""Tells which posts are a flood: near-copies of another, or too many by one author."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from streamproc.posts.record import Post
from streamproc.text.arrays import Bools, Ints, Keys, distinct, firsts, grouped
from streamproc.text.folding import DIGIT
from streamproc.text.words import Words

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NEAR_COPY_FROM = 0.6  # the Jaccard similarity of two posts' words
LOUD_FROM = 20  # posts by one author
# With so few authors that fewer posts than this would be left, each gives more.
_FEWEST_LEFT = 300
_BANDS, _HASHES_PER_BAND = 12, 3
_MULTIPLIERS = np.random.default_rng(0).integers(0, 1 << 63, (_BANDS, _HASHES_PER_BAND), np.uint64)


def steady_words(words: Words) -> Ints:
    """The places of the words other than handles and numbers, which are what a flood varies."""
    characters = words.characters
    is_handle = characters.tag[words.start] == ord("@")
    return np.flatnonzero(~is_handle & (characters.kinds[words.start] & DIGIT == 0))


def signatures(post: Ints, keys: Keys, posts: int, band: int = 0) -> Keys:
    """A MinHash of each of so many `posts`, which near-copies often share. `keys` are the posts'
    words, one post after another."""
    starts, mixed = np.flatnonzero(firsts(post)), keys ^ keys >> np.uint64(29)
    found = np.zeros(posts, np.uint64)
    for multiplier in _MULTIPLIERS[band] | np.uint64(1):
        found[post[starts]] += np.minimum.reduceat(mixed * multiplier, starts)
    return found


def near_copies(held: "csr_array", keys: Keys) -> Bools:
    """Marks the rows that nearly repeat an earlier one. `held` has a column for each of `keys`."""
    sizes = np.diff(held.indptr)
    rows, copies = np.arange(len(sizes)), np.zeros(len(sizes), bool)
    post, words = np.repeat(rows, sizes), keys[held.indices]
    pairs = []
    for band in range(_BANDS):
        signature = signatures(post, words, len(rows), band)
        _, first, group = grouped(signature)
        pairs.append((rows * len(rows) + first[group])[(first[group] != rows) & (sizes > 0)])
    later, earlier = np.divmod(distinct(np.concatenate(pairs)), len(rows))
    shared = held[later].multiply(held[earlier]).sum(axis=1)
    copies[later[shared >= NEAR_COPY_FROM * (sizes[later] + sizes[earlier] - shared)]] = True
    return copies


def without_loud_authors(posts: Sequence[Post], weights: Iterable[float], rows: Ints) -> Ints:
    """Leaves a loud author only the first of these rows. Each post stands for its weight."""
    totals = defaultdict[str | None, float](float)
    for post, weight in zip(posts, weights, strict=True):
        totals[post.author] += weight
    authors = (posts[at].author for at in rows)
    turn = turns(author if totals[author] >= LOUD_FROM else None for author in authors)
    return rows.compress(turn <= np.sort(turn)[:_FEWEST_LEFT].max(initial=1))


def turns(groups: Iterable[Hashable]) -> Ints:
    """1 for the first of each group, 2 for the second, and so on. None or "" is no group."""
    first_places: dict[Hashable, int] = {None: -1, "": -1, 0: -1}
    first = np.fromiter(map(first_places.setdefault, groups, count()), np.int64)
    order, places = np.argsort(first, kind="stable"), np.arange(len(first))
    found = np.empty(len(first), np.int64)
    found[order] = 1 + places - np.maximum.accumulate(places * firsts(first.take(order)))
    return np.where(first < 0, 1, found)
