"""How closely candidates are related to the other entities of their post or of its context."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from streamproc.entities.kb.knowledge_base import KnowledgeBase
from streamproc.text.arrays import Bools, Ints, spread

Reals = NDArray[np.float64]

# Beyond these an entity's neighbours are the highly connected ones, which count for little.
_MOST_NEIGHBOURS = 128
_EACH_SIDE = 8
_PAIRS_AT_ONCE = 20_000


class Relatedness(NamedTuple):
    """For pairs of entities. `lift` is `shared` against what their degrees would give by chance."""

    direct: Bools
    shared: Reals
    lift: Reals


def relatedness(kb: KnowledgeBase, ones: Ints, others: Ints) -> Relatedness:
    """A shared neighbour counts for less the higher its degree, as Habib and van Keulen propose."""
    pairs, back = np.unique(
        np.minimum(ones, others) * len(kb) + np.maximum(ones, others), return_inverse=True
    )
    lesser, greater = np.divmod(pairs, len(kb))
    entities, rows = np.unique(np.stack([lesser, greater]), return_inverse=True)
    lists = adjacency(kb, entities, _MOST_NEIGHBOURS)

    shared = np.zeros(len(pairs))
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        one, other = rows[:, start : start + _PAIRS_AT_ONCE]
        both = lists[one].multiply(lists[other]).tocoo()
        weights = kb.degree(both.col) ** -0.5
        shared[start : start + len(one)] = np.bincount(both.row, weights, len(one))
    chance = (kb.degree(lesser) + 1) * (kb.degree(greater) + 1) / 1e4
    direct = are_related(kb, lesser, greater)
    return Relatedness(direct[back], np.log1p(5 * shared)[back], np.log1p(shared / chance)[back])


def adjacency(kb: KnowledgeBase, entities: Ints, most: int) -> csr_array:
    """A row for each of the entities, with a mark in the column of each neighbour."""
    counts, neighbours = kb.neighbours_of(entities, most)
    starts = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
    return csr_array((np.ones(len(neighbours), bool), neighbours, starts), (len(entities), len(kb)))


def are_related(kb: KnowledgeBase, ones: Ints, others: Ints) -> Bools:
    """Whether a relation joins each pair, by binary searches in the first ones' lists."""
    low, end = kb.entity["edge_starts"][ones], kb.entity["edge_starts"][ones + 1]
    high, related = end.copy(), np.zeros(len(ones), bool)
    while len(open_ := np.flatnonzero(low < high)):
        middle = (low[open_] + high[open_]) // 2
        met = kb.neighbours[middle]
        related[open_] = met == others[open_]
        low[open_] = np.where(met <= others[open_], middle + 1, low[open_])
        high[open_] = np.where(met >= others[open_], middle, high[open_])
    return related


def pairs_in_post(posts: Ints, other_posts: Ints, near: Ints | None = None) -> tuple[Ints, Ints]:
    """Pairs each of some things with the others in its post, as two arrays of indices.

    With `near`, only with those around that index, so that a long post costs no more a word.
    """
    first, after = np.searchsorted(other_posts, posts), np.searchsorted(other_posts, posts, "right")
    if near is not None:
        first, after = np.maximum(first, near - _EACH_SIDE), np.minimum(after, near + _EACH_SIDE)
    return np.repeat(np.arange(len(posts)), after - first), spread(first, after)
