"""Finds topics: CNM clusters the keywords, and each community gathers the posts nearest to it."""

import numpy as np

from streamproc.learning.clusters import one_hot, renumbered
from streamproc.learning.corpus import Corpus
from streamproc.learning.topics.graph import cnm, cooccurrence_graph, strongest
from streamproc.learning.topics.space import Space
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.settings import SMALLEST_TOPIC
from streamproc.text.arrays import Floats, Ints, column_sums
from streamproc.text.vectors import unit

EDGES_PER_KEYWORD = 4
# Well above CNM's usual 1, so that a rare meaning gets a community of its own.
RESOLUTION = 4.0
_ROUNDS = 10
SIZE_PULL = 0.02  # a post between two topics is likelier to be of the larger


def keyword_graph(
    corpus: Corpus, space: Space, keywords: Ints, counts: KeywordCounts | None
) -> Floats:
    """Joins keywords that share posts more often than chance would have it, or whose posts are
    alike. Sharing is measured by normalised PMI, which a rare pair cannot raise far."""
    together = cooccurrence_graph(corpus, keywords, counts) + 0.5
    posts, each = len(corpus.posts) + 1, together.diagonal() - 0.5
    npmi = np.log(together / (np.outer(each, each) / posts + 0.5))
    npmi /= np.log(posts / np.minimum(together, posts - 0.5))
    places = _places(corpus, space, keywords)
    return strongest(places @ places.T + npmi.clip(0, 1), EDGES_PER_KEYWORD)


def find_topics(corpus: Corpus, space: Space, keywords: Ints, graph: Floats) -> Ints:
    """Each post's topic."""
    communities = cnm(graph, resolution=RESOLUTION, smallest=1)
    if communities.max(initial=-1) < 0:
        return np.zeros(len(corpus.posts), np.int64)
    centres = unit(one_hot(communities).T @ _places(corpus, space, keywords))
    topic = (space.position @ centres.T).argmax(axis=1)
    return renumbered(settle(space.position, topic))


def with_phrases(space: Space, topic: Ints, phrase: Ints) -> Ints:
    """Gives each phrase's posts a topic of their own, and settles the posts that are left."""
    topic, rest = np.where(phrase < 0, topic, topic.max() + 1 + phrase), phrase < 0
    if rest.any():
        topic[rest] = settle(space.position[rest], topic[rest])
    return renumbered(topic)


def settle(position: Floats, topic: Ints) -> Ints:
    """Moves each post to the nearest centroid until none moves. Tiny topics lose their posts."""
    count = int(topic.max()) + 1
    for _ in range(_ROUNDS):
        members = one_hot(topic, count)
        nearness = position @ unit(members.T @ position).T
        sizes = column_sums(members)
        nearness += SIZE_PULL * np.log(sizes + 1)
        nearness[:, sizes < min(SMALLEST_TOPIC, sizes.max())] = -np.inf
        before, topic = topic, nearness.argmax(axis=1)
        if np.array_equal(before, topic):
            break
    return topic


def _places(corpus: Corpus, space: Space, keywords: Ints) -> Floats:
    return unit(corpus.held[:, keywords].T @ space.position)
