"""The score on a unit too wide for a grid: the excess at the worst distribution found."""

from dataclasses import replace
from math import ceil, inf, isinf, sqrt

from ..engine.question import unit_label
from ..records import Outcome
from ..search.evolution import FEWEST_REPLICATES, evolve
from ..search.rounds import Rounds
from ..search.source import Goal, Steps, point_key
from ..search.supremum import ALPHA
from ..specs import Configured
from ..tasks.space import Space
from ..tasks.unit import Unit
from .excess import Excess
from .families import pinned

_EFFORT = 15  # Over the precision, the replicates of the search: 3,000 by default.
_PER_POINT = 4  # Each distribution costs an integral for its base level, so fewer are tried.
_FEWEST_FRESH = 64


def as_lower_bound(outcome: Outcome, unit: Configured[Unit]) -> Outcome:
    """A worse distribution may lie anywhere else, so nothing bounds the score from above."""
    if outcome.worst is None:
        return outcome
    details = {"lower_bound": True, "at": unit_label(pinned(unit, outcome.worst))}
    return replace(outcome, upper=inf, details=outcome.details | details)


def worst_found(source: Excess, space: Space, goal: Goal, seed: int) -> Steps[Outcome]:
    """Search for the largest mean excess, and measure it there on fresh replicates."""
    rounds = Rounds()
    allowed = min(max(ceil(_EFFORT / goal.precision), FEWEST_REPLICATES), goal.budget // 2)
    peak, *_ = yield from evolve(source, [space], allowed, seed, rounds, per_point=_PER_POINT)

    half_width = goal.half_width(peak.values.mean)
    sd = peak.values.se * sqrt(len(peak.values))
    wanted = max(ceil((2.5 * sd / half_width) ** 2), ceil(1 / goal.precision), _FEWEST_FRESH)
    count = min(wanted, (goal.budget - rounds.spent) // 2)
    (fresh,) = yield from rounds.measure(source, [peak.point], count)
    assert fresh is not None

    # A profile is made of the first so many replicates at a point.
    worst = point_key(peak.point)
    seen = yield from source({worst: range(rounds.used)})
    return Outcome(
        status="ok" if count == wanted else "imprecise",
        score=fresh.mean,
        lower=-inf if isinf(fresh.floor) and not fresh.cleared else fresh.lower(ALPHA),
        worst=peak.point,
        replicates=rounds.spent + rounds.used - count,
        profile=[source.profile_point(worst, seen[worst])],
    )
