"""The series that a run plans to use, and those by which it checks users' code."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ..errors import InputError
from ..measures.law import law_summary
from ..measures.measure import Measure
from ..measures.metrics.definition import Metric
from ..measures.metrics.measuring import RiskAndMetrics
from ..measures.risk import true_risk
from ..methods.method import Method
from ..records import Score
from ..registry import METHODS, UNITS
from ..results_store.history import recency
from ..specs import Configured
from ..tasks.unit import Unit
from .packing import Packer
from .series import Series, StoredMetric
from .versions import Code, Version, Versions

_BUILD_DIGITS = 6
_ELSEWHERE = 3  # Earlier scores by which to check a metric, besides the run's own.


class Plan:
    """`scores` are those that the store held when the run started."""

    def __init__(self, versions: Versions, scores: Sequence[Score], seed: int) -> None:
        self.versions = versions
        self.scores = scores
        self.packer = Packer()
        self.series: list[Series] = []
        self.with_metrics: list[Series] = []  # Each is one of `series`, with more columns.
        self._measures: dict[tuple[Metric, ...], RiskAndMetrics] = {}
        self._seed = seed

    def add(
        self,
        unit: Configured[Unit],
        method: Configured[Method] | None,
        measure: Measure = true_risk,
        name: str = "risk",
        *,
        version: Version | None = None,
        independent: bool = False,
    ) -> Series:
        """A series of the measure called `name`, which has a `version` if it is a user's code.

        A series that is `independent` shares no sample with the others.
        """
        series = self._make(unit, method, measure, name, version)
        if independent:
            series = replace(series, seed=~self._seed)
        self.series.append(series)
        return series

    def law_of(self, unit: Configured[Unit]) -> Series:
        """The series that sums up a unit's law."""
        return replace(self._make(unit, None, law_summary, "law"), seed=0)

    def add_metrics(self, series: Series, metrics: Sequence[Metric]) -> Series:
        """A series of risks with these metrics as well, from the same fits."""
        if not metrics:
            return series
        self.with_metrics.append(self._extended(series, metrics))
        return self.with_metrics[-1]

    def _extended(self, series: Series, metrics: Sequence[Metric]) -> Series:
        stored = tuple(map(self._stored, metrics))
        measure = self._measures.setdefault(tuple(metrics), RiskAndMetrics(tuple(metrics)))
        uses = sorted({module for metric in metrics for module in metric.uses})
        unit, method, _ = series.shipments
        shipments = unit, method, self.packer.pack("metrics", measure, uses)
        return replace(series, shipments=shipments, metrics=stored, plain=series)

    def _stored(self, metric: Metric) -> StoredMetric:
        if not metric.is_users:
            return StoredMetric(metric)
        shipment = self.packer.pack(f"metric {metric.name}", metric.measure)
        version = self.versions.of_function("metric", metric.name, metric.measure)
        return StoredMetric(metric, version, shipment.fingerprint[:_BUILD_DIGITS])

    def metric_elsewhere(self, stored: StoredMetric) -> list[Series]:
        """The series of the latest scores with a user's metric, where their code is at hand."""
        name = stored.metric.name
        found: dict[Series, None] = {}
        for score in sorted(self.scores, key=recency, reverse=True):
            if len(found) == _ELSEWHERE:
                break
            if score.details.get("metrics", {}).get(name) in stored.columns:
                with suppress(InputError):
                    plain = self._make(
                        UNITS.pick(score.unit), METHODS.pick(score.method), true_risk, "risk"
                    )
                    found[self._extended(replace(plain, seed=score.seed), [stored.metric])] = None
        return list(found)

    def stored_series(self, code: Code) -> Iterator[tuple[Score, Series]]:
        """A method's stored scores that this process can repeat, each with a series that does.

        Those on the run's own units come first, as they compete with its scores; then the latest.
        """
        own = [one for one in self.series if one.method_version and one.method_version.code is code]
        methods = {one.method_label: one.method for one in own}
        units = {one.unit.value.name for one in own}
        scores = [
            score
            for score in self.scores_of(code)
            if score.study == "score" and len(score.series) == 1
        ]
        scores.sort(key=lambda score: (score.unit_name in units, recency(score)), reverse=True)
        for score in scores:
            if score.grid_used and score.method not in methods:
                continue
            try:
                method = methods.get(score.method) or METHODS.pick(score.method)
                series = self._make(UNITS.pick(score.unit), method, true_risk, "risk")
            except InputError:  # Its unit is not registered in this process.
                continue
            if score.method_version == str(series.method_version):
                yield score, replace(series, seed=score.seed)

    def was_irreproducible(self, code: Code) -> bool:
        """Whether a stored score has marked this version. Two repeats of it might agree by luck."""
        version = str(code.version)
        return any(
            score.irreproducible == code.title
            and version in (score.method_code, score.base_version, score.subject_version)
            for score in self.scores
        )

    def scores_of(self, method: Code) -> list[Score]:
        """The stored scores of a method in its present version, with any settings."""
        wanted = method.name, str(method.version)
        return [score for score in self.scores if (score.method_name, score.method_code) == wanted]

    def _make(
        self,
        unit: Configured[Unit],
        method: Configured[Method] | None,
        measure: Measure,
        name: str,
        version: Version | None = None,
    ) -> Series:
        shipments = (
            self.packer.law(unit.value),
            self.packer.method(method.value) if method else self.packer.pack("nothing", None),
            self.packer.pack(name, measure),
        )
        return Series(
            seed=self._seed,
            fingerprints=tuple(shipment.fingerprint for shipment in shipments),
            shipments=shipments,
            unit=unit,
            method=method,
            measure=name,
            unit_version=self.versions.of_unit(unit.registered),
            method_version=self.versions.of_configured(method) if method else None,
            measure_version=version,
        )
