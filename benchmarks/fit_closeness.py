"""Fits the weights that say which clusters of posts have one meaning.

GOLD are files as meanings.py reads, and `--senses` files of gold labels in which each label is
one meaning. It prints the figures of the whole learner on terms that the weights were not fitted
to. With `--write` it then fits them to all terms, and replaces the product's. Run it with
the repository's root in PYTHONPATH, as it takes made-up posts from the tests.

A logistic regression on pairs of clusters gives the first weights. The cross-entropy method
(Rubinstein, 1999) then moves them towards those whose senses score best.
"""

import json
import random
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from operator import add
from pathlib import Path
from unittest.mock import patch

import numpy as np
from gold import Gold, ambiguous, label, macro_f1, parser, sampled, show
from meanings import FEWEST_POSTS, Term, meaning_f1, read_terms
from msgspec.structs import replace
from scipy.optimize import minimize
from scipy.special import expit

from streamproc.learning.clusters import one_hot
from streamproc.learning.corpus import read_corpus
from streamproc.learning.found import find_senses
from streamproc.learning.refit import refit
from streamproc.learning.topics.closeness import WEIGHTS, WEIGHTS_FILE, measures_of
from streamproc.learning.topics.grouping import MAX_FOUND_SENSES
from streamproc.posts.record import Post
from streamproc.senses.model import Model
from streamproc.senses.settings import MIN_POSTS, SMALLEST_TOPIC, Settings
from tests.learning import made_up

FOLDS = 3
ROUNDS, TRIES, STEP = 32, 32, 0.4
# A grouping scores by its meaning F1, post F1 and macro-F1, less a little for each sense.
AIMS = np.array([0.6, 0.15, 0.25, -0.003])
PENALTY = 3e-4  # on the squares of the regression's weights
UNKNOWN_WORD, MADE_UP = "zorvek", "made up"


@dataclass(frozen=True)
class Case:
    """One sample's clusters. `meanings` has each cluster's posts of each scored meaning, and
    `judged` its posts of any."""

    file: str
    term: str
    measures: np.ndarray
    sizes: np.ndarray
    meanings: np.ndarray
    judged: np.ndarray


def variants(term: str, sample: list[Post]) -> Iterator[tuple[str, list[Post]]]:
    """The weights must also suit a young term, and one that has no word vector."""
    yield from [(term, sample)] * 2  # with two seeds
    yield term, random.Random(0).sample(sample, len(sample) * 2 // 5)
    if fold_of(term[::-1]) == 0:
        texts = (post.text.lower().replace(term, UNKNOWN_WORD) for post in sample)
        yield UNKNOWN_WORD, [replace(p, text=text) for p, text in zip(sample, texts, strict=True)]


def promised_cases() -> Iterator[Case]:
    """Made-up posts for what the manual promises, and English gold labels cannot show."""
    english = made_up.posts("car", 100), made_up.posts("cat", 100)
    for meanings in [
        *(list(map(add, english, made_up.written_in(each, 60))) for each in ("es", "zh")),
        made_up.among_like_posts(),
        made_up.in_other_script("ru", "Наташа "),
        made_up.in_other_script("zh", "熊猫"),
        made_up.with_borrowed_words("car", "cat"),
        made_up.with_borrowed_words("team", "guitar"),
        [made_up.posts("car", 300)],
    ]:
        posts = list(chain(*meanings))
        yield next(cases_of(MADE_UP, Term("jaguar", posts, list(meanings), posts), posts))


def cases_of(file: str, term: Term, sample: list[Post]) -> Iterator[Case]:
    scored = [posts for posts in term.meanings if len(posts) >= FEWEST_POSTS]
    meaning = {post.id: at for at, posts in enumerate(scored) for post in posts}
    judged = {post.id for post in term.judged}
    for seed, (spelling, posts) in enumerate(variants(term.term, sample)):
        if len(posts) < MIN_POSTS:
            continue
        corpus = read_corpus(Model(spelling), posts)
        found = find_senses(Model(spelling), corpus, Settings(seed=seed))
        cluster = found.closeness.cluster
        measures = measures_of(corpus, found.space, found.phrases, cluster)
        ids, members = [post.id for post in corpus.posts], one_hot(cluster)
        meanings = members.T @ one_hot(np.array([meaning.get(each, -1) for each in ids]))
        if (is_there := meanings.sum(axis=0) >= SMALLEST_TOPIC).any():
            yield Case(
                *(file, term.term, np.dstack([measures[name] for name in WEIGHTS])),
                *(members.sum(axis=0), meanings[:, is_there], [i in judged for i in ids] @ members),
            )


def scores(case: Case, tries: np.ndarray) -> np.ndarray:
    """The score of each row of weights. It groups as `Linkage` does, for all of them at once."""
    closeness = np.ascontiguousarray(np.moveaxis(case.measures @ tries.T, -1, 0), np.float32)
    count = len(case.sizes)
    closeness[:, range(count), range(count)] = -np.inf
    posts = np.tile(np.column_stack([case.sizes, case.judged, case.meanings]), (len(tries), 1, 1))
    for left in range(count, 1, -1):
        one, other = np.divmod(closeness.reshape(len(tries), -1).argmax(axis=1), count)
        is_close = closeness[range(len(tries)), one, other] > 0
        if left > MAX_FOUND_SENSES and not is_close.all():
            at = np.flatnonzero(~is_close)
            other[at] = np.where(posts[at, :, 0] > 0, posts[at, :, 0], np.inf).argmin(axis=1)
            one[at], is_close[at] = closeness[at, other[at]].argmax(axis=1), True
        if not len(at := np.flatnonzero(is_close)):
            break
        one, other = one[at], other[at]
        a, b = posts[at, one, :1], posts[at, other, :1]
        mean = (a * closeness[at, one] + b * closeness[at, other]) / (a + b)
        closeness[at, one] = closeness[at, :, one] = mean
        closeness[at, other] = closeness[at, :, other] = -np.inf
        posts[at, one] += posts[at, other]
        posts[at, other] = 0
    totals, rows = case.meanings.sum(axis=0), np.arange(len(tries))
    pairs = 2 * posts[..., 2:] / (posts[..., 1:2] + totals)
    f1 = np.zeros((len(tries), len(totals)))
    for _ in totals:
        sense, meaning = np.divmod(pairs.reshape(len(tries), -1).argmax(axis=1), len(totals))
        f1[rows, meaning] += pairs[rows, sense, meaning]
        pairs[rows, sense] = pairs[rows, :, meaning] = 0
    senses = (posts[..., 0] > 0).sum(axis=1)
    return AIMS @ [f1.mean(axis=1), f1 @ totals / totals.sum(), macro_f1s(posts), senses]


def macro_f1s(posts: np.ndarray) -> np.ndarray:
    """If each sense is taken for its commonest meaning. The unscored meanings count as one."""
    judged, meanings = posts[..., 1:2], posts[..., 2:]
    meanings = np.dstack([meanings, judged - meanings.sum(axis=2, keepdims=True)])
    meanings = meanings[..., meanings[0].any(axis=0)]
    is_taken = meanings.argmax(axis=2)[..., None] == range(meanings.shape[2])
    right, given = (meanings * is_taken).sum(axis=1), (judged * is_taken).sum(axis=1)
    return (2 * right / (given + meanings.sum(axis=1))).mean(axis=1)


def pairs_of(case: Case) -> np.ndarray:
    """A row for each two clusters: their measures, how many of their pairs of posts share a
    meaning, and how much they count. The posts of a rare meaning count for more."""
    rest = case.judged - case.meanings.sum(axis=1)
    known = np.outer(case.judged, case.judged) - np.outer(rest, rest)
    cells = np.nonzero(np.triu(known, 1))
    posts = np.column_stack([case.meanings, rest])
    counts = posts @ posts.sum(axis=0).clip(FEWEST_POSTS) ** -0.5
    weight = (np.outer(counts, counts) * known / np.outer(case.judged, case.judged).clip(1))[cells]
    same = (case.meanings @ case.meanings.T)[cells] / known[cells]
    return np.column_stack([case.measures[cells], same, weight / weight.sum()])


def fit(cases: list[Case]) -> np.ndarray:
    """Each file counts alike. The weights are scaled so that the pairs' scores have a standard
    deviation of 1, which is the unit of the learner's margins."""
    files = Counter(case.file for case in cases)
    shares = np.array([1 / files[case.file] / len(files) for case in cases])
    pairs, is_real = list(map(pairs_of, cases)), [case.file != MADE_UP for case in cases]
    rows = np.vstack(pairs)
    measures, same = rows[:, :-2], rows[:, -2]
    weight = rows[:, -1] * np.repeat(shares * is_real, list(map(len, pairs)))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = measures @ weights
        value = weight @ (np.logaddexp(0, odds) - same * odds) + PENALTY * weights @ weights
        return value, (weight * (expit(odds) - same)) @ measures + 2 * PENALTY * weights

    weights = minimize(loss, np.zeros(len(WEIGHTS)), jac=True, method="L-BFGS-B").x
    # Along these axes, a step changes the pairs' scores by as much in any direction.
    moments = (measures.T * weight) @ measures + PENALTY * np.eye(len(weights))
    axes = np.linalg.inv(np.linalg.cholesky(moments)) * STEP / np.sqrt(len(weights))
    chance, path = np.random.default_rng(0), []
    for _ in range(ROUNDS):
        steps = chance.standard_normal((TRIES // 2, len(weights))) @ axes
        tries = weights + np.vstack([steps, -steps])
        merit = shares @ [scores(case, tries.astype(np.float32)) for case in cases]
        path.append(weights := tries[np.argsort(-merit)[: TRIES // 4]].mean(axis=0))
    weights = np.mean(path[-ROUNDS // 3 :], axis=0)
    return weights / np.sqrt(np.cov(measures @ weights, aweights=weight))


def fold_of(term: str) -> int:
    return zlib.crc32(term.encode()) % FOLDS


def as_term(gold: Gold) -> Term:
    return Term(gold.term, gold.posts, list(gold.by_meaning().values()), gold.posts)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--streams", type=Path, required=True, help="the folder of the streams")
    options.add_argument("--senses", type=Path, nargs="*", default=[])
    options.add_argument("--write", action="store_true")
    arguments = options.parse_args()
    files = {path.name: read_terms(path, arguments.streams) for path in arguments.gold}
    files |= {path.name: list(map(as_term, ambiguous(path))) for path in arguments.senses}
    terms = [
        (file, term, *sampled(Model(term.term), term.stream, Settings()))
        for file, own in files.items()
        for term in own
    ]
    cases = [case for file, term, sample, _ in terms for case in cases_of(file, term, sample)]

    runs, promised = {file: [] for file in files}, list(promised_cases())
    for fold in range(FOLDS if arguments.seeds else 0):
        weights = fit([case for case in cases if fold_of(case.term) != fold] + promised)
        for file, term, sample, counts in (each for each in terms if fold_of(each[1].term) == fold):
            meaning = {post.id: str(at) for at, own in enumerate(term.meanings) for post in own}
            for seed in range(arguments.seeds):
                with patch.dict(WEIGHTS, zip(WEIGHTS, weights.tolist(), strict=True)):
                    model = refit(Model(term.term), sample, Settings(seed=seed), counts)
                runs[file].append(figures := meaning_f1(term, model))
                if len(meaning) == len(term.stream):
                    gold = Gold(term.term, term.stream, meaning)
                    figures["macro-F1"] = macro_f1(gold, label(model, term.stream))
    for file, own in runs.items():
        show(f"{file}, on terms left out", own)
    if arguments.write:
        weights = dict(zip(WEIGHTS, fit(cases + promised).round(3).tolist(), strict=True))
        WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
