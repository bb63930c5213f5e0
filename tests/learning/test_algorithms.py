"""Our own versions of known algorithms, against a library's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from scipy.spatial.distance import squareform

from streamproc.learning.centring import CentredRows
from streamproc.learning.sampling.floods import turns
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


def test_posts_with_no_position_still_get_neighbours_other_than_themselves():
    position = unit(np.random.default_rng(0).standard_normal((300, 8), np.float32))
    position[::2] = 0
    neighbours = _nearest(position, 15)
    assert not neighbours.diagonal().any()
    assert (np.count_nonzero(neighbours.toarray(), axis=1) == 15).all()


@pytest.mark.parametrize("kinds", [1, 2, 5])
def test_the_main_axes_of_a_few_repeated_posts_keep_their_cosines(kinds):
    rows = np.eye(9, dtype=np.float32)[np.arange(120) % kinds]
    ours, theirs = _main_axes(0 * rows, csr_array(rows), 0), unit(rows - rows.mean(axis=0))
    assert np.allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-3)


@seeds
def test_centred_rows_multiply_as_the_dense_centred_matrix_does(seed):
    dense, sparse, columns = np.random.default_rng(seed).random((3, 30, 7), np.float32)
    sparse *= sparse > 0.7
    whole = np.hstack([dense, sparse - sparse.mean(axis=0)])
    rows = CentredRows(dense, csr_array(sparse))
    assert np.allclose(np.vstack(rows.weighted_sums(columns)), whole.T @ columns, atol=1e-4)
    assert np.allclose(rows.similarities_times(columns), whole @ whole.T @ columns, atol=1e-4)


@given(st.lists(st.sampled_from([None, "", "ann", "bo", 2**64 - 1])))
def test_turns_count_each_group_s_members_so_far(groups):
    expected = [groups[: at + 1].count(each) if each else 1 for at, each in enumerate(groups)]
    assert turns(groups).tolist() == expected
