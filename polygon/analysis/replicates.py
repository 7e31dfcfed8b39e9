"""The replicates behind a stored score: a metric's value in each, at each distribution.

Everything is read from the store, so no unit, method or metric needs to be registered.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import isinf

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import StoreError
from ..measures.pairs import OF_PAIRS, of_pairs
from ..records import Better, Json, ProfilePoint, Score
from ..results_store.replicates import ReplicateLog
from ..results_store.schema import COMMON
from ..results_store.store import Store
from ..search.source import point_key
from ..search.tails import Tail
from ..tasks.arrays import Array

RISK = "risk"
EXCESS = "excess"
TRAINING_ERROR = "training-error"
_ROUNDING = 1e-12  # Of the unit's scale. A smaller excess is 0, as it is in a score.


class MissingReplicates(StoreError):
    """The store holds a score, but not all of the replicates behind it."""


@dataclass(frozen=True, kw_only=True)
class PointValues:
    """A metric at one distribution. NaN means that it is undefined in that replicate."""

    params: Json
    numbers: Array  # Of the replicates that did not fail, in rising order.
    values: Array  # One for each of `numbers`.
    failed: Array  # The numbers of the replicates that failed.
    open_tail: bool = False  # Whether the mean may not exist.
    each: int = 1  # The replicates behind one value. It is 2 for squared bias and variance.


def stored_metrics(score: Score) -> dict[str, str]:
    """The metrics that a score's replicates hold, each with the name of its stored column."""
    always = {RISK: "risk", EXCESS: "risk", score.loss: "risk", TRAINING_ERROR: "empirical_risk"}
    return always | dict(score.details.get("metrics", {}))


def asked_metrics(score: Score) -> list[str]:
    """The metrics that were measured on request, and not in every replicate of any run."""
    columns = score.details.get("metrics", {})
    return [name for name, column in columns.items() if column not in COMMON]


def direction(score: Score, metric: str) -> Better:
    """Which values of one of a score's metrics are better."""
    default = "lower" if metric in (RISK, EXCESS, TRAINING_ERROR, score.loss) else None
    better: Better = score.details.get("better", {}).get(metric, default)
    return better


class StoredSeries:
    """One series, with the rows of each point in the order of their replicates."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table
        self._columns: dict[str, Array] = {}
        self.numbers: Array = table["replicate"].to_numpy()
        self.failed: Array = table["failure"].is_valid().to_numpy()
        points = table["params"].combine_chunks().dictionary_encode()
        indices = points.indices.to_numpy()
        order = np.lexsort((self.numbers, indices))
        keys = [point_key(json.loads(text)) for text in points.dictionary.to_pylist()]
        starts = np.flatnonzero(np.diff(indices[order])) + 1
        self._rows = dict(zip(keys, np.split(order, starts), strict=True))

    def rows(self, point: str, count: int) -> Array:
        """The rows of those of a point's first `count` replicates that are stored."""
        rows = self._rows.get(point, np.zeros(0, int))
        return rows[self.numbers[rows] < count]

    def column(self, name: str) -> Array:
        """A measurement in every row; NaN where there is none."""
        if name not in self._columns:
            if name in COMMON:
                values = self._table[name]
            else:
                values = pc.map_lookup(self._table["measurements"], pa.scalar(name), "first")
            self._columns[name] = values.to_numpy()
        return self._columns[name]


class Replicates:
    """The series of some scores, read in one pass over the store's files."""

    def __init__(self, store: Store, scores: Iterable[Score], metrics: Sequence[str]) -> None:
        scores = list(scores)
        needed = {"risk", "bayes_risk", "worst_risk"}
        for score in scores:
            stored = stored_metrics(score)
            needed.update(stored[metric] for metric in metrics if metric in stored)
        columns = {name if name in COMMON else "measurements" for name in needed}
        keys = {key for score in scores for key in score.series}
        tables = ReplicateLog(store, "").tables(keys, sorted(columns))
        self._series = {key: StoredSeries(table) for key, table in tables.items()}

    def of(self, score: Score) -> tuple[StoredSeries, StoredSeries | None]:
        """The series of a score's method, and that of its base level if it has its own."""
        if not self._series.keys() >= set(score.series):
            raise _missing(score)
        series = [self._series[key] for key in score.series]
        if len(series) == 1:
            return series[0], None
        # The method's comes first, but in store format 1 only the stored means tell which it is.
        own, base = sorted(series, key=lambda one: _disagreements(one, score))
        return own, base


def read_values(replicates: Replicates, score: Score, metric: str) -> dict[str, PointValues]:
    """One of `stored_metrics(score)` at each point of the score's profile, by the point's key.

    These are just the replicates that the score used, whatever else the store has come to hold.
    """
    if not score.profile:
        return {}
    own, base = replicates.of(score)
    return {
        point_key(point.params): _point_values(score, point, metric, own, base)
        for point in score.profile
    }


def _point_values(
    score: Score, point: ProfilePoint, metric: str, own: StoredSeries, base: StoredSeries | None
) -> PointValues:
    rows = own.rows(point_key(point.params), point.replicates)
    if len(rows) < point.replicates:
        raise _missing(score)
    column = stored_metrics(score)[metric]
    values = own.column(column)[rows]
    failed = own.failed[rows]
    risks = [values] if column == "risk" else []
    if metric == EXCESS:
        level, level_failed = _base_level(score, point, own, base)
        risks.append(level)
        failed = failed | level_failed
        values = values - level
        values[np.abs(values) < _ROUNDING * score.scale] = 0.0

    found = PointValues(
        params=point.params,
        numbers=own.numbers[rows][~failed],
        values=values[~failed],
        failed=own.numbers[rows][failed],
    )
    if failed.any():
        return found
    if metric in OF_PAIRS:
        return _of_pairs(found, metric, own, rows)
    if not risks:
        return replace(found, open_tail=_looks_heavy(values))
    least = np.nan_to_num(own.column("bayes_risk")[rows])  # A simulator may not know it.
    unbounded = isinf(own.column("worst_risk")[rows[0]])
    cleared = not unbounded or all(Tail(risk - least, score.scale).cleared for risk in risks)
    return replace(found, open_tail=not cleared)


def _of_pairs(found: PointValues, metric: str, own: StoredSeries, rows: Array) -> PointValues:
    """A value for replicates 0 and 1, another for 2 and 3, and so on."""
    pairs = rows[: len(rows) // 2 * 2].reshape(-1, 2)
    values = of_pairs(metric, lambda column: own.column(column)[pairs])
    numbers = own.numbers[pairs[:, 0]]
    return replace(found, numbers=numbers, values=values, open_tail=_looks_heavy(values), each=2)


def _base_level(
    score: Score, point: ProfilePoint, own: StoredSeries, base: StoredSeries | None
) -> tuple[Array, Array]:
    """b in each of a point's replicates, and whether it failed there."""
    key = point_key(point.params)
    series = base or own
    rows = series.rows(key, point.replicates)
    if len(rows) == 1:  # A level that is the same in every replicate is measured once.
        rows = rows.repeat(point.replicates)
    if len(rows) < point.replicates:
        raise _missing(score)
    level = series.column("risk")[rows]
    # A level with a version and no series of its own is the very method that is scored.
    # A series with no risks only checks that a simulator knows its Bayes risk.
    if (base is None and not score.base_version) or np.isnan(level).all():
        bayes = own.column("bayes_risk")[own.rows(key, point.replicates)]
        level = np.zeros(len(rows)) if score.base_level == "zero" else bayes
    return level, series.failed[rows]


def _disagreements(series: StoredSeries, score: Score) -> int:
    """At how many points the series does not give the mean risk that the score has stored."""
    count = 0
    for point in score.profile:
        if point.risk is not None:
            risks = series.column("risk")[series.rows(point_key(point.params), point.replicates)]
            count += not np.isclose(risks.sum() / point.replicates, point.risk, rtol=1e-12, atol=0)
    return count


def _looks_heavy(values: Array) -> bool:
    """Whether either tail suggests that the mean does not exist. The metric's range is unknown."""
    defined = values[~np.isnan(values)]
    if not np.isfinite(defined).all():
        return True
    if len(defined) == 0:
        return False
    scale = float(np.abs(defined).max())
    return Tail(defined, scale).heavy or Tail(-defined, scale).heavy


def _missing(score: Score) -> MissingReplicates:
    return MissingReplicates(
        f"the store lacks replicates of {score.method} on {score.unit}, as if a file had been "
        "deleted; run it again"
    )
