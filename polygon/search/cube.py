"""A unit's numeric parameters as a unit cube, in which points have positions and neighbours."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ..tasks.arrays import Array
from ..tasks.space import Space, numeric
from .source import point_key, point_of


class Cube:
    """Each combination of the other parameters has a cube of its own."""

    def __init__(self, space: Space) -> None:
        self.axes = {name: axis for name, axis in numeric(space).items() if axis.low < axis.high}
        self.dim = len(self.axes)
        self._positions: dict[str, Array] = {}

    def position(self, point: str) -> Array:
        if point not in self._positions:
            values = point_of(point)
            places = [axis.position(values[name]) for name, axis in self.axes.items()]
            self._positions[point] = np.array(places)
        return self._positions[point]

    def positions(self, points: Iterable[str]) -> Array:
        return np.array([self.position(point) for point in points])

    def moved(self, point: str, position: Array) -> str:
        """The point of the same cube that is nearest to a position."""
        inside = np.clip(position, 0, 1).round(9).tolist()
        places = zip(self.axes.items(), inside, strict=True)
        return point_key(point_of(point) | {name: axis.at(place) for (name, axis), place in places})

    def choices(self, point: str) -> tuple[object, ...]:
        """What tells a point's cube from the others."""
        return tuple(value for name, value in point_of(point).items() if name not in self.axes)

    def groups(self, points: Iterable[str]) -> list[list[str]]:
        """The points of each cube."""
        groups = defaultdict(list)
        for point in points:
            groups[self.choices(point)].append(point)
        return list(groups.values())

    def neighbours(self, points: Iterable[str]) -> dict[str, list[str]]:
        """The nearest of the points to each of them: two for each axis."""
        nearest = {}
        for group in self.groups(points):
            positions = self.positions(group)
            for point, position in zip(group, positions, strict=True):
                order = np.linalg.norm(positions - position, axis=1).argsort(kind="stable")
                nearest[point] = [group[index] for index in order[1 : 2 * self.dim + 1]]
        return nearest

    def resolution(self, points: Iterable[str], at: str) -> float:
        """The widest gap beside a point, as a fraction of an axis; 0 if nothing lies between."""
        here = self.position(at)
        peers = [point for point in points if self.choices(point) == self.choices(at)]
        offsets = self.positions(peers) - here
        widest = 0.0
        for along in offsets.T:
            for side in (offsets[along > 0], offsets[along < 0]):
                if len(side) == 0:
                    continue
                offset = side[np.abs(side).max(1).argmin()]
                if self.moved(at, here + offset / 2) not in peers:
                    widest = max(widest, float(np.abs(offset).max()))
        return round(widest, 9)
