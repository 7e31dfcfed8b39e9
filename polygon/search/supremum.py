"""The supremum of a contrast over a class of distributions. docs/statistics.md gives the reasons.

Replicates go, in rounds, to the points that can still be the worst. Then the leader becomes the
witness: only replicates drawn after that choice make the score and the lower bound.
"""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, hypot, inf, isinf, sqrt
from typing import Any, TypeAlias, TypeVar

from ..tasks.space import Space, grid
from .bounds import Values
from .refine import Refiner, key, point_of

T = TypeVar("T")
Steps: TypeAlias = Generator[Any, Any, T]
# Gives the first `count` replicates at each point.
Source: TypeAlias = Callable[[Mapping[str, int]], Steps[dict[str, Values]]]

ALPHA = 0.025  # On each side.
# A search looks at its bounds in several rounds, so each look takes a smaller risk.
UPPER_LOOK, LOWER_LOOK = 0.015, 0.02
# Shares of the precision: the whole interval is 2 wide.
_ABOVE, _SLACK, _FINE = 1.4, 0.25, 0.6
# Standard errors, as shares of the score, at which a hidden peak shows: on the grid, and between.
_SCOUTING, _GLANCE = 1 / 12, 1 / 8
_OWN_EVIDENCE = 256  # Replicates that show a collapse of 1 in 50 with probability 0.994.
_MORE_POINTS = 100  # For each numeric parameter.
_LATE = 0.5  # The share of the budget after which open tails come first.
_GROWTH = (1.15, 1.3, 1.6)


@dataclass(frozen=True)
class Goal:
    """Either `replicates` on each point of the grid, or a `precision` within a `budget`."""

    precision: float
    replicates: int | None
    budget: int
    # Turns the precision into a half-width in the contrast's units, given its supremum.
    scale: Callable[[float], float]


@dataclass(frozen=True)
class Supremum:
    score: float
    lower: float
    upper: float
    worst: str
    precise: bool
    resolution: float
    seen: dict[str, Values]
    dropped: int = 0  # Replicates spent at points that are not in `seen`.
    fresh: int = 0  # The first replicate, at the worst point, that the score is made of.

    @property
    def replicates(self) -> int:
        return sum(map(len, self.seen.values())) + self.dropped


def supremum(source: Source, space: Space, goal: Goal) -> Steps[Supremum]:
    points, refiner = [key(point) for point in grid(space)], Refiner(space)
    if goal.replicates:
        seen = yield from source(dict.fromkeys(points, goal.replicates))
        return _as_seen(seen, refiner, ALPHA, precise=True)
    first = min(max(ceil(0.1 / goal.precision), 16), 256, goal.budget // len(points))
    return (yield from _Race(source, refiner, goal, first).run(points))


def highest(seen: Mapping[str, Values]) -> str:
    return max(seen, key=lambda k: seen[k].mean)


def open_tail(seen: Mapping[str, Values]) -> dict[str, Any] | None:
    """Where the mean may not exist, and why: a tail that looks heavy, or too few replicates."""
    points = [k for k, values in seen.items() if values.hopeless or not values.cleared]
    if not points:
        return None
    at = max(points, key=lambda k: (seen[k].hopeless, seen[k].mean))
    return {"heavy": seen[at].hopeless, "params": point_of(at), "replicates": len(seen[at])}


def to_clear(seen: Mapping[str, Values]) -> dict[str, int]:
    """More replicates for each point whose tail is not cleared. Doubling keeps the looks few."""
    return {k: 2 * len(values) for k, values in seen.items() if not values.cleared}


def _as_seen(seen: dict[str, Values], refiner: Refiner, alpha: float, precise: bool) -> Supremum:
    """With no fresh replicates, the lower bound must hold at all points at once.

    The upper one need not: it fails only if it fails at the truly worst point.
    """
    worst = highest(seen)
    lower = max(values.lower(alpha / len(seen)) for values in seen.values())
    upper = max(values.upper(alpha) for values in seen.values())
    if open_tail(seen):
        lower, upper, precise = -inf if isinf(seen[worst].floor) else lower, inf, False
    resolution = refiner.resolution(seen, worst)
    return Supremum(seen[worst].mean, lower, upper, worst, precise, resolution, seen)


def growth(margin: Callable[[float], float], allowed: float) -> float:
    """The factor on a count at which its bound may fit; a modest one, as luck varies."""
    return next((more for more in _GROWTH if margin(more) <= allowed), _GROWTH[-1])


class _Race:
    def __init__(self, source: Source, refiner: Refiner, goal: Goal, first: int) -> None:
        self.source, self.refiner, self.goal, self.first = source, refiner, goal, first
        self.seen: dict[str, Values] = {}
        self.witness: str | None = None
        self.dropped = 0  # Replicates of the scouts that found nothing.
        self.chosen_at, self.alpha = 0, 2 * LOWER_LOOK

    def run(self, points: list[str]) -> Steps[Supremum]:
        most = len(points) + _MORE_POINTS * len(self.refiner.axes)
        wanted, unscouted = dict.fromkeys(points, self.first), len(self.refiner.axes) == 1
        while wanted:
            if self._spent() > _LATE * self.goal.budget or self._trim(wanted) != wanted:
                # The budget may run out, and one open tail would leave no upper bound at all.
                wanted = to_clear(self.seen) or self._without_late_points(wanted)
            if not (affordable := self._trim(wanted)):
                return self._result(precise=False)
            self.seen |= yield from self.source(affordable)
            if any(values.hopeless for values in self.seen.values()):
                return self._result(precise=False)
            if unscouted:
                yield from self._scout()
                unscouted = False
            wanted = self._plan(room=most - len(self.seen)) or to_clear(self.seen)
        return self._result(precise=True)

    def _scout(self) -> Steps[None]:
        """Glance at the middle of each gap of the grid, and keep those that stand above its ends.

        Halfway between two points, a narrow peak shows at a fifth of its height, which a slope
        can hide. It shows at half or more at one of the three.
        """
        level, counts = self.seen[highest(self.seen)].mean, {}
        middles = {m: [self.seen[k] for k in ends] for m, ends in self.refiner.middles(self.seen)}
        for middle, ends in middles.items():
            sd = max(end.se * sqrt(len(end)) for end in ends)
            needed = (sd / max(_GLANCE * abs(level), self._half_width(level))) ** 2
            counts[middle] = min(max(ceil(needed), 8), 4 * self.first)
        for middle, values in (yield from self.source(self._trim(counts))).items():
            a, b = middles[middle]
            noise = hypot(values.se, a.se / 2, b.se / 2)
            if values.mean - (a.mean + b.mean) / 2 > 2 * noise + _SLACK * self._half_width(level):
                self.seen[middle] = values
            else:
                self.dropped += len(values)

    def _plan(self, room: int) -> dict[str, int]:
        seen = self.seen
        leader = highest(seen)
        level, step = seen[leader].mean, self._half_width(seen[leader].mean)
        if self.witness:
            beaten = seen[leader].lower(ALPHA / len(seen)) > seen[self.witness].mean
            if leader == self.witness or not beaten:
                return self._confirm(self.witness)
            self.witness = None
        wanted = self._above(level + _ABOVE * step)
        new, unsure = self.refiner.between(seen, leader, _SLACK * step)
        for k, values in seen.items():
            fine = _FINE * step if k in unsure else max(_FINE * step, _SCOUTING * abs(level))
            if values.heavy or (values.se > fine and self.refiner.axes):
                wanted.setdefault(k, ceil(1.5 * len(values)))
        if room > 0 and not (wanted or new):
            new = self.refiner.around(seen, leader, _SLACK * step)
        wanted |= dict.fromkeys(new[: max(room, 0)], self.first)
        return wanted or self._choose(leader, step)

    def _above(self, bar: float) -> dict[str, int]:
        """More replicates for each point whose upper bound exceeds the bar."""
        total = sum(map(len, self.seen.values()))
        outlier = max(values.outlier for values in self.seen.values())

        def upper(values: Values, more: float = 1.0) -> float:
            if len(values) * more < _OWN_EVIDENCE:
                return values.upper(UPPER_LOOK, more)
            # A collapse too rare to have shown here is judged by the replicates of all points.
            room = max(min(outlier, values.headroom), values.headroom * len(values) / total)
            return values.upper(UPPER_LOOK, more, room)

        return {
            k: ceil(len(values) * growth(partial(upper, values), bar))
            for k, values in self.seen.items()
            if upper(values) > bar
        }

    def _choose(self, leader: str, step: float) -> dict[str, int]:
        """Fix the witness and its number of fresh replicates before any of them is seen."""
        values = self.seen[leader]
        self.witness, self.chosen_at, self.alpha = leader, len(values), self.alpha / 2
        # Each rival must be pushed under the interval's top, and only the witness holds up its
        # bottom. The total count is least when the two margins are as 1 to rivals^(1/3).
        rivals = sum(other.mean > values.mean - step for other in self.seen.values())
        below, fresh = 2 * step / (1 + rivals ** (1 / 3)), 2.0 * self.first
        while values.mean - values.lower(self.alpha, fresh / len(values)) > below:
            fresh *= 1.05
        return {leader: len(values) + ceil(fresh)}

    def _confirm(self, witness: str) -> dict[str, int]:
        fresh = self.seen[witness].since(self.chosen_at)
        bar = fresh.lower(self.alpha) + 2 * self._half_width(fresh.mean)
        whole = self.seen[witness]
        settled = fresh.mean <= bar and not (whole.heavy or whole.doubtful)
        if not (wanted := self._above(bar)) and settled:
            return {}
        wanted = {k: min(count, ceil(1.3 * len(self.seen[k]))) for k, count in wanted.items()}
        return wanted | {witness: self.chosen_at + ceil(1.15 * len(fresh))}

    def _half_width(self, level: float) -> float:
        return self.goal.precision * self.goal.scale(level)

    def _without_late_points(self, wanted: dict[str, int]) -> dict[str, int]:
        """Leave out new points from the last round, if their tails would need clearing."""
        unbounded = any(isinf(values.ceiling) for values in self.seen.values())
        if unbounded and self._trim(wanted) != wanted:
            return {k: count for k, count in wanted.items() if k in self.seen}
        return wanted

    def _spent(self) -> int:
        return sum(map(len, self.seen.values())) + self.dropped

    def _trim(self, wanted: dict[str, int]) -> dict[str, int]:
        """Scale a round down to what is left of the budget."""
        have = {k: len(self.seen.get(k, ())) for k in wanted}
        left = self.goal.budget - self._spent()
        cost = sum(wanted.values()) - sum(have.values())
        if cost <= left:
            return wanted
        extra = {k: (count - have[k]) * left // cost for k, count in wanted.items()}
        return {k: have[k] + extra[k] for k in wanted if extra[k] > 1}

    def _result(self, precise: bool) -> Supremum:
        if not (precise and self.witness):
            found = _as_seen(self.seen, self.refiner, UPPER_LOOK, precise=False)
            return replace(found, dropped=self.dropped)
        fresh = self.seen[self.witness].since(self.chosen_at)
        lower, width = fresh.lower(self.alpha), 2 * self._half_width(fresh.mean)
        # Every point is under lower + width. Claim less only if each point's own replicates do.
        own = max(fresh.mean, *(values.upper(UPPER_LOOK) for values in self.seen.values()))
        upper = min(own, lower + width * (1 - 1e-9))
        resolution = self.refiner.resolution(self.seen, self.witness)
        return Supremum(
            fresh.mean,
            lower,
            upper,
            self.witness,
            True,
            resolution,
            self.seen,
            self.dropped,
            self.chosen_at,
        )
