"""From a batch's features to the likelihood of each sense, for all terms at once."""

from dataclasses import dataclass

import numpy as np

from streamproc.senses.labelling.features import features_of
from streamproc.senses.labelling.matches import Matches
from streamproc.senses.labelling.table import ROW_BITS, ModelTable
from streamproc.senses.model import Model
from streamproc.text.arrays import Floats, Ints, firsts, largest_rows, spread

EVIDENCE_WORDS = 3
_STRENGTH_BITS = 16


@dataclass(frozen=True, slots=True)
class Scores:
    """`topics` and `senses` have a row of likelihoods for each match; all 0 where nothing is known.

    The other arrays have an entry for each known feature of each match, in the matches' order:
    its match, the cell of its first weight, and its place among the batch's
    words. Places count from 1, and are 0 for features that are not plain words.
    """

    topics: Floats
    senses: Floats
    match: Ints
    cell: Ints
    word: Ints


def score(table: ModelTable, matches: Matches) -> Scores:
    match, row, word = _known_features(table, matches)
    count, slots = len(matches), matches.term
    own_topics, known_features = (
        table.of_slots("topics", slots),
        np.bincount(match, minlength=count),
    )
    width = int(own_topics.max(initial=1))
    cell = np.repeat(table.of_slots("first_weight", slots), known_features)
    cell += row * np.repeat(own_topics, known_features)
    sums = table.sums(cell, known_features, width)

    # Topics run down the first axis here, which numpy reduces many times faster.
    lengths = np.sqrt(np.maximum(known_features, 1), dtype=np.float32)
    odds = sums.T.copy()
    odds *= table.of_slots("scale", slots) / lengths
    odds += table.slots["bias"][:, :width].T.take(slots, axis=1)
    odds -= odds.max(axis=0)
    np.exp(np.maximum(odds, -50, out=odds), out=odds)
    # The paper's method gives every keyword one vote.
    paper = np.flatnonzero(table.of_slots("is_paper", slots))
    odds[:, paper] = sums[paper].T
    odds *= np.arange(width)[:, None] < own_topics
    has_words = np.zeros(count, bool)
    has_words[match.compress(word > 0)] = True
    odds *= (has_words / np.maximum(odds.sum(axis=0), 1)).astype(np.float32)

    senses = np.zeros(odds.shape, np.float32)
    cells = _sense_of_topic(table, slots, width).astype(np.int64) * count + np.arange(count)
    np.add.at(senses.ravel(), cells.ravel(), odds.ravel())
    return Scores(odds.T, senses.T, match, cell, word)


def topic_likelihoods(model: Model, matches: Matches) -> Floats:
    """A row for each match of the model's term, which must be their only one."""
    table = ModelTable()
    table.arrange([model.term])
    table.put(0, model)
    return score(table, matches).topics[:, : len(model.topics)]


def evidence(table: ModelTable, matches: Matches, scores: Scores, sense: Ints) -> list[list[str]]:
    """For each match, the words that most favour its `sense` over the runner-up; none for -1."""
    topics = scores.topics.T
    inside = _sense_of_topic(table, matches.term, len(topics)) == sense
    best = largest_rows(topics * inside)
    outside = topics * ~inside
    rival, has_rival = largest_rows(outside), outside.any(axis=0)
    match, word, bits = scores.match, scores.word, len(matches.words.key).bit_length()
    lead = table.weights(scores.cell + best.take(match)).astype(np.int64)
    lead -= table.weights(scores.cell + rival.take(match)) * has_rival.take(match)

    helps = np.flatnonzero((lead > 0) & (word > 0) & (sense >= 0).take(match))
    weakness, match = (1 << _STRENGTH_BITS) - 1 - lead.take(helps), match.take(helps)
    ranked = np.sort((match << _STRENGTH_BITS | weakness) << bits | word.take(helps))
    sizes = np.bincount(match, minlength=len(sense))
    starts = np.cumsum(sizes) - sizes
    sizes = sizes.clip(max=EVIDENCE_WORDS)
    places = (ranked.take(spread(starts, starts + sizes)) & (1 << bits) - 1) - 1
    words, ends = matches.words.lower(places), np.cumsum(sizes).tolist()
    return [words[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _sense_of_topic(table: ModelTable, slots: Ints, width: int) -> Ints:
    """A row for each topic, and a column for each of the slots."""
    return table.slots["sense_of_topic"][:, :width].T.take(slots, axis=1)


def _known_features(table: ModelTable, matches: Matches) -> tuple[Ints, Ints, Ints]:
    """Each one's match, row in its slot, and word. Packed into one number, they sort fastest."""
    kinds, bits = list(features_of(matches)), len(matches.words.key).bit_length()
    match = np.concatenate([kind.rows for kind in kinds])
    word = np.concatenate([0 * kind.rows if kind.prefix else kind.values + 1 for kind in kinds])
    known, row = table.find(matches.term.take(match), np.concatenate([k.keys() for k in kinds]))
    entries = (match.take(known) << ROW_BITS | row) << bits | word.take(known)
    entries.sort()
    entries = entries.compress(firsts(entries >> bits))  # a repeated word counts once
    return (
        entries >> bits + ROW_BITS,
        entries >> bits & (1 << ROW_BITS) - 1,
        entries & (1 << bits) - 1,
    )
