"""Spreads answers, pins and exclusions to the posts that resemble theirs.

It is Gaussian process classification (Rasmussen and Williams, 2006, section 3.5) at its most
likely values. The classes are the senses that the corrections speak of, and the rest. The prior
mean is a sense's description, and the posts that it holds already.
"""

from collections.abc import Callable, Mapping

import numpy as np

from streamproc.learning.corpus import Corpus
from streamproc.learning.fit import softmax
from streamproc.learning.teaching.descriptions import descriptions_of
from streamproc.learning.teaching.prior import log_odds
from streamproc.learning.topics.space import Space
from streamproc.senses.labelling.rules import Rule
from streamproc.senses.model import Model
from streamproc.text.arrays import Bools, Floats, Ints

HELD = 3.0  # the log-odds that a post has the sense that holds it
VARIANCE = 2.5  # of the log-odds, for each way in which posts can be alike
WORDING = 2.0  # how much more it says that two posts share their very words
MOST_SPREAD = 1000  # further rules hold for their own posts, and teach nothing
_STEPS = 30


class Beliefs:
    """How likely each post of the corpus is to have each class.

    `held` gives the place in `model.senses` of the sense that holds each post, or -1, and `group`
    its group of topics. `senses` has the place of each class but the last, which is the rest.
    `rules` are by row, and `rows` are the posts that teach, with the `weights` of their rules.
    """

    def __init__(
        self,
        model: Model,
        corpus: Corpus,
        space: Space,
        rules: Mapping[int, Rule],
        held: Ints,
        group: Ints,
    ) -> None:
        corrected = {sense.id for sense in model.corrections.senses}
        self.senses: Ints = np.flatnonzero([sense.id in corrected for sense in model.senses])
        self._space, self._meaning = space, space.meaning - space.meaning.mean(axis=0)
        self.rows, self.weights = _lessons(rules)

        ids = [model.senses[place].id for place in self.senses.tolist()]
        self.allowed = np.ones((len(held), len(ids) + 1), bool)
        self.prior = np.zeros(self.allowed.shape, np.float32)
        self.prior[:, :-1] = -HELD / 2
        for row, rule in rules.items():
            if not rule.sense:
                self.allowed[row, :-1] = [each not in rule.barred for each in ids]
                continue
            column = ids.index(rule.sense.id)
            self.allowed[row] = np.arange(len(ids) + 1) == column
            # An answer with a new name probably names the whole of a meaning that was found.
            if rule.answered_by and self.senses[column] not in held:
                self.prior[group == group[row], column] = -HELD / 10
        if descriptions := descriptions_of(model):
            odds = log_odds(corpus, space, list(descriptions.values()))
            self.prior[:, np.searchsorted(self.senses, list(descriptions))] = odds
        rows, columns = np.nonzero(held[:, None] == self.senses)
        self.prior[rows, columns] = self.prior[rows].max(axis=1) + HELD

    def likelihoods(self) -> Floats:
        return self.given(self.rows, self.weights)(self.allowed)

    def given(self, rows: Ints, weights: Floats) -> Callable[[Bools], Floats]:
        """From each post's possible classes to the likelihoods, if these `rows` teach.

        It takes Newton's steps with Böhning's fixed bound on the curvature, so that one inverse
        serves all steps, classes and answers.
        """
        covariance, prior = self.covariance(np.arange(len(self.prior)), rows), self.prior[rows]
        inverse = np.linalg.inv(covariance[rows] + np.diag(2 / weights))

        def likelihoods(allowed: Bools) -> Floats:
            own, pulls = covariance[rows], np.zeros_like(prior)
            for _ in range(_STEPS):
                shift = own @ pulls
                told = softmax(np.where(allowed[rows], prior + shift, -np.inf))
                pulls = inverse @ (shift + 2 * (told - softmax(prior + shift)))
            return softmax(np.where(allowed, self.prior + covariance @ pulls, -np.inf))

        return likelihoods

    def covariance(self, rows: Ints, others: Ints) -> Floats:
        """How much the sense of each of `others` says about that of each of `rows`."""
        position, wording = self._space.position, self._space.wording
        covariance = ((1 + position[rows] @ position[others].T) / 2) ** 2
        covariance += self._meaning[rows] @ self._meaning[others].T
        covariance += WORDING * (wording[rows] @ wording[others].T).toarray()
        return np.asarray(VARIANCE * covariance, np.float32)


def _lessons(rules: Mapping[int, Rule]) -> tuple[Ints, Floats]:
    """The user's answers come first. The posts of one phrase are no fair sample of their sense, so
    together they count as one answer."""
    order = {"user": 0, "teacher": 1, None: 2}
    # The rows are in the order of their texts, so the first of too many would be no fair choice.
    rows = np.random.default_rng(0).permutation(sorted(rules)).tolist()
    rows = sorted(rows, key=lambda row: order[rules[row].answered_by])[:MOST_SPREAD]
    causes = [
        f"{row}" if rules[row].answered_by else f"{rules[row].evidence}{rules[row].excluded_by}"
        for row in rows
    ]
    _, cause, sizes = np.unique(causes, return_inverse=True, return_counts=True)
    return np.array(rows, np.int64), (1 / sizes[cause]).astype(np.float32)
