"""Two methods on the same samples: where each loses most, and the difference of their scores."""

from collections.abc import Callable, Iterable
from math import ceil, inf
from typing import Any

from ..engine.run import Run
from ..engine.schedule import Job
from ..errors import InputError
from ..output.studies import Comparison
from ..results_store.store import Row
from ..search.bounds import Values
from ..search.supremum import Goal, Steps, highest, open_tail, supremum, to_clear
from ..specs import Specs
from ..tasks.space import Space
from .base_levels import Base, Excess, base_level
from .scores import score
from .selection import misfit, one_method, pairs

# Each end of the difference's interval rests on three bounds, looked at in several rounds.
_ALPHA = 0.005


def compare(
    a: str,
    b: str,
    units: Specs = None,
    *,
    base: str | Callable[..., float] | None = None,
    sizes: Iterable[int] = (),
    **options: Any,
) -> Comparison:
    """Compare two methods on paired samples, on every unit of their kind by default.

    The options are those of `run`.
    """
    run, first, second, jobs = Run("compare", **options), one_method(a), one_method(b), []
    if first.label == second.label:
        raise InputError(f"both methods are {first.label}; name two different ones")
    for unit, _ in pairs(units, a, sizes):
        if problem := misfit(unit.value, second.value):
            raise InputError(problem)
        goal, level = run.goal(unit), base_level(run, unit, base)
        space, scale = unit.value.space, unit.value.loss_scale
        series = {method: run.series(unit, method) for method in (first, second)}
        for one, other in ((first, second), (second, first)):
            rival = {"subject": other.label, "subject_version": run.version(other)}
            source = Excess(series[one], Base(other.label, series=series[other]), scale)
            jobs.append(Job(run.row(unit, one, "loses", **rival), score(source, space, goal)))
        sources = [Excess(series[method], level, scale) for method in (first, second)]
        paired = Excess(series[first], Base(second.label, series=series[second]), scale)
        row = run.row(unit, first, "difference", base_level=level.label, base_version=level.version)
        row |= {"subject": second.label, "subject_version": run.version(second)}
        jobs.append(Job(row, _difference([*sources, paired], space, goal)))
    return Comparison(run.execute(jobs), run.notes)


def _difference(sources: list[Excess], space: Space, goal: Goal) -> Steps[Row]:
    """sup(F_A - b) - sup(F_B - b), from the sources of F_A - b, F_B - b and F_A - F_B."""
    counts: dict[str, int] = {}
    for source in sources[:2]:
        found = yield from supremum(source, space, goal)
        counts |= {k: max(len(values), counts.get(k, 0)) for k, values in found.seen.items()}
    while True:
        a = yield from sources[0](counts)
        b = yield from sources[1](counts)
        gap = yield from sources[2](counts)
        leaders = highest(a), highest(b)
        estimate = a[leaders[0]].mean - b[leaders[1]].mean
        above = _most(a, b, {k: values.upper(_ALPHA) for k, values in gap.items()})
        below = _most(b, a, {k: -values.lower(_ALPHA) for k, values in gap.items()})
        lower, upper = -max(below.values()), max(above.values())
        tail = open_tail(a) or open_tail(b)
        if tail:
            lower, upper = -inf, inf
        step = goal.precision * goal.scale(estimate)
        precise = upper - lower <= 2 * step or bool(goal.replicates and upper < inf)
        loose = {k for k in counts if above[k] > estimate + step or below[k] > step - estimate}
        more = {k: ceil(1.4 * counts[k]) for k in (*leaders, *loose)}
        more |= to_clear(a) | to_clear(b)
        hopeless = any(values.hopeless for values in (*a.values(), *b.values()))
        if precise or hopeless or goal.replicates or sum((counts | more).values()) > goal.budget:
            return {
                "status": "ok" if precise else "imprecise",
                "score": estimate,
                "lower": lower,
                "upper": upper,
                "replicates": sum(counts.values()),
                "details": tail and {"tail": tail},
            }
        counts |= more


def _most(
    own: dict[str, Values], other: dict[str, Values], paired: dict[str, float]
) -> dict[str, float]:
    """By how much one score may exceed the other, if each point in turn is its worst.

    The other's score is at least its excess at that same point, which pairing bounds tightly,
    and at least its excess at any point.
    """
    floor = max(values.lower(_ALPHA / len(other)) for values in other.values())
    return {k: min(paired[k], own[k].upper(_ALPHA) - floor) for k in own}
