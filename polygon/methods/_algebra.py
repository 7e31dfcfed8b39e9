"""Linear algebra on a block of samples, any of which may be singular."""

import numpy as np

from ..tasks.arrays import Array
from ..tasks.distribution import NARROW

_CONDITION = 1e6  # Of the scatter matrix, up to which it may stand in for the rows.
_RANK = 1e-11  # A singular value below this, for inputs of size 1, is rounding error.
_ALIKE = 1e3  # Inputs whose sizes differ by less keep their units.
_JITTER = 1e-13  # On the diagonal, so that a singular scatter matrix has a Cholesky factor.
# Leaving out a row divides by 1 - its leverage. Below this, too few digits remain, so it is refit.
LEAST_SLACK = 1e-4


def centre(X: Array) -> tuple[Array, Array]:
    """The mean and the centred rows. A constant column comes out as exact zeros."""
    shifted = X - X[:, :1]
    offset = shifted.mean(1, keepdims=True)
    shifted -= offset
    return (X[:, :1] + offset)[:, 0], shifted


def scatter(rows: Array) -> Array:
    """The sum of the rows' outer products, for each replicate."""
    return np.asarray(rows.swapaxes(1, 2) @ rows)


def sizes(centred: Array) -> Array:
    """The length of each column; for a constant one, that of the longest."""
    lengths = np.sqrt(np.einsum("rij,rij->rj", centred, centred))
    longest = lengths.max(1, keepdims=True)
    return np.where(lengths > 0, lengths, np.where(longest > 0, longest, 1))


def is_wide(rows: Array) -> bool:
    """Whether the inputs are so many that a matrix of inputs by inputs is to be avoided."""
    return bool(rows.shape[2] > max(rows.shape[1], NARROW))


def whitening(rows: Array, size: Array) -> tuple[Array, Array]:
    """W such that W W' is the pseudo-inverse of the rows' scatter, and whether it has full rank.

    Inputs of very different `size` are rescaled first, so that none is lost beside another.
    """
    if is_wide(rows):  # W then has a column for each row.
        return _whitening_by_svd(rows, size)[0], np.zeros(len(rows), bool)
    dim = size.shape[1]
    standard = scatter(rows) / size[:, :, None] / size[:, None] + _JITTER * np.eye(dim)
    factor = np.linalg.inv(np.linalg.cholesky(standard)).swapaxes(1, 2)
    full = np.einsum("rij,rij->r", factor, factor) < _CONDITION
    factor = factor / size[:, :, None]
    hard = np.flatnonzero(~full)
    if hard.size:  # Squaring would lose half the digits of these, so take the rows' own SVD.
        missing_rows = max(dim - rows.shape[1], 0)
        square = np.pad(rows[hard], [(0, 0), (0, missing_rows), (0, 0)])
        factor[hard], full[hard] = _whitening_by_svd(square, size[hard])
    return factor, full


def _whitening_by_svd(rows: Array, size: Array) -> tuple[Array, Array]:
    longest = size.max(1, keepdims=True)
    unit = np.where(longest < _ALIKE * size.min(1, keepdims=True), longest, size)
    _, values, vectors = np.linalg.svd(rows / unit[:, None], full_matrices=False)
    lengths = np.where(values > _RANK, values, np.inf)
    factor = vectors.swapaxes(1, 2) / lengths[:, None] / unit[:, :, None]
    return factor, np.asarray((values > _RANK).all(1))
