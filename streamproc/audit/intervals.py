"""Precision, recall and the true share of a feed from a stratified sample, with 95% intervals.

A value is the usual stratified estimate. For an interval, each stratum's rate is drawn from its
beta posterior, and from that the number of wanted posts among those that were not judged. With one
stratum that is Jeffreys' interval for a finite population (Brown, Cai and DasGupta, 2001).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

_DRAWS = 4_000
_TAILS = 0.025, 0.975
_JEFFREYS = 0.5


class Estimate(Struct, frozen=True):
    """A measured figure, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


class Stratum(Struct, frozen=True):
    """So many `posts` of the feed or of the rest, of which `wanted` of the `judged` belong in it.

    Where the sizes of a side's strata were scaled up from a random pool of its posts, `pooled` is
    how many of those fell into this one.
    """

    in_feed: bool
    posts: float
    judged: float = 0
    wanted: float = 0
    pooled: int | None = None


class Figures(NamedTuple):
    """A ratio of nothing, such as the precision of an empty feed, is 0 and may be anything."""

    precision: Estimate
    recall: Estimate
    share: Estimate


def figures(strata: Sequence[Stratum]) -> Figures:
    """
    >>> figures([Stratum(True, 40, 40, 30), Stratum(False, 60, 60, 20)]).recall
    Estimate(value=0.6, low=0.6, high=0.6)
    """
    return Figures(*map(_estimate, likeliest(strata)[:, 0], plausible(strata)))


def proportion(hits: int, trials: int) -> Estimate:
    """The rate in an endless population, from a simple random sample of it."""
    return figures([Stratum(True, 1e12, trials, hits)]).precision


def likeliest(strata: Sequence[Stratum]) -> Numbers:
    """The values alone, as one column with a row for each of `Figures`."""
    wanted = (np.array([_wanted(_side(strata, each))]) for each in (True, False))
    return np.nan_to_num(_ratios(strata, *wanted))


def plausible(strata: Sequence[Stratum], seed: int = 0) -> Numbers:
    """Draws from the posterior: a row for each of `Figures`, with NaN for a ratio of nothing."""
    random = np.random.default_rng(seed)
    return _ratios(strata, *(_drawn(_side(strata, each), random) for each in (True, False)))


def _side(strata: Sequence[Stratum], in_feed: bool) -> list[Stratum]:
    return [each for each in strata if each.in_feed == in_feed and each.posts]


def _wanted(side: Sequence[Stratum]) -> float:
    """A stratum with no answer takes the rate of its side, and a side with none a half."""
    answered = [each for each in side if each.judged]
    known = sum(each.posts for each in answered)
    wanted = sum(each.posts * each.wanted / each.judged for each in answered)
    return (wanted / known if known else 0.5) * sum(each.posts for each in side)


def _drawn(side: Sequence[Stratum], random: "np.random.Generator") -> Numbers:
    if not side:
        return np.zeros(_DRAWS)
    posts, judged, wanted = np.array([(x.posts, x.judged, x.wanted) for x in side], float).T
    unjudged = np.maximum(posts - judged, 0)
    # A side's strata share one prior, or many strata would pull a perfect feed towards a half.
    # A stratum with few answers keeps more, since those few may agree by chance.
    prior = _JEFFREYS * np.maximum(unjudged / max(unjudged.sum(), 1), 1 / (1 + judged))
    # A posterior's variance divides by n + 1, and the unbiased one by n - 1. Over many small strata
    # the difference adds up, so their answers count for less.
    worth = 1 - 2 / (judged + 2) * (1 - 1 / len(side))
    shapes = wanted * worth + prior, (judged - wanted) * worth + prior
    rates = random.beta(*shapes, (_DRAWS, len(side)))
    if pooled := [each.pooled for each in side if each.pooled]:
        unjudged = np.maximum(posts.sum() * random.dirichlet(pooled, _DRAWS) - judged, 0)
    found = random.binomial(unjudged.round().astype(np.int64), rates)
    return np.asarray(np.minimum(wanted.sum() + found.sum(axis=1), posts.sum()))


def _ratios(strata: Sequence[Stratum], found: Numbers, missed: Numbers) -> Numbers:
    feed, posts = sum(x.posts for x in strata if x.in_feed), sum(x.posts for x in strata)
    with np.errstate(invalid="ignore"):
        return np.array([found / feed, found / (found + missed), (found + missed) / posts])


def _estimate(value: float, draws: Numbers) -> Estimate:
    low = np.quantile(np.nan_to_num(draws, nan=0), _TAILS[0], method="lower")
    high = np.quantile(np.nan_to_num(draws, nan=1), _TAILS[1], method="higher")
    return Estimate(*(round(float(x), 9) for x in (value, min(low, value), max(high, value))))
