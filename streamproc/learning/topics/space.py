"""Places a sample's posts in a space where those that are about the same thing lie close.

A post's vector is a weighted sum of its words', as in Arora, Liang and Ma's "A Simple but
Tough-to-Beat Baseline for Sentence Embeddings" (2017), with more weight near the term.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from streamproc.learning.centring import CentredRows
from streamproc.learning.corpus import Corpus
from streamproc.senses.settings import SMALLEST_TOPIC
from streamproc.text.arrays import Floats, Ints, firsts
from streamproc.text.vectors import (
    DIMENSIONS,
    arbitrary_vectors,
    rarity,
    stem_vectors,
    unit,
    word_vectors,
)
from streamproc.text.words import Words

AXES = 64
NEIGHBOURS, SMOOTHINGS = 15, 2  # a post moves to the mean of so many others, so many times
RELATED_WEIGHT = 3.0  # the extra weight of a word whose vector is the term's own
CLUE_WEIGHT = 1.5  # of the words beside the term, its letter case and the author, against a word
WORDING_WEIGHT = 0.8  # against the meaning
# Taking all of the mean away would hide a rare meaning among the other posts unlike the majority.
CENTRING = 0.5
_ROWS_AT_ONCE = 250


@dataclass(frozen=True, slots=True)
class Space:
    """`term` is the term's own vector, and `vectors` and `tf_idf` weigh the corpus's features.

    The others have a row for each post. `meaning` is the direction of its words' vectors, which
    compares across samples, and `wording` is its tf-idf vector. `position` joins the two, and is
    averaged over the post's `neighbours`.
    """

    term: Floats
    vectors: Floats
    tf_idf: Floats
    meaning: Floats
    wording: csr_array
    position: Floats
    neighbours: csr_array


def place_posts(corpus: Corpus, seed: int = 0) -> Space:
    held, posts = corpus.held, corpus.held.sum(axis=0)
    term = unit(word_vectors(Words(corpus.matches.terms).key).sum(axis=0, keepdims=True))[0]
    vectors = _word_vectors(corpus, posts)
    vectors *= (rarity(corpus.background) * emphasis(vectors, term))[:, None]
    meaning = unit(corpus.nearness @ vectors)

    tf_idf = corpus.can_be_keyword * rarity(corpus.background)
    tf_idf[corpus.prefixes != ""] = CLUE_WEIGHT
    tf_idf *= np.log((len(corpus.posts) + 1) / (posts + 0.5)) * (posts > 1)
    wording = scaled(held, 1 / np.sqrt(held @ tf_idf**2 + 1e-12), tf_idf)

    position = _main_axes(
        unit(meaning - CENTRING * meaning.mean(axis=0)),
        wording[:, np.flatnonzero(tf_idf)] * WORDING_WEIGHT,
        seed,
    )
    # In a small sample, the neighbours must not span all its meanings.
    neighbours = _nearest(position, min(NEIGHBOURS, len(position) // SMALLEST_TOPIC))
    for _ in range(SMOOTHINGS):
        position = unit(neighbours @ position)
    return Space(term, vectors, tf_idf, meaning, wording, position, neighbours)


def emphasis(vectors: Floats, term: Floats) -> Floats:
    """A word that is related to the term is likelier to say what it means."""
    return np.asarray(1 + RELATED_WEIGHT * (vectors @ term).clip(0), np.float32)


def scaled(matrix: csr_array, rows: ArrayLike, columns: Floats) -> csr_array:
    """The matrix with each row and each column multiplied by its factor."""
    result = matrix.copy()
    result.data *= np.repeat(rows, np.diff(matrix.indptr)) * columns[matrix.indices]
    result.eliminate_zeros()
    return result


def _word_vectors(corpus: Corpus, posts: Floats) -> Floats:
    vectors = np.zeros((len(corpus.keys), DIMENSIONS), np.float32)
    vectors[corpus.can_be_keyword] = word_vectors(corpus.keys[corpus.can_be_keyword])
    unknown = np.flatnonzero(corpus.can_be_keyword & ~vectors.any(axis=1))
    vectors[unknown] = stem_vectors(corpus.spell(unknown))
    recurring = unknown[~vectors[unknown].any(axis=1) & (posts[unknown] > 1)]
    # In a language with no word list, only the sample tells which words are too common to count.
    idf = 1 - np.log(posts[recurring, None]) / np.log(len(corpus.posts) + 1)
    vectors[recurring] = idf * arbitrary_vectors(corpus.keys[recurring])
    # Each such word then takes the mean vector of the posts that hold it, as in random indexing.
    company = corpus.held[:, recurring].T @ unit(corpus.held @ vectors)
    vectors[recurring] = idf * unit(company)
    return vectors


def _main_axes(dense: Floats, sparse: csr_array, seed: int) -> Floats:
    """The two descriptions side by side, centred and reduced by a randomised SVD: Halko,
    Martinsson and Tropp, "Finding Structure with Randomness" (2011)."""
    # SciPy's svds takes five times as long.
    similarities_times = CentredRows(dense, sparse).similarities_times
    shape = len(dense), min(len(dense), AXES + 12)
    basis = np.random.default_rng(seed).standard_normal(shape, np.float32)
    for _ in range(2):
        basis = np.linalg.qr(similarities_times(similarities_times(basis)))[0]
    variances, axes = np.linalg.eigh(basis.T @ similarities_times(basis))
    return unit((basis @ axes * np.sqrt(np.maximum(variances, 0)))[:, -AXES:])


def _nearest(position: Floats, count: int) -> csr_array:
    """Each post's similarity to its nearest others."""
    # In this many dimensions, SciPy's KDTree takes six times as long as comparing all pairs.
    nearest, similarity = [], []
    for start in range(0, len(position), _ROWS_AT_ONCE):
        block = position[start : start + _ROWS_AT_ONCE] @ position.T
        np.fill_diagonal(block[:, start:], -np.inf)
        nearest.append(_largest(block, count))
        similarity.append(np.take_along_axis(block, nearest[-1], axis=1).clip(1e-3))
    bounds = np.arange(len(position) + 1) * count
    entries = np.concatenate(similarity).ravel(), np.concatenate(nearest).ravel(), bounds
    return csr_array(entries, (len(position), len(position)))


def _largest(values: Floats, count: int) -> Ints:
    """The columns of each row's `count` largest values, which are cosines.

    Partitioning whole rows is slow. So the columns are dealt into groups, and only the values that
    reach the lowest of the `count` largest groups' maxima are sorted.
    """
    rows, width = values.shape
    size = math.isqrt(width // count)
    groups = width // size
    maxima = values[:, : size * groups].reshape(rows, size, groups).max(axis=1)
    cells = np.flatnonzero(values >= np.sort(maxima, axis=1)[:, -count, None])
    row, column = np.divmod(cells, width)
    # Cosines differ by 2 at most, so each row's stay together.
    order = np.argsort(4 * row - values.take(cells))
    return column.take(order.take(np.flatnonzero(firsts(row))[:, None] + np.arange(count)))
