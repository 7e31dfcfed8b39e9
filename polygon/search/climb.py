"""Looking between the points of a grid with several axes, by climbing from its bumps.

Each step probes a small stencil about the centre, fits a quadratic, and moves to its top. The
stencil then takes the peak's shape: long along a ridge and short across it, in any direction.
"""

from itertools import product
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from ..tasks.arrays import Array
from .bumps import FINEST, FIRST_COUNT, HIDDEN, NEGLIGIBLE, bumps_at, largest_counts, next_count
from .cube import Cube
from .ledger import Ledger
from .quadratic import Quadratic
from .source import Steps

_WIDEST = 0.2  # Of a stencil's half-axes: about how far apart the grid's points are.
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
        self._visited: set[str] = set()
        self._tops: list[_Place] = []

    def survey(self, grid: list[str]) -> Steps[None]:
        ledger = self._ledger
        neighbours = self._cube.neighbours(grid)
        wanted = dict.fromkeys(grid, FIRST_COUNT)
        while wanted:
            yield from ledger.draw(wanted)
            bumps = bumps_at(ledger, neighbours)
            level = max(bump.mean for bump in bumps)
            half_width = ledger.goal.half_width(level)
            wanted = largest_counts([bump.counts_to_show(level, half_width) for bump in bumps])
        for bump in sorted(bumps, key=lambda bump: -bump.mean):
            may_hide_top = bump.is_highest and bump.mean + HIDDEN * bump.rise > level
            if bump.is_real and may_hide_top and not self.has_explored(bump.points[0]):
                yield from self.explore(bump.points[0])

    def has_explored(self, point: str) -> bool:
        """Whether a climb has started at a point, or ended with it in its stencil."""
        return point in self._visited or self._is_near_a_top(point)

    def explore(self, start: str) -> Steps[None]:
        place = _Place(start, _WIDEST * np.eye(self._cube.dim))
        try:
            for _ in range(_MOST_STEPS):
                place, is_top = yield from self._step(place)
                if is_top:
                    self._tops.append(place)
                if self._is_near_a_top(place.point):
                    break
        finally:  # Even if the search gives up, its bounds cover the highest ground reached.
            self._ledger.keep([place.point])
        self._visited |= {start, place.point}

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
            following, is_top = self._following(place, stencil, means, noise)

            # The fall must show through the noise, unless the centre plainly beats all around it.
            centres_lead = means[0] - means[1:].max(initial=-inf)
            allowed_noise = max(self._fall(means[0]), centres_lead) / 3
            if not is_top:  # A rough idea of the way will do.
                allowed_noise = max(allowed_noise, np.ptp(means) / 10)
            if noise <= allowed_noise:
                break
            count = next_count(count, noise, allowed_noise)

        yield from ledger.draw({following.point: count})
        shortfall = means.max() - ledger.tried[following.point].x[:count].mean()
        if shortfall > 2 * noise + self._negligible(means[0]):  # The quadratic was wrong.
            return following._replace(point=stencil[means.argmax()]), False
        return following, is_top

    def _following(
        self, place: _Place, stencil: list[str], means: Array, noise: float
    ) -> tuple[_Place, bool]:
        """The next place by the quadratic through the means, and whether the stencil is on it."""
        cube = self._cube
        centre = cube.position(place.point)
        quadratic = Quadratic.fit(place.frame, cube.positions(stencil) - centre, means - means[0])
        frame = quadratic.frame_for(self._fall(means[0]), FINEST, _WIDEST)
        position, gain = quadratic.top(centre)
        top = cube.moved(place.point, position)
        is_near = self._distance(place, top) < 0.5
        if not is_near and gain < max(noise, self._negligible(means[0])):  # It is a plateau.
            top = place.point
            is_near = True
        return _Place(top, frame), is_near and _is_alike(frame, place.frame)

    def _fall(self, level: float) -> float:
        """How far the profile should fall across the stencil: little enough to be a quadratic."""
        half_width = self._ledger.goal.half_width(level)
        return min(max(abs(level) / 15, half_width), 3 * half_width)

    def _negligible(self, level: float) -> float:
        return self._ledger.goal.half_width(level) * NEGLIGIBLE

    def _stencil(self, place: _Place) -> list[str]:
        """The centre, then a step along each of the frame's axes and each pair of them.

        A step that leaves the cube slides along its face, and half of it is taken the other way.
        """
        centre = self._cube.position(place.point)
        offsets = []
        for signs in product((0, 1, -1), repeat=self._cube.dim):
            axes = np.count_nonzero(signs)
            if axes in (1, 2):
                step = place.frame @ signs / sqrt(axes)
                inside = np.clip(step, -centre, 1 - centre)
                offsets.append(inside / max(_steps(place.frame, inside), 1))
                if np.abs(inside - step).max() > FINEST:
                    offsets.append(-step / 2)
        points = [self._cube.moved(place.point, centre + offset) for offset in offsets]
        return list(dict.fromkeys([place.point, *points]))

    def _is_near_a_top(self, point: str) -> bool:
        return any(self._distance(top, point) <= 1 for top in self._tops)

    def _distance(self, place: _Place, point: str) -> float:
        """How many of the stencil's steps a point is from its centre."""
        if self._cube.choices(point) != self._cube.choices(place.point):
            return inf
        return _steps(place.frame, self._cube.position(point) - self._cube.position(place.point))


def _steps(frame: Array, offset: Array) -> float:
    return float(np.linalg.norm(np.linalg.solve(frame, offset)))


def _is_alike(frame: Array, other: Array) -> bool:
    """Whether one frame is within a factor of 1.5 of the other, in every direction."""
    ratios = np.linalg.svd(np.linalg.solve(other, frame), compute_uv=False)
    return bool(ratios.min() > 1 / 1.5 and ratios.max() < 1.5)
