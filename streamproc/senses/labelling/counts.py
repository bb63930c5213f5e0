"""Sums a labelled batch into what the stream counts: senses, their timeline, keywords and pairs."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from streamproc.senses.labelling.labeller import Labelling
from streamproc.senses.labelling.table import ModelTable
from streamproc.senses.model import MAX_KEYWORDS
from streamproc.senses.summary import UNSURE
from streamproc.text.arrays import Ints, firsts

# How much of an ISO time names its minute, hour and day.
MINUTE, HOUR, DAY = 16, 13, 10
# The stretch of time that each is counted by.
MINUTES_FOR, HOURS_FOR = 6 * 3600, 14 * 24 * 3600
# Pairs grow with the square of a post's keywords, and in a long text they say little.
MOST_KEYWORDS_FOR_PAIRS = 40

Counted = dict[str, tuple[list[str], list[int]]]


@dataclass(slots=True)
class Tally:
    """Each by term. A timeline entry is a time, a space and a sense; a pair is two keywords."""

    senses: dict[str, dict[str, int]] = field(default_factory=dict)
    timeline: dict[str, dict[str, int]] = field(default_factory=dict)
    words: Counted = field(default_factory=dict)
    pairs: Counted = field(default_factory=dict)


def iso_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def tally(labelling: Labelling, table: ModelTable, now: float) -> Tally:
    """A post with no time of its own, or one in the future, counts at `now`."""
    result, present, recent = Tally(), iso_time(now), iso_time(now - MINUTES_FOR)
    moments = Counter(
        [
            (each.term, each.sense, at[:HOUR] if at < recent else min(at, present)[:MINUTE])
            for each in labelling.labels
            for at in [each.time or present]
        ]
    )
    for (term, sense, moment), count in moments.items():
        if term not in result.senses:
            result.senses[term], result.timeline[term] = {}, {}
        senses, sense = result.senses[term], sense or UNSURE
        senses[sense] = senses.get(sense, 0) + count
        result.timeline[term][f"{moment} {sense}"] = count
    result.words, result.pairs = _keyword_counts(labelling, table)
    return result


def _keyword_counts(labelling: Labelling, table: ModelTable) -> tuple[Counted, Counted]:
    scores, matches = labelling.scores, labelling.matches
    place = table.keyword.take(scores.row)
    found = np.flatnonzero(place)
    match = scores.match.take(found)
    keyword = matches.term.take(match) * MAX_KEYWORDS + place.take(found) - 1
    keywords, column, counts = np.unique(keyword, return_inverse=True, return_counts=True)
    slots, names = keywords // MAX_KEYWORDS, table.keyword_names.take(keywords)

    sizes = np.bincount(match, minlength=len(matches))
    sizes[sizes > MOST_KEYWORDS_FOR_PAIRS] = 0
    column = column.compress(sizes.take(match) > 0)
    cells = np.ones(len(column), np.int32), column, np.concatenate([[0], np.cumsum(sizes)])
    posts = csr_array(cells, shape=(len(matches), len(keywords)))
    together = (posts.T.tocsr() @ posts).tocoo()
    upper = np.flatnonzero(together.row < together.col)
    first, second = together.row.take(upper), together.col.take(upper)
    pairs = (names + " ").take(first) + names.take(second)
    return (
        dict(_by_term(matches.terms, slots, names, counts)),
        dict(_by_term(matches.terms, slots.take(first), pairs, together.data.take(upper))),
    )


def _by_term(
    terms: Sequence[str], slots: Ints, names: NDArray[np.object_], counts: NDArray[np.integer]
) -> Iterator[tuple[str, tuple[list[str], list[int]]]]:
    for start, end in pairwise([*np.flatnonzero(firsts(slots)).tolist(), len(slots)]):
        yield terms[slots[start]], (names[start:end].tolist(), counts[start:end].tolist())
