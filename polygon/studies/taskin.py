"""Taskin's Q study: leave-one-out error over training error, as Q = rows / inputs grows."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import product
from math import inf, sqrt

import numpy as np

from ..engine.job import Job, Need
from ..engine.options import Options
from ..engine.question import Question
from ..engine.run import Run
from ..engine.series import Series
from ..errors import InputError, unknown
from ..measures.table_errors import error_ratio
from ..methods.method import Method
from ..records import Findings, Json, Outcome, RatioCell, Score
from ..registry import UNITS
from ..search.bounds import Values
from ..search.source import Steps, point_key
from ..specs import Configured, Specs, as_list
from ..tables import Table, read_table
from ..tables.units import layout_of, real_unit
from ..tasks.arrays import Array
from ..tasks.space import grid
from ..tasks.unit import Unit
from .selection import misfit, pick_methods

QS = (2, 5, 10, 25, 50, 100)
DATA = ("hyperplane", "fried", "shuttle")
AGREEMENT = 0.04
_REPLICATES = 30  # As in the paper.
_CHEAP_ROWS = 20_000  # A method with a closed form gets samples up to this many rows in all.
_SHIPPED = files("polygon") / "data"


@dataclass(frozen=True)
class _Column:
    """One column of the paper's tables."""

    data: str
    inputs: int
    unit: Configured[Unit]
    spread: float | None = None
    table: Table | None = None


def reproduce_taskin(
    methods: Specs, data: Specs, table: Table | None, options: Options
) -> Findings[RatioCell]:
    """The study on the paper's data, or on `table`, for least squares and PCA by default."""
    run = Run("reproduce taskin", options)
    chosen = pick_methods(methods or ["ols", "pca"])
    jobs = []
    for column in _columns(as_list(data), table):
        rows = len(column.table.y) if column.table else inf
        for method, q in product(chosen, QS):
            if q * column.inputs <= rows:
                jobs.append(_job(run, column, method, q))
    if not jobs:
        raise InputError("the table has fewer than two rows for each input; --drop some columns")

    cells = [cell for score in run.execute(jobs) for cell in _cells(score)]
    if table:
        return Findings(cells, [*table.notes, *run.notes])
    published = _published()
    ratios = {_place(cell): cell.published for cell in published}
    cells = [_beside_published(cell, ratios.get(_place(cell))) for cell in cells]
    if not data:
        labels = [method.label for method in chosen]
        coal = [c for c in published if c.data.startswith("coal") and c.method in labels]
        cells += [replace(cell, reason="the paper's coal table is proprietary") for cell in coal]
    return Findings(cells, run.notes)


def _columns(names: list[str], own: Table | None) -> Iterator[_Column]:
    if own:
        yield _Column(own.name, len(own.columns), real_unit(own), table=own)
    elif not names:
        names = list(DATA)
    for name in names:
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


def _job(run: Run, column: _Column, method: Configured[Method], q: int) -> Job:
    if problem := misfit(column.unit.value, method.value):
        raise InputError(f"{problem}; name another with --method")
    unit = column.unit.changed(n=q * column.inputs)
    layout = layout_of(column.table) if column.table else None
    count = _REPLICATES
    if method.value.learner_for(layout).has_leave_one_out:
        count = max(count, _CHEAP_ROWS // unit.value.n)
    series = run.plan.add(unit, method, error_ratio, "error ratio")
    details = {"data": column.data, "inputs": column.inputs, "spread": column.spread, "q": q}
    steps = _ratios(series, unit.value, run.options.replicates or count)
    return Job(Question("taskin", unit, method, details=details), steps)


def _ratios(series: Series, unit: Unit, count: int) -> Steps[Outcome]:
    (columns,) = yield [Need(series, point_key(grid(unit.space)[0]), count)]
    losses = [name.removeprefix("training ") for name in columns if name.startswith("training ")]
    ratios = {
        loss: _ratio(columns[f"left out {loss}"], columns[f"training {loss}"]) for loss in losses
    }
    return Outcome(status="ok", replicates=count, details={"ratios": ratios})


def _ratio(left_out: Array, training: Array) -> Json:
    """The ratio's mean and median. A training error of 0, but for rounding, makes it infinite."""
    ratios = np.where(left_out, inf, 1.0)
    np.divide(left_out, training, out=ratios, where=training > 1e-12 * left_out)
    finite = bool(np.isfinite(ratios).all())
    return {
        "ratio": float(ratios.mean()),
        "se": float(ratios.std(ddof=1) / sqrt(len(ratios))) if finite else None,
        "median": float(np.quantile(ratios, 0.5, method="nearest")),
        "heavy_tailed": not finite or Values(ratios, 0, inf).heavy,
    }


def _cells(score: Score) -> Iterator[RatioCell]:
    """A cell for each loss, or one empty cell if the method failed."""
    place = {name: score.details[name] for name in ("data", "inputs", "spread", "q")}
    for loss, figures in score.details.get("ratios", {score.loss: {}}).items():
        yield RatioCell(
            **place,
            method=score.method,
            loss=loss,
            **figures,
            replicates=score.replicates,
            failure=score.failure,
        )


def _place(cell: RatioCell) -> tuple[str, int, float | None, int, str]:
    return cell.data, cell.inputs, cell.spread, cell.q, cell.method


def _published() -> list[RatioCell]:
    rows = csv.DictReader((_SHIPPED / "taskin.csv").read_text().splitlines())
    return [
        RatioCell(
            data=row["data"],
            inputs=int(row["inputs"]),
            spread=float(row["spread"]) if row["spread"] else None,
            q=int(row["q"]),
            method=method,
            loss="squared",
            published=float(row[method]),
        )
        for row in rows
        for method in ("ols", "pca")
    ]


def _beside_published(cell: RatioCell, published: float | None) -> RatioCell:
    if not (published and cell.ratio):
        return replace(cell, published=published)
    agrees = abs(cell.ratio / published - 1) <= AGREEMENT
    reason = None if agrees else _reason_to_differ(cell)
    return replace(cell, published=published, agrees=agrees, reason=reason)


def _reason_to_differ(cell: RatioCell) -> str:
    if cell.method == "pca":
        return "the paper's PCA is not monotone in Q, and its description leaves it open"
    if cell.data == "shuttle":
        return "outliers rule Shuttle's ratio; the paper's is nearest the absolute loss"
    if cell.loss == "absolute":
        return "the paper's figures are those of the squared loss, whatever its formula says"
    if cell.q == 2:
        return "at Q = 2 the ratio is heavy-tailed, and the paper has 30 samples"
    return "unexplained"
