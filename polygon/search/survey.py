"""The first look at a profile, which finds the bumps that may hide its highest peak."""

from itertools import pairwise
from math import ceil
from typing import NamedTuple

from ..tasks.space import GRID
from .cube import Cube
from .ledger import Ledger
from .means import mean_of
from .rivals import OWN_EVIDENCE
from .source import Steps

FIRST_COUNT = 10  # Replicates at a new point: enough for a rough standard error.
# A peak between the points shows as a bump. Its top is sought up to this many times the bump's
# rise above it, and the rise of a peak as high as the score must show by two standard errors.
_HIDDEN = 6
_REAL = 2.5  # The standard errors by which a rise must show, to be climbed.


class _Bump(NamedTuple):
    """A point beside its nearest neighbours, on the samples that they all have."""

    mean: float
    rise: float  # Above their average.
    noise: float  # The standard error of the rise.
    replicates: int
    is_highest: bool


def spacing(cube: Cube) -> float:
    """About how far apart the survey's points are, as a share of an axis."""
    return 0.5 / (GRID - 1) if cube.dim == 1 else 0.2


def narrowest_peak(cube: Cube) -> float:
    """The size of a stencil that can take the measure of any peak that the survey is made for."""
    return spacing(cube) / 4 if cube.dim == 1 else spacing(cube)


def survey(ledger: Ledger, cube: Cube, grid: list[str]) -> Steps[list[str]]:
    """Sample the grid, and return the points to climb from, the highest first."""
    points = grid + _middles(cube, grid)
    ledger.keep(grid)
    yield from ledger.draw(dict.fromkeys(points, FIRST_COUNT))
    if not cube.dim:
        return []

    neighbours = cube.neighbours(points)
    while True:
        bumps = {point: _bump(ledger, point, near) for point, near in neighbours.items()}
        level = max(bump.mean for bump in bumps.values())
        allowed_noise = max(abs(level) / (2 * _HIDDEN), ledger.goal.half_width(level))
        wanted: dict[str, int] = {}
        for point, bump in bumps.items():
            if bump.noise > allowed_noise and bump.replicates < OWN_EVIDENCE:
                count = count_for_noise(bump.replicates, bump.noise, allowed_noise)
                for one in (point, *neighbours[point]):
                    wanted[one] = max(wanted.get(one, 0), count)
        if not wanted:
            break
        yield from ledger.draw(wanted)

    starts = [point for point, bump in bumps.items() if _may_hide_top(bump, level)]
    return sorted(starts, key=lambda point: -bumps[point].mean)


def count_for_noise(count: int, noise: float, allowed_noise: float) -> int:
    """The next count, to bring a standard error down: a fifth to spare, and fourfold at most."""
    return ceil(count * min(1.2 * (noise / allowed_noise) ** 2, 4))


def _middles(cube: Cube, grid: list[str]) -> list[str]:
    """The middle of each gap of the grid, if it has one axis."""
    if cube.dim != 1:
        return []
    gaps = [gap for line in cube.groups(grid) for gap in pairwise(line)]
    middles = [cube.moved(gap[0], cube.positions(gap).mean(0)) for gap in gaps]
    return [middle for middle in middles if middle not in grid]


def _bump(ledger: Ledger, point: str, neighbours: list[str]) -> _Bump:
    rows = ledger.paired([point, *neighbours])
    rise = mean_of(rows[0] - rows[1:].mean(0))
    mean = ledger.tried[point].mean
    is_highest = all(mean >= ledger.tried[other].mean for other in neighbours)
    return _Bump(mean, rise.value, rise.se, rows.shape[1], is_highest)


def _may_hide_top(bump: _Bump, level: float) -> bool:
    is_real = bump.is_highest and bump.rise > _REAL * bump.noise
    return is_real and bump.mean + _HIDDEN * bump.rise > level
