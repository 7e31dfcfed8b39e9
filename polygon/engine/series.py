"""A series: the replicates of one measure of one method on one unit's laws, with one seed."""

import hashlib
import json
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

from ..measures.measure import Columns
from ..measures.metrics.definition import Metric
from ..methods.method import Method
from ..records import Failure
from ..results_store.replicates import Block, SeriesLabels
from ..results_store.schema import NOTE
from ..specs import Configured
from ..tasks.unit import Unit
from ..workers.errors import Fault
from ..workers.shipping import Shipment
from .versions import Code, Version


@dataclass(frozen=True)
class StoredMetric:
    """A metric as the store knows it. A user's has a `version`, and its libraries' `build`."""

    metric: Metric
    version: Version | None = None
    build: str = ""

    @property
    def columns(self) -> list[str]:
        """Their names are final only once behaviour has been checked."""
        suffix = f"{self.version}/{self.build}" if self.version else ""
        return [column + suffix for column in self.metric.columns]


@dataclass(frozen=True, kw_only=True)
class Series:
    """Two series are equal if they compute the same, however their SPECs are spelt.

    Metrics only add columns to its replicates, so they are no part of its key.
    """

    seed: int
    fingerprints: tuple[str, ...]
    shipments: tuple[Shipment, Shipment, Shipment] = field(
        compare=False
    )  # Unit, method and measure.
    unit: Configured[Unit] = field(compare=False)
    method: Configured[Method] | None = field(compare=False)
    measure: str = field(compare=False)
    unit_version: Version = field(compare=False)
    method_version: Version | None = field(compare=False)
    measure_version: Version | None = field(compare=False)  # If the measure is a user's code.
    metrics: tuple[StoredMetric, ...] = ()
    plain: "Series | None" = field(default=None, compare=False)  # The same without its metrics.

    def as_stored(self, measured: Columns) -> Columns:
        """A child's columns under their stored names."""
        if not self.metrics:
            return measured
        names = {}
        for stored in self.metrics:
            for own, column in zip(stored.metric.columns, stored.columns, strict=True):
                names[own] = column
                names[NOTE + own] = NOTE + column
        return {names.get(own, own): values for own, values in measured.items()}

    def without_metrics(self, columns: Columns, names: Container[str]) -> Columns:
        """Stored columns, less those that only the named metrics use."""
        unwanted: set[str] = set()
        wanted: set[str] = set()
        for stored in self.metrics:
            group = unwanted if stored.metric.name in names else wanted
            group.update(stored.columns)
        unwanted -= wanted
        return {
            name: values
            for name, values in columns.items()
            if name.removeprefix(NOTE) not in unwanted
        }

    @property
    def codes(self) -> list[Code]:
        versions = self.unit_version, self.method_version, self.measure_version
        return [version.code for version in versions if version]

    @property
    def key(self) -> str:
        """Its name in the store. Replicates are reused only under the same key."""
        return short_hash([self.seed, self.fingerprints, [code.tag for code in self.codes]])

    @property
    def method_label(self) -> str | None:
        return self.method.label if self.method else None

    @property
    def labels(self) -> SeriesLabels:
        """The columns that its stored rows share."""
        return SeriesLabels(
            series=self.key,
            measure=self.measure,
            seed=self.seed,
            unit=self.unit.label,
            method=self.method_label,
            method_version=str(self.method_version) if self.method_version else None,
        )


def failed_block(fault: Fault, series: Series, point: str, replicate: int) -> Block:
    """The record of a fault in a task that started at this point and replicate."""
    last_point, last_note = fault.note
    point = last_point or point
    replicate, class_counts, *_ = last_note or (replicate, None)
    failure = Failure(
        cause=fault.cause,
        message=fault.message,
        traceback=fault.traceback,
        limit=fault.limit,
        unit=series.unit.label,
        method=series.method_label,
        measure=series.measure,
        seed=series.seed,
        params=json.loads(point),
        replicate=replicate,
        class_counts=class_counts,
    )
    return Block(point, replicate, failure=failure)


def metric_at_fault(fault: Fault) -> str | None:
    """The metric that was being measured when a child hung or crashed, if one was."""
    _, last_note = fault.note
    _, _, *metrics = last_note or (None, None)
    return next(iter(metrics), None)


def short_hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
