"""What all wide families share: noise, idle inputs and imbalance, and the words for them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from ...registry import UNITS
from ...tasks.arrays import Array
from ...tasks.distribution import Distribution
from ...tasks.space import Domain, Integer, Shape
from .. import F, built_in

FIXED_POINTS = 1024  # Of the net on which a family takes the moments and quantiles of its shape.
SHARE = Shape(0, 1, plain=0)
ANGLE = Shape(-90, 90, plain=0)  # In degrees.
_NOISE = {"classification": Shape(0, 0.4, plain=0), "regression": Shape(0, 0.8, plain=0)}
_LARGEST_CLASS = 0.9  # Its share at imbalance 1.
_DIM = Integer(1, 2000)
_NOTABLE = 0.03  # The share of a shape's variance from which a part of it is mentioned.
_SKEWED = 0.75  # The skewness of y from which it is mentioned,
_EXTREME = 2  # and that of a y which takes one of two values 15% of the time.


def wide_family(name: str, kind: str, shape: Mapping[str, Domain]) -> Callable[[F], F]:
    """Register a family with the parameters of its shape, and those that all of them have."""
    space = {"noise": _NOISE[kind], "idle": SHARE, "imbalance": SHARE, **shape}

    def add(family: F) -> F:
        built_in(name, kind, space, dim=_DIM)(family)
        UNITS.unlisted[name] = UNITS.built_in.pop(name)
        return family

    return add


def numbered(number: int, **axes: Domain) -> dict[str, Domain]:
    """The parameters of one part of a shape. A search resets those of one number together."""
    return {f"{name}{number}": axis for name, axis in axes.items()}


def active_inputs(dim: int, idle: float) -> int:
    """How many of the first inputs bear on y. At least one does."""
    return dim - round(idle * (dim - 1))


def larger_share(imbalance: float) -> float:
    return 0.5 + (_LARGEST_CLASS - 0.5) * imbalance


def flipped(probability: Array, noise: float) -> Array:
    """P(y = 1) once each label has been flipped with probability `noise`."""
    return noise + (1 - 2 * noise) * probability


def plane_of(dim: int, active: int) -> Array:
    """Orthonormal rows, along the sums of the odd and of the even active inputs.

    With one active input there is one row.
    """
    plane = np.zeros((min(active, 2), dim))
    for row in range(len(plane)):
        plane[row, row:active:2] = 1
    return np.asarray(plane / np.sqrt(plane.sum(1, keepdims=True)))


def along(plane: Array, X: Array) -> list[Array]:
    """The coordinates of X in a plane. They are summed input by input, so no BLAS changes a bit."""
    return [
        np.asarray(sum(row[axis] * X[..., axis] for axis in np.flatnonzero(row))) for row in plane
    ]


@dataclass(frozen=True)
class Standard:
    """Takes a quantity to mean 0 and variance 1, or to 0 if it is constant."""

    mean: float
    factor: float

    @classmethod
    def of(cls, values: Array, weights: Array | None = None) -> "Standard":
        mean = float(np.average(values, weights=weights))
        sd = sqrt(np.average((values - mean) ** 2, weights=weights))
        return cls(mean, 1 / sd if sd > 1e-9 else 0.0)

    def __call__(self, values: Array) -> Array:
        return (values - self.mean) * self.factor


class Target:
    """Turns a shape into the mean of a y of variance 1, so that no margin is won by scaling.

    `noise` is the share of that variance which x leaves unexplained. With `imbalance`, the low
    values are pressed together, and the high ones become rare extremes.
    """

    def __init__(
        self, values: Array, noise: float, imbalance: float, weights: Array | None = None
    ) -> None:
        self.imbalance = imbalance
        self.sd = sqrt(noise)
        self._signal = sqrt(1 - noise)
        self._values = values
        self._weights = weights
        self._before = Standard.of(values, weights)
        self._after = Standard.of(self._skewed(values), weights)

    def __call__(self, values: Array) -> Array:
        return self._signal * self._after(self._skewed(values))

    @property
    def is_constant(self) -> bool:
        return not self._before.factor

    @property
    def skewness(self) -> float:
        """Of y, to whose third moment the noise adds nothing."""
        return float(np.average(self(self._values) ** 3, weights=self._weights))

    @property
    def is_bent(self) -> bool:
        """Whether a notable share of the mean's variance is not linear in the shape."""
        products = self._before(self._values) * self._after(self._skewed(self._values))
        correlation = float(np.average(products, weights=self._weights))
        return 1 - correlation**2 >= _NOTABLE

    def _skewed(self, values: Array) -> Array:
        z = self._before(values)
        if not self.imbalance:
            return z
        return np.asarray((1 - self.imbalance) * z + self.imbalance * np.logaddexp(0, 4 * (z - 1)))


class Described(Distribution, ABC):
    """A distribution that can say in words what marks it out."""

    active: int  # The inputs that bear on y.
    plane: Array | None = None  # Where its shape lies, if not along two of the inputs.

    @abstractmethod
    def traits(self) -> list[str]:
        """Its shape, and then its noise and imbalance, in a phrase each."""

    def inputs_used(self) -> int:
        """How many inputs the shape makes use of. It need not use all the active ones."""
        return self.active

    def sentence(self) -> str:
        traits = self.traits()
        used = self.inputs_used()
        if 0 < used < self.dim:
            idle = self.dim - used
            traits.append(f"{idle} of {self.dim} inputs idle")
        text = "; ".join(traits)
        return f"{text[0].upper()}{text[1:]}."


def label_traits(noise: float, share: float) -> list[str]:
    """Words for flipped labels, and for the `share` of one class before they are flipped."""
    traits = [f"{noise:.0%} of labels flipped" if noise else "no flipped labels"]
    larger = round(100 * (noise + (1 - 2 * noise) * max(share, 1 - share)))
    if larger >= 55:
        traits.append(f"classes {larger}:{100 - larger}")
    return traits


def target_traits(target: Target) -> list[str]:
    """Words for the noise and the skewness of a y whose mean is not constant."""
    traits = [f"noise is {target.sd**2:.0%} of the variance of y" if target.sd else "no noise"]
    skewness = abs(target.skewness)
    if skewness >= _SKEWED:
        traits.append("y has rare extremes" if skewness >= _EXTREME else "y is skewed")
    return traits


def constant_trait(target: Target) -> str:
    return "y is pure noise about 0" if target.sd else "y is always 0"


def with_bend(shape: str, target: Target) -> str:
    return f"{shape}, bent to be steeper at one end" if target.is_bent else shape


def are_notable(parts: Sequence[Array]) -> list[bool]:
    """Which parts of a sum are worth a mention, from their values on the same nodes."""
    variances = [float(part.var()) for part in parts]
    return [variance > _NOTABLE * sum(variances) for variance in variances]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(phrases: Sequence[str]) -> str:
    if len(phrases) < 2:
        return "".join(phrases)
    return f"{', '.join(phrases[:-1])} and {phrases[-1]}"
