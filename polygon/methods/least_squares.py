"""Least squares with an intercept."""

from functools import partial

import numpy as np

from ..tasks.arrays import Array
from ..tasks.rules import Affine
from ..tasks.samples import Samples
from ._algebra import LEAST_SLACK, centre, sizes, whitening
from .learner import Blockwise
from .method import built_in


def _solve(samples: Samples) -> tuple[Affine, Array]:
    """The fitted rule, and the whitened inputs, whose squared lengths give the leverages."""
    mean, X = centre(samples.X)
    level = samples.y.mean(1)
    factor = whitening(X, sizes(X))[0]
    white = X @ factor
    weights = ((samples.y - level[:, None])[:, None] @ white @ factor.swapaxes(1, 2))[:, 0]
    return Affine(weights, level - (weights * mean).sum(1)), white


def _leave_one_out(samples: Samples) -> tuple[Array, Array]:
    """Leave-one-out predictions, and a mask of the rows that need a real refit instead.

    Leaving a row out divides its residual by 1 - leverage, unless that is 0.
    """
    rule, white = _solve(samples)
    slack = 1 - 1 / white.shape[1] - (white * white).sum(2)
    refit = slack < LEAST_SLACK
    return samples.y - (samples.y - rule.predict(samples.X)) / np.where(refit, 1, slack), refit


@built_in(
    "ols",
    "regression",
    home=("hyperplane", "linear-dense"),
    learner=partial(Blockwise, shortcut=_leave_one_out),
)
def ols(samples: Samples) -> Affine:
    """Least squares with an intercept; the solution of least norm where there are many."""
    return _solve(samples)[0]
