"""Looks keys up in a sorted array of keys."""

import numpy as np

from streamproc.text.arrays import Bools, Ints, Keys

_WORTH_SORTING = 500  # keys; in order, each is found several times as fast


def find(ordered: Keys, keys: Keys) -> tuple[Ints, Ints]:
    """The places in `keys` of those that `ordered` holds, and their places in `ordered`."""
    if not len(ordered):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    places = places_in(ordered, keys)
    found = np.flatnonzero(ordered.take(places, mode="clip") == keys)
    return found, places.take(found)


def places_in(ordered: Keys, keys: Keys) -> Ints:
    """Where each key is in `ordered`, or would be."""
    if len(keys) < _WORTH_SORTING or (keys[1:] >= keys[:-1]).all():
        return np.searchsorted(ordered, keys)
    order, places = np.argsort(keys), np.empty(len(keys), np.int64)
    places[order] = np.searchsorted(ordered, keys.take(order))
    return places


def are_among(keys: Keys, others: Keys) -> Bools:
    """As `np.isin`, whose hash table is slower on such keys."""
    marks = np.zeros(len(keys), bool)
    marks[find(np.sort(others), keys)[0]] = True
    return marks
