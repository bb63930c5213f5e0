"""What either method finds, before it is given ids and names."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from streamproc.learning.corpus import Corpus
from streamproc.senses.labelling.scoring import topic_likelihoods
from streamproc.senses.model import Model
from streamproc.text.arrays import Bools, Floats, Ints, Keys

if TYPE_CHECKING:
    from streamproc.learning.naming.names import Vocabulary


@dataclass(frozen=True, slots=True)
class Fit:
    """`membership` has a row for each post, with a 1 for its topic if it has one, and
    `typicality` says how good an example of each topic it is.

    `descent` counts the posts that each topic has from each of the last model's. `groups` says
    which topics belong together, and `owners` which sense the corrections give each, or -1, and
    `found` which they would give it without what they teach. `keywords` are columns of the corpus,
    with their `communities` (topics, or -1) and the `graph` between them. With no
    `topic_keywords`, those are the words that tell each topic's posts apart.
    """

    vocabulary: "Vocabulary"
    membership: Floats
    typicality: Floats
    descent: Floats
    groups: Ints
    owners: Ints
    is_mixed: Bools
    topic_phrases: list[list[str]]
    keywords: Ints
    communities: Ints
    graph: Floats
    features: Keys
    weights: Floats
    bias: Floats
    memory: bytes = b""
    found: Ints | None = None
    topic_keywords: list[list[str]] | None = None


def topics_by(model: Model, corpus: Corpus) -> Floats:
    """Each post's likelihood of each of this model's topics. With no known word, all are even."""
    likelihoods = topic_likelihoods(model, corpus.matches)
    if model.method != "paper":
        likelihoods[~likelihoods.any(axis=1)] = 1 / max(len(model.topics), 1)
    return likelihoods


def one_hot(numbers: Ints, count: int | None = None) -> Floats:
    """A row for each number, with a 1 in that column; -1 gives a row of zeros."""
    columns = np.arange(numbers.max(initial=-1) + 1 if count is None else count)
    return np.equal.outer(numbers, columns).astype(np.float32)


def means(numbers: Ints, values: Floats) -> Floats:
    """For each number, the mean of its rows of `values`."""
    members = one_hot(numbers)
    return np.asarray((members / np.maximum(members.sum(axis=0), 1)).T @ values, np.float32)


def renumbered(numbers: Ints) -> Ints:
    """The numbers in the same order, from 0 and without gaps."""
    return np.unique(numbers, return_inverse=True)[1]


def divided(clusters: Ints, by: Ints) -> Ints:
    """A number for each pair of numbers that occurs."""
    return renumbered(renumbered(clusters) * len(by) + renumbered(by))


def largest_first(numbers: Ints) -> Ints:
    """Renumbers them so that 0 is the commonest."""
    return np.argsort(np.argsort(-np.bincount(numbers), kind="stable"))[numbers]


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True, initial=-np.inf))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)
