"""Units with a curved boundary between the classes, and labels flipped at a fixed rate."""

from collections.abc import Callable

import numpy as np

from ..tasks import Classification, Integer, Real
from ..tasks.arrays import Array, one_hot
from ..tasks.losses import Loss
from ..tasks.noise import normal_quantile
from . import built_in


class Boundary(Classification):
    """`side(x)` is the class of a standard normal or uniform x, wrong with probability `flip`."""

    blockwise = True

    def __init__(
        self, side: Callable[[Array], Array], dim: int, classes: int, flip: float, normal: bool
    ) -> None:
        self.side = side
        self.dim = dim
        self.classes = classes
        self.normal = normal
        self.flip = flip
        self.centre = 0.0 if normal else 0.5

    def inputs(self, u: Array) -> Array:
        return normal_quantile(u) if self.normal else u

    def posterior(self, X: Array) -> Array:
        return self._posterior_given(self.side(X))

    def bayes_risk(self, loss: Loss) -> float:
        return float(loss.least(self._posterior_given(np.zeros(1, np.intp)))[0])

    def _posterior_given(self, labels: Array) -> Array:
        wrong = self.flip / (self.classes - 1)
        return np.asarray(one_hot(labels, self.classes) * (1 - self.flip - wrong) + wrong)


@built_in("spheres", "classification", {"noise": Real(0, 0.5)}, n=200, classes=Integer(2, 20))
def spheres(noise: float, dim: int = 10, classes: int = 2) -> Boundary:
    """Hastie's nested spheres at noise 0: a boundary with no linear part.

    Args:
        noise: The share of labels that are wrong.
    """
    from scipy.special import chdtri

    edges = chdtri(dim, 1 - np.arange(1, classes) / classes)

    def shell(X: Array) -> Array:
        return np.asarray(edges.searchsorted((X * X).sum(-1)))

    return Boundary(shell, dim, classes, noise, normal=True)


@built_in(
    "smooth-boundary",
    "classification",
    {"frequency": Real(0.25, 2.25)},
    n=200,
    noise=Real(0, 0.5),
    variant=Integer(0, 10**6),
)
def smooth_boundary(
    frequency: float, dim: int = 2, noise: float = 0.1, variant: int = 0
) -> Boundary:
    """The sign of a random sum of waves: a smooth boundary that winds more and more.

    Args:
        frequency: The waves' typical number of cycles across the cube.
        noise: The share of labels that are flipped.
        variant: The seed of its shape.
    """
    rng = np.random.default_rng(variant)
    waves = rng.normal(size=(dim, 8)) * 2 * np.pi * frequency / np.sqrt(dim)
    phases = rng.uniform(0, 2 * np.pi, 8)

    def side(X: Array) -> Array:
        # Measured from its value at the centre, so the boundary always crosses the cube.
        return np.asarray(np.cos((X - 0.5) @ waves + phases).sum(-1) > np.cos(phases).sum())

    return Boundary(side, dim, 2, noise, normal=False)
