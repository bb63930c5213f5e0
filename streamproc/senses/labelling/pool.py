"""Arrays in which each term has a stretch of its own size, and gives it up for another."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_SLACK = 32  # one part in so many is left free, so that not every new stretch moves the others


class Pool:
    """The arrays move as they grow: keep no view of one, and no start, past an `allocate`.

    `margin` items past the last stretch can always be read.
    """

    def __init__(self, *kinds: DTypeLike, margin: int = 0) -> None:
        self.arrays: list[NDArray[Any]] = [np.zeros(margin, kind) for kind in kinds]
        self.stretches: dict[str, slice] = {}  # in the order in which they lie
        self._end, self._margin = 0, margin

    def allocate(self, owner: str, size: int) -> bool:
        """Replaces the owner's stretch. Returns whether the others have moved."""
        self.stretches.pop(owner, None)
        is_full = self._end + size + self._margin > len(self.arrays[0])
        if is_full:
            self._close_gaps()
            needed = self._end + size
            for array in self.arrays:
                # In place, so that there are never two copies.
                array.resize(needed + needed // _SLACK + self._margin, refcheck=False)
        self.stretches[owner] = slice(self._end, self._end + size)
        self._end += size
        return is_full

    def _close_gaps(self) -> None:
        self._end = 0
        for owner, old in self.stretches.items():
            new = slice(self._end, self._end + old.stop - old.start)
            for array in self.arrays if new != old else ():
                array[new] = array[old]
            self.stretches[owner], self._end = new, new.stop
