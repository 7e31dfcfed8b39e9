"""Smooth surfaces, and the boundaries that are their level lines, for x uniform on the cube.

A surface is a slope and a bowl over all the active inputs, plus up to five plane waves. Wave j runs
in the plane of the active inputs 2j - 1 and 2j, which start again at the first if there are fewer.
"""

from collections.abc import Mapping
from math import cos, pi, radians, sin, sqrt
from typing import NamedTuple

import numpy as np

from ...tasks.arrays import Array
from ...tasks.distribution import Classification, Regression
from ...tasks.noise import normal_cdf
from ...tasks.risk import fixed_nodes
from ...tasks.space import Domain, Shape
from .common import (
    ANGLE,
    FIXED_POINTS,
    SHARE,
    Described,
    Standard,
    Target,
    active_inputs,
    along,
    counted,
    flipped,
    label_traits,
    larger_share,
    listed,
    numbered,
    plane_of,
    target_traits,
    wide_family,
)

WAVES = 5
_NOTABLE = 0.03  # The share of a surface's variance from which a part of it is mentioned.


class _Wave(NamedTuple):
    height: float
    cycles: float  # Over a length of 1.
    angle: float
    phase: float
    axes: tuple[int, int]

    def __call__(self, centred: Array) -> Array:
        first, second = self.axes
        distance = cos(self.angle) * centred[..., first] + sin(self.angle) * centred[..., second]
        return np.asarray(self.height * np.sin(2 * pi * (self.cycles * distance + self.phase)))


class _Surface(Described):
    blockwise = True

    def __init__(self, dim: int, shape: Mapping[str, float]) -> None:
        self.dim = dim
        self.active = active_inputs(dim, shape["idle"])
        self.slope = shape["slope"]
        self.angle = radians(shape["angle"]) if self.active > 1 else 0.0
        self.bowl = shape["bowl"]
        self.waves = [
            _Wave(
                height=3 * shape[f"height{number}"] ** 2,  # So that small ones are easy to find.
                cycles=shape[f"cycles{number}"],
                angle=radians(shape[f"angle{number}"]),
                phase=shape[f"phase{number}"],
                axes=((2 * number - 2) % self.active, (2 * number - 1) % self.active),
            )
            for number in range(1, WAVES + 1)
            if shape[f"height{number}"]
        ]
        self._sums = plane_of(dim, self.active)
        if self._share_of(self.slope**2) > 0.5:
            self.plane = self._sums

    def surface(self, X: Array) -> Array:
        """The slope and the bowl each have variance 1 before they are weighted."""
        centred = X - 0.5
        directions = cos(self.angle), sin(self.angle)
        coordinates = along(self._sums, centred)
        line = sum(part * value for part, value in zip(directions, coordinates, strict=False))
        values = np.asarray(self.slope * sqrt(12) * line)
        if self.bowl:
            squares = sum(centred[..., axis] ** 2 for axis in range(self.active))
            values += self.bowl * sqrt(180 / self.active) * squares
        for wave in self.waves:
            values += wave(centred)
        return values

    def _at_fixed_nodes(self) -> Array:
        nodes, _ = fixed_nodes(self, FIXED_POINTS)
        return self.surface(nodes)

    def _share_of(self, variance: float) -> float:
        """Roughly what share of the surface's variance this is."""
        total = self.slope**2 + self.bowl**2 + sum(wave.height**2 / 2 for wave in self.waves)
        return variance / total if total else 0.0

    def _parts(self) -> str:
        parts = []
        if self._share_of(self.slope**2) >= _NOTABLE:
            is_slanted = self.active > 2 or abs(sin(2 * self.angle)) > 0.4
            parts.append("a slanted slope" if is_slanted else "a slope along one input")
        if self._share_of(self.bowl**2) >= _NOTABLE:
            parts.append("a round bowl")
        waves = [wave for wave in self.waves if self._share_of(wave.height**2 / 2) >= _NOTABLE]
        if waves:
            most = "up to " if len(waves) > 1 else ""
            cycles = max(wave.cycles for wave in waves)
            parts.append(f"{counted(len(waves), 'wave')} of {most}{cycles:g} cycles")
        return listed(parts) or "nothing but a constant"


class SurfaceClasses(_Surface, Classification):
    """Class 1 is where the surface, plus a normal error of `blur` times its spread, is high."""

    def __init__(self, dim: int, shape: Mapping[str, float]) -> None:
        super().__init__(dim, shape)
        self.flip = shape["noise"]
        self.blur = shape["blur"]
        values = self._at_fixed_nodes()
        self._standard = Standard.of(values)
        heights = self._standard(values)
        self._level = float(np.quantile(heights, larger_share(shape["imbalance"])))
        self.share = float(self._above(heights).mean())

    def posterior(self, X: Array) -> Array:
        return flipped(self._above(self._standard(self.surface(X))), self.flip)

    def _above(self, heights: Array) -> Array:
        if self.blur:
            return normal_cdf((heights - self._level) / self.blur)
        return np.asarray(heights > self._level, float)

    def traits(self) -> list[str]:
        edge = "blurred" if self.blur >= 0.15 else "sharp"
        return [f"a {edge} boundary made of {self._parts()}", *label_traits(self.flip, self.share)]


class SurfaceMean(_Surface, Regression):
    def __init__(self, dim: int, shape: Mapping[str, float]) -> None:
        super().__init__(dim, shape)
        self.target = Target(self._at_fixed_nodes(), shape["noise"], shape["imbalance"])
        self.sd = self.target.sd

    def mean(self, X: Array) -> Array:
        return self.target(self.surface(X))

    def traits(self) -> list[str]:
        return [f"a smooth surface made of {self._parts()}", *target_traits(self.target)]


def _space() -> dict[str, Domain]:
    """Plain, it is a slope along the odd inputs."""
    space: dict[str, Domain] = {
        "slope": Shape(0, 1, plain=1),
        "angle": ANGLE,
        "bowl": Shape(-2, 2, plain=0),
    }
    for number in range(1, WAVES + 1):
        space |= numbered(
            number,
            height=SHARE,
            cycles=Shape(0.5, 4.5, plain=1),
            angle=ANGLE,
            phase=Shape(-0.5, 0.5, plain=0),
        )
    return space


@wide_family("wide-boundary", "classification", {"blur": SHARE, **_space()})
def wide_boundary(dim: int = 2, **shape: float) -> SurfaceClasses:
    """A smooth boundary, sharp or blurred: a level line of a slope, a bowl and five waves."""
    return SurfaceClasses(dim, shape)


@wide_family("wide-surface", "regression", _space())
def wide_surface(dim: int = 2, **shape: float) -> SurfaceMean:
    """A smooth surface: the sum of a slope, a bowl and five waves."""
    return SurfaceMean(dim, shape)
