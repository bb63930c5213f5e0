"""Spreads answers, pins and exclusions to the posts that resemble theirs.

It is Gaussian process classification (Rasmussen and Williams, 2006, section 3.5) at its most
likely values. The classes are the senses that the corrections speak of, and the rest. The prior
mean is a sense's description, and the posts that it holds already.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from streamproc.senses.labelling.rules import Rule
from streamproc.senses.learning.corpus import Corpus
from streamproc.senses.learning.descriptions import descriptions_of
from streamproc.senses.learning.fit import means, one_hot, softmax
from streamproc.senses.learning.prior import log_odds
from streamproc.senses.learning.space import Space
from streamproc.senses.learning.weights import shipped_weights
from streamproc.senses.model import Model
from streamproc.text.arrays import Bools, Floats, Ints

HELD = 3.0  # the log-odds that a post has the sense that holds it
UNDESCRIBED = -1.5  # and that it has a sense of which only other posts are known
MOST_SPREAD = 1500  # further rules hold for their own posts, and teach nothing
_STEPS = 30


class Beliefs:
    """How likely each post of the corpus is to have each class.

    `held` gives the place in `model.senses` of the sense that holds each post, or -1. `senses` has
    the place of each class but the last, which is the rest. `rules` are by row, and `rows` are the
    posts that teach, with the `weights` of their rules.
    """

    def __init__(
        self, model: Model, corpus: Corpus, space: Space, held: Ints, rules: Mapping[int, Rule]
    ) -> None:
        corrected = {sense.id for sense in model.corrections.senses}
        self.senses: Ints = np.flatnonzero([sense.id in corrected for sense in model.senses])
        self._space, self.prior = space, np.zeros((len(held), len(self.senses) + 1), np.float32)
        self.prior[:, :-1] = UNDESCRIBED
        self._described = self.prior[:, :0]
        if descriptions := descriptions_of(model):
            odds = log_odds(model, corpus, space, list(descriptions.values()))
            self.prior[:, np.searchsorted(self.senses, list(descriptions))] = odds
            self._described = (odds - odds.mean(axis=0)) / np.sqrt(len(descriptions))
        rows, columns = np.nonzero(held[:, None] == self.senses)
        self.prior[rows, columns] = self.prior[rows].max(axis=1) + HELD

        ids = [model.senses[place].id for place in self.senses.tolist()]
        self.allowed = np.ones(self.prior.shape, bool)
        for row, rule in rules.items():
            if rule.sense:
                self.allowed[row] = [*(each == rule.sense.id for each in ids), False]
            else:
                self.allowed[row, :-1] = [each not in rule.barred for each in ids]
        self.rows, self.weights = _lessons(rules)

    def likelihoods(self) -> Floats:
        return self.given(self.rows, self.allowed, self.weights)

    def given(self, rows: Ints, allowed: Any, weights: Floats) -> Floats:
        """The likelihoods if these `rows` teach. `allowed` marks each post's possible classes."""
        logits = self.prior
        if len(rows):
            covariance = self.covariance(np.arange(len(logits)), rows)
            pulls = _pulls(covariance[rows], logits[rows], allowed[rows], weights)
            logits = logits + covariance @ pulls
        return softmax(np.where(allowed, logits, -np.inf))

    def covariance(self, rows: Ints, others: Ints) -> Floats:
        """How much the sense of each of `others` says about that of each of `rows`."""
        weights, space = shipped_weights()["answers"], self._space
        nearness = space.position[rows] @ space.position[others].T - 1
        covariance = weights["topic"] * np.exp(weights["fall-off"] * nearness)
        covariance += weights["meaning"] * space.meaning[rows] @ space.meaning[others].T
        covariance += weights["wording"] * (space.wording[rows] @ space.wording[others].T).toarray()
        if self._described.size:  # answers also say how common a meaning is, and how well described
            covariance += weights["description"] * self._described[rows] @ self._described[others].T
            covariance += weights["constant"]
        return np.asarray(covariance, np.float32)


def _lessons(rules: Mapping[int, Rule]) -> tuple[Ints, Floats]:
    """The user's answers come first. The posts of one phrase are no fair sample of their sense, so
    together they count as much as the square root of their number."""
    rows = sorted(rules, key=lambda row: (rules[row].answered_by or "~") != "user")
    rows = sorted(rows, key=lambda row: not rules[row].answered_by)[:MOST_SPREAD]
    causes = [
        f"{row}" if rules[row].answered_by else f"{rules[row].evidence}{rules[row].excluded_by}"
        for row in rows
    ]
    _, cause, sizes = np.unique(causes, return_inverse=True, return_counts=True)
    return np.array(rows, np.int64), (sizes[cause] ** -0.5).astype(np.float32)


def _pulls(covariance: Floats, prior: Floats, allowed: Any, weights: Floats) -> Floats:
    """How hard each lesson pulls towards each class, by Newton's method with Böhning's fixed bound
    on the curvature, which needs one factorisation for all steps and classes."""
    factor = cho_factor(covariance + np.diag(2 / weights))
    pulls = shift = np.zeros_like(prior)
    for _ in range(_STEPS):
        errors = softmax(np.where(allowed, prior + shift, -np.inf)) - softmax(prior + shift)
        pulls = cho_solve(factor, shift + 2 * errors, check_finite=False)
        shift = covariance @ pulls
    return np.asarray(pulls, np.float32)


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
