"""The series that a run plans to use, and those by which it checks users' code."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ..errors import InputError
from ..measures.law import law_summary
from ..measures.measure import Measure
from ..measures.risk import true_risk
from ..methods.method import Method
from ..records import Score
from ..registry import METHODS, UNITS
from ..results_store.history import recency
from ..specs import Configured
from ..tasks.unit import Unit
from .packing import Packer
from .series import Series
from .versions import Code, Version, Versions

_ELSEWHERE = 3  # Earlier scores by which to check a method that has none in this run.


class Plan:
    """`scores` are those that the store held when the run started."""

    def __init__(self, versions: Versions, scores: Sequence[Score], seed: int) -> None:
        self.versions = versions
        self.scores = scores
        self.packer = Packer()
        self.series: list[Series] = []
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

    def laws(self, series: Sequence[Series]) -> list[Series]:
        """Series that sum up one unit's law: first as registered, then as these series use it."""
        registered = series[0].unit.registered
        used = {one.unit.label: one.unit for one in series}
        units = [Configured.unchanged(registered), *used.values()]
        return [replace(self._make(unit, None, law_summary, "law"), seed=0) for unit in units]

    def elsewhere(self, code: Code) -> list[Series]:
        """The series of a method's latest scores on other units, or with other seeds."""
        methods = {
            one.method.label: one.method
            for one in self.series
            if one.method and one.method_version and one.method_version.code is code
        }
        scores = [
            score
            for score in self.scores_of(code)
            if score.study == "score" and (score.method in methods or not score.grid_used)
        ]
        # A built-in unit needs no check of its own, so it comes first.
        scores.sort(key=lambda s: (s.unit_name in UNITS.built_in, recency(s)), reverse=True)
        found: dict[Series, None] = {}
        for score in scores:
            if len(found) == _ELSEWHERE:
                break
            with suppress(InputError):  # Its unit is not registered in this process.
                method = methods.get(score.method) or METHODS.pick(score.method)
                series = self._make(UNITS.pick(score.unit), method, true_risk, "risk")
                found[replace(series, seed=score.seed)] = None
        return [series for series in found if series not in self.series]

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
