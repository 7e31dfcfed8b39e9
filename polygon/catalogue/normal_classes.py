"""Units whose classes are Gaussian, or mixtures of Gaussians."""

from math import sqrt

import numpy as np

from ..tasks import Classification, GaussianMixture, Integer, Real
from ..tasks.arrays import Array, by_class, softmax
from ..tasks.gaussians import rotation_to
from ..tasks.noise import normal_quantile
from ..tasks.unit import DIM
from . import built_in

_SEPARATION = Real(0, 5)
_SIGNAL = Real(0, 2)


def _opposite_means(separation: float, dim: int, informative: int | None = None) -> Array:
    """Two means, opposite one another on the diagonal of the first inputs."""
    direction = np.where(np.arange(dim) < (informative or dim), 1.0, 0.0)
    return np.outer([-0.5, 0.5], direction * separation / sqrt(direction.sum()))


@built_in(
    "gaussians", "classification", {"separation": Real(0, 4), "difference": Real(0, 1)}, dim=DIM
)
def gaussians(separation: float, difference: float, dim: int = 10) -> GaussianMixture:
    """Covariances I and (1 + difference) I: when a linear rule beats the quadratic one.

    Args:
        separation: The distance between the class means, in standard deviations.
        difference: By what share the second class's variance exceeds the first's.
    """
    return GaussianMixture(_opposite_means(separation, dim), sds=[1, sqrt(1 + difference)])


@built_in(
    "gaussians-equal",
    "classification",
    {"separation": _SEPARATION},
    correlation=Real(0, 0.99),
    classes=Integer(2, 20),
)
def gaussians_equal(
    separation: float, dim: int = 10, correlation: float = 0.7, classes: int = 2
) -> GaussianMixture:
    """One correlated covariance for all classes: an oblique linear boundary.

    The whitened means lie on a regular polygon whose side is the separation.

    Args:
        separation: The Mahalanobis distance between neighbouring class means.
        correlation: Between any two inputs.
    """
    angles = 2 * np.pi * np.arange(classes) / classes
    plane = np.array([(-1.0) ** np.arange(dim), np.ones(dim)])
    basis = np.linalg.qr(plane.T).Q.T
    corners = np.column_stack([np.cos(angles), np.sin(angles)])[:, : len(basis)]
    radius = separation / (2 * np.sin(np.pi / classes))
    mixing = np.linalg.cholesky((1 - correlation) * np.eye(dim) + correlation)
    return GaussianMixture(radius * corners @ basis, mixing=mixing)


@built_in(
    "gaussians-unequal", "classification", {"separation": _SEPARATION}, ratio=Real(1, 100), dim=DIM
)
def gaussians_unequal(separation: float, dim: int = 10, ratio: float = 1.5) -> GaussianMixture:
    """Covariances I and ratio * I: a curved boundary that takes many rows to learn.

    Args:
        separation: The distance between the class means, in standard deviations.
        ratio: The second class's variance over the first's.
    """
    return GaussianMixture(_opposite_means(separation, dim), sds=[1, sqrt(ratio)])


@built_in("twonorm", "classification", {"signal": _SIGNAL}, n=300, dim=DIM)
def twonorm(signal: float, dim: int = 20) -> GaussianMixture:
    """Breiman's twonorm at signal 1: a little signal in every input.

    Args:
        signal: The distance between the class means, as a multiple of the published one.
    """
    return GaussianMixture(_opposite_means(4 * signal, dim))


@built_in("threenorm", "classification", {"signal": _SIGNAL}, n=300, dim=Integer(2, 200))
def threenorm(signal: float, dim: int = 20) -> GaussianMixture:
    """Breiman's threenorm at signal 1: a class in two parts, with the other between them.

    Args:
        signal: The distance between the three means, as a multiple of the published one.
    """
    a = np.full(dim, 2 * signal / sqrt(dim))
    means = np.array([a, -a, a * (-1) ** np.arange(dim)])
    return GaussianMixture(means, weights=[1, 1, 2], labels=[0, 0, 1])


@built_in("ringnorm", "classification", {"sd": Real(1, 3)}, n=300, shift=Real(0, 10), dim=DIM)
def ringnorm(sd: float, dim: int = 20, shift: float = 1.0) -> GaussianMixture:
    """Breiman's ringnorm at sd 2: one class inside the other.

    Args:
        sd: The standard deviation of the outer class. The inner one's is 1.
        shift: The distance between the class means.
    """
    return GaussianMixture([np.zeros(dim), np.full(dim, shift / sqrt(dim))], sds=[sd, 1])


@built_in(
    "sparse-signal",
    "classification",
    {"separation": _SEPARATION},
    informative=Integer(1, 200),
    dim=DIM,
)
def sparse_signal(separation: float, dim: int = 30, informative: int = 2) -> GaussianMixture:
    """Two inputs that matter among many that do not: distraction by irrelevant inputs.

    Args:
        separation: The distance between the class means, in standard deviations.
        informative: How many inputs matter.
    """
    return GaussianMixture(_opposite_means(separation, dim, informative))


@built_in(
    "imbalance", "classification", {"minority": Real(0.02, 0.5)}, separation=Real(0, 10), dim=DIM
)
def imbalance(minority: float, dim: int = 5, separation: float = 2.0) -> GaussianMixture:
    """A rare class: learning from a few examples of it, or none.

    Args:
        minority: The share of the rare class.
        separation: The distance between the class means, in standard deviations.
    """
    return GaussianMixture(_opposite_means(separation, dim), weights=[1 - minority, minority])


class Waveform(Classification):
    """Each class mixes two of three triangular waves in a uniform proportion, plus noise."""

    dim = 21
    classes = 3
    latent = 1
    centre = 0.0
    blockwise = True

    def __init__(self, noise: float) -> None:
        waves = np.maximum(6 - np.abs(np.arange(1, 22) - np.array([[11], [15], [7]])), 0.0)
        self.noise = noise
        self.start = waves[[0, 0, 1]]
        self.step = waves[[1, 2, 2]] - self.start
        self._rotation = rotation_to(self.step)

    def inputs(self, u: Array) -> Array:
        mix, label = np.modf(3 * u[..., 0])
        k = np.minimum(label.astype(np.intp), 2)
        noise = self.noise * normal_quantile(u[..., 1:]) @ self._rotation.T
        return np.asarray(self.start[k] + mix[..., None] * self.step[k] + noise)

    def posterior(self, X: Array) -> Array:
        """A Gaussian across each class's segment, and its integral along it."""
        from scipy.special import log_ndtr

        scores = []
        for start, step in zip(self.start, self.step, strict=True):
            gap = (X - start) / self.noise
            length = np.linalg.norm(step) / self.noise
            along = (gap * step).sum(-1) / np.linalg.norm(step)
            near = np.minimum(along, length - along)  # By symmetry; this tail keeps its digits.
            inner = log_ndtr(near)
            outer = log_ndtr(near - length)
            mass = inner + np.log1p(-np.exp(outer - inner))
            scores.append(mass - np.log(length) - ((gap * gap).sum(-1) - along**2) / 2)
        return softmax(by_class(scores))


@built_in("waveform", "classification", {"noise": Real(0.5, 3)}, n=300, fixed_classes=3)
def waveform(noise: float) -> Waveform:
    """The CART book's waveform at noise 1: three overlapping classes in correlated inputs.

    Args:
        noise: The standard deviation of the noise in each input.
    """
    return Waveform(noise)
