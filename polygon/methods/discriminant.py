"""Rules that fit a Gaussian to each class by maximum likelihood."""

from functools import partial
from math import comb

import numpy as np

from ..tasks.arrays import Array, by_class, softmax
from ..tasks.losses import as_prediction
from ..tasks.rules import Hyperplanes, Quadrics
from ..tasks.samples import Samples
from ._algebra import LEAST_SLACK, centre, is_wide, scatter, sizes, whitening
from .learner import Blockwise
from .method import built_in, growth_of

_ABSENT = -1e30  # The log prior of a class that the sample lacks.
_RIDGE = 1e-3  # Share of each input's variance that makes a borrowed covariance invertible.


class _ClassSummary:
    """Class counts and means, with inputs measured from the sample's mean."""

    def __init__(self, samples: Samples) -> None:
        self.origin, self.X = centre(samples.X)
        self.member = (samples.y[:, None] == np.arange(samples.classes)[:, None]).astype(float)
        self.n = samples.y.shape[1]
        self.counts = self.member.sum(2)
        self.means = self.member @ self.X / np.maximum(self.counts, 1)[..., None]
        self.size = sizes(self.X)
        self.residuals = self.X - self.member.swapaxes(1, 2) @ self.means


def _log_prior(counts: Array) -> Array:
    return np.where(counts > 0, np.log(np.maximum(counts, 1)), _ABSENT)


def _capacity(samples: Samples, degree: int) -> dict[str, float]:
    """The growth bound of a polynomial's sign, which shatters as many points as it has terms."""
    return growth_of(comb(samples.X.shape[2] + degree, degree), samples)


def _leave_one_out(samples: Samples) -> tuple[Array, Array]:
    """Leave-one-out predictions, and a mask of the rows that need a real refit instead.

    Taking out a row changes the pooled scatter by rank one (Sherman and Morrison).
    """
    classes = _ClassSummary(samples)
    factor, full = whitening(classes.residuals, classes.size)
    X, means, residuals = (rows @ factor for rows in (classes.X, classes.means, classes.residuals))
    own = np.take_along_axis(classes.counts, samples.y, 1)
    stretch = own / np.maximum(own - 1, 1)
    slack = 1 - stretch * (residuals * residuals).sum(2)
    refit = slack < LEAST_SLACK
    if not full.all():  # The update holds if the means lie in the span of the scatter.
        stray = classes.means - means @ (residuals.swapaxes(1, 2) @ classes.residuals)
        refit |= (np.abs(stray) > 1e-7 * classes.size[:, None]).any((1, 2))[:, None]
    scores = []
    for k in range(samples.classes):
        member = classes.member[:, k]
        gap = (X - means[:, k, None]) * np.where(member, stretch, 1)[..., None]
        update = stretch * (residuals * gap).sum(2) ** 2 / np.where(refit, 1, slack)
        distance = (classes.n - 1) * ((gap * gap).sum(2) + update)
        scores.append(_log_prior(classes.counts[:, k, None] - member) - distance / 2)
    return as_prediction(softmax(by_class(scores)), samples.probabilities), refit


@built_in(
    "fisher",
    "classification",
    home=("gaussians-equal", "twonorm"),
    learner=partial(Blockwise, shortcut=_leave_one_out, counts_rules=partial(_capacity, degree=1)),
)
def fisher(samples: Samples) -> Hyperplanes:
    """Fisher's linear rule, with the pseudo-inverse of the pooled covariance."""
    classes = _ClassSummary(samples)
    factor = whitening(classes.residuals, classes.size)[0]
    weights = classes.n * classes.means @ factor @ factor.swapaxes(1, 2)
    return _linear_rule(classes, weights, samples.probabilities)


def _linear_rule(classes: _ClassSummary, weights: Array, probabilities: bool) -> Hyperplanes:
    """`weights` are the class means times the inverse of the covariance that all share."""
    offset = (weights * (classes.means / 2 + classes.origin[:, None])).sum(2)
    return Hyperplanes(weights, _log_prior(classes.counts) - offset, probabilities)


@built_in(
    "quadratic",
    "classification",
    home=("gaussians", "gaussians-unequal", "ringnorm"),
    learner=partial(Blockwise, counts_rules=partial(_capacity, degree=2)),
)
def quadratic(samples: Samples) -> Quadrics | Hyperplanes:
    """The quadratic rule; a class with a singular covariance borrows the pooled one."""
    classes = _ClassSummary(samples)
    if is_wide(samples.X):  # Every class borrows, so the quadratic terms cancel.
        return _linear_rule(classes, _ridge_weights(classes), samples.probabilities)
    factors = []
    for k in range(samples.classes):
        factor, full = whitening(classes.residuals * classes.member[:, k, :, None], classes.size)
        factor *= np.sqrt(classes.counts[:, k, None, None])
        ridge = _RIDGE * np.eye(factor.shape[1]) * classes.size[~full, None] ** 2
        pooled = (scatter(classes.residuals[~full]) + ridge) / classes.n
        factor[~full] = np.linalg.inv(np.linalg.cholesky(pooled)).swapaxes(1, 2)
        factors.append(factor)
    stacked = np.stack(factors, 1)
    bias = _log_prior(classes.counts) + np.linalg.slogdet(stacked).logabsdet
    return Quadrics(classes.means + classes.origin[:, None], stacked, bias, samples.probabilities)


def _ridge_weights(classes: _ClassSummary) -> Array:
    """The means times the inverse of the borrowed covariance, by Woodbury's identity."""
    size = classes.size[:, None]
    rows = classes.residuals / size
    means = classes.means / size
    gram = rows @ rows.swapaxes(1, 2) + _RIDGE * np.eye(classes.n)
    along_rows = np.linalg.solve(gram, rows @ means.swapaxes(1, 2)).swapaxes(1, 2) @ rows
    return np.asarray(classes.n * (means - along_rows) / _RIDGE / size)
