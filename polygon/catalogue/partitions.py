"""Units that are constant on the parts of a partition."""

from itertools import product

import numpy as np

from ..tasks import Cells, Choice, Integer, PiecewiseClasses, PiecewiseMean, Real, Regions
from . import built_in

_NOISE = Real(0, 0.5)
_CELLS = Integer(2, 10_000)
_SEED = Integer(0, 10**6)
_LEAVES = Integer(2, 64)


def _corner(dim: int, volume: float) -> Regions:
    """A cube of the given volume at the origin, and the rest."""
    return Regions(np.zeros((1, dim)), np.full((1, dim), volume ** (1 / dim)))


@built_in("model-a", "classification", {"leg": Choice((1, 2)), "t": Real(0, 1)}, v0=Real(0, 1))
def model_a(leg: int, t: float, dim: int = 2, v0: float = 0.83) -> PiecewiseClasses:
    """A noisy cube in a pure class: overfitting to local noise.

    Nedel'ko 2013. On leg 1 the cube has volume v0 and P(y = 1) = t / 2 in it; on leg 2 it has
    volume t and is pure noise.

    Args:
        leg: 1 varies the noise in the cube, and 2 its volume.
        t: On leg 1, twice P(y = 1) in the cube. On leg 2, its volume.
        v0: The cube's volume on leg 1.
    """
    if leg == 1:
        return PiecewiseClasses(_corner(dim, v0), [t / 2, 1])
    return PiecewiseClasses(_corner(dim, t), [0.5, 1])


@built_in("model-b", "classification", {"g": _NOISE})
def model_b(g: float, dim: int = 2) -> PiecewiseClasses:
    """A cube of half the volume, labels flipped at rate g: finding a corner in even noise.

    Args:
        g: The share of labels that are flipped, and so the Bayes risk.
    """
    return PiecewiseClasses(_corner(dim, 0.5), [g, 1 - g])


@built_in("cells", "classification", {"p": _NOISE}, n=20, k=_CELLS)
def cells(p: float, k: int = 10) -> Cells:
    """k equally likely cells, each with its own majority: learning with no smoothness.

    Args:
        p: The share of the minority in each cell.
        k: The number of cells.
    """
    return Cells(np.full(k, 1 / k), np.full(k, p))


@built_in("histogram-worst", "classification", {"t": Real(0, 1)}, n=200, k=_CELLS)
def histogram_worst(t: float, n: int, k: int = 50) -> Cells:
    """Small noisy cells beside a clean one: the most optimistic training error.

    Nedel'ko 2013. Up to t = 0.5 the k - 1 small cells have mass 1 / n and noise t; then they
    are pure noise and grow to 1 / k.

    Args:
        t: Up to 0.5, the noise in the small cells. From there on, they grow.
        k: The number of cells.
    """
    mass = np.interp(t, [0.5, 1], [1 / max(n, k), 1 / k])
    masses = np.append(np.full(k - 1, mass), 1 - (k - 1) * mass)
    noise = np.append(np.full(k - 1, min(t, 0.5)), 0)
    return Cells(masses, noise)


@built_in(
    "random-tree",
    "classification",
    {"noise": Real(0, 1)},
    leaves=_LEAVES,
    classes=Integer(2, 20),
    variant=_SEED,
)
def random_tree(
    noise: float, dim: int = 4, leaves: int = 6, classes: int = 2, variant: int = 0
) -> PiecewiseClasses:
    """The leaves of a random tree, a share `noise` of labels random: axis-parallel edges.

    Args:
        noise: The share of labels that are drawn at random.
        variant: The seed of its shape.
    """
    labels = np.random.default_rng(variant).permutation(leaves) % classes
    posterior = (1 - noise) * np.eye(classes)[labels] + noise / classes
    return PiecewiseClasses(Regions.random_tree(dim, leaves, variant), posterior)


@built_in(
    "checkerboard",
    "classification",
    {"squares": Integer(2, 6)},
    n=200,
    dim=Integer(2, 200),
    noise=_NOISE,
)
def checkerboard(squares: int, dim: int = 2, noise: float = 0.1) -> PiecewiseClasses:
    """A checkerboard on two inputs: interactions that no single input shows.

    Args:
        squares: The number of squares along a side.
        noise: The share of labels that are flipped.
    """
    dark = np.array([at for at in product(range(squares), repeat=2) if sum(at) % 2])
    lower = np.zeros((len(dark), dim))
    upper = np.ones((len(dark), dim))
    lower[:, :2] = dark / squares
    upper[:, :2] = (dark + 1) / squares
    return PiecewiseClasses(Regions(lower, upper), np.append(np.full(len(dark), 1 - noise), noise))


@built_in("piecewise", "regression", {"noise": Real(0, 1)}, scale=2, leaves=_LEAVES, variant=_SEED)
def piecewise(noise: float, dim: int = 4, leaves: int = 6, variant: int = 0) -> PiecewiseMean:
    """A constant on each leaf of a random tree: jumps that smooth rules blur.

    Args:
        noise: The standard deviation of the noise in y.
        variant: The seed of its shape.
    """
    levels = np.random.default_rng(variant).permutation(np.linspace(-1.5, 1.5, leaves))
    return PiecewiseMean(Regions.random_tree(dim, leaves, variant), levels, noise)
