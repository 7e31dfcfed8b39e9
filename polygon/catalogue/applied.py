"""Units of the kinds that applied simulation studies use: rare events, gaps and shift."""

from itertools import product
from math import sqrt

import numpy as np

from ..tasks import Classification, Integer, Real
from ..tasks.arrays import Array, by_class
from ..tasks.layout import CATEGORY, Input, Layout
from ..tasks.losses import Loss
from ..tasks.noise import normal_cdf, normal_quantile
from ..tasks.streams import Stream
from . import built_in

_SIGNAL = Real(0, 20)
_NODES = 2**16  # Of an integral over one normal variable.
_FARTHEST = 8.0


def _expit(log_odds: Array) -> Array:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def _normal_grid() -> tuple[Array, Array]:
    """Evenly spaced values of a standard normal variable, and their weights."""
    values = np.linspace(-_FARTHEST, _FARTHEST, _NODES)
    density = np.exp(-(values**2) / 2)
    return values, density / density.sum()


def _least_risk(loss: Loss, intercept: float, signal: float) -> float:
    """The Bayes risk where the log odds are normal."""
    values, weights = _normal_grid()
    chance = _expit(intercept + signal * values)
    return float((loss.least(by_class([1 - chance, chance])) * weights).sum())


def _intercept_for(rate: float, signal: float) -> float:
    from scipy.optimize import brentq

    values, weights = _normal_grid()

    def gap(intercept: float) -> float:
        return float((_expit(intercept + signal * values) * weights).sum()) - rate

    return float(brentq(gap, -100, 100))


class LogisticModel(Classification):
    """Normal inputs with correlation^|i - j|; the first `informative` have one coefficient."""

    blockwise = True
    centre = 0.0

    def __init__(
        self, dim: int, rate: float, correlation: float, signal: float, informative: int
    ) -> None:
        self.dim = dim
        self.correlation = correlation
        self.signal = signal
        self.informative = min(informative, dim)
        places = np.arange(self.informative)
        variance = (correlation ** np.abs(np.subtract.outer(places, places))).sum()
        self.coefficient = signal / sqrt(variance)
        self.intercept = _intercept_for(rate, signal)

    def inputs(self, u: Array) -> Array:
        X = normal_quantile(u)
        fresh = sqrt(1 - self.correlation**2)
        for column in range(1, self.dim):
            X[..., column] = self.correlation * X[..., column - 1] + fresh * X[..., column]
        return X

    def posterior(self, X: Array) -> Array:
        return _expit(self.intercept + self.coefficient * X[..., : self.informative].sum(-1))

    def bayes_risk(self, loss: Loss) -> float:
        return _least_risk(loss, self.intercept, self.signal)


@built_in(
    "logistic-model",
    "classification",
    {"rate": Real(0.05, 0.5), "ratio": Real(0.02, 2, log=True)},
    correlation=Real(0, 0.99),
    signal=_SIGNAL,
    informative=Integer(1, 200),
)
def logistic_model(
    rate: float,
    ratio: float,
    n: int,
    correlation: float = 0.5,
    signal: float = 2.0,
    informative: int = 5,
) -> LogisticModel:
    """Logistic regression on ratio * n correlated inputs: few events for each coefficient.

    Args:
        rate: The share of events.
        ratio: The number of inputs over n.
        correlation: Between neighbouring inputs.
        signal: The standard deviation of the log odds.
        informative: How many coefficients are not zero.
    """
    return LogisticModel(max(round(ratio * n), 1), rate, correlation, signal, informative)


class MixedInputs(Classification):
    """A probit model of four normal numbers and two categories, each missing at random.

    The posterior is that of y given the inputs that are left.
    """

    slopes = np.array([1.5, -1.0, 0.5, 0.0])
    effects = np.array([[-1.0, 1.5, -0.5], [0.5, -1.0, 0.5]])  # Of each category's levels.
    dim = 6
    latent = 6  # These decide the gaps.
    blockwise = True
    centre = np.array([0, 0, 0, 0, 1, 1])  # A reflection reverses the levels.
    layout = Layout(
        (
            *(Input(f"x{number}", gaps=True) for number in (1, 2, 3, 4)),
            *(Input(f"g{number}", CATEGORY, ("a", "b", "c"), gaps=True) for number in (1, 2)),
        )
    )

    def __init__(self, missing: float) -> None:
        self.missing = missing

    def inputs(self, u: Array) -> Array:
        whole = np.concatenate([normal_quantile(u[..., :4]), np.floor(3 * u[..., 4:6])], -1)
        return np.where(u[..., 6:] < self.missing, np.nan, whole)

    def posterior(self, X: Array) -> Array:
        numbers = X[..., :4]
        known = np.nansum(numbers * self.slopes, -1)
        # A missing number joins the probit's own normal noise.
        spread = np.sqrt(1 + (np.isnan(numbers) * self.slopes**2).sum(-1))
        chance = np.zeros(known.shape)
        for levels in product(range(3), repeat=2):
            weight = np.where(np.isnan(X[..., 4:]), 1 / 3, X[..., 4:] == levels).prod(-1)
            chance += weight * normal_cdf((known + self.effects[(0, 1), levels].sum()) / spread)
        return np.minimum(chance, 1)


@built_in("mixed-inputs", "classification", {"missing": Real(0, 0.5)}, n=200)
def mixed_inputs(missing: float) -> MixedInputs:
    """Numbers and categories, with a share of each missing: the cost of encoding and of gaps.

    Args:
        missing: The share of each input's values that are missing.
    """
    return MixedInputs(missing)


class ShiftedInputs(Classification):
    """The log odds are in proportion to x2 - sin(x1), which is standard normal, as is the rest.

    In training x1 has mean 0, and in the test it has mean `shift`.
    """

    blockwise = True
    centre = 0.0

    def __init__(self, dim: int, shift: float, signal: float) -> None:
        self.dim = dim
        self.shift = shift
        self.signal = signal

    def inputs(self, u: Array) -> Array:
        return self._around(self.shift, u)

    def draw(self, stream: Stream, n: int) -> tuple[Array, Array]:
        X = self._around(0.0, stream.uniforms("x", self.dim, n).swapaxes(1, 2))
        return X, self.label(X, stream.uniforms("y", n))

    def posterior(self, X: Array) -> Array:
        return _expit(self.signal * (X[..., 1] - np.sin(X[..., 0])))

    def bayes_risk(self, loss: Loss) -> float:
        return _least_risk(loss, 0.0, self.signal)

    def _around(self, mean: float, u: Array) -> Array:
        X = normal_quantile(u)
        X[..., 0] += mean
        X[..., 1] += np.sin(X[..., 0])
        return X


@built_in(
    "covariate-shift",
    "classification",
    {"shift": Real(0, 3)},
    n=200,
    dim=Integer(2, 200),
    signal=_SIGNAL,
)
def covariate_shift(shift: float, dim: int = 2, signal: float = 4.0) -> ShiftedInputs:
    """Test inputs that have moved along a curved boundary: how a rule extrapolates.

    Args:
        shift: The mean of x1 in the test. In training it is 0.
        signal: The standard deviation of the log odds.
    """
    return ShiftedInputs(dim, shift, signal)
