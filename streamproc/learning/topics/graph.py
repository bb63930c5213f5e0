"""Keyword clustering: section 3.2 of Erdmann et al."""

import numpy as np

from streamproc.learning.corpus import Corpus
from streamproc.learning.fit import largest_first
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
    # NetworkX finds the same communities in 15 to 25 times as long. That makes a refit on 2,000
    # posts 1.3 times as dear, and one on 400 about 1.5 times, besides 0.14 s to import.
    shares = np.triu(weights, 1).astype(np.float64)
    shares = (shares + shares.T) / (2 * shares.sum() or 1)
    ends, community = shares.sum(axis=1), np.arange(len(weights))
    gains = shares - resolution * np.outer(ends, ends)
    np.fill_diagonal(gains, -np.inf)
    while gains.size and gains.flat[best := int(gains.argmax())] > 0:
        one, other = divmod(best, len(gains))
        gains[one] = gains[:, one] = gains[one] + gains[other]
        gains[other] = gains[:, other] = -np.inf
        community[community == other] = one
    is_kept = (ends > 0) & (np.bincount(community)[community] >= smallest)
    community[is_kept], community[~is_kept] = largest_first(community[is_kept]), -1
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
