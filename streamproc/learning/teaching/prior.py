"""Descriptions as a prior: how likely each post is to carry each described meaning.

One small network judges each description alone, from the clues in `clues.py`. Where there are
several, a second network judges each again beside its rivals.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from streamproc.learning.teaching.clues import SampleClues
from streamproc.learning.teaching.descriptions import Description
from streamproc.learning.teaching.weights import Clues, shipped_weights
from streamproc.text.arrays import Floats
from streamproc.text.lookup import find
from streamproc.text.vectors import unit

_ABSENT = -8  # the log-odds of a description that says nothing
_DOUBT = 0.03  # is shared among the classes, so that a few answers can overrule any description
# The measures on which rival descriptions are compared.
_COMPARED = (
    "cosine",
    "coverage",
    "synonym",
    "synonym beside",
    "phrase",
    "name",
    "saying",
    "same case",
)
_LEVELS = "post's", "neighbours'", "sense's", "term's mean"


class Judged(NamedTuple):
    """The log-odds that each post has a described meaning, and the clues that they rest on."""

    log_odds: Floats
    clues: Clues


def log_odds(sample: SampleClues, descriptions: Sequence[Description]) -> Floats:
    """A row for each post and a column for each description, against no described meaning."""
    judged = [_without_negated(sample, each) for each in descriptions]
    each = expit(np.stack([_among(sample, judged, at) for at in range(len(judged))], axis=1))
    # They were judged one by one, and may add up to more than 1.
    likelihoods = np.column_stack([each, (1 - each.sum(axis=1)).clip(0)])
    logs = np.log(
        likelihoods / likelihoods.sum(axis=1, keepdims=True) + _DOUBT / likelihoods.shape[1]
    )
    return np.asarray(logs[:, :-1] - logs[:, -1:], np.float32)


def rival_clues(sample: SampleClues, judged: Sequence[Judged], at: int) -> Clues:
    """How the description at this place scores, and by how much it leads the best of the others."""
    own, rivals = judged[at], [*judged[:at], *judged[at + 1 :]]
    odds = np.stack([each.log_odds for each in rivals])
    clues = sample.spread(
        {
            "log-odds": own.log_odds,
            "likelihood": expit(own.log_odds),
            "best rival's log-odds": odds.max(axis=0),
            "rivals' likelihood": expit(odds).sum(axis=0).clip(max=1.5),
        }
    )
    for name in (f"{level} {measure}" for level in _LEVELS for measure in _COMPARED):
        clues[name] = own.clues[name]
        clues[f"{name}, lead"] = own.clues[name] - np.max([x.clues[name] for x in rivals], axis=0)
    return clues | {"rivals": np.full(len(own.log_odds), 1 / len(rivals))}


def _alone(sample: SampleClues, description: Description) -> Judged:
    if not description.direction.any():
        # Words with no vector are known by the posts that hold them.
        columns = find(sample.corpus.keys, description.keys)[1]
        company = sample.corpus.held[:, columns].T @ sample.space.meaning
        description = replace(description, direction=unit(company.sum(axis=0)[None])[0])
    clues = sample.of(description)
    odds = shipped_weights().alone.log_odds(clues)
    return Judged(odds if description.direction.any() else np.full_like(odds, _ABSENT), clues)


def _among(sample: SampleClues, judged: Sequence[Judged], at: int) -> Floats:
    if len(judged) == 1:
        return judged[0].log_odds
    return shipped_weights().with_rivals.log_odds(rival_clues(sample, judged, at))


def _without_negated(sample: SampleClues, description: Description) -> Judged:
    """What a description negates are its own rivals, and not those of other descriptions."""
    judged = [_alone(sample, each) for each in (description, *description.negated)]
    return judged[0]._replace(log_odds=_among(sample, judged, 0))
