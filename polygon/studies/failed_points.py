"""Finishing a grid on which some replicates fail, so that a failure costs only its own point."""

from collections.abc import Mapping
from typing import NamedTuple

from ..engine.job import Need, ReplicateFailed
from ..records import Failure, Outcome, ProfilePoint
from ..search.source import Steps, point_key, point_of, up_to
from ..tasks.space import Space, grid, spread_points
from .excess import Excess

_FIRST_POINTS = 3
_FIRST_REPLICATES = 4


class _Tally(NamedTuple):
    """The replicates at one point. After a hang or a crash, no more are tried there."""

    tried: int
    failed: int


def finish_grid(source: Excess, space: Space, replicates: int) -> Steps[Outcome]:
    """A failed score, with the means where nothing failed and the rate of failure elsewhere."""
    points = [point_key(point) for point in grid(space)]
    few = min(replicates, _FIRST_REPLICATES)

    # A few points come first, as each hang costs a whole timeout.
    first_points = [point_key(point) for point in spread_points(space, _FIRST_POINTS)]
    tallies = yield from _try(source, dict.fromkeys(first_points, few))
    cut_short = all(tally.tried < few for tally in tallies.values())
    if not (_all_failed(tallies) and cut_short):
        tallies = yield from _try(source, dict.fromkeys(points, few))
    if _all_failed(tallies):  # It is plainly broken.
        failure = yield from _earliest_failure(source, tallies, replicates)
        return Outcome(status="failed", failure=failure)

    tallies = yield from _try(source, dict.fromkeys(points, replicates))
    failure = yield from _earliest_failure(source, tallies, replicates)
    sound = yield from source({k: range(replicates) for k in points if not tallies[k].failed})
    profile = [
        source.profile_point(point, sound[point])
        if point in sound
        else ProfilePoint(params=point_of(point), replicates=tally.tried, failed=tally.failed)
        for point, tally in tallies.items()
    ]
    tried = sum(tally.tried for tally in tallies.values())
    return Outcome(status="failed", failure=failure, replicates=tried, profile=profile)


def _try(source: Excess, counts: Mapping[str, int]) -> Steps[dict[str, _Tally]]:
    """Count the replicates in which the method or the base level fails."""
    needs = [need._replace(may_fail=True) for need in source.needs(up_to(counts))]
    received = yield needs
    tried = dict(counts)
    failed: dict[str, set[int]] = {point: set() for point in counts}
    for need, columns in zip(needs, received, strict=True):
        failed[need.point].update(columns["failed"].nonzero()[0].tolist())
        if len(columns["failed"]) < need.replicates:
            tried[need.point] = min(tried[need.point], len(columns["failed"]))
        if need.replicates < counts[need.point] and columns["failed"].any():
            failed[need.point].update(range(counts[need.point]))  # A constant level spoils all.
    return {
        point: _Tally(tried[point], sum(number < tried[point] for number in failed[point]))
        for point in counts
    }


def _all_failed(tallies: Mapping[str, _Tally]) -> bool:
    return all(tally.failed == tally.tried for tally in tallies.values())


def _earliest_failure(
    source: Excess, tallies: Mapping[str, _Tally], replicates: int
) -> Steps[Failure]:
    """The first failure in the grid's order, whichever of them happened to arrive first."""
    point = next(point for point, tally in tallies.items() if tally.failed)
    needs: list[Need] = source.needs({point: range(replicates)})
    try:
        yield needs
    except ReplicateFailed as failed:
        return failed.failure
    raise AssertionError("a failed replicate was handed over as a success")
