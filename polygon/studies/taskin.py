"""Taskin's Q study: leave-one-out error over training error, as Q = rows / inputs grows."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from itertools import product
from math import inf, sqrt
from typing import Any

import numpy as np

from ..registry import UNITS
from ..engine.options import split_options
from ..engine.run import Run
from ..engine.schedule import Job
from ..engine.series import Need, Series
from ..errors import InputError, unknown
from ..output.papers import Taskin
from ..real_data.measures import error_ratio
from ..tables.units import prepared, real_unit
from ..results_store.store import Row
from ..search.bounds import Values
from ..search.refine import key
from ..search.supremum import Steps
from ..specs import Configured, Specs, as_list
from ..tables import Table, read_table
from ..tasks.arrays import Array
from ..tasks.space import grid
from ..tasks.unit import Unit
from .selection import misfit, pick_methods

QS = (2, 5, 10, 25, 50, 100)
DATA = ("hyperplane", "fried", "shuttle")
AGREEMENT = 0.04
_REPLICATES, _ROWS = 30, 20_000  # The paper's 30 samples; more of the small, cheap ones.
_SHIPPED = files("polygon") / "data"


@dataclass(frozen=True)
class _Column:
    """One column of the paper's tables."""

    data: str
    inputs: int
    unit: Configured[Unit]
    spread: float | None = None
    table: Table | None = None


def taskin(
    methods: Specs = None,
    *,
    data: Specs = None,
    table: Any = None,
    target: Any = None,
    **options: Any,
) -> Taskin:
    """The study on the paper's data, or on `table`, for least squares and PCA by default."""
    running, reading = split_options(options)
    run, jobs = Run("reproduce taskin", **running), []
    if (table is None) != (target is None):
        raise InputError("--table and --target go together")
    if reading and table is None:
        raise InputError(f"{min(reading)} is an option for reading a --table, and there is none")
    if not methods:  # As the paper does with Shuttle, a class code is taken for a number.
        reading["kind"] = reading.get("kind") or "regression"
    own = None if table is None else read_table(table, target, **reading)
    chosen = pick_methods(methods or ["ols", "pca"])
    for column in _columns(as_list(data), own):
        size = len(column.table.y) if column.table else inf
        for method, q in product(chosen, [q for q in QS if q * column.inputs <= size]):
            if problem := misfit(column.unit.value, method.value):
                raise InputError(f"{problem}; name another with --method")
            unit = column.unit.changed(n=q * column.inputs)
            ready = prepared(method, column.table) if column.table else method
            cheap = getattr(ready.value.learner, "shortcut", None)
            count = max(_REPLICATES, _ROWS // unit.value.n if cheap else 0)
            cell = {"data": column.data, "inputs": column.inputs, "spread": column.spread, "q": q}
            series = run.series(unit, ready, error_ratio, "error ratio")
            steps = _ratios(series, unit.value, run.options.replicates or count, cell)
            jobs.append(Job(run.row(unit, method, "taskin", details=cell), steps))
    if not jobs:
        raise InputError("the table has fewer than two rows for each input; --drop some columns")
    records = run.execute(jobs)
    published = {} if own else _published()
    rows = [row for record in records for row in _rows(record, published)]
    notes = [*own.notes, *run.notes] if own else run.notes
    return Taskin(rows + _coal(published, [m.label for m in chosen]) * (not data), notes)


def _columns(names: list[str], own: Table | None) -> Iterator[_Column]:
    if own:
        yield _Column(own.name, len(own.columns), real_unit(own), table=own)
    for name in names or DATA * (own is None):
        if name == "hyperplane":
            for inputs, spread in product((5, 10, 20), (0.01, 0.05, 0.1, 0.2)):
                unit = UNITS.pick(name).changed(dim=inputs, spread=spread)
                yield _Column(name, inputs, unit, spread)
        elif name == "fried":
            yield _Column(name, 10, UNITS.pick("fried:noise=1"))
        elif name == "shuttle":
            table = read_table(str(_SHIPPED / "shuttle.parquet"), "class", kind="regression")
            yield _Column(name, len(table.columns), real_unit(table), table=table)
        else:
            raise unknown("data", name, DATA)


def _ratios(series: Series, unit: Unit, count: int, cell: Row) -> Steps[Row]:
    (known,) = yield [Need(series, key(grid(unit.space)[0]), count)]
    losses = [name.removeprefix("training ") for name in known if name.startswith("training ")]
    ratios = {loss: _ratio(known[f"left out {loss}"], known[f"training {loss}"]) for loss in losses}
    return {"status": "ok", "replicates": count, "details": cell | {"ratios": ratios}}


def _ratio(left_out: Array, training: Array) -> Row:
    """A training error that is 0 but for rounding makes the ratio infinite."""
    fitted = training > 1e-12 * left_out
    ratios = np.where(fitted, left_out / np.where(fitted, training, 1), np.where(left_out, inf, 1))
    finite = bool(np.isfinite(ratios).all())
    return {
        "ratio": float(ratios.mean()),
        "se": float(ratios.std(ddof=1) / sqrt(len(ratios))) if finite else None,
        "median": float(np.quantile(ratios, 0.5, method="nearest")),
        "heavy_tailed": not finite or Values(ratios, 0, inf).heavy,
    }


_Cell = tuple[str, int, float | None, int, str]


def _published() -> dict[_Cell, float]:
    return {
        (
            row["data"],
            int(row["inputs"]),
            float(row["spread"] or 0) or None,
            int(row["q"]),
            method,
        ): float(row[method])
        for row in csv.DictReader((_SHIPPED / "taskin.csv").read_text().splitlines())
        for method in ("ols", "pca")
    }


def _rows(record: Row, published: dict[_Cell, float]) -> Iterator[Row]:
    cell = record["details"] | {
        name: record[name] for name in ("method", "replicates", "status", "failure")
    }
    paper = published.get((cell["data"], cell["inputs"], cell["spread"], cell["q"], cell["method"]))
    for loss, measured in cell.pop("ratios", {record["loss"]: {"ratio": None}}).items():
        row = cell | measured | {"loss": loss, "published": paper}
        if paper and measured["ratio"]:
            row["agrees"] = abs(measured["ratio"] / paper - 1) <= AGREEMENT
            row["reason"] = None if row["agrees"] else _reason(row)
        yield row


def _reason(row: Row) -> str:
    if row["method"] == "pca":
        return "the paper's PCA is not monotone in Q, and its description leaves it open"
    if row["data"] == "shuttle":
        return "outliers rule Shuttle's ratio; the paper's is nearest the absolute loss"
    if row["loss"] == "absolute":
        return "the paper's figures are those of the squared loss, whatever its formula says"
    if row["q"] == 2:
        return "at Q = 2 the ratio is heavy-tailed, and the paper has 30 samples"
    return "unexplained"


def _coal(published: dict[_Cell, float], methods: list[str]) -> list[Row]:
    names = "data", "inputs", "spread", "q", "method"
    return [
        dict(zip(names, cell, strict=True))
        | {"loss": "squared", "ratio": None, "published": ratio, "agrees": None}
        | {"reason": "the paper's coal table is proprietary"}
        for cell, ratio in published.items()
        if cell[0].startswith("coal") and cell[-1] in methods
    ]
