"""Array types and the few array idioms that working on a whole batch at once needs."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float32]
Keys = NDArray[np.uint64]
Codes = NDArray[np.uint32]
Kinds = NDArray[np.uint8]
_Number = TypeVar("_Number", np.int64, np.uint64)


def spread(starts: Ints, ends: Ints) -> Ints:
    """Every number of every range from a start up to its end, one range after another."""
    lengths = ends - starts
    numbers = np.repeat(ends - np.cumsum(lengths), lengths)
    numbers += np.arange(len(numbers))
    return numbers


def firsts(ordered: NDArray[_Number]) -> Bools:
    """Marks the first of each run of equal values."""
    marks = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=marks[1:])
    return marks


def distinct(numbers: NDArray[_Number]) -> NDArray[_Number]:
    """As `np.unique`, whose hash table is slower than this sort."""
    ordered = np.sort(numbers)
    return ordered.compress(firsts(ordered))


def grouped(values: NDArray[_Number]) -> tuple[NDArray[_Number], Ints, Ints]:
    """The distinct values in order, the first place of each, and each place's number among them.

    `np.unique` gives the same with a stable sort, which is slower.

    >>> [each.tolist() for each in grouped(np.array([7, 3, 7]))]
    [[3, 7], [1, 0], [1, 0, 1]]
    """
    order, numbers = np.argsort(values), np.empty(len(values), np.int64)
    ordered = values.take(order)
    is_first = firsts(ordered)
    numbers[order] = np.cumsum(is_first) - 1
    starts = np.flatnonzero(is_first)
    return ordered.take(starts), np.minimum.reduceat(order, starts), numbers


def column_sums(matrix: Floats) -> Floats:
    """For a narrow matrix, a product is faster than `sum`."""
    return np.ones(len(matrix), np.float32) @ matrix


def largest_rows(matrix: Floats) -> Ints:
    """As `argmax(axis=0)` for up to 255 rows, which takes seven times as long on so few.

    >>> largest_rows(np.float32([[1, 0, 2], [3, 0, 2]])).tolist()
    [1, 0, 0]
    """
    from_the_end = np.arange(len(matrix), 0, -1, dtype=np.uint8)[:, None]
    largest = ((matrix == matrix.max(axis=0)) * from_the_end).max(axis=0, initial=1)
    rows: Ints = len(matrix) - largest.astype(np.int64)
    return rows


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
