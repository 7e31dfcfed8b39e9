"""Smooth surfaces, and the boundaries that are their level lines, for x uniform on the cube.

A surface is a slope and a bowl over all the active inputs, plus up to five plane waves. Wave j runs
in the plane of the active inputs 2j - 1 and 2j, which start again at the first if there are fewer.
"""

from collections.abc import Mapping
from itertools import compress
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

WAVES = 5
_ROUNDING = 1e-9  # Such as the cosine of a right angle.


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

    def frequencies(self, dim: int) -> Array:
        """Its cycles along each input. With one active input, both its axes are that one."""
        first, second = self.axes
        frequencies = np.zeros(dim)
        frequencies[first] += self.cycles * cos(self.angle)
        frequencies[second] += self.cycles * sin(self.angle)
        return frequencies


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
        # The figure is drawn along the slope, if that is most of the surface's variance.
        if self.slope**2 > self.bowl**2 + sum(wave.height**2 / 2 for wave in self.waves):
            self.plane = self._sums

    def surface(self, X: Array) -> Array:
        """The slope and the bowl each have variance 1 before they are weighted."""
        centred = X - 0.5
        values = self._slope_at(centred)
        if self.bowl:
            values += self._bowl_at(centred)
        for wave in self.waves:
            values += wave(centred)
        return values

    def _slope_at(self, centred: Array) -> Array:
        directions = cos(self.angle), sin(self.angle)
        coordinates = along(self._sums, centred)
        line = sum(part * value for part, value in zip(directions, coordinates, strict=False))
        return np.asarray(self.slope * sqrt(12) * line)

    def _bowl_at(self, centred: Array) -> Array:
        squares = sum(centred[..., axis] ** 2 for axis in range(self.active))
        return np.asarray(self.bowl * sqrt(180 / self.active) * squares)

    def _at_fixed_nodes(self) -> Array:
        nodes, _ = fixed_nodes(self, FIXED_POINTS)
        return self.surface(nodes)

    def _gradient(self) -> Array:
        """Of the slope alone."""
        return self._slope_at(np.eye(self.dim))

    def inputs_used(self) -> int:
        if self.bowl:
            return self.active
        rates = [self._gradient(), *(wave.frequencies(self.dim) for wave in self.waves)]
        return int((np.abs(rates) > _ROUNDING).any(0).sum())

    def _parts(self) -> str:
        """Words for the parts that make up a notable share of the surface."""
        nodes, _ = fixed_nodes(self, FIXED_POINTS)
        centred = nodes - 0.5
        terms = [self._slope_at(centred), self._bowl_at(centred)]
        terms += [wave(centred) for wave in self.waves]
        has_slope, has_bowl, *has_waves = are_notable(terms)
        parts = []
        if has_slope:
            squares = self._gradient() ** 2
            is_slanted = squares.max() < 0.96 * squares.sum()
            parts.append("a slanted slope" if is_slanted else "a slope along one input")
        if has_bowl:
            parts.append("a round bowl")
        if waves := list(compress(self.waves, has_waves)):
            most = "up to " if len(waves) > 1 else ""
            cycles = max(np.linalg.norm(wave.frequencies(self.dim)) for wave in waves)
            parts.append(f"{counted(len(waves), 'wave')} of {most}{cycles:.1f} cycles")
        return listed(parts)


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
        labels = label_traits(self.flip, self.share)
        if not self._standard.factor:
            return ["y does not depend on x", *labels]
        edge = "sharp"
        if self.blur:
            edge = "blurred" if self.blur >= 0.15 else "slightly blurred"
        return [f"a {edge} boundary made of {self._parts()}", *labels]


class SurfaceMean(_Surface, Regression):
    def __init__(self, dim: int, shape: Mapping[str, float]) -> None:
        super().__init__(dim, shape)
        self.target = Target(self._at_fixed_nodes(), shape["noise"], shape["imbalance"])
        self.sd = self.target.sd

    def mean(self, X: Array) -> Array:
        return self.target(self.surface(X))

    def traits(self) -> list[str]:
        if self.target.is_constant:
            return [constant_trait(self.target)]
        shape = with_bend(f"a smooth surface made of {self._parts()}", self.target)
        return [shape, *target_traits(self.target)]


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
