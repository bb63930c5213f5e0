"""Chooses the posts to ask a user about."""

from collections.abc import Sequence

import numpy as np

from streamproc.posts.record import Post
from streamproc.senses.learning.answers import ANSWER_NOISE, Lessons, lead, likeness
from streamproc.senses.learning.corpus import read_corpus
from streamproc.senses.learning.space import place_posts
from streamproc.senses.model import Model
from streamproc.senses.settings import MIN_POSTS

_CANDIDATES = 1000
_DOUBT = 2.5  # how much more a post counts when the answers so far leave it torn


def questions(model: Model, sample: Sequence[Post], count: int) -> list[Post]:
    """The unanswered posts whose answers would teach the most, the best first.

    Each is the one that would remove the most variance from the posts still in doubt, once those
    before it are answered. So they are typical posts, and unlike each other.
    """
    corpus = read_corpus(model, sample)
    ruled = {row for row, ruling in corpus.rulings.items() if ruling.sense}
    rows = np.array([row for row in range(len(corpus.posts)) if row not in ruled], np.int64)
    if len(corpus.posts) < MIN_POSTS:
        return [corpus.posts[row] for row in rows[:count].tolist()]
    rows = np.random.default_rng(len(ruled)).permutation(rows)[: max(count, _CANDIDATES)]

    space = place_posts(corpus)
    lessons = Lessons(model, corpus, space)
    covariance = likeness(space, rows, rows) - lessons.influence[rows] @ lessons.likeness[rows].T
    leads = lead(lessons.beliefs(np.full(len(corpus.posts), -1)))[rows]
    doubt = np.exp(-_DOUBT * leads / np.sqrt(covariance.diagonal().clip(0) + 0.05))
    chosen: list[int] = []
    for _ in range(min(count, len(rows))):
        variances = covariance.diagonal() + ANSWER_NOISE
        gains = doubt @ covariance**2 / variances
        gains[chosen] = -1
        best = int(gains.argmax())
        covariance -= np.outer(covariance[best], covariance[best] / variances[best])
        chosen.append(best)
    return [corpus.posts[row] for row in rows[chosen].tolist()]
