"""One method's values of a metric on one unit, from all the runs that measured it.

Runs with one seed repeat one another's samples, so the run that went furthest stands for them at
each distribution. Runs with different seeds drew different samples, so they are pooled.
"""

import zlib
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
    """A metric at one distribution. A sample is known by its stream and its replicate's number."""

    params: Json
    by_stream: dict[int, PointValues]
    fallbacks: int = 0  # The replicates in which the method's fallback stood in.
    warnings: int = 0  # Those in which it warned.
    stopped: bool = False  # Whether a run stopped at a failure here, so that it has no rate.

    @property
    def values(self) -> Array:
        return np.concatenate([part.values for part in self.by_stream.values()])

    @property
    def samples(self) -> Array:
        """A number for the sample behind each value, which is the same at every distribution."""
        parts = self.by_stream.items()
        return np.concatenate([stream * 2**31 + part.numbers.astype(int) for stream, part in parts])

    @property
    def each(self) -> int:
        """The replicates behind one value."""
        return max(part.each for part in self.by_stream.values())

    @property
    def failed(self) -> int:
        return sum(len(part.failed) for part in self.by_stream.values())

    @property
    def open_tail(self) -> bool:
        """Whether the mean may not exist, by the stream that has the most replicates."""
        return max(self.by_stream.values(), key=lambda part: len(part.values)).open_tail


def pool(replicates: Replicates, scores: Sequence[Score], metric: str) -> dict[str, Pooled]:
    """The metric at each point that the scores evaluated. They come with the latest last."""
    parts: dict[str, list[Pooled]] = {}
    for of_seed in group_by(scores, _stream).values():
        for score in _furthest(of_seed):
            for key, part in _read(replicates, score, metric).items():
                parts.setdefault(key, []).append(part)
    return {
        key: Pooled(
            params=own[0].params,
            by_stream={stream: values for part in own for stream, values in part.by_stream.items()},
            fallbacks=sum(part.fallbacks for part in own),
            warnings=sum(part.warnings for part in own),
        )
        for key, own in parts.items()
    }


def _stream(score: Score) -> int:
    """A number for the random numbers of a score. In store format 1 a seed gave other ones."""
    return zlib.crc32(f"{score.seed} {score.sequence < 0}".encode())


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
            by_stream={_stream(score): values},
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
    stop = Pooled(params=failure.params, by_stream={_stream(shown): failed}, stopped=True)
    return points | {key: stop}


def on_shared_samples(first: Pooled, second: Pooled) -> tuple[Array, Array, Array]:
    """The samples on which neither of two methods failed, and the values of each on them."""
    samples, rows, other_rows = np.intersect1d(first.samples, second.samples, return_indices=True)
    return samples, first.values[rows], second.values[other_rows]


def failed_in_either(first: Pooled, second: Pooled) -> int:
    """The number of samples on which one method or the other failed."""
    parts = [*first.by_stream.items(), *second.by_stream.items()]
    return len({(stream, number) for stream, part in parts for number in part.failed.tolist()})
