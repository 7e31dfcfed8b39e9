"""The main study: sup(F - b) for each method on each unit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..engine.job import Job, ReplicateFailed
from ..engine.options import Options
from ..engine.question import Question
from ..engine.run import Run
from ..measures.metrics.definition import Metric, pick_metrics
from ..records import Findings, Outcome, Score
from ..search.source import Goal, Steps, point_key, point_of
from ..search.supremum import Supremum, open_tail, supremum
from ..specs import Specs, as_list
from ..tasks.space import Space, grid, is_wide
from .base_levels import Level, base_level
from .excess import Excess
from .failed_points import finish_grid
from .metrics import describe_metrics, symmetry_notes, to_measure
from .selection import Pair, pairs
from .wide_scores import as_lower_bound, worst_found


def score_methods(
    units: Specs,
    methods: Specs,
    base: Level | None,
    sizes: Iterable[int],
    options: Options,
    metrics: Specs = None,
) -> Findings[Score]:
    """Score each method on each unit that suits it."""
    run = Run("run", options)
    wanted = pick_metrics(as_list(metrics or ()))
    chosen = pairs(units, methods, sizes)
    scores = run.execute(score_jobs(run, chosen, base, wanted))
    return Findings(scores, run.notes + symmetry_notes(wanted, (unit.value for unit, _ in chosen)))


def score_jobs(
    run: Run, chosen: list[Pair], base: Level | None = None, metrics: Sequence[Metric] = ()
) -> list[Job]:
    """A job for the score of each pair of unit and method."""
    units = dict.fromkeys(unit for unit, _ in chosen)
    goals = {unit: run.goal(unit, wide=True) for unit in units}
    levels = {unit: base_level(run.plan, unit, base) for unit in units}
    jobs = []
    for unit, method in chosen:
        level = levels[unit]
        question = Question("score", unit, method, level.label, level.version)
        series = run.plan.add_metrics(run.plan.add(unit, method), to_measure(metrics, unit.value))
        source = Excess(series, level, unit.value.loss_scale)
        jobs.append(Job(question, _with_metrics(source, unit.value.space, goals[unit], metrics)))
    return jobs


def _with_metrics(
    source: Excess, space: Space, goal: Goal, metrics: Sequence[Metric]
) -> Steps[Outcome]:
    """The score, with the account of its metrics in its details."""
    if is_wide(space) and not goal.replicates:
        outcome = yield from worst_found(source, space, goal, source.series.seed)
    else:
        outcome = yield from _score(source, space, goal)
    if is_wide(space):
        outcome = as_lower_bound(outcome, source.series.unit)
    sound = [point_key(point.params) for point in outcome.profile if not point.failed]
    details = describe_metrics(metrics, source.series, [source.measured[key] for key in sound])
    return replace(outcome, details=outcome.details | details)


def _score(source: Excess, space: Space, goal: Goal) -> Steps[Outcome]:
    """The worst excess. With a fixed number of replicates, a failure stops no other point."""
    try:
        return (yield from worst_excess(source, space, goal))
    except ReplicateFailed:
        if not goal.replicates:
            raise
    return (yield from finish_grid(source, space, goal.replicates))


def worst_excess(source: Excess, space: Space, goal: Goal) -> Steps[Outcome]:
    """Search for the largest mean excess, and describe each point that was seen."""
    found = yield from supremum(source, space, goal)
    measured = [source.measured[point] for point in found.seen]
    outcome = search_outcome(found)
    if not goal.replicates:  # The profile starts with the grid, and goes on with the points added.
        outcome = replace(outcome, details=outcome.details | {"grid": len(grid(space))})
    seconds = sum(
        (columns["fit_seconds"] + columns["predict_seconds"]).sum() for columns in measured
    )
    return replace(
        outcome,
        profile=[source.profile_point(point, values) for point, values in found.seen.items()],
        seconds_per_fit=float(seconds / (found.replicates - found.dropped)),
        one_class=int(sum(columns["one_class"].sum() for columns in measured)),
    )


def search_outcome(found: Supremum) -> Outcome:
    """The fields that any search fills."""
    tail = None if found.precise else open_tail(found.seen)
    return Outcome(
        status="ok" if found.precise else "imprecise",
        score=found.score,
        lower=found.lower,
        upper=found.upper,
        worst=point_of(found.worst),
        resolution=found.resolution,
        replicates=found.replicates,
        details={"tail": tail} if tail else {},
    )
