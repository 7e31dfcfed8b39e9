"""Laws of the noise in regression. All but `Observed` are symmetric, with variance 1."""

from dataclasses import dataclass
from math import exp, lgamma, pi, sqrt
from typing import Protocol

import numpy as np

from .arrays import Array


class Noise(Protocol):
    def quantile(self, u: Array) -> Array:
        """The inverse of the distribution function."""

    def absolute(self, d: Array) -> Array:
        """E|d - noise|."""


def normal_quantile(u: Array) -> Array:
    from scipy.special import ndtri  # Only workers need scipy; a client starts without it.

    return np.asarray(ndtri(u))


def normal_cdf(z: Array | float) -> Array:
    from scipy.special import ndtr

    return np.asarray(ndtr(z))


@dataclass(frozen=True)
class Normal:
    def quantile(self, u: Array) -> Array:
        return normal_quantile(u)

    def absolute(self, d: Array) -> Array:
        return np.asarray(d * (2 * normal_cdf(d) - 1) + sqrt(2 / pi) * np.exp(-d * d / 2))


@dataclass(frozen=True)
class Uniform:
    def quantile(self, u: Array) -> Array:
        return np.asarray(sqrt(3) * (2 * u - 1))

    def absolute(self, d: Array) -> Array:
        return np.where(np.abs(d) < sqrt(3), (d * d + 3) / (2 * sqrt(3)), np.abs(d))


@dataclass(frozen=True)
class Student:
    """Student's t with `df` > 2 degrees of freedom, rescaled."""

    df: float

    def quantile(self, u: Array) -> Array:
        from scipy.special import stdtrit

        return np.asarray(stdtrit(self.df, u) * sqrt(1 - 2 / self.df))

    def absolute(self, d: Array) -> Array:
        from scipy.special import stdtr

        df = self.df
        unit = sqrt(1 - 2 / self.df)
        t = d / unit
        peak = exp(lgamma((df + 1) / 2) - lgamma(df / 2)) / sqrt(df * pi)
        tail = peak * df / (df - 1) * (1 + t * t / df) ** ((1 - df) / 2)  # E[T; T > t]
        return np.asarray(unit * (t * (2 * stdtr(df, t) - 1) + 2 * tail))


@dataclass(frozen=True)
class Observed:
    """Noise that has been drawn already: it is 1, and the spread is the residual with its sign."""

    def quantile(self, u: Array) -> Array:
        return np.ones_like(u)

    def absolute(self, d: Array) -> Array:
        return np.asarray(np.abs(d - 1))
