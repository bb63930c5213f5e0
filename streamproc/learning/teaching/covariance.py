"""How much the sense of one post says about the sense of another."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from streamproc.learning.teaching.clues import SampleClues
from streamproc.text.arrays import Floats, Ints
from streamproc.text.vectors import unit

# Without descriptions, an answer names one meaning of several, and reaches only the posts like it.
UNDESCRIBED = {"position": 3.5, "meaning": 3.5, "wording": 5.0}


class Covariance:
    """A weighted sum of ways in which posts can be alike, each of which is 1 for a post and itself.

    `variances` has the weight of each way that counts, and `log_odds` is the descriptions' prior.
    """

    def __init__(
        self, sample: SampleClues, variances: Mapping[str, float], log_odds: Floats
    ) -> None:
        self._sample, self._variances = sample, variances
        self.variance = sum(variances.values())
        meaning = sample.space.meaning
        self._meaning = unit(meaning - meaning.mean(axis=0))
        self._scores = log_odds / np.sqrt(log_odds.var(axis=0) + 0.1)

    def between(self, rows: Ints, others: Ints) -> Floats:
        parts = (weight * self.part(name, rows, others) for name, weight in self._variances.items())
        return np.asarray(sum(parts), np.float32)

    def part(self, name: str, rows: Ints, others: Ints) -> Floats:
        def products(vectors: Floats) -> Floats:
            return vectors[rows] @ vectors[others].T

        sample, space = self._sample, self._sample.space
        part: ArrayLike
        match name:
            case "term":  # the first answers settle how much of the whole term is wanted
                part = np.ones((len(rows), len(others)), np.float32)
            case "sense":
                part = np.equal.outer(sample.group[rows], sample.group[others])
            case "position":
                part = ((1 + products(space.position)) / 2) ** 2
            case "close position":
                part = products(space.position).clip(0) ** 3
            case "meaning":
                part = products(self._meaning)
            case "wording":
                part = (space.wording[rows] @ space.wording[others].T).toarray()
            case "usage":
                part = np.exp(2 * (products(sample.usage) - 1))
            case "score":  # the descriptions may rank posts well and cut in the wrong place
                halves = (self._scores**2).sum(axis=1) / 2
                part = np.exp(products(self._scores) - np.add.outer(halves[rows], halves[others]))
        return np.asarray(part, np.float32)
