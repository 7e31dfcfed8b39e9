"""Making a peak easier to understand: resetting parameters for as long as its height holds."""

import re
from collections.abc import Sequence
from math import inf

import numpy as np

from ..tasks.space import Point, Space, free, is_wide, plain_value, position_of, value_at
from .bounds import Values
from .means import mean_of
from .rounds import Peak, Rounds
from .source import Source, Steps

_TOLERANCE = 0.1  # The share of a peak's height that may be given up.
_MOST_TRIALS = 6  # Ways to reset several parts at once, of which one is chosen.
_FEWEST_TO_RANK = 2  # Replicates for the reset of one part,
_FEWEST_TO_CHOOSE = 8  # and for each of those ways.
_FEWEST_FOR_TWO_PASSES = 300
_VALLEY = 0.7  # Between two distinct peaks, the contrast falls below this share of the lower.


def parts_of(space: Space) -> list[list[str]]:
    """The free parameters in groups: those whose names end in one number, such as x2 and y2."""
    parts: dict[str, list[str]] = {}
    for name in free(space):
        number = re.search(r"\d+$", name)
        parts.setdefault(number[0] if number else name, []).append(name)
    return list(parts.values())


def simplify(source: Source, peak: Peak, replicates: int, rounds: Rounds) -> Steps[Peak]:
    """The peak with as many parts, and then single parameters, made plain as its height allows."""
    if not is_wide(peak.space):
        return peak
    passes = [parts_of(peak.space), [[name] for name in free(peak.space)]]
    if replicates < _FEWEST_FOR_TWO_PASSES:
        passes.pop()
    simple = peak
    for parts in passes:
        share = replicates // len(passes)
        simple = yield from _reset_some(source, peak.point, simple, parts, share, rounds)
    return simple


def _reset_some(
    source: Source,
    original: Point,
    peak: Peak,
    parts: Sequence[list[str]],
    replicates: int,
    rounds: Rounds,
) -> Steps[Peak]:
    """Rank the parts by what the reset of each one costs, and reset the cheapest together."""
    parts = [part for part in parts if _reset(peak, [part]) != peak.point]
    to_rank = max(replicates // 2 // (len(parts) + 1), _FEWEST_TO_RANK)
    to_choose = (replicates - to_rank * (len(parts) + 1)) // (_MOST_TRIALS + 1)
    if not parts or to_choose < _FEWEST_TO_CHOOSE:
        return peak

    points = [peak.point, *(_reset(peak, [part]) for part in parts)]
    whole, *singly = yield from rounds.measure(source, points, to_rank)
    costs = [_cost(whole, values) for values in singly]
    cheapest = [parts[index] for index in np.argsort(costs, kind="stable")]

    counts = _counts_to_try(sorted(costs), abs(peak.values.mean))
    trials = [_reset(peak, cheapest[:count]) for count in counts]
    before, *after = yield from rounds.measure(source, [original, *trials], to_choose)
    for point, values in zip(trials, after, strict=True):
        if before and values and _cost(before, values) <= _TOLERANCE * max(before.mean, 0):
            return Peak(peak.space, point, values)
    return peak


def _reset(peak: Peak, parts: Sequence[list[str]]) -> Point:
    return peak.point | {name: plain_value(peak.space[name]) for part in parts for name in part}


def _cost(before: Values | None, after: Values | None) -> float:
    """What a change costs on the same samples, and a standard error more for the doubt."""
    if before is None or after is None:
        return inf
    loss = mean_of(before.x - after.x)
    return loss.value + loss.se


def _counts_to_try(costs: Sequence[float], height: float) -> list[int]:
    """How many of the cheapest parts to reset, the most first. The steps shorten near the most."""
    fewest = max(sum(cost <= 0 for cost in costs), 1)
    most = max(sum(cost < height / 2 for cost in costs), fewest)
    kept = np.geomspace(1, most - fewest + 1, _MOST_TRIALS).round().astype(int) - 1
    return [most - count for count in np.unique(kept).tolist()]


def distinct(
    source: Source, peaks: Sequence[Peak], replicates: int, rounds: Rounds
) -> Steps[list[Peak]]:
    """The peaks without those that no valley parts from an earlier one in the same space."""
    kept: list[Peak] = []
    pairs = len(peaks) * (len(peaks) - 1) // 2
    for peak in peaks:
        for other in [other for other in kept if other.space is peak.space]:
            points = [peak.point, other.point, _halfway(peak, other)]
            count = max(replicates // pairs // len(points), 1)
            own, theirs, between = yield from rounds.measure(source, points, count)
            if own and theirs and between:
                lower = min(own.mean, theirs.mean)
                if between.mean >= lower - (1 - _VALLEY) * abs(lower):
                    break
        else:
            kept.append(peak)
    return kept


def _halfway(one: Peak, other: Peak) -> Point:
    point = dict(one.point)
    for name, axis in free(one.space).items():
        ends = [position_of(axis, peak.point[name]) for peak in (one, other)]
        point[name] = value_at(axis, sum(ends) / 2)
    return point
