"""Arithmetic on clusterings, each of which is an array with a cluster's number for each post."""

import numpy as np

from streamproc.text.arrays import Floats, Ints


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
