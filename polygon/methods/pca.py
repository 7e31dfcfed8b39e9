"""Gap filling by principal components (Taskin 2013), with y as the gap."""

from functools import partial

import numpy as np

from ..tasks.arrays import Array
from ..tasks.rules import Affine
from ..tasks.samples import Samples
from ..tasks.space import Integer
from ._algebra import centre, scatter
from .learner import Blockwise
from .method import built_in


def _weights(total: Array, components: int) -> Array:
    """Each component in turn takes its projection of what is left of x, and adds its part of y.

    That is linear in x, so the weights are built up from the last component to the first.
    """
    values, vectors = np.linalg.eigh(total)
    dim = total.shape[-1] - 1
    weights = np.zeros((*total.shape[:-2], dim))
    for k in range(dim + 1 - min(components or dim, dim), dim + 1):
        known, gap = vectors[..., :dim, k], vectors[..., dim, k]
        length = (known * known).sum(-1)
        usable = (length > 1e-12) & (values[..., k] > 1e-12 * values[..., dim])
        step = (gap - (weights * known).sum(-1)) / np.where(usable, length, np.inf)
        weights += known * step[..., None]
    return weights


def _table(samples: Samples) -> tuple[Array, Array]:
    return centre(np.concatenate([samples.X, samples.y[..., None]], 2))


def _leave_one_out(samples: Samples, components: int = 0) -> tuple[Array, Array]:
    """Take each row out of the scatter matrix instead of summing the others again."""
    _, rows = _table(samples)
    n, width = rows.shape[1:]
    total, stretch, predicted = scatter(rows), n / (n - 1), np.empty(samples.y.shape)
    batch = max(1, 2**20 // width**2)
    for r, start in np.ndindex(len(rows), -(-n // batch)):
        part = slice(start * batch, (start + 1) * batch)
        row = rows[r, part]
        weights = _weights(total[r] - stretch * row[:, :, None] * row[:, None], components)
        predicted[r, part] = stretch * ((weights * row[:, :-1]).sum(1) - row[:, -1])
    # Where a row holds nearly all of a column's scatter, the difference is rounding error.
    lone = (stretch * rows**2 > (1 - 1e-4) * np.einsum("rii->ri", total)[:, None]).any(2)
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
    mean, rows = _table(samples)
    weights = _weights(scatter(rows), components)
    return Affine(weights, mean[:, -1] - (weights * mean[:, :-1]).sum(1))
