"""Which posts to judge: strata by the model's likelihood, with more draws where there is doubt.

The likelihoods only steer the draw. If they are wrong, the intervals are wider but hold as often.
"""

from collections.abc import Sequence

import numpy as np

from streamproc.audit.intervals import Numbers, Stratum
from streamproc.text.arrays import Ints

_ANSWERS_PER_STRATUM, _MOST_STRATA = 12, 12
_LEAST_DOUBT = 0.05  # however sure the model is, it is planned for as wrong this often


def stratify(
    sides: Sequence[tuple[bool, int, Numbers]], questions: int, random: np.random.Generator
) -> list[tuple[Stratum, Ints]]:
    """Each side says if it is the feed, its size, and the likelihoods of a random pool of it.

    Returns the strata, each with the places of its drawn posts in its side's pool.
    """
    chances = [_LEAST_DOUBT + (1 - 2 * _LEAST_DOUBT) * pool for *_, pool in sides]
    doubts = [
        np.sqrt(own * (1 - own)) * size / max(len(own), 1)
        for (_, size, _), own in zip(sides, chances, strict=True)
    ]
    count = min(questions / _ANSWERS_PER_STRATUM, _MOST_STRATA)
    strata, members, rates = [], [], []
    for (in_feed, size, pool), chance, doubt in zip(sides, chances, doubts, strict=True):
        # Each side is half of the question, however few of the posts it has.
        part = (doubt.sum() / sum(each.sum() for each in doubts) + 0.5) / 2
        for rows in _cut(chance, doubt, round(count * part), random):
            pooled = len(rows) if len(pool) < size else None
            strata.append(Stratum(in_feed, size * len(rows) / len(pool), pooled=pooled))
            members.append(rows)
            rates.append(chance[rows].mean())
    counts = _allocate(strata, np.array(rates), np.array(list(map(len, members))), questions)
    return [
        (stratum, rows[_spread(len(rows), count, random)])
        for stratum, rows, count in zip(strata, members, counts.tolist(), strict=True)
    ]


def _spread(size: int, count: int, random: np.random.Generator) -> Ints:
    """One place from each of `count` even parts. A shift gives every place the same chance."""
    ends = np.arange(count + 1) * size // max(count, 1)
    return (random.integers(ends[:-1], ends[1:]) + random.integers(size)) % size


def _cut(chance: Numbers, doubt: Numbers, count: int, random: np.random.Generator) -> list[Ints]:
    """Runs of posts in order of likelihood, each with the same sum of doubt."""
    order = np.lexsort((random.random(len(chance)), chance))
    ends = np.searchsorted(np.cumsum(doubt[order]), doubt.sum() * np.arange(1, count) / count)
    return [rows for rows in np.split(order, ends) if len(rows)]


def _allocate(strata: Sequence[Stratum], rates: Numbers, most: Ints, questions: int) -> Ints:
    """Gives each question to the stratum where it takes the most from the sum of three standard
    errors: those of precision, of recall, and of the count as a part of itself."""
    in_feed, posts = np.array([x.in_feed for x in strata]), np.array([x.posts for x in strata])
    found, wanted = (posts * rates)[in_feed].sum(), (posts * rates).sum()
    # How much each figure moves with one more wanted post in each stratum.
    slopes = [
        in_feed / max(posts[in_feed].sum(), 1),
        np.where(in_feed, wanted - found, found) / wanted**2,
        np.full(len(strata), 1 / wanted),
    ]
    spreads, counts = np.square(slopes) * posts**2 * rates * (1 - rates), np.zeros_like(most)
    for _ in range(min(questions, most.sum())):
        if not counts.all():
            counts[counts.argmin()] += 1
            continue
        errors = np.sqrt(spreads @ (1 / counts - 1 / posts) + 1e-6)
        gains = (1 / errors) @ spreads / (counts * (counts + 1))
        counts[np.where(counts < most, gains, -1).argmax()] += 1
    return counts
