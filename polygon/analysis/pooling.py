"""One method's values of a metric on one unit, from all the runs that measured it.

Runs with one seed repeat one another's samples, so the run that went furthest stands for them at
each distribution. Runs with different seeds drew different samples, so they are pooled.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..records import Json, Score
from ..results_store.grouping import group_by
from ..search.source import point_key
from ..tasks.arrays import Array
from .replicates import PointValues, Replicates, read_values, stored_metrics

COUNTED = ("fallbacks", "warnings")  # Metrics that are told beside every mean.


@dataclass(frozen=True, kw_only=True)
class Pooled:
    """A metric at one distribution. A sample is known by its seed and its replicate's number."""

    params: Json
    by_seed: dict[int, PointValues]
    fallbacks: int = 0  # The replicates in which the method's fallback stood in.
    warnings: int = 0  # Those in which it warned.
    stopped: bool = False  # Whether a run stopped at a failure here, so that it has no rate.

    @property
    def values(self) -> Array:
        return np.concatenate([part.values for part in self.by_seed.values()])

    @property
    def each(self) -> int:
        """The replicates behind one value."""
        return max(part.each for part in self.by_seed.values())

    @property
    def failed(self) -> int:
        return sum(len(part.failed) for part in self.by_seed.values())

    @property
    def open_tail(self) -> bool:
        """Whether the mean may not exist, by the seed that has the most replicates."""
        return max(self.by_seed.values(), key=lambda part: len(part.values)).open_tail


def pool(replicates: Replicates, scores: Sequence[Score], metric: str) -> dict[str, Pooled]:
    """The metric at each point that the scores evaluated. They come with the latest last."""
    parts: dict[str, list[Pooled]] = {}
    for of_seed in group_by(scores, lambda score: score.seed).values():
        for score in _furthest(of_seed):
            for key, part in _read(replicates, score, metric).items():
                parts.setdefault(key, []).append(part)
    return {
        key: Pooled(
            params=own[0].params,
            by_seed={seed: values for part in own for seed, values in part.by_seed.items()},
            fallbacks=sum(part.fallbacks for part in own),
            warnings=sum(part.warnings for part in own),
        )
        for key, own in parts.items()
    }


def _furthest(scores: Sequence[Score]) -> list[Score]:
    """The scores of one seed, each left with the points where it has the most replicates."""
    points = [(point, index) for index, score in enumerate(scores) for point in score.profile]
    points.sort(key=lambda pair: pair[0].replicates)
    owners = {point_key(point.params): index for point, index in points}
    return [
        replace(score, profile=[p for p in score.profile if owners[point_key(p.params)] == index])
        for index, score in enumerate(scores)
    ]


def _read(replicates: Replicates, score: Score, metric: str) -> dict[str, Pooled]:
    counted = {
        name: read_values(replicates, score, name) if name in stored_metrics(score) else {}
        for name in COUNTED
    }

    def count(name: str, key: str) -> int:
        return int((counted[name][key].values > 0).sum()) if counted[name] else 0

    return {
        key: Pooled(
            params=values.params,
            by_seed={score.seed: values},
            fallbacks=count("fallbacks", key),
            warnings=count("warnings", key),
        )
        for key, values in read_values(replicates, score, metric).items()
    }


def grid_of(scores: Sequence[Score]) -> set[str] | None:
    """The points of the unit's grid, unless all the scores are from searches of store format 1."""
    for score in reversed(scores):
        size = len(score.profile) if score.precision is None else score.details.get("grid")
        if size:
            return {point_key(point.params) for point in score.profile[:size]}
    return None


def with_stopping_failure(points: dict[str, Pooled], shown: Score) -> dict[str, Pooled]:
    """The points, with no mean at the one where the score shown stopped at a failure."""
    failure = shown.failure
    if failure is None or shown.profile:
        return points
    key = point_key(failure.params)
    if key in points and points[key].failed:
        return points
    # The samples before it are counted, but their values may never have been stored.
    failed = PointValues(
        params=failure.params,
        numbers=np.arange(failure.replicate),
        values=np.zeros(failure.replicate),
        failed=np.array([failure.replicate]),
    )
    stop = Pooled(params=failure.params, by_seed={shown.seed: failed}, stopped=True)
    return points | {key: stop}


def on_shared_samples(first: Pooled, second: Pooled) -> tuple[Array, Array]:
    """The values of two methods on the samples on which neither failed, in the same order."""
    firsts = [np.zeros(0)]
    seconds = [np.zeros(0)]
    for seed in sorted(first.by_seed.keys() & second.by_seed.keys()):
        one = first.by_seed[seed]
        other = second.by_seed[seed]
        _, rows, other_rows = np.intersect1d(
            one.numbers, other.numbers, assume_unique=True, return_indices=True
        )
        firsts.append(one.values[rows])
        seconds.append(other.values[other_rows])
    return np.concatenate(firsts), np.concatenate(seconds)


def failed_in_either(first: Pooled, second: Pooled) -> int:
    """The number of samples on which one method or the other failed."""
    parts = [*first.by_seed.items(), *second.by_seed.items()]
    return len({(seed, number) for seed, part in parts for number in part.failed.tolist()})
