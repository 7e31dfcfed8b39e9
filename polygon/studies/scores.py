"""The main job: sup(F - b) for each method on each unit."""

from collections.abc import Callable, Iterable
from typing import Any

from ..engine.run import Run
from ..engine.schedule import Job
from ..methods.method import Method
from ..output.results import Leaderboard
from ..results_store.queries import ranked, resolve, unified
from ..results_store.store import Row
from ..search.refine import point_of
from ..search.supremum import ALPHA, Goal, Steps, Supremum, open_tail, supremum
from ..specs import Configured, Specs
from ..tasks.space import Space
from ..tasks.unit import Unit
from .base_levels import Excess, base_level
from .selection import pairs


def run(
    units: Specs = None,
    methods: Specs = None,
    *,
    base: str | Callable[..., float] | None = None,
    sizes: Iterable[int] = (),
    **options: Any,
) -> Leaderboard:
    """Score methods on units, all registered ones by default, and return this run's board.

    `base` replaces each unit's base level, and `sizes` repeats each unit at several n. The
    options are precision or replicates, seed, budget, store, workers or scheduler or client,
    timeout, memory, force and progress.
    """
    this = Run("run", **options)
    rows = this.execute(score_jobs(this, pairs(units, methods, sizes), base))
    return Leaderboard(ranked(resolve(unified(rows))), this.notes)


def score_jobs(
    run: Run,
    chosen: list[tuple[Configured[Unit], Configured[Method]]],
    base: str | Callable[..., float] | None = None,
) -> list[Job]:
    goals = {unit: run.goal(unit) for unit in dict(chosen)}
    levels = {unit: base_level(run, unit, base) for unit in goals}
    jobs = []
    for unit, method in chosen:
        level = levels[unit]
        source = Excess(run.series(unit, method), level, unit.value.loss_scale)
        row = run.row(unit, method, "score", base_level=level.label, base_version=level.version)
        jobs.append(Job(row, score(source, unit.value.space, goals[unit])))
    return jobs


def outcome(found: Supremum) -> Row:
    """The columns of `scores/` that any search fills."""
    tail = None if found.precise else open_tail(found.seen)
    return {
        "status": "ok" if found.precise else "imprecise",
        "score": found.score,
        "lower": found.lower,
        "upper": found.upper,
        "worst": point_of(found.worst),
        "resolution": found.resolution,
        "replicates": found.replicates,
        "details": tail and {"tail": tail},
    }


def score(source: Excess, space: Space, goal: Goal) -> Steps[Row]:
    found = yield from supremum(source, space, goal)
    row, measured = outcome(found), [source.measured[point] for point in found.seen]
    profile = [
        {
            "params": point_of(point),
            **{name: float(known[name].mean()) for name in ("risk", "base", "empirical_risk")},
            "excess": values.mean,
            "se": values.se,
            "lower": values.lower(ALPHA),
            "upper": values.upper(ALPHA),
            "replicates": len(values),
        }
        for (point, values), known in zip(found.seen.items(), measured, strict=True)
    ]
    seconds, one_class = (sum(m[name].sum() for m in measured) for name in ("seconds", "one_class"))
    pace = float(seconds / (found.replicates - found.dropped))
    return row | {"profile": profile, "seconds_per_fit": pace, "one_class": int(one_class)}
