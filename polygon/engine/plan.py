"""The series that a run plans to use, and those by which it checks users' code."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ..registry import UNITS
from ..errors import InputError
from ..methods.method import Method
from ..registry import METHODS
from ..results_store.history import recency
from ..results_store.store import Row
from ..specs import Configured
from ..tasks.unit import Unit
from .blocks import Measure, true_risk
from .law import law_summary
from .packing import Packer
from .series import Series
from .versions import Code, Version, Versions

_ELSEWHERE = 3  # Earlier scores by which to check a method that has none in this run.


class Plan:
    """`scores` are the rows that the store held when the run started."""

    def __init__(self, versions: Versions, scores: Sequence[Row], seed: int) -> None:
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
        apart: bool = False,
    ) -> Series:
        """A series of the measure called `name`, which has a `version` if it is a user's code.

        A series that is `apart` shares no sample with the others.
        """
        series = self._make(unit, method, measure, name, version)
        self.series.append(replace(series, seed=~self._seed) if apart else series)
        return self.series[-1]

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
        version = str(Version(code, code.digest))
        rows = [
            row
            for row in self.scores
            if row["study"] == "score"
            and row["method_name"] == code.name
            and row["method_code"] == version
        ]
        # A built-in unit needs no check of its own, so it comes first.
        rows.sort(key=lambda row: (row["unit_name"] in UNITS.built_in, recency(row)), reverse=True)
        found: dict[Series, None] = {}
        for row in rows:
            if len(found) < _ELSEWHERE and (row["method"] in methods or not row["grid_used"]):
                with suppress(InputError):  # Its unit is not registered in this process.
                    method = methods.get(row["method"]) or METHODS.pick(row["method"])
                    series = self._make(UNITS.pick(row["unit"]), method, true_risk, "risk")
                    found[replace(series, seed=row["seed"])] = None
        return [series for series in found if series not in self.series]

    def _make(
        self,
        unit: Configured[Unit],
        method: Configured[Method] | None,
        measure: Measure,
        name: str,
        version: Version | None = None,
    ) -> Series:
        parcels = (
            self.packer.law(unit.value),
            self.packer.method(method.value) if method else self.packer.pack("nothing", None),
            self.packer.pack(name, measure),
        )
        return Series(
            seed=self._seed,
            fingerprints=tuple(parcel.fingerprint for parcel in parcels),
            parcels=parcels,
            unit=unit,
            method=method,
            measure=name,
            unit_version=self.versions.of_unit(unit.registered),
            method_version=self.versions.of_configured(method) if method else None,
            measure_version=version,
        )
