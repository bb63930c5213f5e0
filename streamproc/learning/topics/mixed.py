"""Finds the groups whose posts have no meaning in common."""

import numpy as np

from streamproc.learning.clusters import means, one_hot
from streamproc.learning.topics.space import Space
from streamproc.text.arrays import Bools, Floats, Ints

# The mean cosine between a group's posts, times the share of their neighbours that are its own.
MIXED_BELOW = 0.05


def mixed_posts(space: Space, group: Ints, in_phrase: Bools) -> Bools:
    """Marks the posts of the mixed groups. A phrase is a meaning in common, whatever else."""
    members = one_hot(group)
    inside = ((space.neighbours @ members) * members).sum(axis=1) / space.neighbours.sum(axis=1)
    own, phrased = means(group, np.stack([inside, in_phrase], axis=1, dtype=np.float32)).T
    # Posts in a word's everyday meaning, such as apple as a fruit, can be unlike each other. They
    # are still like the word's own vector.
    like_term = means(group, space.meaning) @ space.term
    in_common = np.maximum(_cohesion(space, group) * own, like_term / 3)
    return np.asarray((in_common < MIXED_BELOW) & (phrased < 1 / 2))[group]


def _cohesion(space: Space, cluster: Ints) -> Floats:
    """The mean cosine between two posts of each cluster."""
    sums, sizes = one_hot(cluster).T @ space.meaning, np.bincount(cluster)
    pairs = (sums**2).sum(axis=1) - np.bincount(cluster, (space.meaning**2).sum(axis=1))
    return np.asarray(pairs / (sizes * (sizes - 1)).clip(1), np.float32)
