"""Notices a teacher that answers at random, with no right answers to hold it to.

Some answers can be foreseen. Two posts that are almost the same nearly always have one meaning,
and a description is seldom wrong about the posts that it is surest of. So some questions are such
checks, and Wald's sequential test weighs how often the teacher passes them against how often
chance would. The second kind also exposes a teacher that always says the same.
"""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from streamproc.learning.corpus import Corpus
from streamproc.learning.fit import softmax
from streamproc.learning.teaching.descriptions import descriptions_of
from streamproc.learning.teaching.prior import log_odds
from streamproc.learning.topics.space import Space
from streamproc.senses.model import Model
from streamproc.text.arrays import Bools

AGREEMENT = 0.7  # Cohen's kappa between a sound teacher's answers and the foreseen ones
PROOF = math.log(100)  # odds of a hundred to one decide it either way
_SURE = 0.95

# By row of the corpus, the id of a sense, or None for `other`.
Answers = Mapping[int, str | None]


class Check(NamedTuple):
    """A row to ask about, the answer to expect, and a sound teacher's kappa with that."""

    row: int
    foreseen: str | None
    agreement: float
    is_twin: bool


class Checks:
    """Methods take the answers so far."""

    def __init__(self, model: Model, corpus: Corpus, space: Space) -> None:
        self._space, self._texts = space, np.array([hash(post.text) for post in corpus.posts])
        self._twins: dict[int, tuple[int, float]] = {}
        users = {each.id for each in model.corrections.senses if each.described_by == "user"}
        own = {at: d for at, d in descriptions_of(model).items() if model.senses[at].id in users}
        self._described = [model.senses[at].id for at in own]
        self._sure: dict[int, str | None] = {}
        if own:
            odds = np.pad(log_odds(corpus, space, list(own.values())), [(0, 0), (0, 1)])
            likelihoods, senses = softmax(odds), [*self._described, None]
            for row in np.argsort(-likelihoods.max(axis=1), kind="stable").tolist():
                if likelihoods[row].max() >= _SURE:
                    self._sure[row] = senses[likelihoods[row].argmax()]

    def choose(self, answers: Answers, is_open: Bools, count: int) -> list[Check]:
        """Those that would tell the most: the surest, of answers that are not the usual one."""
        coarse = Counter(self._coarse(answers).values())
        sure = [
            Check(row, sense, AGREEMENT, is_twin=False)
            for row, sense in self._sure.items()
            if is_open[row] and 2 * coarse[sense] < len(answers)
        ]
        twins = [check for check in self._twin_checks(answers) if is_open[check.row]]
        both = {each.row: each for pair in zip_longest(twins, sure) for each in pair if each}
        return list(both.values())[:count]

    def evidence(self, check: Check, answers: Answers) -> float:
        """The log-odds, by this check alone, that the teacher is sound rather than random."""
        given = answers if check.is_twin else self._coarse(answers)
        if check.row not in given:
            return 0
        luck = list(given.values()).count(given[check.row]) / len(given)
        passes = given[check.row] == check.foreseen
        return math.log(1 - check.agreement + passes * check.agreement / luck)

    def _twin_checks(self, answers: Answers) -> list[Check]:
        """An answer that is seldom given is an exception, which its twin need not share. Where one
        answer is the rule, as for an absent meaning, twins can tell nothing."""
        given = Counter(answers.values())
        if max(given.values(), default=0) > AGREEMENT * len(answers):
            return []
        checks = [
            Check(twin, sense, min(likeness, AGREEMENT), is_twin=True)
            for row, sense in answers.items()
            for twin, likeness in [self._twin(row)]
            if likeness > 0 and 2 * given[sense] * len(given) >= len(answers)
        ]
        return sorted(checks, key=lambda c: c.agreement * (given[c.foreseen] - len(answers)))

    def _coarse(self, answers: Answers) -> Answers:
        return {row: each if each in self._described else None for row, each in answers.items()}

    def _twin(self, row: int) -> tuple[int, float]:
        """The post most like this one, and their mean cosine by wording and meaning."""
        if row not in self._twins:
            wording, meaning = self._space.wording, self._space.meaning
            likeness = wording @ wording[[row]].toarray()[0] + meaning @ meaning[row]
            # Equal texts would pass a teacher that gives each text an arbitrary answer.
            likeness[self._texts == self._texts[row]] = -1
            self._twins[row] = int(likeness.argmax()), float(likeness.max()) / 2
        return self._twins[row]
