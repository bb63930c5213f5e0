"""Our own versions of known algorithms, against a library's."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from scipy.spatial.distance import squareform

from streamproc.learning.topics.closeness import Closeness
from streamproc.learning.topics.graph import cnm
from streamproc.learning.topics.grouping import MAX_FOUND_SENSES, Linkage, limit_groups
from streamproc.learning.topics.space import AXES, _main_axes, _nearest
from streamproc.senses.model import MAX_TOPICS
from streamproc.text.vectors import unit

seeds = pytest.mark.parametrize("seed", range(5))


def parts(numbers):
    return {frozenset(np.flatnonzero(numbers == each).tolist()) for each in set(numbers) - {-1}}


def symmetric(seed, size):
    values = np.random.default_rng(seed).standard_normal((size, size), np.float32)
    return values + values.T


def test_cnm_numbers_the_largest_community_first_and_drops_small_ones_and_lone_keywords():
    clique = np.array([0, 0, 1, 2, 2, 2, 3, 3, 3, 3])
    weights = np.equal.outer(clique, clique).astype(np.float32)
    assert cnm(weights, smallest=3).tolist() == [-1, -1, -1, 1, 1, 1, 0, 0, 0, 0]


@pytest.mark.parametrize("size", [0, 3])
def test_a_graph_with_no_edges_has_no_communities(size):
    assert cnm(np.zeros((size, size), np.float32), 1).tolist() == [-1] * size


@seeds
def test_linkage_is_scipys_average_linkage_of_the_posts(seed):
    closeness, sizes = symmetric(seed, 12), np.random.default_rng(seed).integers(1, 5, 12)
    ours = Linkage(closeness, sizes)
    ours.merge_while_close()
    topic = np.repeat(np.arange(12), sizes)
    distance = (100 - closeness[topic][:, topic]) * np.not_equal.outer(topic, topic)
    theirs = fcluster(linkage(squareform(distance), "average"), 100, "distance")
    assert parts(ours.groups()[topic]) == parts(theirs)


@pytest.mark.parametrize("owned", [0, 5, MAX_TOPICS - 1, MAX_TOPICS + 3])
def test_groups_are_limited_without_touching_the_users_while_there_is_room(owned):
    group = np.arange(50)
    limited = limit_groups(Closeness(group, symmetric(0, 50)), group, group < owned)
    assert len(set(limited)) == min(owned + MAX_FOUND_SENSES, MAX_TOPICS)
    assert owned >= MAX_TOPICS or (np.bincount(limited)[limited[:owned]] == 1).all()


@seeds
def test_the_main_axes_are_those_of_an_exact_svd(seed):
    chance = np.random.default_rng(seed)
    fading = 0.9 ** np.arange(100, dtype=np.float32)
    dense, sparse = chance.standard_normal((2, 200, 100), np.float32) * fading
    left, lengths, _ = np.linalg.svd(np.hstack([dense, sparse - sparse.mean(axis=0)]), False)
    theirs, ours = unit((left * lengths)[:, :AXES]), _main_axes(dense, csr_array(sparse), seed)
    assert np.abs(ours @ ours.T - theirs @ theirs.T).max() < 0.02


@pytest.mark.parametrize("size", [6, 21, 1103])
def test_the_neighbours_are_those_of_a_tree_search(size):
    position = unit(np.random.default_rng(0).standard_normal((size, 8), np.float32))
    theirs = KDTree(position).query(position, 6)[1][:, 1:]
    assert np.array_equal(np.sort(_nearest(position, 5).indices.reshape(-1, 5)), np.sort(theirs))
