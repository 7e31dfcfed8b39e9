"""The rows of SQL's view `replicates`: each replicate under every SPEC that uses it.

A stored row has the SPECs under which it was first computed. But `model-b:g=0.2` shares its
replicates with `model-b`, and `tree:leaves=8` with `tree`.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..records import Json, Score
from ..results_store.grouping import group_by
from ..results_store.maps import with_keys_renamed
from ..results_store.replicates import ReplicateLog
from ..results_store.schema import REPLICATES
from ..search.source import point_key
from ..tasks.arrays import Array


@dataclass(frozen=True)
class _Use:
    """A score's use of a series, which it knows as that of `method` on its unit."""

    series: str
    method: str
    score: Score

    def counts(self, points: list[Json]) -> list[float]:
        """How many replicates it uses at each point. With no profile, all on its unit."""
        if self.score.profile:
            used = {point_key(point.params): point.replicates for point in self.score.profile}
            return [used.get(point_key(point), 0) for point in points]
        pinned = self.score.unit_settings
        return [
            np.inf if all(pinned.get(name, value) == value for name, value in point.items()) else 0
            for point in points
        ]


class ReplicateView:
    """The replicates behind some scores, which DuckDB streams, as they may not fit in memory."""

    def __init__(
        self, log: ReplicateLog, scores: Iterable[Score], metrics: Mapping[str, str]
    ) -> None:
        """`metrics` has the names by which some stored columns are shown."""
        self._metrics = metrics
        scores = list(scores)
        self._log = log
        self._series = {key for score in scores for key in score.series}
        uses = (use for score in scores for use in _uses(score))
        self._uses = group_by(uses, lambda use: use.series)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        batches = (batch for table in self._tables() for batch in table.to_batches())
        return pa.RecordBatchReader.from_batches(REPLICATES, batches).__arrow_c_stream__()

    def _tables(self) -> Iterator[pa.Table]:
        for table in self._log.distinct_rows(self._series):
            if self._metrics:
                table = self._with_metrics_named(table)
            yield table
            yield from _under_other_specs(table, self._uses.get(table["series"][0].as_py(), []))

    def _with_metrics_named(self, table: pa.Table) -> pa.Table:
        for name in ("measurements", "notes"):
            renamed = with_keys_renamed(table[name], self._metrics)
            table = table.set_column(table.schema.get_field_index(name), name, renamed)
        return table


def _uses(score: Score) -> list[_Use]:
    """A score's series come in order: its method's, then its base level's or rival's."""
    if not score.series:
        return []
    if score.study == "estimator":
        return [_Use(key, score.method, score) for key in score.series]
    if score.sequence < 0 and len(score.series) > 1:  # Store format 1 did not keep that order.
        return []
    uses = [_Use(score.series[0], score.method, score)]
    if score.study == "loses":
        uses.append(_Use(score.series[-1], score.subject, score))
    elif score.study == "score" and score.base_version:
        uses.append(_Use(score.series[-1], score.base_level, score))
    return uses


def _under_other_specs(table: pa.Table, uses: list[_Use]) -> Iterator[pa.Table]:
    """Copies of one series' rows, for each pair of SPECs that uses them and is not their own."""
    has_method = table["method"][0].is_valid
    by_specs = group_by(uses, lambda use: (use.score.unit, use.method if has_method else None))
    for (unit, method), own in by_specs.items():
        labelled = pc.equal(table["unit"], unit)
        if has_method:
            labelled = pc.and_(labelled, pc.equal(table["method"], method))
        others = table.filter(pc.invert(labelled))
        if len(others):
            used = others.filter(_is_used(others, own))
            yield _with_text(_with_text(used, "unit", unit), "method", method)


def _is_used(table: pa.Table, uses: list[_Use]) -> Array:
    params = table["params"].combine_chunks().dictionary_encode()
    points = [json.loads(text) for text in params.dictionary.to_pylist()]
    counts = np.max([use.counts(points) for use in uses], axis=0)
    return np.asarray(table["replicate"].to_numpy() < counts[params.indices.to_numpy()])


def _with_text(table: pa.Table, column: str, text: str | None) -> pa.Table:
    values = pa.repeat(pa.scalar(text, pa.string()), len(table))
    return table.set_column(table.schema.get_field_index(column), column, values)
