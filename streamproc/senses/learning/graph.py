"""Keyword clustering: section 3.2 of Erdmann et al."""

import networkx as nx
import numpy as np

from streamproc.senses.learning.corpus import Corpus
from streamproc.senses.learning.counts import KeywordCounts
from streamproc.text.arrays import Floats, Ints


def cooccurrence_graph(corpus: Corpus, keywords: Ints, counts: KeywordCounts | None) -> Floats:
    """How many posts hold each pair of keywords, with each keyword's own count on the diagonal.

    The stream's counts are used for a pair that it has watched in more posts than the sample
    holds, scaled to the sample's size so that all pairs compare.
    """
    held = corpus.held[:, keywords]
    together: Floats = (held.T @ held).toarray()
    if counts is None:
        return together
    place = {keyword: at for at, keyword in enumerate(corpus.spell(keywords))}
    streamed = np.diag(np.array([counts.words.get(keyword, 0) for keyword in place], np.float32))
    for (one, other), count in counts.pairs.items():
        if one in place and other in place:
            streamed[place[one], place[other]] = streamed[place[other], place[one]] = count
    each = np.array([counts.watched.get(keyword, 0) for keyword in place], np.float32)
    watched = np.minimum.outer(each, each)
    scaled = streamed * len(corpus.posts) / np.maximum(watched, 1)
    return np.where(watched > len(corpus.posts), scaled, together)


def cnm(weights: Floats, smallest: int, resolution: float = 1) -> Ints:
    """Each keyword's community by Clauset, Newman and Moore's algorithm, the largest first.

    An isolated keyword, or one in a community of fewer than `smallest`, gets -1.
    """
    community = np.full(len(weights), -1)
    graph: nx.Graph[int] = nx.Graph()
    graph.add_weighted_edges_from(edges(weights))
    if graph:
        found = nx.community.greedy_modularity_communities(
            graph, weight="weight", resolution=resolution
        )
        for at, members in enumerate(found):
            if len(members) >= smallest:
                community[list(members)] = at
    return community


def edges(weights: Floats) -> list[tuple[int, int, float]]:
    ones, others = np.nonzero(np.triu(weights, 1))
    return list(zip(ones.tolist(), others.tolist(), weights[ones, others].tolist(), strict=True))


def strongest(weights: Floats, count: int) -> Floats:
    """Keeps only the edges that are among the `count` heaviest of one of their keywords."""
    weights = weights - np.diag(weights.diagonal())
    kept = np.zeros(weights.shape, bool)
    np.put_along_axis(kept, np.argsort(-weights, axis=1, kind="stable")[:, :count], True, axis=1)
    return np.where(kept | kept.T, np.maximum(weights, 0), 0)
