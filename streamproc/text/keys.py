"""64-bit keys that stand for strings, so that a batch's words need no Python objects.

A key is the polynomial sum of the string's folded code points. The key of any span of a text then
comes from two running sums, and that of a joined string from the keys of its parts.
Models and knowledge bases store keys, so the rule is part of their formats.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from streamproc.text.arrays import Codes, Ints, Keys
from streamproc.text.folding import clean_all, fold_characters

_WORD = 1 << 64
_BASE = 0x9E3779B97F4A7C15
# A power is that of its block's start times that of its place in the block. A table of them all
# would be too large for the processor's cache.
_BLOCK_BITS = 14
_BLOCK = 1 << _BLOCK_BITS
_BLOCK_RISES, _BLOCK_FALLS = pow(_BASE, _BLOCK, _WORD), pow(_BASE, -_BLOCK, _WORD)


class SpanKeys:
    """Gives the key of any span of one text."""

    def __init__(self, codes: Codes) -> None:
        self._sums = np.empty(len(codes) + 1, np.uint64)
        self._sums[0], blocks = 0, len(codes) // _BLOCK + 1
        self._falling = _powers(_BLOCK_FALLS, blocks)
        for block, factor in enumerate(_powers(_BLOCK_RISES, blocks)):
            sums = self._sums[block * _BLOCK : (block + 1) * _BLOCK + 1]
            own = sums[1:]
            own[:] = codes[block * _BLOCK : (block + 1) * _BLOCK]
            own *= _RISING[: len(own)]
            own *= factor
            np.cumsum(sums, out=sums)

    def of(self, starts: Ints, ends: Ints) -> Keys:
        keys = self._sums.take(ends)
        keys -= self._sums.take(starts)
        keys *= self._falling.take(starts >> _BLOCK_BITS)
        keys *= _FALLING.take(starts & _BLOCK - 1)
        return keys


def keys_of(strings: Sequence[str]) -> Keys:
    """The key of each string. Spellings that fold alike share a key."""
    joined = "".join(strings)
    if "&" in joined or not joined.isascii():
        strings = clean_all(strings)
        joined = "".join(strings)
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    ends = np.cumsum(lengths)
    return SpanKeys(fold_characters(joined)[0]).of(ends - lengths, ends)


def prefixed(prefix: str, keys: Keys) -> Keys:
    """The keys of the same strings with `prefix` before each."""
    return keys * np.uint64(pow(_BASE, len(prefix), _WORD)) + _key_of(prefix)


@cache
def _key_of(string: str) -> np.uint64:
    return np.uint64(keys_of([string])[0])


def _powers(base: int, count: int) -> Keys:
    """From the power of 0."""
    factors = np.full(count, base, np.uint64)
    factors[0] = 1
    return np.cumprod(factors, dtype=np.uint64)


_RISING = _powers(_BASE, _BLOCK) * np.uint64(_BASE)
_FALLING = _powers(pow(_BASE, -1, _WORD), _BLOCK)
