"""A map from the latest few million 64-bit keys to numbers, looked up a batch at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from streamproc.text.arrays import Codes, Ints, Keys, firsts
from streamproc.text.lookup import find

# A full window is held in this many runs, so that the oldest can be dropped whole.
_RUNS = 4


def hashes(names: Iterable[str]) -> Keys:
    """A key for each exact string. They are stored, so the rule is part of Redis's format."""
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, names)), np.uint64)


@dataclass(frozen=True)
class _Run:
    """The last value of each key among so many `added`, sorted by key."""

    keys: Keys
    values: Codes
    added: int

    @cached_property
    def _filter(self) -> tuple[int, NDArray[np.uint8]]:
        """A bit for each start that a key has. It spares nine searches in ten for absent keys."""
        bits = len(self.keys).bit_length() + 3
        starts = np.zeros(1 << bits, bool)
        starts[(self.keys >> 64 - bits).view(np.int64)] = True
        return 64 - bits, np.packbits(starts, bitorder="little")

    def find(self, keys: Keys) -> tuple[Ints, Codes]:
        """The places in `keys` of those that are here, and their values."""
        shift, bits = self._filter
        starts = (keys >> shift).view(np.int64)
        likely = np.flatnonzero(bits.take(starts >> 3) >> (starts & 7).astype(np.uint8) & 1)
        found, places = find(self.keys, keys.take(likely))
        return likely.take(found), self.values.take(places)

    @classmethod
    def of(cls, keys: Keys, values: Codes, added: int, are_runs: bool = False) -> Self:
        # The stable sort merges sorted runs in one pass, and is several times slower otherwise.
        order = np.argsort(keys, kind="stable" if are_runs else None)
        keys = keys.take(order)
        starts = np.flatnonzero(firsts(keys))
        if len(starts) < len(keys):
            keys, order = keys.take(starts), np.maximum.reduceat(order, starts)
        return cls(keys, values.take(order), added)


class Window:
    """Holds at least the last `size` keys that were added, each with its latest value.

    >>> window = Window(100)
    >>> window.add(hashes(["a", "b", "a"]), np.array([1, 2, 3], np.uint32))
    >>> window.get(hashes(["a", "c"])).tolist()
    [3, 0]
    """

    def __init__(self, size: int) -> None:
        self._size, self._longest = size, max(size // _RUNS, 1)
        self._runs: list[_Run] = []

    def __bool__(self) -> bool:
        return bool(self._runs)

    def add(self, keys: Keys, values: Codes) -> None:
        for start in range(0, len(keys), self._longest):
            own = slice(start, start + self._longest)
            self._add(_Run.of(keys[own], values[own], len(keys[own])))

    def get(self, keys: Keys) -> Codes:
        """0 for a key that is not there."""
        values = np.zeros(len(keys), np.uint32)
        order = np.argsort(keys)  # keys in order are found several times as fast
        ordered = keys.take(order)
        for run in self._runs if len(keys) else ():
            found, own = run.find(ordered)
            values[order.take(found)] = own
        return values

    def _add(self, run: _Run) -> None:
        """Joins runs of like size, as a log-structured merge tree does, so that they stay few."""
        runs = self._runs
        while runs and runs[-1].added < min(4 * run.added, self._longest):
            older = runs.pop()
            run = _Run.of(
                np.concatenate([older.keys, run.keys]),
                np.concatenate([older.values, run.values]),
                older.added + run.added,
                are_runs=True,
            )
        runs.append(run)
        while sum(each.added for each in runs[1:]) >= self._size:
            del runs[0]
