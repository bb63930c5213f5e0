"""Static word vectors, which tell the learner that "cider" is nearer to "pie" than to "iPad".

The table holds English words. A word of another language, or an emoji, points to the three English
words nearest to it in meaning, so all languages share one space. `word_vectors/README.md` gives
the sources.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamproc.text.arrays import Floats, Ints, Keys
from streamproc.text.keys import keys_of
from streamproc.text.lookup import find

FOLDER = Path(__file__).with_name("word_vectors")
DIMENSIONS = 160
LEVELS = 16  # each number takes four bits
_HALF_WEIGHT_AT = 0.005
_LONGEST_ENDING, _SHORTEST_STEM_BYTES = 3, 5


def word_vectors(keys: Keys) -> Floats:
    """A unit vector for each word that the table knows, and zeros for the others."""
    known, places = find(_array("keys"), keys)
    rows = _array("rows").take(places, axis=0)
    sums = _unpack(rows[:, 0])
    translated = np.flatnonzero(rows[:, 0] != rows[:, 1])
    # The nearest translation is the likeliest to be right.
    sums[translated] += (_unpack(rows[translated, 1]) + _unpack(rows[translated, 2])) / 2
    vectors = np.zeros((len(keys), DIMENSIONS), np.float32)
    vectors[known] = unit(sums)
    return vectors


def stem_vectors(words: Sequence[str]) -> Floats:
    """The vector of each word's longest known beginning, for languages of many endings."""
    longest = np.zeros(len(words), np.uint64)
    for ending in range(_LONGEST_ENDING, 0, -1):
        stems = [word[:-ending] for word in words]
        # Counting bytes lets a stem be two Korean syllables, but not two Latin letters.
        sizes = np.fromiter(map(len, map(str.encode, stems)), np.int64, len(stems))
        keys = keys_of(stems) * (sizes >= _SHORTEST_STEM_BYTES)
        known, _ = find(_array("keys"), keys)
        longest[known] = keys[known]
    return word_vectors(longest)


def arbitrary_vectors(keys: Keys) -> Floats:
    """Unit vectors that follow from the keys alone, so that a word resembles only itself."""
    factors = np.random.default_rng(0).integers(0, 1 << 64, DIMENSIONS, np.uint64) | np.uint64(1)
    return unit((np.outer(keys, factors) >> np.uint64(63)).astype(np.float32) - 0.5)


def rarity(shares: Floats) -> Floats:
    """How much a word counts in a post's vector, from the share of all posts that hold it."""
    return np.asarray(_HALF_WEIGHT_AT / (_HALF_WEIGHT_AT + shares), np.float32)


def unit(vectors: Floats) -> Floats:
    """The rows scaled to length 1. Zero rows stay zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-9)[:, None], np.float32)


def _unpack(rows: Ints) -> Floats:
    """Each byte holds two numbers, which are first given a byte each."""
    packed = _array("vectors").take(rows, axis=0).astype("<u2")
    levels: Floats = (packed >> 4 | (packed & LEVELS - 1) << 8).view(np.uint8).astype(np.float32)
    levels -= (LEVELS - 1) / 2
    return levels


@cache
def _array(name: str) -> NDArray[Any]:
    # Mapped, so that only the rows in use are read and all processes share them.
    return np.asarray(np.load(FOLDER / f"{name}.npy", mmap_mode="r"))
