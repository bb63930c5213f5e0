"""Fit the default linker's weights to labelled posts, cross-validate them, or score each method.

    python benchmarks/fit_linker.py GOLD --kb DIR -o streamproc/entities/linking/weights.json
    python benchmarks/fit_linker.py GOLD --kb DIR --validate [--ablate]
    python benchmarks/fit_linker.py GOLD --kb DIR --score

GOLD is JSON Lines with id, text and mentions (start, end, entity), gzipped or not.
"""

import argparse
import gzip
import json
from pathlib import Path

import msgspec
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from streamproc.entities.kb.knowledge_base import KnowledgeBase
from streamproc.entities.linking.linker import Linker
from streamproc.entities.linking.lookup import Lookup
from streamproc.entities.linking.profiles import Context
from streamproc.entities.linking.weighing import shares, weigh_clues
from streamproc.entities.linking.weights import Weights, WeightsFile
from streamproc.entities.record import METHODS
from streamproc.posts.record import Post

CREDIT = (
    "Made by benchmarks/fit_linker.py. Fitted to the training tweets of the NEEL 2016 challenge,"
    " which its organisers labelled."
)
FOLDS = 4
PENALTY = 1.0
# Context only adds to the odds, so that a post without any is judged as before.
HELD_AT_ONE = {"rank by context": "score so far", "name by context": "odds so far"}
# For each kind of clue, words in the names of its steps or clues.
KINDS = {
    "word frequency": ["frequency", "rare name"],
    "frequency in other languages": ["this language only"],
    "how titles and links spell words": ["titles ", "lower case", "rare name", "given name"],
    "link counts": ["uses"],
    "entity's relations and aliases": ["entity's relations", "entity's aliases"],
    "form of the title": ["title's", "title ", "alias is the"],
    "overlapping and nearby names": ["longer name", "shorter name", "another name", "nearby"],
    "coherence": ["direct relations", "shared neighbours", "same entity"],
    "shared neighbours": ["shared neighbours"],
    "hashtag profiles": ["context"],
    "capitals": ["capitalised"],
}


class Fitting(Weights):
    """Fits each step when the linker first reaches it, on top of the steps before."""

    def __init__(self, gold, without=()):
        super().__init__({})
        self._gold = [{(m["start"], m["end"]): m["entity"] for m in p["mentions"]} for p in gold]
        self._without = without

    def weigh(self, step, clues, lookup, spans, entities=None):
        if step not in self.steps:
            if not len(spans):
                return np.zeros(0)
            self.steps[step] = self._fit(step, clues, lookup, spans, entities)
        return super().weigh(step, clues, lookup, spans, entities)

    def _fit(self, step, clues, lookup, spans, entities):
        held = HELD_AT_ONE.get(step)
        names = [
            name
            for name in clues
            if name != held and not any(word in f"{step}: {name}" for word in self._without)
        ]
        table = np.array([clues[name] for name in names], float).reshape(len(names), len(spans)).T
        offset = clues[held] if held else np.zeros(len(spans))
        starts, ends = lookup.phrases.offsets(spans.first, spans.after)
        places = zip(spans.post.tolist(), starts.tolist(), ends.tolist(), strict=True)
        titles = [self._gold[post].get((start, end), "") for post, start, end in places]

        # The labellers marked every handle. Only one that they could link teaches anything.
        is_handle = lookup.phrases.tag[spans.first] == ord("@")
        is_name = np.array([title != "" for title in titles])
        if entities is None:
            is_name &= ~is_handle | np.array([title is not None for title in titles])
            weights = fit_odds(table, offset, is_name)
        else:
            right = entities == [lookup.kb.entity_named(title or "") for title in titles]
            if step.startswith("rank"):
                groups = spans.first * (spans.after.max() + 1) + spans.after
                rows = np.isin(groups, groups[right])
                groups = np.unique(groups[rows], return_inverse=True)[1]
                weights = fit_ranks(table[rows], offset[rows], right[rows], groups)
            else:
                weights = fit_odds(table[is_name], offset[is_name], right[is_name])
        fitted = {name: round(w, 2) for name, w in zip(names, weights.tolist(), strict=True)}
        return ({held: 1.0} if held else {}) | {name: w for name, w in fitted.items() if w}


def fit_odds(table, offset, truth):
    """Logistic regression."""

    def loss(scores):
        return np.logaddexp(0, scores).sum() - scores[truth].sum(), expit(scores) - truth

    return _minimise(loss, table, offset)


def fit_ranks(table, offset, truth, groups):
    """The same over groups in which just one row is true."""

    def loss(scores):
        likely = shares(scores, groups)
        return -np.log(likely[truth]).sum(), likely - truth

    return _minimise(loss, table, offset)


def _minimise(loss, table, offset):
    size = table.shape[1]
    if not size:
        return np.zeros(0)
    # Many clues are nearly alike. In these coordinates they are not, and the search is short.
    basis = np.linalg.cholesky(np.linalg.inv(table.T @ table / 20 + PENALTY * np.eye(size)))

    def objective(point):
        weights = basis @ point
        value, slopes = loss(table @ weights + offset)
        slope = table.T @ slopes + PENALTY * weights
        return value + PENALTY * weights @ weights / 2, basis.T @ slope

    return basis @ minimize(objective, np.zeros(size), jac=True, method="L-BFGS-B").x


def read_gold(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        return [json.loads(line) for line in lines]


def posts_of(gold, cased):
    """Lower-cased, unless `cased`, in a way that moves no offset."""
    return [
        Post(post["id"], post["text"] if cased else "".join(c.lower()[0] for c in post["text"]))
        for post in gold
    ]


def fit(kb, gold, without=()):
    """Lower-cased posts fit every step but that of capitals, which the posts as written then do."""
    weights = Fitting(gold, without)
    for cased in (False, True):
        posts = posts_of(gold, cased)
        weigh_clues(Lookup(kb, [post.text for post in posts]), posts, Context({}), weights)
    return Weights(weights.steps)


def score(gold, links, handles=True):
    """Precision, recall and F1 of spans (strict), and of spans with their entities (linked)."""
    wanted, found = {}, {}
    for at, (post, linked) in enumerate(zip(gold, links, strict=True)):
        given = msgspec.to_builtins(linked.mentions)
        for spans, mentions in ((wanted, post["mentions"]), (found, given)):
            for m in mentions:
                if handles or not post["text"].endswith("@", 0, m["start"]):
                    spans[at, m["start"], m["end"]] = m["entity"]
    wanted_links = {link for link in wanted.items() if link[1]}
    found_links = {link for link in found.items() if link[1] and wanted.get(link[0], True)}
    return _figures(set(wanted), set(found)), _figures(wanted_links, found_links)


def _figures(wanted, found):
    right = len(wanted & found)
    return right / max(len(found), 1), right / len(wanted), 2 * right / (len(found) + len(wanted))


def validate(kb, gold, without=(), other_kb=None):
    """Strict and linked F1, lower-cased and then cased. Folds are stretches of time."""
    links = {False: [], True: []}
    for fold in range(FOLDS):
        start, end = len(gold) * fold // FOLDS, len(gold) * (fold + 1) // FOLDS
        linker = Linker(other_kb or kb, weights=fit(kb, gold[:start] + gold[end:], without))
        for cased, found in links.items():
            found += linker.link(posts_of(gold[start:end], cased))
    return [part[2] for found in links.values() for part in score(gold, found, handles=False)]


def print_scores(kb, gold):
    """With the shipped weights."""
    print("| Method | Strict P | R | F1 | Linked P | R | F1 |\n" + "|---" * 7 + "|")
    for method, cased in [*((method, False) for method in METHODS), ("default", True)]:
        strict, linked = score(gold, Linker(kb, method).link(posts_of(gold, cased)))
        figures = " | ".join(f"{figure:.4f}" for figure in strict + linked)
        print(f"| {method}{', cased' * cased} | {figures} |")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("gold", type=Path)
    parser.add_argument("--kb", required=True)
    parser.add_argument("-o", "--output", type=Path, help="write the weights here")
    parser.add_argument("--score", action="store_true")
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--ablate", action="store_true", help="also without each kind of clue")
    parser.add_argument("--other-kb", help="also link with this one, fitting with --kb")
    args = parser.parse_args()
    kb = KnowledgeBase(args.kb)
    gold = sorted(read_gold(args.gold), key=lambda post: (len(post["id"]), post["id"]))

    if args.output:
        text = msgspec.json.encode(WeightsFile(CREDIT, fit(kb, gold).steps))
        args.output.write_bytes(msgspec.json.format(text, indent=2) + b"\n")
    if args.score:
        print_scores(kb, gold)
    if args.validate:
        runs = {"All clues": {}}
        if args.other_kb:
            runs["The other knowledge base"] = {"other_kb": KnowledgeBase(args.other_kb)}
        if args.ablate:
            runs |= {f"Without {kind}": {"without": words} for kind, words in KINDS.items()}
        print(
            "| | Strict F1 | Linked F1 | Cased strict F1 | Cased linked F1 |\n" + "|---" * 5 + "|"
        )
        for name, options in runs.items():
            figures = " | ".join(f"{f1:.3f}" for f1 in validate(kb, gold, **options))
            print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
