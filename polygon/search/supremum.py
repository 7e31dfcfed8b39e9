"""The supremum of a contrast over a class of distributions. docs/statistics.md gives the reasons.

Replicates go, in rounds, to the points that can still be the worst. The leader is the point with
the highest mean so far. When no rival can be much higher, the leader is fixed as the witness: only
replicates drawn there after that choice make the score and the lower bound, so neither is biased
by the choice.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, hypot, inf, isinf, sqrt
from typing import Any

from ..tasks.space import Space, grid
from .bounds import Values
from .refine import Refiner
from .source import Source, Steps, point_key, point_of, up_to

ALPHA = 0.025  # On each side.
# A search looks at its bounds in several rounds, so each look takes a smaller risk.
UPPER_LOOK = 0.015
LOWER_LOOK = 0.02  # For the first witness. It halves for each later one.

# In half-widths of the interval that was asked for:
_RIVAL_MARGIN = 1.4  # Above the leader, for rivals' upper bounds. The rest of 2 is left for below.
_NEGLIGIBLE = 0.25  # A possible gain this small is not worth a new point.
_FINEST_ERROR = 0.6  # A standard error that is small enough for placing new points.

# Standard errors, as shares of the score, at which a hidden peak shows:
_GRID_ERROR = 1 / 12  # On the grid.
_MIDDLE_ERROR = 1 / 8  # In the middle of a gap, where a peak shows more of its height.

_OWN_EVIDENCE = 256  # Replicates that show a collapse of 1 in 50 with probability 0.994.
_MORE_POINTS = 100  # New points for each numeric parameter: the limit that ends refinement.
_LATE = 0.5  # The share of the budget after which open tails come first.
_FIRST_ROUND_FEWEST = 16  # Replicates at each point: enough for a rough standard error.
_FIRST_ROUND_MOST = 256  # More would be wasted on the points that one round rules out.
_MIDDLE_FEWEST = 8  # Replicates in the middle of a gap, which is only compared with its ends.

# Factors on a point's count in one round. Small steps overshoot less, but take more rounds.
_GROWTH = (1.15, 1.3, 1.6)  # To bring an upper bound down: the least that may do.
_NOISY_GROWTH = 1.5  # Where the mean is too noisy to place new points, or a tail looks heavy.
_WITNESS_GROWTH = 1.15  # For the witness's fresh replicates, whose count was planned to suffice.
_RIVAL_GROWTH = 1.3  # The most for a rival while the witness's lower bound may still rise.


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
    """What a search found: the score and its interval, at the point `worst` among `seen`."""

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
    """Search the space for the largest mean of the values that `source` gives."""
    points = [point_key(point) for point in grid(space)]
    refiner = Refiner(space)
    if goal.replicates:
        seen = yield from source(dict.fromkeys(points, range(goal.replicates)))
        return _without_witness(seen, refiner, ALPHA, precise=True)
    first_count = max(ceil(0.1 / goal.precision), _FIRST_ROUND_FEWEST)
    first_count = min(first_count, _FIRST_ROUND_MOST, goal.budget // len(points))
    search = _AdaptiveSearch(source, refiner, goal, first_count)
    return (yield from search.run(points))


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


def counts_to_clear_tails(seen: Mapping[str, Values]) -> dict[str, int]:
    """More replicates for each point whose tail is not cleared. Doubling keeps the looks few."""
    return {point: 2 * len(values) for point, values in seen.items() if not values.cleared}


def _without_witness(
    seen: dict[str, Values], refiner: Refiner, alpha: float, precise: bool
) -> Supremum:
    """The supremum from all the replicates seen, with none set aside as fresh.

    The lower bound must then hold at all points at once. The upper one need not: it fails
    only if it fails at the truly worst point.
    """
    worst = highest_point(seen)
    lower = max(values.lower(alpha / len(seen)) for values in seen.values())
    upper = max(values.upper(alpha) for values in seen.values())
    if open_tail(seen):
        upper = inf
        precise = False
        if isinf(seen[worst].floor):
            lower = -inf
    resolution = refiner.resolution(seen, worst)
    return Supremum(seen[worst].mean, lower, upper, worst, precise, resolution, seen)


def _growth_to_fit(bound: Callable[[float], float], limit: float) -> float:
    """The least factor on a count that is expected to bring `bound` under the limit.

    If none is, it is the largest of `_GROWTH`, which is modest because the next look may be lucky.
    """
    for factor in _GROWTH:
        if bound(factor) <= limit:
            return factor
    return _GROWTH[-1]


class _AdaptiveSearch:
    """A search to a given precision. A round maps points to the total counts wanted there."""

    def __init__(self, source: Source, refiner: Refiner, goal: Goal, first_count: int) -> None:
        self.source = source
        self.refiner = refiner
        self.goal = goal
        self.first_count = first_count
        self.seen: dict[str, Values] = {}
        self.witness: str | None = None
        self.dropped = 0  # Replicates in the middles of gaps where nothing was found.
        self.chosen_at = 0  # How many replicates the witness had when it was chosen.
        self.alpha = 2 * LOWER_LOOK  # Of its lower bound; halved whenever a witness is chosen.

    def run(self, points: list[str]) -> Steps[Supremum]:
        most_points = len(points) + _MORE_POINTS * len(self.refiner.axes)
        wanted = dict.fromkeys(points, self.first_count)
        middles_due = len(self.refiner.axes) == 1
        while wanted:
            if self._spent() > _LATE * self.goal.budget or self._within_budget(wanted) != wanted:
                # The budget may run out, and one open tail would leave no upper bound at all.
                wanted = counts_to_clear_tails(self.seen) or self._without_late_points(wanted)
            affordable = self._within_budget(wanted)
            if not affordable:
                return self._result(precise=False)
            self.seen |= yield from self.source(up_to(affordable))
            if any(values.proven_heavy for values in self.seen.values()):
                return self._result(precise=False)
            if middles_due:
                yield from self._try_middles()
                middles_due = False
            wanted = self._next_round(room=most_points - len(self.seen)) or counts_to_clear_tails(
                self.seen
            )
        return self._result(precise=True)

    def _try_middles(self) -> Steps[None]:
        """Sample the middle of each gap of the grid, and keep those that stand above its ends.

        Halfway between two points, a narrow peak shows at a fifth of its height, which a slope
        can hide. It shows at half or more at one of the three.
        """
        level = self.seen[highest_point(self.seen)].mean
        half_width = self._half_width(level)
        ends_of = {}
        counts = {}
        for middle, ends in self.refiner.middles(self.seen):
            ends_of[middle] = [self.seen[end] for end in ends]
            sd = max(end.se * sqrt(len(end)) for end in ends_of[middle])
            needed = (sd / max(_MIDDLE_ERROR * abs(level), half_width)) ** 2
            counts[middle] = min(max(ceil(needed), _MIDDLE_FEWEST), 4 * self.first_count)
        sampled = yield from self.source(up_to(self._within_budget(counts)))
        for middle, values in sampled.items():
            left, right = ends_of[middle]
            rise = values.mean - (left.mean + right.mean) / 2
            noise = hypot(values.se, left.se / 2, right.se / 2)
            if rise > 2 * noise + _NEGLIGIBLE * half_width:
                self.seen[middle] = values
            else:
                self.dropped += len(values)

    def _next_round(self, room: int) -> dict[str, int]:
        """The next round, with at most `room` new points; empty if the search is done."""
        seen = self.seen
        leader = highest_point(seen)
        level = seen[leader].mean
        half_width = self._half_width(seen[leader].mean)
        if self.witness:
            beaten = seen[leader].lower(ALPHA / len(seen)) > seen[self.witness].mean
            if leader == self.witness or not beaten:
                return self._confirm_witness(self.witness)
            self.witness = None
        wanted = self._push_below(level + _RIVAL_MARGIN * half_width)
        new, unsure = self.refiner.between(seen, leader, _NEGLIGIBLE * half_width)
        for point, values in seen.items():
            allowed_error = _FINEST_ERROR * half_width
            if point not in unsure:
                allowed_error = max(allowed_error, _GRID_ERROR * abs(level))
            if values.heavy or (values.se > allowed_error and self.refiner.axes):
                wanted.setdefault(point, ceil(_NOISY_GROWTH * len(values)))
        if room > 0 and not (wanted or new):
            new = self.refiner.around(seen, leader, _NEGLIGIBLE * half_width)
        wanted |= dict.fromkeys(new[: max(room, 0)], self.first_count)
        return wanted or self._choose_witness(leader, half_width)

    def _push_below(self, limit: float) -> dict[str, int]:
        """More replicates for each point whose upper bound exceeds the limit."""
        total = sum(map(len, self.seen.values()))
        outlier = max(values.outlier for values in self.seen.values())

        def upper(values: Values, more: float = 1.0) -> float:
            if len(values) * more < _OWN_EVIDENCE:
                return values.upper(UPPER_LOOK, more)
            # A collapse too rare to have shown here is judged by the replicates of all points.
            room = max(min(outlier, values.headroom), values.headroom * len(values) / total)
            return values.upper(UPPER_LOOK, more, room)

        return {
            point: ceil(len(values) * _growth_to_fit(partial(upper, values), limit))
            for point, values in self.seen.items()
            if upper(values) > limit
        }

    def _choose_witness(self, leader: str, half_width: float) -> dict[str, int]:
        """Fix the witness and its number of fresh replicates before any of them is seen."""
        values = self.seen[leader]
        self.witness = leader
        self.chosen_at = len(values)
        self.alpha /= 2
        # Each rival must be pushed under the interval's top, and only the witness holds up its
        # bottom. The total count is least when the two margins are as 1 to rivals^(1/3).
        rivals = sum(other.mean > values.mean - half_width for other in self.seen.values())
        below = 2 * half_width / (1 + rivals ** (1 / 3))
        fresh = 2.0 * self.first_count
        while values.mean - values.lower(self.alpha, fresh / len(values)) > below:
            fresh *= 1.05
        return {leader: len(values) + ceil(fresh)}

    def _confirm_witness(self, witness: str) -> dict[str, int]:
        """The round that may bring the interval to its width; empty if it is there."""
        fresh = self.seen[witness].since(self.chosen_at)
        limit = fresh.lower(self.alpha) + 2 * self._half_width(fresh.mean)
        whole = self.seen[witness]
        settled = fresh.mean <= limit and not (whole.heavy or whole.doubtful)
        wanted = self._push_below(limit)
        if settled and not wanted:
            return {}
        wanted = {
            point: min(count, ceil(_RIVAL_GROWTH * len(self.seen[point])))
            for point, count in wanted.items()
        }
        return wanted | {witness: self.chosen_at + ceil(_WITNESS_GROWTH * len(fresh))}

    def _half_width(self, level: float) -> float:
        return self.goal.precision * self.goal.scale(level)

    def _without_late_points(self, wanted: dict[str, int]) -> dict[str, int]:
        """Leave out new points from the last round, if their tails would need clearing."""
        unbounded = any(isinf(values.ceiling) for values in self.seen.values())
        if unbounded and self._within_budget(wanted) != wanted:
            return {point: count for point, count in wanted.items() if point in self.seen}
        return wanted

    def _spent(self) -> int:
        return sum(map(len, self.seen.values())) + self.dropped

    def _within_budget(self, wanted: dict[str, int]) -> dict[str, int]:
        """Scale a round down to what is left of the budget."""
        have = {point: len(self.seen.get(point, ())) for point in wanted}
        left = self.goal.budget - self._spent()
        cost = sum(wanted.values()) - sum(have.values())
        if cost <= left:
            return wanted
        extra = {point: (count - have[point]) * left // cost for point, count in wanted.items()}
        return {point: have[point] + extra[point] for point in wanted if extra[point] > 1}

    def _result(self, precise: bool) -> Supremum:
        if not (precise and self.witness):
            found = _without_witness(self.seen, self.refiner, UPPER_LOOK, precise=False)
            return replace(found, dropped=self.dropped)
        fresh = self.seen[self.witness].since(self.chosen_at)
        lower = fresh.lower(self.alpha)
        width = 2 * self._half_width(fresh.mean)
        # Every point is under lower + width. Claim less only if each point's own replicates do.
        own = max(fresh.mean, *(values.upper(UPPER_LOOK) for values in self.seen.values()))
        upper = min(own, lower + width * (1 - 1e-9))
        resolution = self.refiner.resolution(self.seen, self.witness)
        return Supremum(
            score=fresh.mean,
            lower=lower,
            upper=upper,
            worst=self.witness,
            precise=True,
            resolution=resolution,
            seen=self.seen,
            dropped=self.dropped,
            fresh=self.chosen_at,
        )
