"""A method's margin over the best of several rivals, from paired risks on fresh samples."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf, isinf

import numpy as np

from ..records import Estimate
from ..tasks.arrays import Array
from .bounds import Values
from .tails import Tail

_ROUNDING = 1e-12  # On pure noise all rules are equal, and their last bits must not rank them.
_UNCAPPED = 0.95  # The share of differences that keep their value where a tail is open.


@dataclass(frozen=True)
class Risks:
    """One method's risks on some samples. They lie within `span` of one another."""

    x: Array
    bayes: Array | float  # Or 0, if it is not known.
    span: float
    scale: float

    @property
    def has_mean(self) -> bool:
        """Whether the range or the replicates show that the mean exists."""
        return not isinf(self.span) or Tail(self.x - self.bayes, self.scale).cleared


def differences(one: Array, other: Array, scale: float) -> Array:
    """One less the other, with 0 for what is only rounding error."""
    gaps = one - other
    return np.where(np.abs(gaps) < _ROUNDING * scale, 0.0, gaps)


def lead(own: Risks, rivals: Mapping[str, Risks], alpha: float) -> Estimate:
    """The least of the rivals' mean risks, less the method's. Each end fails with chance `alpha`.

    The lower end fails only if it fails for the truly best rival, so it pays nothing for their
    number. The upper end fails if it fails for any of them, so they share its `alpha`.
    """
    each = rivals.values()
    return Estimate(
        min(float(differences(rival.x, own.x, own.scale).mean()) for rival in each),
        min(_least_excess(rival, own, alpha) for rival in each),
        min(-_least_excess(own, rival, alpha / len(each)) for rival in each),
    )


def _least_excess(one: Risks, other: Risks, alpha: float) -> float:
    """A lower bound on the mean of one risk less the other."""
    if not other.has_mean:
        return -inf
    values = Values(differences(one.x, other.x, one.scale), -one.span, one.span, one.scale)
    if not one.has_mean:
        # Lowering values lowers their mean, and keeps a few huge ones from swamping the bound.
        values = replace(values, x=np.minimum(values.x, np.quantile(values.x, _UNCAPPED)))
    return values.lower(alpha)
