"""Spreads a user's answers and pins to the posts that resemble them, by a Gaussian process."""

import numpy as np

from streamproc.senses.learning.corpus import Corpus
from streamproc.senses.learning.fit import means, one_hot
from streamproc.senses.learning.space import Space
from streamproc.senses.model import Model
from streamproc.text.arrays import Bools, Floats, Ints

ANSWER_NOISE = 0.3
_PIN_NOISE = 2.0  # pinned posts are no fair sample of their topics
_MOST_LESSONS = 1500
_FALL_OFF = 2.5  # how fast an answer's say falls with distance
_OWN_WORDS_WEIGHT = 0.4
_CLAIM = 0.6  # the belief that a post of a topic that the user placed has that sense
# One answer can be a topic's exception. It takes several nearby, or a topic of very like posts.
_ENOUGH_ANSWERS, _ENOUGH_LEAD = 5.0, 0.8
_LEAST_BELIEF = 0.4
_LEAST_EXPLAINED = 0.65  # keeps answers about one meaning from swallowing another


class Lessons:
    """The posts that the user has given a sense: their `rows`, and places in `model.senses`.

    For each post of the corpus, `influence` says how much each lesson counts, `nearby` how many
    lessons are near it, and `explained` how much of its variance they take away.
    """

    def __init__(self, model: Model, corpus: Corpus, space: Space) -> None:
        places = {sense.id: at for at, sense in enumerate(model.senses)}
        # Only a pin leaves evidence. Answers come first, and then the newest posts.
        ruled = sorted(
            (bool(ruling.evidence), -row, places[ruling.sense.id])
            for row, ruling in corpus.rulings.items()
            if ruling.sense
        )
        is_pin, rows, senses = np.array(ruled, np.int64).reshape(-1, 3)[:_MOST_LESSONS].T
        self.rows: Ints = -rows
        self.senses: Ints = senses
        self.likeness = likeness(space, np.arange(len(corpus.posts)), self.rows)
        noise = np.where(is_pin, _PIN_NOISE, ANSWER_NOISE).astype(np.float32)
        self.influence = self.likeness @ np.linalg.inv(self.likeness[self.rows] + np.diag(noise))
        self.nearby: Floats = self.likeness.clip(0) @ (ANSWER_NOISE / noise)
        self.explained: Floats = (self.influence * self.likeness).sum(axis=1)
        self._sense_count = len(model.senses)

    def beliefs(self, claimed: Ints) -> Floats:
        """How well each sense is supported for each post, from about 0 to about 1."""
        prior = _CLAIM * one_hot(claimed, self._sense_count)
        surprise = one_hot(self.senses, self._sense_count) - prior[self.rows]
        return np.asarray(prior + self.influence @ surprise, np.float32)


def likeness(space: Space, rows: Ints, others: Ints) -> Floats:
    """How much the sense of each of `others` says about that of each of `rows`."""
    near = np.exp(_FALL_OFF * (space.position[rows] @ space.position[others].T - 1))
    words = space.meaning[rows] @ space.meaning[others].T
    words += (space.wording[rows] @ space.wording[others].T).toarray()
    return np.asarray(near + _OWN_WORDS_WEIGHT * words, np.float32)


def lead(beliefs: Floats) -> Floats:
    """How far each row's first sense is ahead of its second."""
    ordered = np.sort(np.pad(beliefs, [(0, 0), (2, 0)]), axis=1)
    return np.asarray(ordered[:, -1] - ordered[:, -2], np.float32)


def teach(lessons: Lessons, topic: Ints, group: Ints, claimed: Ints) -> Ints:
    """Each post's sense as far as the corrections tell, or -1.

    The arrays give each post's topic, its group of topics, and the sense that the user has put
    that in. A few answers settle whole groups, and many divide topics post by post.
    """
    if not len(lessons.rows):
        return claimed
    beliefs, is_claimed = lessons.beliefs(claimed), claimed >= 0
    overall = _mean_by(group, beliefs)
    favourite = overall.argmax(axis=1)
    is_settled = _is_well_answered(lessons, group) | (lead(overall) >= _ENOUGH_LEAD)
    # Every sense that the user speaks of has at least the group that suits it best.
    for sense in np.setdiff1d(lessons.senses, claimed):
        suits = overall[:, sense] * (favourite == sense)
        if suits.max() >= _LEAST_BELIEF:
            is_settled |= group == group[suits.argmax()]
    by_group = np.where(is_settled & ~is_claimed, favourite, claimed)
    return np.where(_is_well_answered(lessons, topic), beliefs.argmax(axis=1), by_group)


def _is_well_answered(lessons: Lessons, cluster: Ints) -> Bools:
    nearby, explained = _mean_by(cluster, np.stack([lessons.nearby, lessons.explained], axis=1)).T
    return np.asarray((nearby >= _ENOUGH_ANSWERS) & (explained >= _LEAST_EXPLAINED))


def _mean_by(cluster: Ints, values: Floats) -> Floats:
    """For each post, the mean of its cluster's rows."""
    return means(cluster, values)[cluster]
