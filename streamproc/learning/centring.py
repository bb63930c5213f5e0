"""Products with a matrix of posts, without making its sparse part dense to centre it."""

import numpy as np
from scipy.sparse import csr_array

from streamproc.text.arrays import Floats, column_sums


class CentredRows:
    """Each post's row is a dense part as given, beside a sparse part less its mean over all rows.

    Centring the other factor of a product has the same effect, and leaves that part sparse.

    >>> rows = CentredRows(np.float32([[-1], [1]]), csr_array(np.float32([[0], [4]])))
    >>> rows.similarities_times(np.eye(2, dtype=np.float32)).tolist()
    [[5.0, -5.0], [-5.0, 5.0]]
    """

    def __init__(self, dense: Floats, sparse: csr_array) -> None:
        self._dense, self._sparse, self._by_column = dense, sparse, csr_array(sparse.T)

    def weighted_sums(self, weights: Floats) -> tuple[Floats, Floats]:
        """Both parts of the rows' sum, for each column of `weights`."""
        return self._dense.T @ weights, self._by_column @ centred(weights)

    def similarities_times(self, columns: Floats) -> Floats:
        """The product with the matrix of each two rows' dot product, which is never formed."""
        dense, sparse = self.weighted_sums(columns)
        return self._dense @ dense + centred(self._sparse @ sparse)


def centred(matrix: Floats) -> Floats:
    return np.asarray(matrix - column_sums(matrix) / len(matrix), np.float32)
