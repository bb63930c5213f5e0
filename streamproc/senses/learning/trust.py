"""Notices a teacher that answers at random, with no right answers to hold it to.

Two posts that are almost the same nearly always have one meaning. So some questions are the twins
of answered posts, and Wald's sequential test weighs how often a pair's answers agree against how
often chance would have it.
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from streamproc.senses.learning.corpus import Corpus
from streamproc.senses.learning.space import Space
from streamproc.text.arrays import Bools

AGREEMENT = 0.7  # Cohen's kappa between a sound teacher's answers for twins
PROOF = float(np.log(100))  # odds of a hundred to one decide it either way


class Twins:
    """`answers` give the sense of some rows of the corpus, in the order that they came."""

    def __init__(self, corpus: Corpus, space: Space, answers: Mapping[int, str]) -> None:
        self._answers, rows = answers, np.array(list(answers), np.int64)
        likeness = (space.wording[rows] @ space.wording.T).toarray()
        likeness += space.meaning[rows] @ space.meaning.T
        # Equal texts would pass a teacher that gives each text an arbitrary answer.
        texts = np.array([hash(post.text) for post in corpus.posts])
        likeness[texts[rows, None] == texts] = -np.inf
        self._twin = dict(zip(answers, likeness.argmax(axis=1).tolist(), strict=True))
        self._likeness: dict[int, float] = dict(
            zip(answers, likeness.max(axis=1).tolist(), strict=True)
        )
        counts = Counter(answers.values())
        self._chance = {sense: count / len(answers) for sense, count in counts.items()}

    def evidence(self, taught: set[int]) -> float:
        """The log-odds that the answers for the `taught` rows are sound rather than random.

        It never passes `PROOF`, so that a good start cannot hide a teacher that has gone bad.
        """
        order = {row: at for at, row in enumerate(self._answers)}
        pairs = {
            (max(order[row], order[twin]), min(order[row], order[twin]))
            for row, twin in self._twin.items()
            if twin in order and taught & {row, twin}
        }
        senses, total = list(self._answers.values()), 0.0
        for later, earlier in sorted(pairs):
            agrees = senses[later] == senses[earlier]
            odds = 1 - AGREEMENT + agrees * AGREEMENT / self._chance[senses[earlier]]
            total = min(total + float(np.log(odds)), PROOF)
        return total

    def checks(self, is_open: Bools, count: int) -> list[int]:
        """The twins that would tell the most: close ones, of answers that are seldom given."""

        def worth(row: int) -> float:
            return max(self._likeness[row], 0) ** 2 * (1 - self._chance[self._answers[row]])

        rows = sorted((row for row, twin in self._twin.items() if is_open[twin]), key=worth)
        return list(dict.fromkeys(self._twin[row] for row in rows[::-1] if worth(row) > 0))[:count]
