"""From a batch's features to the likelihood of each sense: one sparse product."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from streamproc.senses.labelling.features import features_of
from streamproc.senses.labelling.matches import Matches
from streamproc.senses.labelling.table import SLOT_ROWS, ModelTable
from streamproc.senses.model import MAX_TOPICS
from streamproc.text.arrays import Floats, Ints, firsts

EVIDENCE_WORDS = 3
_ROW_BITS = (SLOT_ROWS - 1).bit_length()
_STRENGTH_BITS = 16


@dataclass(frozen=True, slots=True)
class Scores:
    """`topics` and `senses` have a row of likelihoods for each match; all 0 where nothing is known.

    The other arrays have an entry for each known feature of each match, in the matches' order:
    its match, its row in the table, that row's weights, and its place among the batch's words.
    Places count from 1, and are 0 for features that are not plain words.
    """

    topics: Floats
    senses: Floats
    match: Ints
    row: Ints
    weights: Floats
    word: Ints


def score(table: ModelTable, matches: Matches) -> Scores:
    match, row, word = _known_features(table, matches)
    count, slots = len(matches), matches.term
    known_features = np.bincount(match, minlength=count)
    bounds = np.concatenate([[0], np.cumsum(known_features)])
    present = (np.ones(len(row), np.float32), np.arange(len(row)), bounds)
    weights = table.weights.take(row, axis=0).astype(np.float32)
    sums = csr_array(present, shape=(count, len(row))) @ weights

    # Topics run down the first axis here, which numpy reduces many times faster.
    lengths = np.sqrt(np.maximum(known_features, 1), dtype=np.float32)
    logits = sums * (table.scale.take(slots) / lengths)[:, None] + table.bias.take(slots, axis=0)
    odds = np.ascontiguousarray(logits.T)
    odds -= odds.max(axis=0)
    np.exp(np.maximum(odds, -50, out=odds), out=odds)
    # The paper's method gives every keyword one vote.
    paper = np.flatnonzero(table.is_paper.take(slots))
    odds[:, paper] = sums[paper].T
    has_words = np.bincount(match, word, count) > 0
    topics = (odds * (has_words / np.maximum(odds.sum(axis=0), 1)).astype(np.float32)).T

    cells = table.sense_of_topic.take(slots, axis=0) + np.arange(count)[:, None] * MAX_TOPICS
    senses = np.bincount(cells.ravel(), topics.ravel(), count * MAX_TOPICS).astype(np.float32)
    return Scores(topics, senses.reshape(count, MAX_TOPICS), match, row, weights, word)


def evidence(table: ModelTable, matches: Matches, scores: Scores, sense: Ints) -> list[list[str]]:
    """For each match, the words that most favour its `sense` over the runner-up; none for -1."""
    inside = table.sense_of_topic.take(matches.term, axis=0) == sense[:, None]
    best = (scores.topics * inside).argmax(axis=1)
    rival = np.where(inside, -1, scores.topics).argmax(axis=1)
    cells, weights = np.arange(len(scores.row)) * MAX_TOPICS, scores.weights.ravel()
    lead = weights.take(cells + best.take(scores.match))
    lead -= weights.take(cells + rival.take(scores.match))

    word, bits = scores.word, len(matches.words.key).bit_length()
    helps = np.flatnonzero((lead > 0) & (word > 0) & (sense >= 0).take(scores.match))
    weakness = (1 << _STRENGTH_BITS) - 1 - lead.take(helps).astype(np.int64)
    match = scores.match.take(helps)
    ranked = np.sort((match << _STRENGTH_BITS | weakness) << bits | word.take(helps))
    sizes = np.bincount(match, minlength=len(sense))
    rank = np.arange(len(match)) - (np.cumsum(sizes) - sizes).take(match)
    places = (ranked.compress(rank < EVIDENCE_WORDS) & (1 << bits) - 1) - 1

    words, ends = matches.words.lower(places), np.cumsum(sizes.clip(max=EVIDENCE_WORDS)).tolist()
    return [words[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _known_features(table: ModelTable, matches: Matches) -> tuple[Ints, Ints, Ints]:
    """The `match`, `row` and `word` of `Scores`. Packed into one number, they sort fastest."""
    found, bits = [], len(matches.words.key).bit_length()
    for kind in features_of(matches):
        known, rows = table.find(matches.term.take(kind.rows), kind.keys())
        cells = kind.rows.take(known) << _ROW_BITS | rows & SLOT_ROWS - 1
        found.append(cells << bits | (0 if kind.prefix else kind.values.take(known) + 1))
    entries = np.sort(np.concatenate(found))
    entries = entries.compress(firsts(entries >> bits))  # a repeated word counts once
    match = entries >> bits + _ROW_BITS
    row = matches.term.take(match) << _ROW_BITS | entries >> bits & SLOT_ROWS - 1
    return match, row, entries & (1 << bits) - 1
