"""The supremum of a contrast over a class of distributions. docs/statistics.md gives the reasons.

A search surveys the grid, climbs the peaks that this shows, races the grid's points and the
peaks' tops against one another, and confirms the winner on fresh samples.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf, isinf
from typing import Any

from ..tasks.space import Space, grid
from .bounds import Values
from .climb import Climber
from .cube import Cube
from .halving import Halving
from .ledger import GiveUp, Ledger
from .race import confirm, race
from .rivals import UPPER_LOOK
from .source import Goal, Source, Steps, point_key, point_of

ALPHA = 0.025  # On each side.
LOWER_LOOK = 0.02  # The error rate of the first witness's lower bound, which is looked at again.


@dataclass(frozen=True)
class Supremum:
    """What a search found: the score and its interval, at the point `worst` among `seen`."""

    score: float
    lower: float
    upper: float
    worst: str
    precise: bool
    seen: dict[str, Values]
    resolution: float = 0.0
    dropped: int = 0  # Replicates spent at points that are not in `seen`.
    fresh: int = 0  # The first replicate, at the worst point, that the score is made of.

    @property
    def replicates(self) -> int:
        return sum(map(len, self.seen.values())) + self.dropped


def supremum(source: Source, space: Space, goal: Goal) -> Steps[Supremum]:
    """Search the space for the largest mean of the values that `source` gives."""
    points = [point_key(point) for point in grid(space)]
    cube = Cube(space)
    if goal.replicates:
        seen = yield from source(dict.fromkeys(points, range(goal.replicates)))
        found = _without_witness(seen, ALPHA, len(seen))
        return replace(found, resolution=cube.resolution(seen, found.worst))

    ledger = Ledger(source, goal)
    try:
        found = yield from _search(ledger, cube, points)
    except GiveUp:
        found = _without_witness(ledger.seen, UPPER_LOOK, len(ledger.tried))
        found = replace(found, precise=False)
    resolution = cube.resolution(ledger.tried, found.worst)
    return replace(found, resolution=resolution, dropped=ledger.spent - found.replicates)


def highest_point(seen: Mapping[str, Values]) -> str:
    """The point with the highest mean."""
    return max(seen, key=lambda point: seen[point].mean)


def open_tail(seen: Mapping[str, Values]) -> dict[str, Any] | None:
    """Where the mean may not exist, and why: a tail that looks heavy, or too few replicates."""
    points = [point for point, values in seen.items() if values.proven_heavy or not values.cleared]
    if not points:
        return None
    at = max(points, key=lambda point: (seen[point].proven_heavy, seen[point].mean))
    return {"heavy": seen[at].proven_heavy, "params": point_of(at), "replicates": len(seen[at])}


def _without_witness(seen: dict[str, Values], alpha: float, tried: int) -> Supremum:
    """The supremum from all the replicates seen, with none set aside as fresh.

    The lower bound must then hold at once at all the points `tried`, from which these were chosen.
    The upper one need not: it fails only if it fails at the truly worst point.
    """
    worst = highest_point(seen)
    lower = max(values.lower(alpha / tried) for values in seen.values())
    upper = max(values.upper(alpha) for values in seen.values())
    if open_tail(seen):
        upper = inf
        if isinf(seen[worst].floor):
            lower = -inf
    return Supremum(seen[worst].mean, lower, upper, worst, upper < inf, seen)


def _search(ledger: Ledger, cube: Cube, points: list[str]) -> Steps[Supremum]:
    explorer = Climber(ledger, cube) if cube.dim > 1 else Halving(ledger, cube)
    ledger.keep(points)
    yield from explorer.survey(points)
    alpha = LOWER_LOOK
    while True:
        leader = yield from race(ledger)
        if not explorer.has_explored(leader):
            yield from explorer.explore(leader)
            continue
        testimony = yield from confirm(ledger, leader, alpha)
        if testimony:
            return Supremum(**testimony._asdict(), worst=leader, precise=True, seen=ledger.seen)
        alpha /= 2  # Each witness is another chance of a wrong lower bound.
