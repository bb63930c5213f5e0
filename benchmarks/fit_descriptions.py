"""Fits streamproc/learning/teaching/weights.json.

With --folds DIR it also writes DIR/0.json and so on, each fitted with the terms of that fold left
out. `descriptions.py` scores every term with the weights that never saw it.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from described import FOLDS, Case, read_cases, singly
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from streamproc.learning.corpus import Corpus, read_corpus
from streamproc.learning.teaching import first_model, prior, weights
from streamproc.learning.teaching.descriptions import descriptions_of
from streamproc.learning.topics.space import Space, place_posts
from streamproc.senses.corrections.record import OTHER
from streamproc.text.lookup import find

ABOUT = (
    "Made by benchmarks/fit_descriptions.py. Fitted to the tweets of WePS-3 task 2 (Amigó et al. "
    "2010), which its annotators labelled, and to model-labelled tweets of 20 more terms, all with "
    "model-written descriptions."
)
PENALTY = 0.002
BALANCE = {"wanted": 0.4, "all": 0.5, "one": 0.5}  # F1 weighs a rare meaning as a common one
ROWS = 200  # of each case, on average


@dataclass(frozen=True)
class Placed:
    """`rows` are the corpus's posts that have a label, and `classes` their described meanings'
    places, or -1."""

    case: Case
    corpus: Corpus
    space: Space
    rows: np.ndarray
    classes: np.ndarray

    def importance(self) -> np.ndarray:
        """An ambiguous term counts twice, and one of several meanings alone counts half."""
        sizes = np.bincount(self.classes + 1)[self.classes + 1]
        each = (sizes + 10.0) ** -BALANCE[self.case.kind]
        whole = {"wanted": 1 + bool(self.case.recorded), "all": 2, "one": 0.5}[self.case.kind]
        return whole * each / each.sum()


def place(cases: Sequence[Case]) -> list[Placed]:
    spaces, placed = {}, []
    for case in cases:
        if id(case.sample) not in spaces:
            corpus = read_corpus(case.model(), case.sample)
            spaces[id(case.sample)] = corpus, place_posts(corpus)
        corpus, space = spaces[id(case.sample)]
        rows = [row for row, post in enumerate(corpus.posts) if post.id in case.meaning]
        names = {name: at for at, name in enumerate(case.descriptions)} | {OTHER: -1}
        classes = [names[case.truth(corpus.posts[row].id)] for row in rows]
        placed.append(Placed(case, corpus, space, np.array(rows), np.array(classes)))
    return placed


def description_clues(each: Placed) -> list[weights.Clues]:
    model = each.case.model()
    return list(prior.clues_of(each.corpus, each.space, list(descriptions_of(model).values())))


def first_model_clues(each: Placed) -> list[weights.Clues]:
    """Sums the words' clues over each post, as the labeller sums their weights."""
    model = each.case.model()
    descriptions = list(descriptions_of(model).values())
    features, vectors = first_model.vocabulary(model, [], descriptions)
    known, columns = find(each.corpus.keys, features)
    held = each.corpus.held[:, columns]
    lengths = np.sqrt(np.maximum(held.sum(axis=1), 1))
    tables = []
    for its in descriptions:
        by_word = first_model.word_clues(its, features[known], vectors[known])
        clues = {name: held @ values / lengths for name, values in by_word.items()}
        clues |= {name: np.full(len(lengths), x) for name, x in first_model.term_clues(its).items()}
        tables.append(weights.with_rivals(clues, len(descriptions)))
    return tables


class Regression:
    """A multinomial logistic regression in which the described meanings share their weights."""

    def __init__(self, placed: Sequence[Placed], clues_of: Callable) -> None:
        random, self._parts = np.random.default_rng(0), []
        for each in placed:
            clues, importance = clues_of(each), each.importance()
            chance = np.minimum(ROWS * importance / importance.sum(), 1)
            kept = random.random(len(chance)) < chance
            table = np.array([list(its.values()) for its in clues], np.float32)
            table = table[:, :, each.rows[kept]].transpose(2, 0, 1)
            is_true = each.classes[kept, None] == np.arange(len(clues))
            self._names = list(clues[0])
            self._parts.append((each.case.fold, table, is_true, (importance / chance)[kept]))

    def fit(self, left_out: int | None) -> dict[str, float]:
        _, tables, truths, shares = zip(*(p for p in self._parts if p[0] != left_out), strict=True)
        table = np.concatenate([each.reshape(-1, len(self._names)) for each in tables])
        is_true = np.concatenate([each.ravel() for each in truths])
        share = np.concatenate(shares) / np.concatenate(shares).sum()
        sizes = np.concatenate([np.full(len(each), each.shape[1]) for each in truths])
        post, constant = np.repeat(np.arange(len(sizes)), sizes), self._names.index("constant")
        mean, scale = table.mean(axis=0), table.std(axis=0)
        mean[constant], scale[constant] = 0, 1
        table = (table - mean) / scale

        def loss(guess: np.ndarray) -> tuple[float, np.ndarray]:
            logits = (table @ guess.astype(np.float32)).astype(float)
            totals = 1 + np.bincount(post, np.exp(logits))
            errors = share[post] * (np.exp(logits) / totals[post] - is_true)
            value = share @ np.log(totals) - (share[post] * is_true) @ logits
            slope = errors.astype(np.float32) @ table + 2 * PENALTY * guess
            return value + PENALTY * guess @ guess, slope

        found = minimize(loss, np.zeros(len(mean)), jac=True, method="L-BFGS-B").x / scale
        found[constant] -= found @ mean
        return dict(zip(self._names, found.round(3).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that described.py describes")
    parser.add_argument("--folds", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    threadpool_limits(1)
    cases = read_cases(arguments.data)
    cases += singly(cases)
    placed = place([*cases, *(case.briefly() for case in cases)])
    regressions = {
        "description": Regression(placed, description_clues),
        "first model": Regression(placed, first_model_clues),
    }
    paths = {None: Path(weights.__file__).with_suffix(".json")}
    if arguments.folds:
        arguments.folds.mkdir(exist_ok=True)
        paths |= {fold: arguments.folds / f"{fold}.json" for fold in range(FOLDS)}
    for fold, path in paths.items():
        steps = {name: regression.fit(fold) for name, regression in regressions.items()}
        text = json.dumps({"about": ABOUT, "steps": steps}, indent=2, ensure_ascii=False)
        path.write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    main()
