"""Array types and the few array idioms that working on a whole batch at once needs."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float32]
Keys = NDArray[np.uint64]
Codes = NDArray[np.uint32]
Kinds = NDArray[np.uint8]


def spread(starts: Ints, ends: Ints) -> Ints:
    """Every number of every range from a start up to its end, one range after another."""
    lengths = ends - starts
    numbers = np.repeat(ends - np.cumsum(lengths), lengths)
    numbers += np.arange(len(numbers))
    return numbers


def firsts(ordered: Ints) -> Bools:
    """Marks the first of each run of equal values."""
    marks = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=marks[1:])
    return marks


def next_marked(marks: Bools, starts: Ints) -> Ints:
    """The first marked place at or after each start. The last place must be marked.

    It works on 64 marks at a time, since listing every marked place is slow where there are many.

    >>> next_marked(np.arange(201) % 100 == 0, np.array([0, 1, 100, 130])).tolist()
    [0, 100, 100, 200]
    """
    packed = np.zeros(len(marks) // 64 + 1, "<u8")
    packed.view(np.uint8)[: (len(marks) + 7) // 8] = np.packbits(marks, bitorder="little")
    block, skipped = starts >> 6, (starts & 63).astype(np.uint64)
    bits = packed.take(block) >> skipped << skipped
    later, filled = np.flatnonzero(bits == 0), np.flatnonzero(packed)
    block[later] = filled.take(np.searchsorted(filled, block.take(later), "right"))
    bits[later] = packed.take(block.take(later))
    found: Ints = 64 * block + np.bitwise_count(~bits & (bits - 1))
    return found
