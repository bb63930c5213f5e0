"""Fits streamproc/learning/teaching/weights.json.

In the folder of --folds it also writes 0.json and so on, each fitted with the terms of that fold
left out. `descriptions.py` scores every term with the weights that never saw it. With --cache
it keeps each sample's found senses: delete the file when the learner has changed.
"""

import argparse
import json
import pickle
import random
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from pathlib import Path

import msgspec
import numpy as np
from described import FEW_POSTS, FOLDS, WANTED, Case, Sample, feeds, meanings, use
from scipy.optimize import minimize
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from threadpoolctl import threadpool_limits

from streamproc.learning.clusters import softmax
from streamproc.learning.corpus import read_corpus
from streamproc.learning.teaching import beliefs, first_model, prior, weights
from streamproc.learning.teaching.clues import SampleClues
from streamproc.learning.teaching.descriptions import descriptions_of
from streamproc.learning.teaching.questions import best_questions
from streamproc.learning.teaching.weights import MOST_DEVIATIONS, Clues, Network, Weights
from streamproc.posts.record import Post
from streamproc.senses.corrections.record import OTHER
from streamproc.senses.labelling.rules import Rule
from streamproc.senses.model import Model
from streamproc.text.lookup import find

ABOUT = (
    "Made by benchmarks/fit_descriptions.py. Fitted to the tweets of WePS-3 task 2 (Amigó et al. "
    "2010) and RepLab 2013 (Amigó et al. 2013), which their annotators labelled, and to "
    "model-labelled tweets of 114 more terms, all with model-written descriptions."
)
# How many posts are drawn from a case. Brands are what most feeds are for, and the sets have few.
POSTS = {"replab": 150, "weps3": 75, "model_labelled": 50, "tweets": 25, "more_tweets": 25}
BALANCE = 0.5  # at 1, a case's rare and common meanings would count the same
NOISE = 0.7  # times the difference between two random posts' clues
WAYS = "term", "sense", "position", "close position", "meaning", "wording", "usage", "score"


@dataclass(frozen=True)
class Example:
    """A case with its sample measured, and the `rows` that were drawn from its labelled posts.

    `classes` has the place of each post's described meaning, -1 for none, and -2 if unlabelled.
    """

    case: Case
    sample: SampleClues
    classes: np.ndarray
    rows: np.ndarray

    def descriptions(self) -> list:
        return list(descriptions_of(self.case.model()).values())


class Examples:
    def __init__(self, cache: Path | None) -> None:
        self._cache, self._random = cache, np.random.default_rng(0)
        self._found = pickle.loads(cache.read_bytes()) if cache and cache.exists() else {}
        self._cached = len(self._found)
        self._samples: dict[str, SampleClues] = {}

    def of(self, case: Case, weight: float = 1) -> Example:
        sample = self._sample(case)
        places = {name: at for at, name in enumerate(case.descriptions)} | {OTHER: -1}
        ids = [post.id for post in sample.corpus.posts]
        classes = np.array([places[case.truth(x)] if x in case.meaning else -2 for x in ids])
        chances = (classes > -2) * (np.bincount(classes + 2)[classes + 2] + 10.0) ** -BALANCE
        count = round(POSTS[case.source] * weight)
        rows = self._random.choice(len(ids), count, p=chances / chances.sum())
        return Example(case, sample, classes, rows)

    def save(self) -> None:
        if self._cache and len(self._found) > self._cached:
            self._cache.write_bytes(pickle.dumps(self._found))

    def _sample(self, case: Case) -> SampleClues:
        key, model = case.sample.key, Model(case.sample.term)
        if key not in self._found:
            made = beliefs.sample_clues(model, read_corpus(model, case.sample.posts))
            self._found[key] = made.corpus, made.space, made.group
        if key not in self._samples:
            self._samples[key] = SampleClues(*self._found[key])
        return self._samples[key]


def single_cases(wanted: Sequence[Case], whole: Sequence[Case]) -> Iterator[tuple[Case, float]]:
    """Cases of one description, with their weights. Some have small samples, as a new term has."""
    for case in wanted:
        yield case, 1 if case.style in ("full", "brief") else 0.3
        if case.style == "full":
            yield case.labelled(FEW_POSTS), 0.4
        elif case.style == "brief" and case.labelled() is not case:
            yield case.labelled(), 0.4
    known = {(case.sample.term, case.descriptions[WANTED]) for case in wanted}
    for case in whole:
        for name, text in case.descriptions.items():
            if (case.sample.term, text) not in known:
                yield case.only(name), 1
        if len((long := lengthened(case)).sample.posts) > FEW_POSTS:
            yield from ((long.only(name), 1) for name in list(case.descriptions)[:4])


def lengthened(case: Case) -> Case:
    """Continues each post with three more of its meaning. The sets hold only tweets, and the
    senses of longer posts are much more distinct."""
    chance, term = random.Random(0), re.compile(re.escape(case.sample.term), re.IGNORECASE)
    short = case.labelled(200).sample.posts
    posts, texts = [], defaultdict(list)
    for post in short:
        texts[case.truth(post.id)].append(term.sub("", post.text))
    for post in short:
        more = chance.choices(texts[case.truth(post.id)], k=3)
        if case.truth(post.id) != OTHER:
            posts.append(Post(post.id, ". ".join([post.text, *more]), post.author))
    sample = Sample(f"{case.sample.key}-long", case.sample.term, posts)
    return replace(case, sample=sample)


def rival_cases(wanted: Sequence[Case], whole: Sequence[Case]) -> Iterator[tuple[Case, float]]:
    """Every meaning described, two of them, and one beside a meaning that is absent."""
    choose = random.Random(0).sample
    absent = {
        (case.sample.term, case.style): case.descriptions[WANTED]
        for case in wanted
        if WANTED not in case.meaning.values()
    }
    for case in whole:
        names = list(case.descriptions)
        if len(names) > 1:
            yield case, 4 if case.style == "full" else 2
        if len(names) > 2:
            yield case.only(*choose(names, 2)), 2
            yield lengthened(case).only(*choose(names[:3], 2)), 2
        if names and (text := absent.get((case.sample.term, case.style))):
            yield replace(case, descriptions=case.only(names[0]).descriptions | {"x": text}), 1


class Table:
    """Rows of clues, with whether each post has the meaning, and its term's fold."""

    def __init__(self) -> None:
        self._parts, self._names = [], []

    def add(self, example: Example, at: int, clues: Clues) -> None:
        rows, self._names = example.rows, list(clues)
        values = np.stack([each[rows] for each in clues.values()], axis=1, dtype=np.float32)
        self._parts.append((example.case.fold, values, example.classes[rows] == at))

    def network(self, left_out: int | None, clues: int, units: int, penalty: float) -> Network:
        """A small network on a few of the clues, which imitates the mean of four large ones."""
        _, values, truths = zip(*(p for p in self._parts if p[0] != left_out), strict=True)
        values, truths = np.concatenate(values), np.concatenate(truths)
        mean, deviation = values.mean(axis=0), values.std(axis=0) + 1e-3
        values = ((values - mean) / deviation).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        options = {"alpha": penalty, "batch_size": 512, "max_iter": 6, "learning_rate_init": 0.002}
        large = [
            MLPClassifier((32,), random_state=x, **options).fit(values, truths) for x in range(4)
        ]
        # The terms are few, so it also imitates them on clues that no real term had.
        shuffled = np.random.default_rng(0).permutation
        values = np.vstack([values, values + NOISE * shuffled(values - shuffled(values))])
        likelihoods = [each.predict_proba(values)[:, 1].clip(1e-6, 1 - 1e-6) for each in large]
        targets = np.mean(logit(likelihoods), axis=0, dtype=np.float32).clip(-4, 4)

        kept = _most_telling(values, targets, clues)
        small = _imitation(values[:, kept], targets, units, penalty=0.05, passes=10)
        table = np.column_stack([mean[kept], deviation[kept], small.coefs_[0].round(3)])
        return Network(
            dict(zip([self._names[at] for at in kept], _rounded(table), strict=True)),
            _rounded(small.intercepts_[0]),
            _rounded(small.coefs_[1][:, 0]),
            _rounded(small.intercepts_[1][0]),
        )


def _imitation(
    values: np.ndarray, targets: np.ndarray, units: int, penalty: float, passes: int
) -> MLPRegressor:
    options = {"batch_size": 256, "learning_rate_init": 0.005, "random_state": 0}
    network = MLPRegressor(hidden_layer_sizes=(units,), alpha=penalty, max_iter=passes, **options)
    return network.fit(values, targets)


def _most_telling(values: np.ndarray, targets: np.ndarray, count: int) -> np.ndarray:
    """The places of so many clues. Each round drops those that move the log-odds least."""
    kept = np.arange(values.shape[1])
    while len(kept) > count:
        network = _imitation(values[:, kept], targets, units=16, penalty=1, passes=2)
        hidden, output = network.coefs_
        is_active = values[::20, kept] @ hidden + network.intercepts_[0] > 0
        slopes = (is_active * output[:, 0]) @ hidden.T
        kept = kept[np.argsort(-(slopes**2).mean(axis=0))[: max(count, int(0.7 * len(kept)))]]
    return kept


def first_model_clues(example: Example) -> list[Clues]:
    """Sums the features' clues over each post, as the labeller sums their weights."""
    descriptions, corpus = example.descriptions(), example.sample.corpus
    own = first_model.with_descriptions(example.case.model(), [])
    features, vectors = first_model.vocabulary(own, descriptions)
    known, columns = find(corpus.keys, features)
    held = corpus.held[example.rows][:, columns]
    lengths = np.sqrt(np.maximum(held.sum(axis=1), 1))
    tables = []
    for each in descriptions:
        by_feature = first_model.feature_clues(each, features[known], vectors[known])
        clues = {name: held @ values / lengths for name, values in by_feature.items()}
        clues |= {k: np.full(len(lengths), x) for k, x in first_model.bias_clues(own, each).items()}
        tables.append(first_model.with_rivals(clues, len(descriptions)))
    return tables


class Regression:
    """A multinomial logistic regression in which the described meanings share their weights."""

    PENALTY = 0.002

    def __init__(self, examples: Sequence[Example]) -> None:
        self._parts = []
        for each in examples:
            clues = first_model_clues(each)
            table = np.array([list(its.values()) for its in clues], np.float32).transpose(2, 0, 1)
            is_true = each.classes[each.rows, None] == np.arange(len(clues))
            self._names = list(clues[0])
            self._parts.append((each.case.fold, table, is_true))

    def fit(self, left_out: int | None) -> dict[str, float]:
        _, tables, truths = zip(*(p for p in self._parts if p[0] != left_out), strict=True)
        table = np.concatenate([each.reshape(-1, len(self._names)) for each in tables])
        is_true = np.concatenate([each.ravel() for each in truths])
        sizes = np.concatenate([np.full(len(each), each.shape[1]) for each in truths])
        post, constant = np.repeat(np.arange(len(sizes)), sizes), self._names.index("constant")
        mean, scale = table.mean(axis=0), table.std(axis=0) + 1e-6
        mean[constant], scale[constant] = 0, 1
        table = (table - mean) / scale

        def loss(guess: np.ndarray) -> tuple[float, np.ndarray]:
            logits = (table @ guess.astype(np.float32)).astype(float)
            totals = 1 + np.bincount(post, np.exp(logits))
            errors = (np.exp(logits) / totals[post] - is_true) / len(sizes)
            value = np.log(totals).mean() - is_true @ logits / len(sizes)
            slope = errors.astype(np.float32) @ table + 2 * self.PENALTY * guess
            return value + self.PENALTY * guess @ guess, slope

        found = minimize(loss, np.zeros(len(mean)), jac=True, method="L-BFGS-B").x / scale
        found[constant] -= found @ mean
        return dict(zip(self._names, _rounded(found), strict=True))


class Review:
    """Asks a feed's questions, and then scores other variances on the same answers."""

    def __init__(self, example: Example, count: int) -> None:
        model, sample, rules = example.case.model(), example.sample, {}
        nobody, self._classes = np.full(len(example.classes), -1), example.classes
        self._weight = POSTS[example.case.source]
        for _ in range(count // 5):
            known = beliefs.Beliefs(model, sample, rules, nobody)
            is_open = ~np.isin(np.arange(len(nobody)), list(rules))
            for row in best_questions(known, known.likelihoods(), is_open, 5).tolist():
                sense = model.senses[0] if self._classes[row] == 0 else None
                rules[row] = Rule(sense, barred={model.senses[0].id}, answered_by="user")
        self._log_odds = known.prior / beliefs.flattening(known.covariance.variance)
        self._rows = np.array(list(rules))
        everyone = np.arange(len(nobody))
        self._parts = np.stack([known.covariance.part(way, self._rows, everyone) for way in WAYS])

    def loss(self, variances: np.ndarray) -> float:
        is_true = self._classes[:, None] == [0, -1]
        shared, ones = np.tensordot(variances, self._parts, 1), np.ones(len(self._rows), np.float32)
        before = self._log_odds * beliefs.flattening(variances.sum())
        after = beliefs.updated(before, variances.sum(), self._rows, shared, is_true, ones)
        likelihoods = softmax(after.mean / beliefs.flattening(after.variance)[:, None])
        losses = -np.log(likelihoods[is_true] + 1e-4)
        return self._weight * float(np.delete(losses, self._rows).mean())


def fit_variances(examples: Sequence[Example], fitted: dict[int, Weights]) -> dict[str, float]:
    """Each feed's prior is one that never saw its term. Some feeds get more answers."""
    reviews = []
    for at, each in enumerate(examples):
        use(fitted[each.case.fold])
        reviews.append(Review(each, 10 if at % 5 else 40))
    found = minimize(
        lambda logs: np.mean([each.loss(np.exp(logs, dtype=np.float32)) for each in reviews]),
        np.zeros(len(WAYS)),
        method="L-BFGS-B",
        bounds=[(-3, 3)] * len(WAYS),
        options={"eps": 0.02, "maxfun": 60},
    )
    return dict(zip(WAYS, np.exp(found.x).round(2).tolist(), strict=True))


def write(path: Path, fitted: Weights) -> None:
    """One line for each list of numbers."""
    text = json.dumps(msgspec.to_builtins(fitted), indent=1, ensure_ascii=False)
    text = re.sub(r"\[[^]]*\]", lambda found: "".join(found[0].split()), text)
    path.write_text(text + "\n", "utf-8")


def _rounded(values: np.ndarray) -> list:
    return np.asarray(values, float).round(4).tolist()


def fit_the_rest(
    alone: dict[int | None, Network], examples: Examples, wanted: list[Case], whole: list[Case]
) -> dict[int | None, Weights]:
    # The second network must learn how far to trust the first on terms that it has not seen.
    table, rivals = Table(), [examples.of(*each) for each in rival_cases(wanted, whole)]
    for each in rivals:
        clues = map(each.sample.of, each.descriptions())
        judged = [prior.Judged(alone[each.case.fold].log_odds(its), its) for its in clues]
        for at in range(len(judged)):
            table.add(each, at, prior.rival_clues(each.sample, judged, at))
    singles = [examples.of(*each) for each in single_cases(wanted, whole)]
    first = Regression([x for x in singles + rivals if len(x.classes) > FEW_POSTS])
    fitted = {
        fold: Weights(
            ABOUT,
            network,
            table.network(fold, clues=32, units=4, penalty=1),
            first.fit(fold),
            dict.fromkeys(WAYS, 1.0),
        )
        for fold, network in alone.items()
    }
    reviewed = [examples.of(case.labelled()) for case in wanted if case.style == "brief"]
    variances = fit_variances(reviewed, fitted)
    return {fold: msgspec.structs.replace(x, variances=variances) for fold, x in fitted.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that described.py describes")
    parser.add_argument("--folds", type=Path, metavar="DIR", required=True)
    parser.add_argument("--cache", type=Path, metavar="FILE")
    arguments = parser.parse_args()
    threadpool_limits(1)
    warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is a part of the penalty
    arguments.folds.mkdir(exist_ok=True)
    paths = {fold: arguments.folds / f"{fold}.json" for fold in range(FOLDS)}
    paths[None] = Path(weights.__file__).with_suffix(".json")
    wanted, whole = list(feeds(arguments.data)), list(meanings(arguments.data))

    examples, table = Examples(arguments.cache), Table()
    for each in starmap(examples.of, single_cases(wanted, whole)):
        table.add(each, 0, each.sample.of(*each.descriptions()))
    alone = {fold: table.network(fold, clues=64, units=6, penalty=3) for fold in paths}
    fitted = fit_the_rest(alone, examples, wanted, whole)
    examples.save()
    for fold, path in paths.items():
        write(path, fitted[fold])


if __name__ == "__main__":
    main()
