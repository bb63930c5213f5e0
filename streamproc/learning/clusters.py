"""Arithmetic on clusterings, each of which is an array with a cluster's number for each post."""

import numpy as np

from streamproc.text.arrays import Floats, Ints, column_sums


def one_hot(numbers: Ints, count: int | None = None) -> Floats:
    """A row for each number, with a 1 in that column; -1 gives a row of zeros."""
    count = int(numbers.max(initial=-1)) + 1 if count is None else count
    rows = np.flatnonzero((numbers >= 0) & (numbers < count))
    marks = np.zeros((len(numbers), count), np.float32)
    marks[rows, numbers.take(rows)] = 1
    return marks


def means(numbers: Ints, values: Floats) -> Floats:
    """For each number, the mean of its rows of `values`."""
    members = one_hot(numbers)
    return np.asarray(values.T @ members / column_sums(members).clip(1), np.float32).T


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
    odds = logits.T.copy()  # numpy reduces down the first axis many times faster
    odds -= odds.max(axis=0, initial=-np.inf)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=0)
    return np.ascontiguousarray(odds.T, np.float32)
