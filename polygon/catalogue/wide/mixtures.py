"""Mixtures of up to six Gaussian clusters with free covariances.

The clusters' centres and covariances are free in a plane through the active inputs. Across that
plane each cluster is round, with a width of its own. Idle inputs are standard normal.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import cos, log, radians, sin, sqrt

import numpy as np

from ...tasks.arrays import Array, by_class, softmax
from ...tasks.distribution import Classification, Regression
from ...tasks.noise import normal_quantile
from ...tasks.risk import fixed_nodes
from ...tasks.space import Domain, Shape
from .common import (
    ANGLE,
    FIXED_POINTS,
    SHARE,
    Described,
    Target,
    active_inputs,
    along,
    are_notable,
    constant_trait,
    counted,
    flipped,
    label_traits,
    larger_share,
    listed,
    numbered,
    plane_of,
    target_traits,
    wide_family,
    with_bend,
)

CLUSTERS = 6
_SIGNED = Shape(-1, 1, plain=0)
_THIN = 3  # The ratio of its axes from which a cluster is called thin.


@dataclass(frozen=True)
class Cluster:
    """In the plane it is `centre + root @ z` for a standard normal z, with `root` triangular."""

    number: int
    weight: float
    centre: Array
    root: Array
    depth: float  # Its standard deviation across the plane.

    @classmethod
    def read(cls, number: int, shape: Mapping[str, float], axes: int) -> "Cluster":
        """The cluster that the parameters of this number give, in a plane of 1 or 2 axes."""
        size = shape[f"size{number}"]
        stretch = shape[f"stretch{number}"]
        long = 4.0 ** (size + stretch)  # Variances along its own axes.
        short = 4.0 ** (size - stretch)
        angle = radians(shape[f"angle{number}"])
        first = sqrt(long * cos(angle) ** 2 + short * sin(angle) ** 2)
        shear = (long - short) * cos(angle) * sin(angle) / first
        root = np.array([[first, 0], [shear, sqrt(long * short) / first]])
        return cls(
            number=number,
            weight=shape.get(f"weight{number}", 1.0),
            centre=np.array([shape[f"x{number}"], shape[f"y{number}"]])[:axes],
            root=root[:axes, :axes],
            depth=2.0 ** shape[f"depth{number}"],
        )

    def log_density(self, coordinates: Sequence[Array]) -> Array:
        """In the plane, but for a constant."""
        z = (coordinates[0] - self.centre[0]) / self.root[0, 0]
        squares = z * z
        if len(coordinates) == 2:
            z = (coordinates[1] - self.centre[1] - self.root[1, 0] * z) / self.root[1, 1]
            squares += z * z
        return np.asarray(-squares / 2 - np.log(self.root.diagonal()).sum())

    @property
    def widths(self) -> Array:
        """Its standard deviations along its own axes, the largest first."""
        return np.asarray(np.linalg.svd(self.root, compute_uv=False))

    @property
    def look(self) -> str:
        """Its shape in the plane."""
        ratio = self.widths[0] / self.widths[-1]
        if ratio < 1.5:
            return "round"
        covariance = self.root @ self.root.T
        is_slanted = abs(covariance[0, 1]) > 0.4 * sqrt(covariance.diagonal().prod())
        return ("thin" if ratio >= _THIN else "oval") + (" slanted" if is_slanted else "")


def _clusters(shape: Mapping[str, float], active: int) -> list[Cluster]:
    """Those that are present. The first two always are."""
    clusters = [Cluster.read(number, shape, min(active, 2)) for number in range(1, CLUSTERS + 1)]
    return [cluster for cluster in clusters if cluster.weight]


def _with_mass(clusters: Sequence[Cluster], mass: float) -> list[Cluster]:
    total = sum(cluster.weight for cluster in clusters)
    return [replace(cluster, weight=mass * cluster.weight / total) for cluster in clusters]


class _Mixture(Described):
    blockwise = True
    centre = 0.0
    latent = 1
    plane: Array

    def __init__(self, clusters: list[Cluster], dim: int, active: int) -> None:
        self.clusters = clusters
        self.dim = dim
        self.active = active
        self.plane = plane_of(dim, active)

    def inputs(self, u: Array) -> Array:
        chosen = np.zeros(u.shape[:-1], np.intp)
        for edge in np.cumsum([cluster.weight for cluster in self.clusters])[:-1]:
            chosen += u[..., 0] > edge
        centres = np.array([cluster.centre for cluster in self.clusters])[chosen]
        roots = np.array([cluster.root for cluster in self.clusters])[chosen]
        depths = np.array([cluster.depth for cluster in self.clusters])[chosen]

        X = normal_quantile(u[..., 1:])
        normals = along(self.plane, X)
        X[..., : self.active] *= depths[..., None]
        for axis, direction in enumerate(self.plane):
            wanted = centres[..., axis] + sum(
                roots[..., axis, j] * z for j, z in enumerate(normals)
            )
            X += (wanted - depths * normals[axis])[..., None] * direction
        return X

    def memberships(self, X: Array) -> Array:
        """The probability of each cluster, given x."""
        coordinates = along(self.plane, X)
        scores = [log(one.weight) + one.log_density(coordinates) for one in self.clusters]
        if across := self.active - len(self.plane):
            squares = sum(X[..., axis] ** 2 for axis in range(self.active))
            off_plane = squares - sum(coordinate**2 for coordinate in coordinates)
            for score, cluster in zip(scores, self.clusters, strict=True):
                score -= off_plane / (2 * cluster.depth**2) + across * log(cluster.depth)
        return softmax(by_class(scores))

    def _average(self, X: Array, values: Sequence[float]) -> Array:
        """The mean, given x, of a value that each cluster has."""
        memberships = self.memberships(X)
        return np.asarray(sum(value * memberships[..., c] for c, value in enumerate(values)))

    def _widths_traits(self) -> list[str]:
        traits = []
        if self.active > 2:
            traits.append(f"these are their shapes in a plane through {self.active} inputs")
        sizes = [cluster.widths.prod() ** (1 / len(self.plane)) for cluster in self.clusters]
        if max(sizes) >= 2 * min(sizes):
            traits.append(f"the widest is {max(sizes) / min(sizes):.0f} times the narrowest")
        depths = [cluster.depth for cluster in self.clusters]
        if self.active > 2 and max(depths) >= 1.3 * min(depths):
            traits.append(f"spreads across the plane differ {max(depths) / min(depths):.1f}-fold")
        elif self.active > 2 and max(depths) <= min(sizes) / 2:
            traits.append("they are narrower across the plane than in it")
        return traits


def _looks(clusters: Sequence[Cluster]) -> str:
    """Such as "1 round and 2 thin clusters"."""
    if len(clusters[0].centre) == 1:  # On a line, all look alike.
        return counted(len(clusters), "cluster")
    *first, (look, count) = Counter(cluster.look for cluster in clusters).items()
    phrases = [f"{number} {other}" for other, number in first]
    return listed([*phrases, counted(count, f"{look} cluster")])


class MixtureClasses(_Mixture, Classification):
    """The odd clusters are class 0, and the even ones class 1."""

    def __init__(self, dim: int, shape: Mapping[str, float]) -> None:
        active = active_inputs(dim, shape["idle"])
        clusters = _clusters(shape, active)
        self.share = larger_share(shape["imbalance"])
        self.flip = shape["noise"]
        self.odd = _with_mass([one for one in clusters if one.number % 2], self.share)
        self.even = _with_mass([one for one in clusters if not one.number % 2], 1 - self.share)
        super().__init__(self.odd + self.even, dim, active)

    def posterior(self, X: Array) -> Array:
        labels = [0] * len(self.odd) + [1] * len(self.even)
        return flipped(np.minimum(self._average(X, labels), 1), self.flip)

    def traits(self) -> list[str]:
        shape = f"Gaussian classes of {_looks(self.odd)} against {_looks(self.even)}"
        return [shape, *self._widths_traits(), *label_traits(self.flip, self.share)]


class MixtureMean(_Mixture, Regression):
    """The mean of y is a slope along the plane, plus the level of the cluster that x is in."""

    def __init__(self, dim: int, shape: Mapping[str, float]) -> None:
        active = active_inputs(dim, shape["idle"])
        super().__init__(_with_mass(_clusters(shape, active), 1), dim, active)
        self.levels = [4 * shape[f"level{cluster.number}"] for cluster in self.clusters]
        self.slopes = shape["slope_x"], shape["slope_y"]
        nodes, _ = fixed_nodes(self, FIXED_POINTS)
        self.target = Target(self._shape(nodes), shape["noise"], shape["imbalance"])
        self.sd = self.target.sd

    def mean(self, X: Array) -> Array:
        return self.target(self._shape(X))

    def _shape(self, X: Array) -> Array:
        values = self._average(X, self.levels)
        for slope, coordinate in zip(self.slopes, along(self.plane, X), strict=False):
            values = values + slope * coordinate
        return values

    def traits(self) -> list[str]:
        inputs = f"on Gaussian inputs in {_looks(self.clusters)}"
        if self.target.is_constant:
            return [f"{constant_trait(self.target)}, {inputs}", *self._widths_traits()]
        nodes, _ = fixed_nodes(self, FIXED_POINTS)
        levels = self._average(nodes, self.levels)
        trend = self._shape(nodes) - levels
        names = ["a linear trend", "a level for each cluster"]
        shape = with_bend(listed(list(compress(names, are_notable([trend, levels])))), self.target)
        return [f"{shape}, {inputs}", *self._widths_traits(), *target_traits(self.target)]


def _space(**further: Domain) -> dict[str, Domain]:
    """Plain, it is two round clusters side by side. Sizes are logarithms to base 2."""
    space: dict[str, Domain] = {}
    for number in range(1, CLUSTERS + 1):
        if number > 2:
            space |= numbered(number, weight=SHARE)
        space |= numbered(
            number,
            x=Shape(-4, 4, plain={1: -1, 2: 1}.get(number, 0)),
            y=Shape(-4, 4, plain=0),
            size=Shape(-3, 1, plain=0),
            stretch=Shape(-2, 2, plain=0),
            angle=ANGLE,
            depth=Shape(-3, 1, plain=0),
            **further,
        )
    return space


@wide_family("wide-mixture", "classification", _space())
def wide_mixture(dim: int = 2, **shape: float) -> MixtureClasses:
    """Two classes of up to three Gaussian clusters each, with free covariances."""
    return MixtureClasses(dim, shape)


@wide_family(
    "wide-clusters",
    "regression",
    {"slope_x": Shape(-1, 1, plain=1), "slope_y": _SIGNED, **_space(level=_SIGNED)},
)
def wide_clusters(dim: int = 2, **shape: float) -> MixtureMean:
    """A linear trend, and a level for each of up to six Gaussian clusters of inputs."""
    return MixtureMean(dim, shape)
