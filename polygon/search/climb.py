"""Climbing to the top of a peak, between the points of the grid.

Each step probes a small stencil about the centre, fits a quadratic, and moves to its top. The
stencil then takes the peak's shape: long along a ridge and short across it, in any direction.
"""

from itertools import product
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from ..tasks.arrays import Array
from .cube import Cube
from .ledger import Ledger
from .quadratic import Quadratic
from .source import Steps
from .survey import FIRST_COUNT, count_for_noise, spacing

_FINEST = 1 / 1000  # Of an axis. A jump in the profile would otherwise be chased for ever.
_MOST_STEPS = 25


class _Place(NamedTuple):
    """Where a climb has got to. The columns of `frame` are the stencil's half-axes."""

    point: str
    frame: Array


class Climber:
    """Makes the climbs of one search, and has the ledger keep their tops."""

    def __init__(self, ledger: Ledger, cube: Cube) -> None:
        self._ledger = ledger
        self._cube = cube
        self._starts: set[str] = set()
        self._tops: list[_Place] = []

    def has_climbed(self, point: str) -> bool:
        """Whether a climb has started at a point, or ended with it in its stencil."""
        return not self._cube.dim or point in self._starts or self._is_near_a_top(point)

    def climb(self, start: str, size: float) -> Steps[None]:
        """Climb from a point, with a first stencil of this size."""
        place = _Place(start, size * np.eye(self._cube.dim))
        try:
            for _ in range(_MOST_STEPS):
                place, is_top = yield from self._step(place)
                if is_top or self._is_near_a_top(place.point):
                    break
        finally:  # Even if the search gives up, its bounds cover the highest ground reached.
            self._ledger.keep([place.point])
        self._starts.add(start)
        self._tops.append(place)

    def _step(self, place: _Place) -> Steps[tuple[_Place, bool]]:
        """The next place, and whether the climb ends there."""
        ledger = self._ledger
        stencil = self._stencil(place)
        count = FIRST_COUNT
        while True:
            yield from ledger.draw(dict.fromkeys(stencil, count))
            rows = ledger.paired(stencil)
            count = rows.shape[1]
            means = rows.mean(1)
            noise = sqrt((rows - rows.mean(0)).var(1, ddof=1).mean() / count)
            following = self._following(place, stencil, means)
            is_top = _is_alike(following.frame, place.frame) and self._holds(place, following.point)

            # The fall must show through the noise, unless the centre plainly beats all around it.
            centres_lead = means[0] - means[1:].max(initial=-inf)
            allowed_noise = max(self._fall(means[0]), centres_lead) / 3
            if not is_top:  # A rough idea of the way will do.
                allowed_noise = max(allowed_noise, np.ptp(means) / 10)
            if noise <= allowed_noise:
                break
            count = count_for_noise(count, noise, allowed_noise)

        yield from ledger.draw({following.point: count})
        shortfall = means.max() - ledger.tried[following.point].x[:count].mean()
        if shortfall > 3 * noise + self._negligible(means[0]):  # The quadratic was wrong.
            return following._replace(point=stencil[means.argmax()]), False
        return following, is_top

    def _following(self, place: _Place, stencil: list[str], means: Array) -> _Place:
        """The top of the quadratic through the stencil's means, and the frame that suits it."""
        cube = self._cube
        centre = cube.position(place.point)
        quadratic = Quadratic.fit(place.frame, cube.positions(stencil) - centre, means - means[0])
        frame = quadratic.frame_for(self._fall(means[0]), _FINEST, spacing(cube))
        top, gain = quadratic.top(centre)
        if gain < self._negligible(means[0]):
            return _Place(place.point, frame)
        return _Place(cube.moved(place.point, top), frame)

    def _fall(self, level: float) -> float:
        """How far the profile should fall across the stencil: little enough to be a quadratic."""
        half_width = self._ledger.goal.half_width(level)
        return min(max(abs(level) / 15, half_width), 3 * half_width)

    def _negligible(self, level: float) -> float:
        return self._ledger.goal.half_width(level) / 4

    def _stencil(self, place: _Place) -> list[str]:
        """The centre, then a step along each of the frame's axes and each pair of them.

        A step that leaves the cube stops at its face, and is also taken twice the other way.
        """
        centre = self._cube.position(place.point)
        positions = []
        for signs in product((0, 1, -1), repeat=self._cube.dim):
            axes = np.count_nonzero(signs)
            if axes in (1, 2):
                step = place.frame @ signs / sqrt(axes)
                positions.append(centre + step)
                if np.abs(centre + step - 0.5).max() > 0.5 + _FINEST:
                    positions.append(centre - 2 * step)
        points = [self._cube.moved(place.point, position) for position in positions]
        return list(dict.fromkeys([place.point, *points]))

    def _is_near_a_top(self, point: str) -> bool:
        return any(self._holds(top, point) for top in self._tops)

    def _holds(self, place: _Place, point: str) -> bool:
        """Whether a point lies within the stencil."""
        if self._cube.choices(point) != self._cube.choices(place.point):
            return False
        offset = self._cube.position(point) - self._cube.position(place.point)
        return bool(np.linalg.norm(np.linalg.solve(place.frame, offset)) < 1.01)


def _is_alike(frame: Array, other: Array) -> bool:
    """Whether one frame is within a factor of 1.5 of the other, in every direction."""
    ratios = np.linalg.svd(np.linalg.solve(other, frame), compute_uv=False)
    return bool(ratios.min() > 1 / 1.5 and ratios.max() < 1.5)
