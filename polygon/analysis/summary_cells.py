"""The cells of a summary: means, paired differences, averages, and which of them are best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite

import numpy as np

from ..records import Better, MeanCell
from ..search.means import Mean, is_mostly_positive, mean_of, sum_of
from ..tasks.arrays import Array
from .pooling import Pooled, failed_in_either, on_shared_samples

_ALPHA = 0.025  # Of calling one of the truly best methods worse than the best seen.
_ROUNDING = 1e-12  # Two values that differ by less than this share of their size are tied.


@dataclass(frozen=True)
class Measured:
    """A cell, with the exact mean behind it if it has one."""

    cell: MeanCell
    mean: Mean | None


def mean_cell(point: Pooled) -> Measured:
    values = point.values
    defined = values[~np.isnan(values)]
    cell = MeanCell(
        replicates=len(values) * point.each + point.failed,
        failed=point.failed,
        stopped=point.stopped,
        undefined=(len(values) - len(defined)) * point.each,
        open_tail=point.open_tail,
        fallbacks=point.fallbacks,
        warnings=point.warnings,
    )
    return _with_mean(cell, mean_of(defined) if len(defined) and not point.failed else None)


def _with_mean(cell: MeanCell, mean: Mean | None) -> Measured:
    if mean is None or np.isnan(mean.value):
        return Measured(cell, None)
    se = mean.se if isfinite(mean.se) else None
    return Measured(replace(cell, mean=mean.value, se=se), mean)


def difference_cell(point: Pooled, rival: Pooled, better: Better) -> Measured:
    """A method less its rival, on the samples that they share. With none, the means' difference."""
    own, theirs = on_shared_samples(point, rival)
    failed = failed_in_either(point, rival)
    differences = _differences(own, theirs)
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
        return Measured(replace(cell, replicates=max(tried, failed)), None)
    if len(own) == 0:
        return _unpaired_difference(cell, mean_cell(point), mean_cell(rival))
    if len(differences) == 0:
        return Measured(cell, None)
    if better is None:
        cell = replace(cell, tied=float((differences == 0).mean()))
    else:
        losses = _differences(_badness(own, better), _badness(theirs, better))
        cell = replace(cell, won=float((losses < 0).mean()), tied=float((losses == 0).mean()))
    return _with_mean(cell, mean_of(differences))


def _unpaired_difference(cell: MeanCell, own: Measured, theirs: Measured) -> Measured:
    cell = replace(
        cell,
        replicates=min(own.cell.replicates, theirs.cell.replicates),
        undefined=own.cell.undefined + theirs.cell.undefined,
        unpaired=True,
    )
    if own.mean is None or theirs.mean is None:
        return Measured(cell, None)
    return _with_mean(cell, sum_of([own.mean, theirs.mean.negated()]))


def _differences(own: Array, theirs: Array) -> Array:
    """The differences where both values are defined, with rounding error set to 0."""
    with np.errstate(invalid="ignore"):
        tied = np.isclose(own, theirs, rtol=_ROUNDING, atol=0)
        differences = np.where(tied, 0.0, own - theirs)
    return np.asarray(differences[~np.isnan(differences)])


def _badness(values: Array, better: Better) -> Array:
    """The values on a scale on which lower is better."""
    if better == "lower":
        return values
    return -values if better == "higher" else np.abs(values - better)


def average_cell(points: Sequence[Measured | None]) -> Measured:
    """The mean of the grid's means, whose samples are independent. It needs all of them."""
    cells = [point.cell for point in points if point]
    counts = ("replicates", "failed", "undefined", "fallbacks", "warnings")
    totals = {name: sum(getattr(cell, name) for cell in cells) for name in counts}
    flags = {name: any(getattr(c, name) for c in cells) for name in ("open_tail", "unpaired")}
    cell = MeanCell.from_dict(totals | flags)
    means = [point.mean for point in points if point and point.mean]
    if len(means) < len(points):
        return Measured(cell, None)
    for name in ("won", "tied"):
        shares = [getattr(point, name) for point in cells]
        if None not in shares:
            cell = MeanCell.from_dict(cell.to_dict() | {name: float(np.mean(shares))})
    return _with_mean(cell, sum_of(means, 1 / len(means)))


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
        worse = sum_of([mean for mean, _ in leads]).lower(alpha) > 0
        if means[name].cell.open_tail:  # Its standard error may be too large to show anything.
            worse |= is_mostly_positive(np.concatenate([pairs for _, pairs in leads]), alpha)
        infinitely = _badness(values[name], better) == inf and isfinite(values[best])
        if not (worse or infinitely):
            tied.add(name)
    return tied


def _lead(own: Pooled, theirs: Pooled, signs: tuple[int, int], target: float) -> tuple[Mean, Array]:
    """By how much one method is worse than another at a point, and the paired differences."""

    def badness(values: Array, sign: int) -> Array:
        return sign * (values[~np.isnan(values)] - target)

    first, second = on_shared_samples(own, theirs)
    differences = _differences(signs[0] * (first - target), signs[1] * (second - target))
    if len(differences) > 1:
        return mean_of(differences), differences
    unpaired = [mean_of(badness(own.values, signs[0])), mean_of(badness(theirs.values, -signs[1]))]
    return sum_of(unpaired), differences
