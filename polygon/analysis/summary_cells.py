"""The cells of a summary: means, paired differences, averages, and which of them are best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite

import numpy as np

from ..records import Better, MeanCell
from ..search.means import Mean, Sampled, is_mostly_positive, sum_of_means
from ..tasks.arrays import Array
from .pooling import Pooled, failed_in_either, on_shared_samples

_ALPHA = 0.025  # Of calling one of the truly best methods worse than the best seen.
_ROUNDING = 1e-12  # Two values that differ by less than this share of their size are tied.


@dataclass(frozen=True)
class Measured:
    """A cell, and the exact mean behind it if it has one: the sum of its `parts`' means."""

    cell: MeanCell
    mean: Mean | None = None
    parts: Sequence[Sampled] = ()


def mean_cell(point: Pooled) -> Measured:
    values = point.values
    defined = _defined(point.samples, values)
    cell = MeanCell(
        replicates=len(values) * point.each + point.failed,
        failed=point.failed,
        stopped=point.stopped,
        undefined=(len(values) - len(defined.values)) * point.each,
        open_tail=point.open_tail,
        fallbacks=point.fallbacks,
        warnings=point.warnings,
    )
    if point.failed or len(defined.values) == 0:
        return Measured(cell)
    return _with_mean(cell, [defined])


def _with_mean(cell: MeanCell, parts: Sequence[Sampled], weight: float = 1.0) -> Measured:
    mean = sum_of_means(parts, weight)
    if np.isnan(mean.value):
        return Measured(cell)
    se = mean.se if isfinite(mean.se) else None
    return Measured(replace(cell, mean=mean.value, se=se), mean, parts)


def difference_cell(point: Pooled, rival: Pooled, better: Better) -> Measured:
    """A method less its rival, on the samples that they share. With none, the means' difference."""
    samples, own, theirs = on_shared_samples(point, rival)
    failed = failed_in_either(point, rival)
    paired = _defined(samples, _differences(own, theirs))
    differences = paired.values
    cell = MeanCell(
        replicates=len(own) * point.each + failed,
        failed=failed,
        stopped=point.stopped or rival.stopped,
        undefined=(len(own) - len(differences)) * point.each,
        open_tail=point.open_tail or rival.open_tail,
        fallbacks=point.fallbacks + rival.fallbacks,
        warnings=point.warnings + rival.warnings,
    )
    if failed:
        tried = min(mean_cell(side).cell.replicates for side in (point, rival))
        return Measured(replace(cell, replicates=max(tried, failed)))
    if len(own) == 0:
        return _unpaired_difference(cell, mean_cell(point), mean_cell(rival))
    if len(differences) == 0:
        return Measured(cell)
    if better is None:
        cell = replace(cell, tied=float((differences == 0).mean()))
    else:
        losses = _differences(_badness(own, better), _badness(theirs, better))
        losses = _defined(samples, losses).values
        cell = replace(cell, won=float((losses < 0).mean()), tied=float((losses == 0).mean()))
    return _with_mean(cell, [paired])


def _unpaired_difference(cell: MeanCell, own: Measured, theirs: Measured) -> Measured:
    cell = replace(
        cell,
        replicates=min(own.cell.replicates, theirs.cell.replicates),
        undefined=own.cell.undefined + theirs.cell.undefined,
        unpaired=True,
    )
    if own.mean is None or theirs.mean is None:
        return Measured(cell)
    return _with_mean(cell, [*own.parts, *(part.negated() for part in theirs.parts)])


def _differences(own: Array, theirs: Array) -> Array:
    """The differences, with rounding error set to 0."""
    with np.errstate(invalid="ignore"):
        tied = np.isclose(own, theirs, rtol=_ROUNDING, atol=0)
        return np.where(tied, 0.0, own - theirs)


def _defined(samples: Array, values: Array) -> Sampled:
    is_defined = ~np.isnan(values)
    return Sampled(samples[is_defined], values[is_defined])


def _badness(values: Array, better: Better) -> Array:
    """The values on a scale on which lower is better."""
    if better == "lower":
        return values
    return -values if better == "higher" else np.abs(values - better)


def average_cell(points: Sequence[Measured | None]) -> Measured:
    """The mean of the grid's means. It needs all of them."""
    cells = [point.cell for point in points if point]
    counts = ("replicates", "failed", "undefined", "fallbacks", "warnings")
    totals = {name: sum(getattr(cell, name) for cell in cells) for name in counts}
    flags = {name: any(getattr(c, name) for c in cells) for name in ("open_tail", "unpaired")}
    cell = MeanCell.from_dict(totals | flags)
    measured = [point for point in points if point and point.mean]
    if len(measured) < len(points):
        return Measured(cell)
    for name in ("won", "tied"):
        shares = [getattr(point, name) for point in cells]
        if None not in shares:
            cell = MeanCell.from_dict(cell.to_dict() | {name: float(np.mean(shares))})
    return _with_mean(cell, [part for point in measured for part in point.parts], 1 / len(points))


def best_and_ties(
    means: Mapping[str, Measured], samples: Mapping[str, Sequence[Pooled]], better: Better
) -> set[str]:
    """The method with the best mean, and those that paired tests do not show to be worse.

    `samples` has each method's points: the one that the means are at, or all that they average.
    """
    values = {name: np.array(one.mean.value) for name, one in means.items() if one.mean}
    if better is None or not values:
        return set()
    best = min(values, key=lambda name: float(_badness(values[name], better)))
    alpha = _ALPHA / max(len(values) - 1, 1)

    def sign(name: str) -> int:
        """The factor that makes a higher value worse, near this method's mean."""
        if isinstance(better, str):
            return 1 if better == "lower" else -1
        return 1 if values[name] >= better else -1

    target = 0.0 if isinstance(better, str) else better
    tied = {best}
    for name in values.keys() - tied:
        pairs = zip(samples[name], samples[best], strict=True)
        leads = [_lead(own, theirs, (sign(name), sign(best)), target) for own, theirs in pairs]
        worse = sum_of_means([part for parts, _ in leads for part in parts]).lower(alpha) > 0
        if means[name].cell.open_tail:  # Its standard error may be too large to show anything.
            worse |= is_mostly_positive(np.concatenate([pairs for _, pairs in leads]), alpha)
        infinitely = _badness(values[name], better) == inf and isfinite(values[best])
        if not (worse or infinitely):
            tied.add(name)
    return tied


def _lead(
    own: Pooled, theirs: Pooled, signs: tuple[int, int], target: float
) -> tuple[list[Sampled], Array]:
    """Parts whose means add up to how much worse one method is, and the paired differences."""
    samples, first, second = on_shared_samples(own, theirs)
    differences = _differences(signs[0] * (first - target), signs[1] * (second - target))
    paired = _defined(samples, differences)
    if len(paired.values) > 1:
        return [paired], paired.values
    own_badness = _defined(own.samples, signs[0] * (own.values - target))
    their_badness = _defined(theirs.samples, signs[1] * (theirs.values - target))
    return [own_badness, their_badness.negated()], paired.values
