"""What a score records of its metrics, and of the warnings and fallbacks in its replicates."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ..engine.series import Series
from ..measures.measure import Columns
from ..measures.metrics.definition import Metric
from ..measures.metrics.recorded import RECORDED
from ..records import Json
from ..results_store.schema import NOTE
from ..tasks.unit import Unit


def to_measure(metrics: Sequence[Metric], unit: Unit) -> list[Metric]:
    """Those that apply to the unit, and that its replicates do not record anyway."""
    return [
        metric
        for metric in metrics
        if metric.measure and metric.kind in (None, unit.kind) and not _is_risk(metric, unit)
    ]


def _is_risk(metric: Metric, unit: Unit) -> bool:
    """The log loss of a unit has another clip than the metric."""
    return not metric.is_users and metric.name == unit.loss and metric.name != "log"


def describe_metrics(
    metrics: Sequence[Metric], series: Series, measured: Iterable[Columns]
) -> Json:
    """The `details` of a score whose replicates at each point are `measured`."""
    measured = list(measured)
    unit = series.unit.value
    columns = {metric.name: metric.columns[0] for metric in [*RECORDED, *metrics]}
    columns |= {metric.name: "risk" for metric in metrics if _is_risk(metric, unit)}
    undefined = {
        metric.name: {"replicates": None, "message": f"it is for {metric.kind}"}
        for metric in metrics
        if metric.kind not in (None, unit.kind)
    }
    for stored in series.metrics:
        columns[stored.metric.name] = stored.columns[0]
        if tally := _tally(stored.columns[0], measured):
            undefined[stored.metric.name] = tally
    details = {
        "metrics": columns,
        "better": {metric.name: metric.better for metric in [*RECORDED, *metrics]},
        "undefined": undefined,
        "warnings": _tally("warnings", measured),
        "fallbacks": _tally("fallbacks", measured),
    }
    return {key: value for key, value in details.items() if value}


def _tally(column: str, measured: Sequence[Columns]) -> Json | None:
    """How many replicates have a note on this column, and the commonest note."""
    notes = Counter(note for point in measured for note in point.get(NOTE + column, ()) if note)
    if not notes:
        return None
    return {"replicates": notes.total(), "message": notes.most_common(1)[0][0]}


def symmetry_notes(metrics: Sequence[Metric], units: Iterable[Unit]) -> list[str]:
    """A warning for metrics that look into a rule whose inputs were shuffled."""
    names = [metric.name for metric in metrics if metric.sees_rule]
    if not names or all(unit.literal for unit in units):
        return []
    return [
        f"A metric that takes `rule` ({', '.join(names)}) sees each replicate as its method did, "
        "with the inputs and classes in a random order. If it relies on which input or class is "
        "which, give the unit literal=true."
    ]
