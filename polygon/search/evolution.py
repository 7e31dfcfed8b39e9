"""The peaks of a contrast over spaces too wide for a grid, by an evolution strategy (CMA-ES).

Random points are screened first. A climb starts from each of the best, and at each stage the
worst climb stops. A generation is ranked on the same few samples, and the next gets new ones.
Nothing here is an estimate: a peak must be measured afresh. docs/discover.md gives the reasons.
"""

from collections.abc import Sequence
from math import ceil, inf, sqrt
from typing import NamedTuple

import numpy as np

from ..tasks.arrays import Array
from ..tasks.lattice import STEPS
from ..tasks.space import Choice, Point, Space, free, is_wide, plain_point, position_of, value_at
from .bounds import Values
from .rounds import Peak, Rounds
from .simplify import parts_of
from .source import Source, Steps

FEWEST_REPLICATES = 100  # With fewer, there is nothing left of the stages below.

# Shares of the replicates:
_SCREENING = 0.12
_SHORTLIST = 0.04  # For a second look at the best that were screened.
_STAGES = (0.27, 0.22, 0.29)  # For three climbs, for two, and for one.
_JUDGING = 0.02  # For the climbs' centres, after each stage.

_MOST_SCREENINGS = 6
_POPULATION = 12
_MOST_GENERATIONS = 60  # In a stage. Beyond that, generations grow in size and in replicates.
_MOST_SCREENED = 1000  # Beyond that, each gets more replicates.
_FIRST_STEP = 0.2  # As a share of each range.
_PLAIN_STEP = 0.3  # A factor on it, so that what starts plain stays nearly so unless that pays.
_FLAT_END = 0.1  # How far past the end of a range a position still stands for that end.
_FINE_STEPS = 1000  # Along a range, where there are so few parameters that a SPEC names them all.


class Shortcut(NamedTuple):
    """A source that ranks the points of a generation about as well, and its relative cost."""

    source: Source
    cost: float


def evolve(
    source: Source,
    spaces: Sequence[Space],
    replicates: int,
    seed: int,
    rounds: Rounds,
    *,
    shortcut: Shortcut | None = None,
    per_point: int = 2,
) -> Steps[list[Peak]]:
    """Up to three peaks, the highest first, for about so many replicates in all.

    `per_point` is the fewest replicates at a point. Many rough generations climb faster than a
    few exact ones.
    """
    shortcut = shortcut or Shortcut(source, 1.0)
    rng = np.random.default_rng(seed % 2**64)
    spent_before = rounds.spent
    starts = yield from _screen(source, spaces, replicates, per_point, rng, rounds)
    # The later shares shrink if the screening has taken more than its own.
    left = (replicates - (rounds.spent - spent_before)) / (1 - _SCREENING - _SHORTLIST)
    affordable = left / shortcut.cost
    surplus = _STAGES[-1] * affordable / (_MOST_GENERATIONS * _POPULATION * per_point)
    population = int(_POPULATION * sqrt(max(surplus, 1)))

    climbs = [_Climb(start, population, rng) for start in starts]
    for stage, share in enumerate(_STAGES if climbs else ()):
        going = climbs[: len(_STAGES) - stage]
        for_each_point = int(share * affordable) // (len(going) * population)
        count = max(per_point, for_each_point // _MOST_GENERATIONS)
        for _ in range(for_each_point // count):
            yield from _generation(shortcut.source, going, count, rounds)
        yield from _judge(source, going, int(_JUDGING * left), rounds)
        climbs[: len(going)] = sorted(going, key=lambda climb: -climb.peak.values.mean)
    return [climb.peak for climb in climbs]


def random_point(space: Space, rng: np.random.Generator) -> Point:
    """A point of the lattice. In a wide space, a random share of its parts are left plain."""
    point = _point_at(space, rng.random(len(free(space))))
    if is_wide(space):
        plain = plain_point(space)
        share = rng.random()
        for part in parts_of(space):
            is_plain = rng.random() < share
            point |= {name: plain[name] for name in part if is_plain or rng.random() < share / 2}
    return point


def _screen(
    source: Source,
    spaces: Sequence[Space],
    replicates: int,
    per_point: int,
    rng: np.random.Generator,
    rounds: Rounds,
) -> Steps[list[Peak]]:
    """The best of some random points, one for each climb."""
    allowed = int(_SCREENING * replicates)
    count = max(per_point, ceil(allowed / _MOST_SCREENED))
    for _ in range(_MOST_SCREENINGS):
        drawn = [spaces[index % len(spaces)] for index in range(max(allowed // count, 1))]
        candidates = [(space, random_point(space, rng)) for space in drawn]
        screened = yield from _ranked(source, candidates, count, rounds)
        if not screened or screened[0].values.x.any():
            break
        # Where the contrast is exactly 0 there is nothing to climb, so look at more points instead.
        count = ceil(allowed / _MOST_SCREENED)

    allowed = int(_SHORTLIST * replicates)
    shortlist = [(peak.space, peak.point) for peak in screened[: ceil(sqrt(allowed)) + 1]]
    if not shortlist:
        return []
    count = max(allowed // len(shortlist), 2)
    return (yield from _ranked(source, shortlist, count, rounds))[: len(_STAGES)]


def _ranked(
    source: Source, candidates: Sequence[tuple[Space, Point]], count: int, rounds: Rounds
) -> Steps[list[Peak]]:
    """The best of each space, then the second best of each, and so on."""
    seen = yield from rounds.measure(source, [point for _, point in candidates], count)
    peaks = [
        Peak(space, point, values)
        for (space, point), values in zip(candidates, seen, strict=True)
        if values is not None
    ]
    peaks.sort(key=lambda peak: -peak.values.mean)
    counts: dict[int, int] = {}
    places = []
    for peak in peaks:
        counts[id(peak.space)] = counts.get(id(peak.space), 0) + 1
        places.append(counts[id(peak.space)])
    return [peaks[index] for index in np.argsort(places, kind="stable")]


class _Climb:
    """One run of the optimiser. Its coordinates are positions along the free ranges, rescaled.

    The separable variant learns a step for each coordinate, which is all that a hundred
    generations can teach. It also uses no BLAS, whose last bits vary with its threads.
    """

    def __init__(self, start: Peak, population: int, rng: np.random.Generator) -> None:
        from cmaes import SepCMA  # Late, as it loads scipy.stats.

        self.peak = start
        space, point, _ = start
        plain = plain_point(space) if is_wide(space) else {}
        axes = free(space)
        size = max(len(axes), 2)  # The optimiser needs two. Those beyond the ranges are ignored.
        position = np.zeros(size)
        self._scales = np.ones(size)
        for index, (name, axis) in enumerate(axes.items()):
            position[index] = position_of(axis, point[name])
            if point[name] == plain.get(name):
                self._scales[index] = _PLAIN_STEP
        self._optimiser = SepCMA(
            position / self._scales,
            _FIRST_STEP,
            seed=int(rng.integers(2**32)),
            population_size=population,
        )
        self._asked: list[Array] = []

    @property
    def centre(self) -> Point:
        return _point_at(self.peak.space, self._optimiser.mean * self._scales)

    def ask(self) -> list[Point]:
        self._asked = [self._optimiser.ask() for _ in range(self._optimiser.population_size)]
        return [_point_at(self.peak.space, one * self._scales) for one in self._asked]

    def tell(self, seen: Sequence[Values | None]) -> None:
        """A point that cannot be measured ranks last."""
        costs = [inf if values is None else -values.mean for values in seen]
        self._optimiser.tell(list(zip(self._asked, costs, strict=True)))


def _generation(
    source: Source, climbs: Sequence[_Climb], count: int, rounds: Rounds
) -> Steps[None]:
    """One generation of all the climbs, in one round."""
    points = [point for climb in climbs for point in climb.ask()]
    seen = yield from rounds.measure(source, points, count)
    population = len(points) // len(climbs)
    for index, climb in enumerate(climbs):
        climb.tell(seen[index * population : (index + 1) * population])


def _judge(
    source: Source, climbs: Sequence[_Climb], replicates: int, rounds: Rounds
) -> Steps[None]:
    """Move each climb's peak to its centre, if that can be measured."""
    centres = [climb.centre for climb in climbs]
    seen = yield from rounds.measure(source, centres, max(replicates // len(climbs), 2))
    for climb, centre, values in zip(climbs, centres, seen, strict=True):
        if values is not None:
            climb.peak = Peak(climb.peak.space, centre, values)


def _point_at(space: Space, position: Array) -> Point:
    """The point of the lattice for any real position. Past its ends, a range is mirrored."""
    width = 1 + 2 * _FLAT_END
    mirrored = width - np.abs((position + _FLAT_END) % (2 * width) - width) - _FLAT_END
    steps = STEPS if is_wide(space) else _FINE_STEPS
    point = plain_point(space)
    for (name, axis), share in zip(free(space).items(), mirrored.clip(0, 1).tolist(), strict=False):
        rounded = share if isinstance(axis, Choice) else round(share * steps) / steps
        point[name] = value_at(axis, rounded)
    return point
