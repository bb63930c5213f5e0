"""Keyword extraction: section 3.1 of Erdmann et al."""

from collections.abc import Sequence

import numpy as np

from streamproc.learning.corpus import Corpus
from streamproc.senses.model import MAX_KEYWORDS
from streamproc.senses.settings import Settings
from streamproc.text.arrays import Floats, Ints
from streamproc.text.lookup import find
from streamproc.text.words import Words

SHOWN_KEYWORDS = 10
FEWEST_POSTS = 2


def tf_idf(corpus: Corpus, count: int, weights: Floats | None = None) -> Ints:
    """The best keywords' columns, the best first. `weights` says how much each post counts."""
    posts = corpus.held.sum(axis=0) if weights is None else weights @ corpus.held
    candidates = np.flatnonzero(corpus.can_be_keyword & (posts >= FEWEST_POSTS))
    scores = posts[candidates] * -np.log(corpus.background[candidates])
    return candidates[np.argsort(-scores, kind="stable")[:count]]


def modified_tf_idf(corpus: Corpus, count: int, per_round: int, removed_per_round: int) -> Ints:
    """Takes keywords in rounds, and between rounds deletes the posts that hold the best ones.

    That keeps a dominant meaning from supplying them all. `per_round` and `removed_per_round` are
    the paper's x and y.
    """
    by_feature = corpus.held.tocsc()
    remaining = np.ones(len(corpus.posts), np.float32)
    keywords: dict[int, None] = {}
    while len(keywords) < count:
        best = tf_idf(corpus, len(keywords) + per_round, remaining).tolist()
        new = [column for column in best if column not in keywords][:per_round]
        if not new:
            break
        keywords.update(dict.fromkeys(new))
        for column in best[:removed_per_round]:
            start, end = by_feature.indptr[column : column + 2]
            remaining[by_feature.indices[start:end]] = 0
    return np.array(list(keywords)[:count], np.int64)


def autocomplete_keywords(corpus: Corpus, suggestions: Sequence[str]) -> Ints:
    """The words of the completions that the sample holds too."""
    _, columns = find(corpus.keys, np.unique(Words(suggestions).key))
    return columns[corpus.can_be_keyword[columns]]


def extract_keywords(
    corpus: Corpus, count: int, settings: Settings, suggestions: Sequence[str]
) -> Ints:
    """The keywords of both sources, merged."""
    found = modified_tf_idf(corpus, count, settings.keywords_per_round, settings.removed_per_round)
    suggested = autocomplete_keywords(corpus, suggestions)
    return np.concatenate([found, suggested[~np.isin(suggested, found)]])[:MAX_KEYWORDS]
