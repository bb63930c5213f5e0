"""Keyword clustering: section 3.2 of Erdmann et al."""

import numpy as np

from streamproc.learning.corpus import Corpus
from streamproc.senses.counts.stream import KeywordCounts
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
    """Each keyword's community, the largest first, by Clauset, Newman and Moore's "Finding
    Community Structure in Very Large Networks" (2004).

    An isolated keyword, or one in a community of fewer than `smallest`, gets -1.

    >>> two_pairs = np.array([[0, 5, 1, 0], [5, 0, 0, 0], [1, 0, 0, 5], [0, 0, 5, 0]], np.float32)
    >>> cnm(two_pairs, smallest=2).tolist()
    [0, 0, 1, 1]
    """
    # It is slow to import, and only a fit needs it.
    import networkx as nx  # type: ignore[import-untyped]

    graph = nx.Graph()
    graph.add_weighted_edges_from(edges(weights))
    community = np.full(len(weights), -1)
    if graph:
        found = nx.community.greedy_modularity_communities(graph, "weight", resolution)
        for number, keywords in enumerate(found):
            community[list(keywords)] = number if len(keywords) >= smallest else -1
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
