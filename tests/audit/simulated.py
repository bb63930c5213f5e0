"""Feeds whose truth is known, as arrays, and audits of them with no model and no posts."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from streamproc.audit.intervals import figures
from streamproc.audit.pool import MOST_POOLED
from streamproc.audit.strata import stratify


class Feed(NamedTuple):
    likelihoods: np.ndarray
    is_wanted: np.ndarray
    sides: dict

    @classmethod
    def made(cls, posts, mean=0, spread=4, slope=1, shift=0, perfect=False):
        """The model's log-odds have this mean and spread. The true ones are `slope` times those,
        plus `shift`."""
        random = np.random.default_rng(posts)
        odds = random.normal(mean, spread, posts)
        is_wanted = odds > 0 if perfect else random.logistic(size=posts) < slope * odds + shift
        sides = {side: np.flatnonzero((odds > 0) == side) for side in (True, False)}
        return cls(1 / (1 + np.exp(-odds)), is_wanted, sides)

    def truth(self):
        feed, wanted = self.sides[True], self.is_wanted.sum()
        found = self.is_wanted[feed].sum()
        return found / max(len(feed), 1), found / max(wanted, 1), wanted / len(self.is_wanted)

    def audit(self, random, questions=100, answered=1.0):
        pools = {
            side: rows[random.choice(len(rows), min(len(rows), MOST_POOLED), replace=False)]
            for side, rows in self.sides.items()
            if len(rows)
        }
        scored = [(x, len(self.sides[x]), self.likelihoods[rows]) for x, rows in pools.items()]
        strata = []
        for stratum, rows in stratify(scored, questions, random):
            answers = self.is_wanted[pools[stratum.in_feed][rows]]
            answers = answers[random.random(len(rows)) < answered]
            strata.append(replace(stratum, judged=len(answers), wanted=int(answers.sum())))
        return figures(strata)

    def coverage(self, audits, **how):
        """How often an interval holds the truth, and the mean margin of precision and recall."""
        random, truth = np.random.default_rng(0), self.truth()
        results = [self.audit(random, **how) for _ in range(audits)]
        held = [
            estimate.low - 1e-6 <= true <= estimate.high + 1e-6
            for result in results
            for estimate, true in zip(result, truth, strict=True)
        ]
        return np.mean(held), np.mean([(x.high - x.low) / 2 for each in results for x in each[:2]])


# Each feed with the way that it is audited.
CASES = {
    "tiny": ({"posts": 30}, {"questions": 10}),
    "empty": ({"posts": 2000, "mean": -30, "slope": 0.05}, {}),
    "nothing wanted": ({"posts": 2000, "mean": -6, "shift": -99}, {}),
    "perfect": ({"posts": 2000, "perfect": True}, {}),
    "everything": ({"posts": 2000, "mean": 30, "slope": 0.05}, {}),
    "everything, rightly": ({"posts": 2000, "mean": 30}, {}),
    "calibrated": ({"posts": 2000}, {}),
    "overconfident": ({"posts": 2000, "spread": 8, "slope": 0.2}, {}),
    "backwards": ({"posts": 2000, "slope": -1}, {}),
    "rare": ({"posts": 20_000, "mean": -9, "slope": 0.7}, {}),
    "mostly unanswered": ({"posts": 2000, "slope": 0.6}, {"answered": 0.3}),
    "five million": ({"posts": 5_000_000, "slope": 0.6}, {}),
}
