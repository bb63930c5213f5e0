"""Notices a teacher that answers at random, with no right answers to hold it to.

Some answers can be foreseen. Two posts that are almost the same nearly always have one meaning,
and a description is seldom wrong about the posts that it is surest of. So some questions are such
checks, and Wald's sequential test weighs how often the teacher passes them against how often
chance would. The second kind also exposes a teacher that always says the same.
"""

from collections import Counter
from collections.abc import Mapping
from itertools import zip_longest

import numpy as np

from streamproc.senses.learning.corpus import Corpus
from streamproc.senses.learning.descriptions import descriptions_of
from streamproc.senses.learning.fit import softmax
from streamproc.senses.learning.prior import log_odds
from streamproc.senses.learning.space import Space
from streamproc.senses.model import Model
from streamproc.text.arrays import Bools

AGREEMENT = 0.7  # Cohen's kappa between a sound teacher's answers and the foreseen ones
PROOF = float(np.log(100))  # odds of a hundred to one decide it either way
_SURE = 0.95

# By row of the corpus, the id of a sense, or None for `other`.
Answers = Mapping[int, str | None]


class Checks:
    """Methods take the answers so far, in the order that they came."""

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

    def evidence(self, answers: Answers, teachers: set[int]) -> float:
        """The log-odds that the answers for the `teachers` rows are sound rather than random.

        It never passes `PROOF`, so that a good start cannot hide a teacher that has gone bad.
        """
        order, coarse = {row: at for at, row in enumerate(answers)}, self._coarse(answers)
        pairs = {
            (row, twin) if order[row] > order[twin] else (twin, row)
            for row in answers
            if (twin := self._twin(row)[0]) in answers
        }
        trials = [(row, answers, answers[earlier]) for row, earlier in pairs]
        trials += [(row, coarse, self._sure[row]) for row in answers if row in self._sure]
        total = 0.0
        for row, given, foreseen in sorted(trials, key=lambda trial: order[trial[0]]):
            if row in teachers:
                luck = list(given.values()).count(given[row]) / len(given)
                odds = 1 - AGREEMENT + (given[row] == foreseen) * AGREEMENT / luck
                total = min(total + float(np.log(odds)), PROOF)
        return total

    def choose(self, answers: Answers, is_open: Bools, count: int) -> list[int]:
        """Those that would tell the most: the surest, of answers that are seldom given."""
        given, coarse = Counter(answers.values()), Counter(self._coarse(answers).values())
        worth = {
            twin: likeness**2 * (1 - given[answers[row]] / len(answers))
            for row in answers
            for twin, likeness in [self._twin(row)]
            if is_open[twin] and likeness > 0 and len(given) > 1
        }
        twins = sorted(worth, key=worth.__getitem__, reverse=True)
        sure = [
            row for row in self._sure if is_open[row] and 2 * coarse[self._sure[row]] < len(answers)
        ]
        both = [row for pair in zip_longest(twins, sure) for row in pair if row is not None]
        return list(dict.fromkeys(both))[:count]

    def _coarse(self, answers: Answers) -> Answers:
        return {row: each if each in self._described else None for row, each in answers.items()}

    def _twin(self, row: int) -> tuple[int, float]:
        """The post most like this one, and how alike they are."""
        if row not in self._twins:
            wording, meaning = self._space.wording, self._space.meaning
            likeness = wording @ wording[[row]].toarray()[0] + meaning @ meaning[row]
            # Equal texts would pass a teacher that gives each text an arbitrary answer.
            likeness[self._texts == self._texts[row]] = -1
            self._twins[row] = int(likeness.argmax()), float(likeness.max())
        return self._twins[row]
