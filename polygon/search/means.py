"""Means with their Monte Carlo standard errors, as simulation studies report them.

Unlike `bounds`, nothing here allows for outcomes that have not been seen. Whatever rests on these
must say so where it is shown.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from math import floor, inf, log2, sqrt
from typing import NamedTuple

import numpy as np

from ..tasks.arrays import Array


class Mean(NamedTuple):
    """A mean with its standard error, which is infinite if the values cannot tell it."""

    value: float
    se: float
    freedom: float  # The degrees of freedom of the standard error.

    def lower(self, alpha: float) -> float:
        """Student's bound, which the true mean is below with probability `alpha`."""
        return self.value - self._margin(alpha)

    def upper(self, alpha: float) -> float:
        return self.value + self._margin(alpha)

    def _margin(self, alpha: float) -> float:
        if self.se == inf:
            return inf
        return self.se * _student_quantile(max(floor(self.freedom), 1), alpha)

    def negated(self) -> "Mean":
        return self._replace(value=-self.value)


@cache
def _student_quantile(freedom: int, alpha: float) -> float:
    from scipy.special import stdtrit  # Slow to import, and most queries never need it.

    return -float(stdtrit(freedom, alpha))


def mean_of(values: Array) -> Mean:
    """The mean of one or more independent values."""
    count = len(values)
    with np.errstate(invalid="ignore", over="ignore"):
        value = float(values.mean())
        se = float(values.std(ddof=1)) / sqrt(count) if count > 1 else inf
    return Mean(value, se if se < inf else inf, count - 1)


def sum_of(means: Sequence[Mean], weight: float = 1.0) -> Mean:
    """The sum of independent means times a weight, with Satterthwaite's degrees of freedom."""
    value = weight * sum(mean.value for mean in means)
    variance = sum(mean.se * mean.se for mean in means)
    if variance in (0, inf):
        return Mean(value, variance, min(mean.freedom for mean in means))
    freedom = 1 / sum((mean.se**2 / variance) ** 2 / mean.freedom for mean in means)
    return Mean(value, weight * sqrt(variance), freedom + 1e-9)  # So as not to round down a whole.


class Sampled(NamedTuple):
    """Values, each with a number that names its sample. Different samples are independent."""

    samples: Array
    values: Array

    def negated(self) -> "Sampled":
        return Sampled(self.samples, -self.values)


def sum_of_means(parts: Sequence[Sampled], weight: float = 1.0) -> Mean:
    """The sum of the means times a weight, where the parts may have samples in common.

    The error of the sum is made up of each sample's effect on all the means together.
    """
    as_if_independent = sum_of([mean_of(part.values) for part in parts], weight)
    if as_if_independent.se == inf:
        return as_if_independent
    effects = []
    for _, values in parts:
        effects.append((values - values.mean()) / sqrt(len(values) * (len(values) - 1)))
    samples, index = np.unique(np.concatenate([one.samples for one in parts]), return_inverse=True)
    by_sample = np.bincount(index, np.concatenate(effects))
    se = weight * sqrt((by_sample * by_sample).sum())
    return Mean(as_if_independent.value, se, min(as_if_independent.freedom, len(samples) - 1))


def has_positive_mean(differences: Array, alpha: float) -> bool:
    """Whether Student's test of paired differences finds their mean above 0.

    A few equal differences have a standard error of 0 by chance. So there must also be more
    positive ones than a fair coin gives in a row with probability `alpha`.
    """
    enough = np.count_nonzero(differences > 0) >= -log2(alpha)
    return bool(enough) and mean_of(differences).lower(alpha) > 0


def is_mostly_positive(differences: Array, alpha: float) -> bool:
    """The sign test, which holds even where there is no mean."""
    from scipy.special import bdtr

    negative = np.count_nonzero(differences < 0)
    untied = np.count_nonzero(differences)
    return bool(untied > 0 and bdtr(negative, untied, 0.5) < alpha)


def has_higher_peak(
    own: Mapping[str, Mean],
    other: Mapping[str, Mean],
    differences: Callable[[str], Array],
    alpha: float,
) -> bool:
    """Whether the largest of one method's true means over the points exceeds the other's.

    It does if each of the other's means is below the first's at the same point, which the paired
    `differences` there may show, or below the first's at any point. The claim is wrong only if it
    is wrong at the other's true peak, so only "any point" pays for the number of points.
    """
    if len(other) == 1 and len(own) == 1 and len(paired := differences(*other)):
        return has_positive_mean(paired, alpha)
    peak = max(mean.lower(alpha / 4 / len(own)) for mean in own.values())
    return all(
        # A standard error of 0 may be chance, so it proves nothing without the pairs.
        (mean.se > 0 and mean.upper(alpha / 4) < peak)
        or has_positive_mean(differences(point), alpha / 2)
        for point, mean in other.items()
    )
