"""How likely each post is to have each sense that the corrections speak of.

It is Gaussian process classification. The classes are those senses, and the rest. The prior comes
from a sense's description and from the posts that it holds already. Answers, pins and exclusions
update it one by one, by assumed density filtering (Csató and Opper, "Sparse On-Line Gaussian
Processes", 2002), and so spread to the posts that resemble theirs.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from streamproc.learning.clusters import one_hot, softmax
from streamproc.learning.corpus import Corpus
from streamproc.learning.fit import topics_by
from streamproc.learning.found import find_senses
from streamproc.learning.teaching.clues import SampleClues
from streamproc.learning.teaching.covariance import UNDESCRIBED, Covariance
from streamproc.learning.teaching.descriptions import descriptions_of
from streamproc.learning.teaching.prior import log_odds
from streamproc.learning.teaching.weights import shipped_weights
from streamproc.learning.topics.space import place_posts
from streamproc.senses.labelling.rules import Rule, Rules
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings
from streamproc.text.arrays import Bools, Floats, Ints

HELD = 3.0  # the log-odds that a post has the sense that holds it
MOST_SPREAD = 1000  # further rules hold for their own posts, and teach nothing


class Posterior(NamedTuple):
    """`mean` has a row for each post and a column for each class. The classes share a covariance:
    the prior one less `factor.T @ factor`, whose diagonal is `variance`."""

    mean: Floats
    variance: Floats
    factor: Floats


class Beliefs:
    """`held` gives the place in `model.senses` of the sense that holds each post, or -1.

    `senses` has the place of each class but the last, which is the rest. `rules` are by row, and
    `rows` are the posts that teach. `prior` has the mean logits before they do.
    """

    def __init__(
        self, model: Model, sample: SampleClues, rules: Mapping[int, Rule], held: Ints
    ) -> None:
        rules = {row: rule for row, rule in rules.items() if rule.teaches}
        corrected = {sense.id for sense in model.corrections.senses}
        self.senses: Ints = np.flatnonzero([sense.id in corrected for sense in model.senses])
        ids = [model.senses[place].id for place in self.senses.tolist()]
        self._allowed = np.ones((len(held), len(ids) + 1), bool)
        self.prior = np.zeros(self._allowed.shape, np.float32)
        # A sense that has posts already is less likely to want others than a new sense is.
        self.prior[:, :-1] = np.where(np.isin(self.senses, held), -HELD, -HELD / 2)
        for row, rule in rules.items():
            if not rule.sense:
                self._allowed[row, :-1] = [each not in rule.barred for each in ids]
                continue
            column = ids.index(rule.sense.id)
            self._allowed[row] = np.arange(len(ids) + 1) == column
            # An answer with a new name probably names the whole of a meaning that was found.
            if rule.answered_by and self.senses[column] not in held:
                self.prior[sample.group == sample.group[row], column] = -HELD / 10
        descriptions = descriptions_of(model)
        described = np.searchsorted(self.senses, list(descriptions))
        odds = log_odds(sample, [*descriptions.values()]) if descriptions else self.prior[:, :0]
        is_all_described = 0 < len(descriptions) == len(ids)
        variances = shipped_weights().variances if is_all_described else UNDESCRIBED
        self.covariance = Covariance(sample, variances, odds)
        self._is_described = np.isin(np.arange(len(ids) + 1), described)
        # Until there are answers, flattening must give a description's likelihoods back.
        scale = np.where(self._is_described, flattening(self.covariance.variance), 1)
        self.prior[:, described] = odds * scale[described]
        rows, columns = np.nonzero(held[:, None] == self.senses)
        self.prior[rows, columns] = self.prior[rows].max(axis=1) + HELD * scale[columns]

        self.rows, weights = _lessons(rules)
        shared = self.covariance.between(self.rows, np.arange(len(held)))
        self.posterior = updated(
            self.prior, self.covariance.variance, self.rows, shared, self._allowed, weights
        )

    def likelihoods(self, plain: float = 1, described: float = 1, leaning: float = 0) -> Floats:
        """By default, a described sense's are calibrated.

        The log-odds are times `plain` or `described`, and `leaning` is added to the described.
        """
        mean, variance, _ = self.posterior
        scale = np.where(self._is_described, described / flattening(variance)[:, None], plain)
        logits = ((mean - mean[:, -1:]) * scale + leaning * self._is_described).astype(np.float32)
        return softmax(np.where(self._allowed, logits, -np.inf))


def updated(
    prior: Floats, variance: float, rows: Ints, shared: Floats, allowed: Bools, weights: Floats
) -> Posterior:
    """The posterior once each of `rows` is known to have one of its `allowed` classes.

    `shared` has the prior covariance of each of `rows` with every post, and `weights` says how
    much each counts.
    """
    variances = np.full(len(prior), variance, np.float32)
    mean, factor = prior.copy(), np.zeros_like(shared)
    for at, row in enumerate(rows.tolist()):
        covariance = shared[at] - factor[:at, row] @ factor[:at]
        scale = flattening(variances[row])
        logits = mean[row] / scale
        before, after = softmax(np.stack([logits, np.where(allowed[row], logits, -np.inf)]))
        mean += np.outer(covariance, weights[at] * (after - before) / scale)
        expected = before[allowed[row]].sum(keepdims=True)
        factor[at] = covariance * np.sqrt(weights[at] * information(expected, variances[row]))
        variances = (variances - factor[at] ** 2).clip(0)
    return Posterior(mean, variances, factor)


def flattening(variance: Floats | float) -> Floats:
    """Doubt about the logits makes the likelihoods more even, much as dividing them by this does
    (MacKay, "The Evidence Framework Applied to Classification Networks", 1992)."""
    return np.asarray(np.sqrt(1 + np.pi / 4 * variance), np.float32)


def information(likelihood: Floats, variance: Floats) -> Floats:
    """An answer of this likelihood takes this much of its squared covariance from each variance."""
    return (2 * likelihood * (1 - likelihood) / flattening(variance) ** 2).clip(0)


def sample_clues(model: Model, corpus: Corpus) -> SampleClues:
    """Between fits. It finds the senses again, so keep the result for as long as the corpus."""
    if found := find_senses(model, corpus, Settings()):
        return SampleClues(corpus, found.space, found.group)
    return SampleClues(corpus, place_posts(corpus), np.zeros(len(corpus.posts), np.int64))


def beliefs_of(model: Model, corpus: Corpus, sample: SampleClues) -> Beliefs:
    """Between fits, with the corrections that the model has now."""
    return Beliefs(model, sample, Rules([model]).apply(corpus.matches), found_senses(model, corpus))


def found_senses(model: Model, corpus: Corpus) -> Ints:
    """The place of each post's sense by the model, were nothing taught; or -1."""
    places = {sense.id: at for at, sense in enumerate(model.senses)}
    claims = {claim.id for sense in model.corrections.senses for claim in sense.topics}
    senses = [
        places.get(topic.sense if topic.found is None or topic.id in claims else topic.found, -1)
        for topic in model.topics
    ]
    if not senses:
        return np.full(len(corpus.posts), -1)
    return np.asarray((topics_by(model, corpus) @ one_hot(np.array(senses) + 1)).argmax(1) - 1)


def _lessons(rules: Mapping[int, Rule]) -> tuple[Ints, Floats]:
    """The user's answers come first. The posts of one phrase are no fair sample of their sense, so
    together they count as one answer. Those of an excluded phrase count as half of one, which
    cannot take the posts that lack the phrase from a sense that holds them."""
    order = {"user": 0, "teacher": 1, None: 2}
    # The rows are in the order of their texts, so the first of too many would be no fair choice.
    rows = np.random.default_rng(0).permutation(sorted(rules)).tolist()
    rows = sorted(rows, key=lambda row: order[rules[row].answered_by])[:MOST_SPREAD]
    causes = [
        f"{row}" if rules[row].answered_by else f"{rules[row].evidence}{rules[row].excluded_by}"
        for row in rows
    ]
    _, cause, sizes = np.unique(causes, return_inverse=True, return_counts=True)
    worth = np.array([1 if rules[row].answered_by or rules[row].sense else 1 / 2 for row in rows])
    return np.array(rows, np.int64), (worth / sizes[cause]).astype(np.float32)
