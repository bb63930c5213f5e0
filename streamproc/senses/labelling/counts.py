"""Sums a labelled batch into what the stream counts: senses, their timeline, and words."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from streamproc.senses.counts.timeline import TimelineCounter
from streamproc.senses.labelling.allowance import Allowance
from streamproc.senses.labelling.features import features_of
from streamproc.senses.labelling.labeller import Labelling
from streamproc.senses.labelling.matches import Matches
from streamproc.senses.labelling.phrases import phrases_of
from streamproc.senses.model import MAX_KEYWORDS, Model
from streamproc.text.arrays import Ints, Keys, firsts
from streamproc.text.keys import keys_of
from streamproc.text.lookup import find

# Pairs grow with the square of a post's keywords, and in a long text they say little.
MOST_KEYWORDS_FOR_PAIRS = 40
# The words of so many posts are counted at first or after a lull, and so many more each second.
MOST_COUNTED, COUNTED_A_SECOND = 10_000, 500

Counted = dict[str, tuple[list[str], list[int]]]


@dataclass(slots=True)
class Tally:
    """Each by term. A timeline entry is a time, a space and a sense; a pair is two keywords.

    A phrase is its key in decimals, so that no word of a post is stored with the counts.

    Where one post in n was counted, as n posts, `sampling` grows by n - 1 for every post.
    """

    senses: dict[str, dict[str, int]] = field(default_factory=dict)
    timeline: dict[str, dict[str, int]] = field(default_factory=dict)
    words: Counted = field(default_factory=dict)
    pairs: Counted = field(default_factory=dict)
    phrases: Counted = field(default_factory=dict)
    sampling: dict[str, int] = field(default_factory=dict)


class BatchCounter:
    """Senses and the timeline are exact. In a fast stream, words are estimates from a draw."""

    def __init__(self) -> None:
        self._timeline, self._chance = TimelineCounter(), np.random.default_rng(0)
        self._keywords: dict[str, _Keywords] = {}
        self._allowance = Allowance(MOST_COUNTED, COUNTED_A_SECOND)

    def tally(self, labelling: Labelling, models: Sequence[Model], now: float) -> Tally:
        """`models` are the labeller's."""
        if not labelling.labels:
            return Tally()
        result = Tally(timeline=self._timeline.count(labelling.labels, now))
        for term, entries in result.timeline.items():
            senses = result.senses[term] = {}
            for entry, count in entries.items():
                sense = entry.partition(" ")[2]
                senses[sense] = senses.get(sense, 0) + count

        stride = math.ceil(1 / self._allowance.share(len(labelling.labels), now))
        drawn = self._drawn(labelling.matches, stride)
        if len(drawn):
            result.words, result.pairs = self._keyword_counts(drawn, models, stride)
            result.phrases = _phrase_counts(drawn, stride)
        if stride > 1:
            sizes = ((term, sum(senses.values())) for term, senses in result.senses.items())
            result.sampling = {term: (stride - 1) * size for term, size in sizes}
        return result

    def _drawn(self, matches: Matches, stride: int) -> Matches:
        """About one match in `stride`, by term."""
        rows = np.flatnonzero(self._chance.integers(0, stride, len(matches)) == 0)
        rows = rows[np.argsort(matches.term[rows], kind="stable")]
        return matches.only(rows)

    def _keyword_counts(
        self, drawn: Matches, models: Sequence[Model], stride: int
    ) -> tuple[Counted, Counted]:
        from scipy.sparse import csr_array  # slow to import, and most commands count nothing

        words, cells, held = next(features_of(drawn)), [np.zeros(0, np.int64)], {}
        keys, slots = words.keys(), drawn.term[words.rows]
        for start, end in _runs(slots):
            held[slots[start]] = own = self._keywords_of(models[slots[start]])
            known, places = find(own.keys, keys[start:end])
            cells.append(words.rows[start + known] * MAX_KEYWORDS + own.places[places])
        ordered = np.sort(np.concatenate(cells))
        rows, places = np.divmod(ordered[firsts(ordered)], MAX_KEYWORDS)
        keywords, column, counts = np.unique(
            drawn.term[rows] * MAX_KEYWORDS + places, return_inverse=True, return_counts=True
        )
        slots, places = np.divmod(keywords, MAX_KEYWORDS)
        spelt = zip(slots.tolist(), places.tolist(), strict=True)
        names = np.array([held[slot].names[place] for slot, place in spelt], object)

        few = np.bincount(rows)[rows] <= MOST_KEYWORDS_FOR_PAIRS
        entries = np.ones(few.sum(), np.int32), (rows[few], column[few])
        posts = csr_array(entries, shape=(len(drawn), len(keywords)))
        together = (posts.T.tocsr() @ posts).tocoo()
        upper = np.flatnonzero(together.row < together.col)
        first, second = together.row[upper], together.col[upper]
        pairs = (names + " ")[first] + names[second]
        return (
            _by_term(drawn.terms, slots, names, counts * stride),
            _by_term(drawn.terms, slots[first], pairs, together.data[upper] * stride),
        )

    def _keywords_of(self, model: Model) -> "_Keywords":
        held = self._keywords.get(model.term)
        if held is None or held.source is not model.graph.keywords:
            held = self._keywords[model.term] = _Keywords(model.graph.keywords)
        return held


class _Keywords:
    """A model's keywords in alphabetical order, their sorted keys, and each key's keyword."""

    def __init__(self, source: list[str]) -> None:
        self.source, self.names = source, sorted(source)
        keys = keys_of(self.names)
        self.places = np.argsort(keys).astype(np.int16)
        self.keys: Keys = keys[self.places]


def _phrase_counts(drawn: Matches, stride: int) -> Counted:
    phrases = phrases_of(drawn)
    _, phrase = np.unique(phrases.keys, return_inverse=True)
    slots = drawn.term[phrases.rows]
    cells = slots * len(phrase) + phrase
    _, first, counts = np.unique(cells, return_index=True, return_counts=True)
    names = np.array(list(map(str, phrases.keys[first].tolist())), object)
    return _by_term(drawn.terms, slots[first], names, counts * stride)


def _by_term(
    terms: Sequence[str], slots: Ints, names: NDArray[np.object_], counts: NDArray[np.integer]
) -> Counted:
    fields, amounts = names.tolist(), counts.tolist()
    return {terms[slots[at]]: (fields[at:end], amounts[at:end]) for at, end in _runs(slots)}


def _runs(slots: Ints) -> Iterator[tuple[int, int]]:
    return pairwise([*np.flatnonzero(firsts(slots)).tolist(), len(slots)])
