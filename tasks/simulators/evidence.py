"""Statistical tests of how a simulator behaves. Each is strict, so chance seldom trips it."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .coding import Coded

Z = 5.0  # Standard errors from which a difference counts.
_SLIGHT = 0.05  # A relative difference below this does not count, however certain it is.
_ROUNDED_ROWS = 2  # By which a generator may round the count of a class.
_TINY = 1e-12
QUERIES = 32  # The rows of a sample whose nearest neighbours are found.
_COLUMNS = 64  # The most inputs in which rows are compared.


class Description(NamedTuple):
    """What is kept of a sample."""

    rows: int
    shares: Array  # Of the classes.
    sizes: Array  # Positive numbers: spreads, shares and strengths of association, distances.
    means: Array  # Of each input and of y.
    variances: Array
    correlations: Array  # Of each input with y.
    is_sorted: bool  # By y or by an input.
    serial: Array  # The correlation of successive rows, in some inputs and in y.


class LargeCall(NamedTuple):
    whole: Description
    subsets: list[Description]  # Of n rows each.


def moments(X: Array, y: Array) -> tuple[Array, Array, Array]:
    """The means and variances of the inputs and y, and the correlation of each input with y."""
    X = _without_gaps(X)
    y = y.astype(float)
    means = np.append(X.mean(0), y.mean())
    squares = np.append(np.einsum("ij,ij->j", X, X), y @ y) / len(y)
    variances = np.maximum(squares - means**2, _TINY * squares + _TINY**2)
    correlations = (y - y.mean()) @ X / len(y) / np.sqrt(variances[:-1] * variances[-1])
    return means, variances, correlations


def _without_gaps(X: Array) -> Array:
    gaps = np.isnan(X)
    return np.where(gaps, 0.0, X) if gaps.any() else X


def few_columns(X: Array) -> Array:
    """A copy of evenly spaced inputs, without gaps."""
    return _without_gaps(X[:, :: ceil(X.shape[1] / _COLUMNS)].astype(float))


def nearest(asked: Array, known: Array, own: Array | None = None) -> tuple[Array, Array]:
    """Each asked row's nearest known row, other than its `own`, and the distance to it."""
    centre = known.mean(0)
    centred = known - centre
    scores = (centred**2).sum(1) - 2 * (asked - centre) @ centred.T
    if own is not None:
        scores[np.arange(len(asked)), own] = np.inf
    found = scores.argmin(1)
    return found, np.linalg.norm(asked - known[found], axis=1)


def y_distance(one: Array, other: Array, classes: int) -> Array:
    return np.asarray(one != other if classes else np.abs(one - other), float)


def _closeness(table: Array, y: Array, classes: int) -> list[float]:
    """How far rows are from their nearest neighbours, in the standardised inputs and in y."""
    own = np.linspace(0, len(y) - 1, min(QUERIES, len(y))).astype(int)
    found, distances = nearest(table[own], table, own)
    return [distances.mean(), distances.min(), y_distance(y[own], y[found], classes).mean()]


def describe(sample: Coded, classes: int) -> Description:
    rows = len(sample.y)
    gaps = np.isnan(sample.X)
    y = sample.y.astype(float)
    means, variances, correlations = moments(sample.X, y)
    squares = variances + means**2

    table = np.column_stack([few_columns(sample.X), y])
    steps = np.diff(table, axis=0)
    is_sorted = bool(((steps > 0).any(0) != (steps < 0).any(0)).any())
    table = (table - table.mean(0)) / (table.std(0) + _TINY)
    serial = (table[1:] * table[:-1]).sum(0) / rows

    shares = np.bincount(sample.y, minlength=classes) / rows if classes else np.empty(0)
    sizes = [squares[:-1].mean(), variances[:-1].mean(), np.exp(np.log(variances[:-1]).mean())]
    sizes += [gaps.mean(), (correlations**2).mean(), (correlations**2).max()]
    sizes += list(shares) if classes else [squares[-1], variances[-1]]
    sizes += _closeness(table[:, :-1], y, classes)
    sizes += [1 - serial[:-1].mean(), 1 - serial[:-1].max(), 1 - serial[-1]]
    if sample.truth is not None:
        sizes.append(sample.truth.var(0).sum())
        if not classes:
            sizes.append((y - sample.truth).var())
    return Description(
        rows, shares, np.array(sizes), means, variances, correlations, is_sorted, serial
    )


def are_sorted(samples: Sequence[Description]) -> bool:
    return all(sample.is_sorted for sample in samples)


def are_serial(samples: Sequence[Description]) -> bool:
    """Whether successive rows are alike, in y or in an input."""
    serial = np.array([sample.serial for sample in samples])
    error = serial.std(0, ddof=1) / np.sqrt(len(samples))
    return bool((serial.mean(0) > np.maximum(Z * error, _SLIGHT)).any())


def depends_on_n(small: Sequence[Description], large: Sequence[LargeCall]) -> bool:
    """Whether n rows of a larger call differ from a call of n rows, by a test of ranks.

    They do if the law depends on n, and if rows are dependent, as a subset thins out their ties.
    """
    if not large or _shares_differ(small, large):
        return True
    own = np.array([sample.sizes for sample in small])
    taken = np.array([[subset.sizes for subset in call.subsets] for call in large])
    below = (own < taken[:, :, None]).mean(2) + (own == taken[:, :, None]).mean(2) / 2
    ranks = below.mean(1)  # The subsets of one call are not independent, so they count as one.
    between_calls = np.maximum(ranks.var(0, ddof=1), 1 / 12 / taken.shape[1])
    error = np.sqrt(between_calls / len(large) + 1 / 12 / len(small))
    certain = np.abs(ranks.mean(0) - 0.5) > Z * error
    matters = np.abs(taken.mean((0, 1)) - own.mean(0)) > _SLIGHT * own.mean(0)
    return bool((certain & matters).any())


def _shares_differ(small: Sequence[Description], large: Sequence[LargeCall]) -> bool:
    """Whether the classes' shares in the larger calls differ by more than a count's rounding."""
    own = np.array([sample.shares for sample in small])
    whole = np.array([call.whole.shares for call in large])
    gap = np.abs(own.mean(0) - whole.mean(0))
    error = np.sqrt(own.var(0, ddof=1) / len(own) + whole.var(0, ddof=1) / len(whole))
    beyond_rounding = gap > _ROUNDED_ROWS / small[0].rows + _SLIGHT * own.mean(0)
    thins_out = whole.mean(0) < own.mean(0) / 3  # As a fixed count of one or two cases does.
    return bool(((gap > Z * error) & (beyond_rounding | thins_out)).any())


def law_varies(samples: Sequence[Description]) -> bool:
    """Whether means or correlations vary between calls by more than their rows explain."""
    rows = samples[0].rows
    within = np.mean([sample.variances for sample in samples], 0)
    means = np.array([sample.means for sample in samples]) * np.sqrt(rows / within)
    correlations = np.array([sample.correlations for sample in samples]) * np.sqrt(rows)
    for scores in (means, correlations):  # Standard normal about their mean, if the law is fixed.
        deviations = scores - scores.mean(0)
        spreads = deviations.var(0, ddof=1)
        if spreads.mean() > 2 or spreads.max() > 4 + 40 / len(samples):
            return True
        # A few large coefficients, in other places each time.
        if np.median(np.abs(deviations).max(1)) > _highest(scores.shape[1]):
            return True
    return False


def _highest(count: int) -> float:
    """What the largest of so many standard normal values usually stays well below."""
    return float(np.sqrt(2 * np.log(2 * count)) + 0.3)


def share_a_law(training: Sequence[LargeCall], test: Sequence[LargeCall]) -> bool:
    """False if the law varies with the seed, and does not vary alike in the calls of both sides."""
    if not training or not test:
        return False
    if not law_varies([call.whole for call in training]):
        return True
    one, other = (np.array([call.whole.correlations for call in side]) for side in (training, test))
    one = one - one.mean(0)
    other = other - other.mean(0)
    products = (one * other).sum(1)
    return bool(abs(products.mean()) > 3 * products.std(ddof=1) / np.sqrt(len(products)))


def fixes_class_counts(samples: Sequence[Description]) -> bool:
    """Whether the class counts vary clearly less than those of independent rows would."""
    shares = np.array([sample.shares for sample in samples])
    mean = shares.mean(0)
    independent = (mean * (1 - mean)).sum() / samples[0].rows
    return bool(shares.var(0, ddof=1).sum() < 0.7 * independent)


def truth_fits_labels(sample: Coded, classes: int) -> bool:
    """False if the labels plainly do not come from the law that is given as their truth."""
    truth = sample.truth
    assert truth is not None
    if classes:
        residuals = np.eye(classes)[sample.y] - truth
        scale = 1.0
    else:
        residuals = (sample.y - truth)[:, None]
        truth = truth[:, None]
        scale = sample.y.std()
    centred = truth - truth.mean(0)
    # Under the truth, residuals have mean zero, also when they are weighted by the truth itself.
    for terms in (residuals, residuals * centred / (centred.std(0) + _TINY)):
        gap = np.abs(terms.mean(0))
        certain = gap > 2 * Z * terms.std(0) / np.sqrt(len(terms))
        if (certain & (gap > _SLIGHT * scale)).any():
            return False
    return True
