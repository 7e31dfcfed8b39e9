"""The main study: sup(F - b) for each method on each unit."""

from collections.abc import Iterable
from dataclasses import replace

from ..engine.job import Job, ReplicateFailed
from ..engine.options import Options
from ..engine.question import Question
from ..engine.run import Run
from ..records import Findings, Outcome, Score
from ..search.refine import point_of
from ..search.supremum import Goal, Steps, Supremum, open_tail, supremum
from ..specs import Specs
from ..tasks.space import Space, grid
from .base_levels import Level, base_level
from .excess import Excess
from .failed_points import finish_grid
from .selection import Pair, pairs


def score_methods(
    units: Specs, methods: Specs, base: Level | None, sizes: Iterable[int], options: Options
) -> Findings[Score]:
    """Score each method on each unit that suits it."""
    run = Run("run", options)
    scores = run.execute(score_jobs(run, pairs(units, methods, sizes), base))
    return Findings(scores, run.notes)


def score_jobs(run: Run, chosen: list[Pair], base: Level | None = None) -> list[Job]:
    """A job for the score of each pair of unit and method."""
    units = dict.fromkeys(unit for unit, _ in chosen)
    goals = {unit: run.goal(unit) for unit in units}
    levels = {unit: base_level(run.plan, unit, base) for unit in units}
    jobs = []
    for unit, method in chosen:
        level = levels[unit]
        question = Question("score", unit, method, level.label, level.version)
        source = Excess(run.plan.add(unit, method), level, unit.value.loss_scale)
        jobs.append(Job(question, _score(source, unit.value.space, goals[unit])))
    return jobs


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
    seconds = sum(columns["seconds"].sum() for columns in measured)
    outcome = search_outcome(found)
    if not goal.replicates:  # The profile starts with the grid, and goes on with the points added.
        outcome = replace(outcome, details=outcome.details | {"grid": len(grid(space))})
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
