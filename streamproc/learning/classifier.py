"""Turns topics into what the labeller needs: a weight for each feature and topic.

It is a logistic regression on a post's word vectors and features. The vector part folds into one
weight a word, so common words that the sample never held count too.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from streamproc.learning.centring import CentredRows, centred
from streamproc.learning.clusters import softmax
from streamproc.learning.corpus import Corpus
from streamproc.learning.topics.space import AXES, Space, emphasis, scaled
from streamproc.senses.model import MAX_FEATURES
from streamproc.senses.settings import SMALLEST_TOPIC
from streamproc.text.arrays import Floats, Ints, Keys, column_sums, distinct
from streamproc.text.frequencies import word_list
from streamproc.text.lookup import are_among
from streamproc.text.vectors import rarity, unit, word_vectors

FEATURES = 5_000  # what a worker can afford for each of thousands of terms
PENALTY = 0.3  # on the squares of the weights; it keeps confidence honest
_STEPS = 25


class Classifier(NamedTuple):
    """`likelihoods` are those of the sample's posts."""

    features: Keys
    weights: Floats
    bias: Floats
    likelihoods: Floats


def fit_classifier(
    corpus: Corpus,
    space: Space,
    keywords: Ints,
    targets: Floats,
    importance: Floats,
    offsets: Floats | None = None,
) -> Classifier:
    """`targets` has each post's topics, and `importance` how much each post counts. With
    `offsets`, it fits what must be added to those logits."""
    columns = _columns(corpus, space, keywords)
    held, vectors, tf_idf = corpus.held[:, columns], space.vectors[columns], space.tf_idf[columns]
    lengths = np.sqrt(np.maximum(held.sum(axis=1), 1))
    dense, sparse = held @ vectors / lengths[:, None], scaled(held, 1 / lengths, tf_idf)
    dense_scale = 1 / np.sqrt(dense.var(axis=0).sum() + 1e-6)
    sparse_scale = 1 / np.sqrt((sparse.data**2).sum() / len(dense) + 1e-6)
    by_vector, by_feature, bias = _logistic_regression(
        dense * dense_scale, sparse * sparse_scale, targets, importance, offsets
    )
    by_vector *= dense_scale
    weights = vectors @ by_vector + by_feature * (tf_idf * sparse_scale)[:, None]
    keys, unseen = _relevant_unseen_words(corpus, space, max(FEATURES - len(columns), 0))
    return Classifier(
        np.concatenate([corpus.keys[columns], keys]),
        np.concatenate([weights, unseen @ by_vector]),
        bias,
        softmax(held @ weights / lengths[:, None] + bias),
    )


def _columns(corpus: Corpus, space: Space, keywords: Ints) -> Ints:
    """Function words are left out, so that a post of nothing else has no evidence."""
    useful = (space.tf_idf > 0) | (corpus.can_be_keyword & space.vectors.any(axis=1))
    columns = np.flatnonzero(useful)
    commonest = np.argsort(-corpus.held.sum(axis=0)[columns], kind="stable")[:FEATURES]
    return distinct(np.concatenate([columns[commonest], keywords]))


def _logistic_regression(
    dense: Floats, sparse: csr_array, targets: Floats, importance: Floats, offsets: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """The weights of both kinds of column, and the bias, by accelerated gradient descent.

    The weights are a sum of the posts' centred rows, so the descent is on each post's part in it.
    The method is Nesterov's (1983).
    """
    # scikit-learn's takes 15 times as long, and 0.7 s to import, and cannot fit soft targets.
    rows = CentredRows(centred(dense), sparse)
    share, penalty = (importance / importance.sum())[:, None], PENALTY / importance.sum()
    # The steepest direction, by power iteration, sets the longest safe step.
    steepest = targets - targets.mean(axis=0) + np.float32(1e-3) * centred(dense[:, :1])
    for _ in range(4):
        steepest = share * rows.similarities_times(steepest / (np.linalg.norm(steepest) + 1e-12))
    step = 1 / (np.linalg.norm(steepest) / 2 + penalty)

    parts = last_parts = np.zeros_like(targets)
    bias = last_bias = np.log((share * targets).sum(axis=0) + 1e-3) * (offsets is None)
    offsets = np.zeros_like(targets) if offsets is None else offsets
    for done in range(_STEPS):
        momentum = done / (done + 3)
        parts, last_parts = parts + momentum * (parts - last_parts), parts
        bias, last_bias = bias + momentum * (bias - last_bias), bias
        errors = share * (softmax(rows.similarities_times(parts) + bias + offsets) - targets)
        parts, bias = parts - step * (errors + penalty * parts), bias - 1.5 * column_sums(errors)
    by_vector, by_feature = rows.weighted_sums(parts)
    return by_vector, by_feature, bias - (dense @ by_vector + sparse @ by_feature).mean(axis=0)


def _relevant_unseen_words(corpus: Corpus, space: Space, room: int) -> tuple[Keys, Floats]:
    """Of more common words than there is `room` for, it keeps the commoner and those nearer to the
    sample's posts: "showroom" for a maker of cars."""
    keys, vectors = unseen_words(corpus, min(3 * room, MAX_FEATURES))
    some = np.arange(0, len(corpus.posts), max(len(corpus.posts) // AXES, SMALLEST_TOPIC))
    nearness = (unit(space.neighbours[some] @ space.meaning) @ vectors.T).max(axis=0)
    best = np.argsort(-nearness / np.log2(np.arange(len(keys)) + 2))[:room]
    vectors = vectors[best]
    vectors *= emphasis(unit(vectors), space.term)[:, None]
    return keys[best], vectors


def unseen_words(corpus: Corpus, room: int) -> tuple[Keys, Floats]:
    """The commonest words of the sample's languages that it lacks, and their weighted vectors."""
    taken, vectors = corpus.keys, [word_vectors(corpus.keys[:0])]
    for language, size in corpus.languages.items():
        keys, weighted = _common_words(language)
        count = room * size // sum(corpus.languages.values())
        new = np.flatnonzero(~are_among(keys, taken))[:count]
        taken = np.concatenate([taken, keys[new]])
        vectors.append(weighted.take(new, axis=0))
    return taken[len(corpus.keys) :], np.concatenate(vectors)


@lru_cache(8)
def _common_words(language: str) -> tuple[Keys, Floats]:
    listed = word_list(language)
    order = np.argsort(-listed.shares, kind="stable")
    order = order[~listed.is_function[order]][:MAX_FEATURES]
    vectors = word_vectors(listed.keys[order]) * rarity(listed.shares[order])[:, None]
    known = vectors.any(axis=1)
    return listed.keys[order[known]], vectors[known]
