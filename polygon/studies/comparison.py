"""Two methods on the same samples: where each loses most, and the difference of their scores."""

from collections.abc import Iterable
from dataclasses import replace
from math import ceil, inf

from ..engine.job import Job
from ..engine.options import Options
from ..engine.question import Question
from ..engine.run import Run
from ..errors import InputError
from ..methods.method import Method
from ..records import Findings, Json, Outcome, PairedDifference, Score
from ..search.bounds import Values
from ..search.means import has_higher_peak, has_positive_mean, is_mostly_positive, mean_of
from ..search.race import counts_to_clear_tails
from ..search.source import Goal, Steps, point_key, point_of, up_to
from ..search.supremum import ALPHA, highest_point, open_tail, supremum
from ..specs import Configured, Specs
from ..tasks.space import Space
from ..tasks.unit import Unit
from .base_levels import Base, Level, base_level
from .excess import Excess
from .scores import worst_excess
from .selection import misfit, one_method, pairs

# Each end of the difference's interval rests on three bounds, looked at in several rounds.
_ALPHA = 0.005
_GROWTH = 1.4  # Of a point's replicates, from one round to the next.


def compare_methods(
    a: str, b: str, units: Specs, base: Level | None, sizes: Iterable[int], options: Options
) -> Findings[Score]:
    """Three scores for each unit: A against B, B against A, and the difference of their scores."""
    run = Run("compare", options)
    first = one_method(a)
    second = one_method(b)
    if first.label == second.label:
        raise InputError(f"both methods are {first.label}; name two different ones")
    jobs = []
    for unit, _ in pairs(units, a, sizes):
        if problem := misfit(unit.value, second.value):
            raise InputError(problem)
        goal = run.goal(unit)
        level = base_level(run.plan, unit, base)
        jobs.append(_loses_job(run, unit, first, second, goal))
        jobs.append(_loses_job(run, unit, second, first, goal))
        jobs.append(_difference_job(run, unit, first, second, level, goal))
    return Findings(run.execute(jobs), run.notes)


def _paired(
    run: Run, unit: Configured[Unit], method: Configured[Method], rival: Configured[Method]
) -> Excess:
    """The source of the method's risk less the rival's, on the same sample."""
    level = Base(rival.label, series=run.plan.add(unit, rival))
    return Excess(run.plan.add(unit, method), level, unit.value.loss_scale)


def _loses_job(
    run: Run,
    unit: Configured[Unit],
    method: Configured[Method],
    rival: Configured[Method],
    goal: Goal,
) -> Job:
    version = run.plan.versions.of_configured(rival)
    question = Question("loses", unit, method, subject=rival.label, subject_version=version)
    return Job(question, _loses(_paired(run, unit, method, rival), unit.value.space, goal))


def _loses(paired: Excess, space: Space, goal: Goal) -> Steps[Outcome]:
    """sup(F_A - F_B), and the distribution at which the paired samples speak most against A."""
    outcome = yield from worst_excess(paired, space, goal)
    seen = yield from paired({point_key(p.params): range(p.replicates) for p in outcome.profile})
    alpha = _paired_alpha(goal) / len(seen)

    def evidence(point: str) -> tuple[bool, bool, float]:
        values = seen[point]
        if values.cleared:
            return has_positive_mean(values.x, alpha), False, values.mean
        return False, is_mostly_positive(values.x, alpha), values.mean

    point = max(seen, key=evidence)
    in_the_mean, in_most_samples, mean = evidence(point)
    values = seen[point]
    clearest = PairedDifference(
        params=point_of(point),
        mean=mean,
        se=values.se,
        replicates=len(values),
        lost=int((values.x > 0).sum()),
        tied=int((values.x == 0).sum()),
        open_tail=not values.cleared,
        significant=in_the_mean or in_most_samples,
    )
    return replace(outcome, details=outcome.details | {"paired": clearest.to_dict()})


def _paired_alpha(goal: Goal) -> float:
    """The error rate of a one-sided finding. A search has looked at its means many times."""
    return ALPHA if goal.replicates else _ALPHA


def _difference_job(
    run: Run,
    unit: Configured[Unit],
    method: Configured[Method],
    rival: Configured[Method],
    level: Base,
    goal: Goal,
) -> Job:
    version = run.plan.versions.of_configured(rival)
    question = Question(
        "difference", unit, method, level.label, level.version, rival.label, version
    )
    own = Excess(run.plan.add(unit, method), level, unit.value.loss_scale)
    theirs = Excess(run.plan.add(unit, rival), level, unit.value.loss_scale)
    paired = _paired(run, unit, method, rival)
    return Job(question, _difference(own, theirs, paired, unit.value.space, goal))


def _difference(
    source_a: Excess, source_b: Excess, paired: Excess, space: Space, goal: Goal
) -> Steps[Outcome]:
    """sup(F_A - b) - sup(F_B - b), from the sources of F_A - b, F_B - b and F_A - F_B."""
    # Both methods get the replicates of both searches, which may spend at different points.
    of_each = replace(goal, budget=goal.budget // 2)
    counts: dict[str, int] = {}
    for source in (source_a, source_b):
        found = yield from supremum(source, space, of_each)
        for point, values in found.seen.items():
            counts[point] = max(len(values), counts.get(point, 0))

    while True:
        a = yield from source_a(up_to(counts))
        b = yield from source_b(up_to(counts))
        gap = yield from paired(up_to(counts))
        estimate = a[highest_point(a)].mean - b[highest_point(b)].mean
        above = _largest_lead(a, b, {k: values.upper(_ALPHA) for k, values in gap.items()})
        below = _largest_lead(b, a, {k: -values.lower(_ALPHA) for k, values in gap.items()})
        tail = open_tail(a) or open_tail(b)
        lower = -inf if tail else -max(below.values())
        upper = inf if tail else max(above.values())

        half_width = goal.precision * goal.scale(estimate)
        precise = upper < inf if goal.replicates else upper - lower <= 2 * half_width
        too_wide = [
            point
            for point in counts
            if above[point] > estimate + half_width or -below[point] < estimate - half_width
        ]
        more = {
            k: ceil(_GROWTH * counts[k]) for k in (highest_point(a), highest_point(b), *too_wide)
        }
        more |= counts_to_clear_tails(a) | counts_to_clear_tails(b)
        proven_heavy = any(values.proven_heavy for values in (*a.values(), *b.values()))
        over_budget = sum((counts | more).values()) > goal.budget
        if precise or proven_heavy or over_budget or goal.replicates:
            details: Json = {"tail": tail} if tail else {"sign": _sign(a, b, gap, goal)}
            return Outcome(
                status="ok" if precise else "imprecise",
                score=estimate,
                lower=lower,
                upper=upper,
                replicates=sum(counts.values()),
                details=details,
            )
        counts |= more


def _sign(a: dict[str, Values], b: dict[str, Values], gap: dict[str, Values], goal: Goal) -> int:
    """The sign of the difference of the scores by Monte Carlo standard errors; 0 if in doubt."""
    means_a = {point: mean_of(values.x) for point, values in a.items()}
    means_b = {point: mean_of(values.x) for point, values in b.items()}
    alpha = _paired_alpha(goal)
    if has_higher_peak(means_a, means_b, lambda point: gap[point].x, alpha):
        return 1
    if has_higher_peak(means_b, means_a, lambda point: -gap[point].x, alpha):
        return -1
    return 0


def _largest_lead(
    own: dict[str, Values], other: dict[str, Values], paired: dict[str, float]
) -> dict[str, float]:
    """For each point, by how much one score may exceed the other if that point is its worst.

    The other's score is at least its excess at that same point, which pairing bounds tightly,
    and at least its excess at any point.
    """
    floor = max(values.lower(_ALPHA / len(other)) for values in other.values())
    return {point: min(paired[point], own[point].upper(_ALPHA) - floor) for point in own}
