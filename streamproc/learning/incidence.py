"""Sparse matrices that say which posts hold which features."""

from typing import TYPE_CHECKING

import numpy as np

from streamproc.text.arrays import Ints, distinct

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> "csr_array":
    """A matrix with a 1 in each of these cells, however often a cell is given.

    >>> incidence(np.array([1, 0, 1]), np.array([0, 2, 0]), (2, 3)).toarray().tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """
    from scipy.sparse import csr_array  # slow to import, and some importers never sample

    # One sort of whole cells is faster than SciPy's sort of each row.
    cells = distinct(rows << 32 | columns)
    bounds = np.searchsorted(cells, np.arange(shape[0] + 1) << 32).astype(np.int32)
    return csr_array((np.ones(len(cells), np.float32), cells.astype(np.int32), bounds), shape)
