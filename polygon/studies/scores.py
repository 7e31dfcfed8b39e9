"""The main study: sup(F - b) for each method on each unit."""

from collections.abc import Iterable
from dataclasses import replace

from ..engine.job import Job
from ..engine.options import Options
from ..engine.question import Question
from ..engine.run import Run
from ..measures.measure import Columns
from ..records import Findings, Outcome, ProfilePoint, Score
from ..search.bounds import Values
from ..search.refine import point_of
from ..search.supremum import ALPHA, Goal, Steps, Supremum, open_tail, supremum
from ..specs import Specs
from ..tasks.space import Space
from .base_levels import Level, base_level
from .excess import Excess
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
        jobs.append(Job(question, worst_excess(source, unit.value.space, goals[unit])))
    return jobs


def worst_excess(source: Excess, space: Space, goal: Goal) -> Steps[Outcome]:
    """Search for the largest mean excess, and describe each point that was seen."""
    found = yield from supremum(source, space, goal)
    measured = [source.measured[point] for point in found.seen]
    seconds = sum(columns["seconds"].sum() for columns in measured)
    return replace(
        search_outcome(found),
        profile=[
            _profile_point(point, values, source.measured[point])
            for point, values in found.seen.items()
        ],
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


def _profile_point(point: str, excess: Values, columns: Columns) -> ProfilePoint:
    return ProfilePoint(
        params=point_of(point),
        risk=float(columns["risk"].mean()),
        base=float(columns["base"].mean()),
        empirical_risk=float(columns["empirical_risk"].mean()),
        excess=excess.mean,
        se=excess.se,
        lower=excess.lower(ALPHA),
        upper=excess.upper(ALPHA),
        replicates=len(excess),
    )
