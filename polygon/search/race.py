"""Finding the worst of the points that are kept, and measuring it.

In the race, replicates go in rounds to the points that can still be the worst. The winner becomes
the witness. Only samples that no point had seen by then make the score and its lower bound, so
neither is biased by the choice.
"""

from collections.abc import Mapping
from math import ceil, inf, isinf
from typing import NamedTuple

from .bounds import Values
from .bumps import FIRST_COUNT
from .ledger import Ledger
from .rivals import OWN_EVIDENCE, UPPER_LOOK, Rival
from .source import Steps

# When the race ends, a rival's upper bound is at most this many half-widths above the leader.
# The rest of the interval's two is left for below.
_RIVAL_MARGIN = 1.4
_WITNESS_GROWTH = (1, 1.08, 1.2, 1.5)  # The factors on its fresh replicates that a round weighs.


class Testimony(NamedTuple):
    """The interval that a witness gives, from its replicates numbered `fresh` and up."""

    score: float
    lower: float
    upper: float
    fresh: int


def counts_to_clear_tails(seen: Mapping[str, Values]) -> dict[str, int]:
    """More replicates for each point whose tail is not cleared. Doubling keeps the looks few."""
    return {point: 2 * len(values) for point, values in seen.items() if not values.cleared}


def race(ledger: Ledger) -> Steps[str]:
    """Sample until no point can be much above the leader, and return the leader."""
    while True:
        seen = ledger.seen
        anchor = max(seen, key=lambda point: (len(seen[point]), seen[point].mean))
        rivals = ledger.rivals(seen, anchor)
        leader = max(rivals, key=lambda point: (rivals[point].mean, point == anchor))
        level = rivals[leader].mean
        limit = level + _RIVAL_MARGIN * ledger.goal.half_width(level)
        wanted = {
            point: rival.step_towards(rival.count_to_fit(limit, inf))
            for point, rival in rivals.items()
        }
        wanted[leader] = max(wanted.values())
        wanted |= {point: 2 * len(values) for point, values in seen.items() if values.heavy}
        if not ledger.cost(wanted):
            return leader
        yield from _draw(ledger, wanted)


def confirm(ledger: Ledger, witness: str, alpha: float) -> Steps[Testimony | None]:
    """Sample until the interval has its width. Return None if another point proves higher.

    `alpha` is the error rate of the lower bound.
    """
    unseen = ledger.samples
    planned = unseen + _planned_count(ledger, witness, alpha)
    while ledger.count(witness) < planned:
        yield from _draw(ledger, {witness: planned})

    while True:
        whole = ledger.tried[witness]
        fresh = whole.since(unseen)
        lower = fresh.lower(alpha)
        half_width = ledger.goal.half_width(fresh.mean)
        limit = lower + 2 * half_width
        rivals = ledger.rivals(ledger.seen, witness)
        if any(rival.least_lead() > half_width / 4 for rival in rivals.values()):
            return None

        above = {point: one for point, one in rivals.items() if not one.fits(limit, len(whole))}
        if above:
            wanted = _cheapest_round(ledger, witness, fresh, above, alpha)
        elif fresh.mean > limit or whole.heavy or whole.doubtful:
            wanted = {witness: unseen + ceil(_WITNESS_GROWTH[-2] * len(fresh))}
        else:
            wanted = counts_to_clear_tails(ledger.seen)
        if not wanted:
            # Every point is under the limit. Claim less only if each point's own replicates do.
            own = max(fresh.mean, *(values.upper(UPPER_LOOK) for values in ledger.seen.values()))
            upper = min(own, lower + 2 * half_width * (1 - 1e-9))
            return Testimony(fresh.mean, lower, upper, unseen)
        yield from _draw(ledger, wanted)


def _draw(ledger: Ledger, wanted: dict[str, int]) -> Steps[None]:
    """Draw a round. Late in the budget open tails come first, as one leaves no upper bound."""
    if ledger.spent + ledger.cost(wanted) > ledger.goal.budget / 2:
        wanted = counts_to_clear_tails(ledger.seen) or wanted
    yield from ledger.draw(wanted)


def _planned_count(ledger: Ledger, witness: str, alpha: float) -> int:
    """The fresh replicates that should give the witness's own interval its width."""
    values = ledger.tried[witness]
    width = 2 * ledger.goal.half_width(values.mean)
    count = 2.0 * FIRST_COUNT
    while count < ledger.goal.budget:
        upper = values.upper(UPPER_LOOK, (ledger.samples + count) / len(values))
        lower = values.lower(alpha, count / len(values))
        if upper - lower <= width:
            break
        count *= 1.05
    if isinf(values.ceiling):  # No bound allows for a collapse of any size, so one must be seen.
        return max(ceil(count), OWN_EVIDENCE)
    return ceil(count)


def _cheapest_round(
    ledger: Ledger, witness: str, fresh: Values, above: dict[str, Rival], alpha: float
) -> dict[str, int]:
    """The next step of the cheapest plan to bring the rivals that are `above` under the limit.

    Replicates at a rival lower its own bound. Those at the witness raise the limit for all.
    """
    width = 2 * ledger.goal.half_width(fresh.mean)
    plans = []
    for growth in _WITNESS_GROWTH:
        samples = ledger.count(witness) + ceil((growth - 1) * len(fresh))
        limit = fresh.lower(alpha, growth) + width
        plan = {point: rival.count_to_fit(limit, samples) for point, rival in above.items()}
        if max(plan.values()) <= samples or growth == _WITNESS_GROWTH[-1]:
            plans.append(plan | {witness: samples})
    plan = min(plans, key=ledger.cost)
    steps = {point: rival.step_towards(plan[point]) for point, rival in above.items()}
    wanted = {point: min(count, plan[witness]) for point, count in steps.items()}
    return wanted | {witness: plan[witness]}
