"""Gap filling by principal components (Taskin 2013), with y as the gap."""

from functools import partial
from itertools import product

import numpy as np

from ..tasks.arrays import Array
from ..tasks.rules import Affine
from ..tasks.samples import Samples
from ..tasks.space import Integer
from ._algebra import LEAST_SLACK, centre, is_wide, scatter
from .learner import Blockwise
from .method import built_in

_ROUNDING = 1e-12  # A relative variance or squared length below this is rounding error.
_BATCH_NUMBERS = 2**20  # Entries of the scatter matrices that are held at once: 8 MB.


def _weights(values: Array, vectors: Array, components: int) -> Array:
    """The weights on x that fill in y, from the rising eigenvalues of the scatter of (x, y).

    Each component in turn takes its projection of what is left of x, and adds its part of y.
    That is linear in x, so the weights are built up from the last component to the first.
    """
    dim = vectors.shape[-2] - 1
    count = vectors.shape[-1]
    weights = np.zeros((*values.shape[:-1], dim))
    for k in range(count - min(components or dim, dim, count), count):
        known = vectors[..., :dim, k]
        gap = vectors[..., dim, k]
        length = (known * known).sum(-1)
        usable = (length > _ROUNDING) & (values[..., k] > _ROUNDING * values[..., -1])
        step = (gap - (weights * known).sum(-1)) / np.where(usable, length, np.inf)
        weights += known * step[..., None]
    return weights


def _centred_table(samples: Samples) -> tuple[Array, Array]:
    return centre(np.concatenate([samples.X, samples.y[..., None]], 2))


def _leave_one_out(samples: Samples, components: int = 0) -> tuple[Array, Array]:
    """Leave-one-out predictions, and a mask of the rows that need a real refit instead.

    Take each row out of the scatter matrix instead of summing the others again.
    """
    if is_wide(samples.X):
        return np.zeros(samples.y.shape), np.ones(samples.y.shape, bool)
    _, rows = _centred_table(samples)
    n, width = rows.shape[1:]
    total = scatter(rows)
    stretch = n / (n - 1)
    predicted = np.empty(samples.y.shape)
    batch = max(1, _BATCH_NUMBERS // width**2)
    for replicate, start in product(range(len(rows)), range(0, n, batch)):
        part = slice(start, start + batch)
        row = rows[replicate, part]
        others = total[replicate] - stretch * row[:, :, None] * row[:, None]
        weights = _weights(*np.linalg.eigh(others), components)
        predicted[replicate, part] = stretch * ((weights * row[:, :-1]).sum(1) - row[:, -1])
    # Where a row holds nearly all of a column's scatter, the difference is rounding error.
    lone = (stretch * rows**2 > (1 - LEAST_SLACK) * np.einsum("rii->ri", total)[:, None]).any(2)
    return samples.y + predicted, lone


@built_in(
    "pca",
    "regression",
    home=("low-rank",),
    learner=partial(Blockwise, shortcut=_leave_one_out),
    components=Integer(0, 10_000),
)
def pca(samples: Samples, components: int = 0) -> Affine:
    """Gap filling by the principal components of (x, y); 0 components means one per input."""
    mean, rows = _centred_table(samples)
    if is_wide(samples.X):  # Only so many components as there are rows have any variance.
        _, lengths, directions = np.linalg.svd(rows, full_matrices=False)
        weights = _weights(lengths[:, ::-1] ** 2, directions[:, ::-1].swapaxes(1, 2), components)
    else:
        weights = _weights(*np.linalg.eigh(scatter(rows)), components)
    return Affine(weights, mean[:, -1] - (weights * mean[:, :-1]).sum(1))
