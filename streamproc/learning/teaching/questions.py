"""Chooses the posts to ask a user or a teacher about."""

from collections.abc import Sequence

import numpy as np

from streamproc.learning.corpus import Corpus, read_corpus
from streamproc.learning.teaching.beliefs import Beliefs, beliefs_of, information, sample_clues
from streamproc.posts.record import Post
from streamproc.senses.model import Model
from streamproc.senses.settings import MIN_POSTS
from streamproc.text.arrays import Bools, Floats, Ints

_CANDIDATES = 1000
_NOISE = 2  # the variance of the logit that an answer shows, at its least


def questions(model: Model, sample: Sequence[Post], count: int) -> list[Post]:
    """The unanswered posts whose answers would teach the most, the best first."""
    corpus = read_corpus(model, sample)
    is_open = open_posts(corpus)
    if len(corpus.posts) < MIN_POSTS:
        return [corpus.posts[row] for row in np.flatnonzero(is_open)[:count].tolist()]
    beliefs = beliefs_of(model, corpus, sample_clues(model, corpus))
    rows = best_questions(beliefs, beliefs.likelihoods(), is_open, count)
    return [corpus.posts[row] for row in rows.tolist()]


def open_posts(corpus: Corpus) -> Bools:
    """Those that no answer or pin has settled."""
    is_open = np.ones(len(corpus.posts), bool)
    is_open[[row for row, rule in corpus.rules.items() if rule.sense or rule.is_other]] = False
    return is_open


def best_questions(beliefs: Beliefs, likelihoods: Floats, is_open: Bools, count: int) -> Ints:
    """Each is a post in doubt that would take the most variance from the others in doubt, once
    those before it are answered. So they are typical posts, and unlike each other."""
    rows = np.random.default_rng(len(beliefs.rows)).permutation(np.flatnonzero(is_open))
    rows = rows[: max(count, _CANDIDATES)]
    factor, variances = beliefs.posterior.factor[:, rows], beliefs.posterior.variance[rows]
    covariance = beliefs.covariance.between(rows, rows) - factor.T @ factor
    doubt = 1 + 1e-3 - likelihoods[rows].max(axis=1)
    chosen: list[int] = []
    for _ in range(min(count, len(rows))):
        worth = information(doubt, variances)
        gains = worth * (worth @ covariance**2)
        gains[chosen] = -1
        best = int(gains.argmax())
        # Even an expected answer covers the posts like it, so the next question goes elsewhere.
        column = covariance[best] / np.sqrt(variances[best] + _NOISE)
        covariance -= np.outer(column, column)
        variances = (variances - column**2).clip(0)
        chosen.append(best)
    return rows[chosen]
