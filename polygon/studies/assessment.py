"""Which method suits a table, and how wrong its training error is."""

from collections.abc import Iterable
from math import exp, inf, sqrt
from statistics import NormalDist
from typing import Any

from ..engine.options import split_options
from ..engine.run import Run
from ..engine.schedule import Job
from ..engine.series import Need, Series
from ..errors import InputError
from ..methods.method import Method
from ..output.assessment import Assessment
from ..output.papers import SMALL_RATIO
from ..real_data import measures
from ..tables.units import levels, prepared, real_unit, unit_name, width
from ..results_store.queries import ranked
from ..results_store.store import Row
from ..search.refine import key
from ..search.supremum import ALPHA, Steps
from ..specs import Configured, Specs, as_list
from ..tables import Table, read_table
from ..tasks.unit import Unit
from .scores import score_jobs
from .selection import misfit, pick_methods

STAND_IN_PRECISION = 0.02
TASKIN_Q = 50
_LINEAR = ("ols", "pca", "ridge", "lasso")
_MOST_ROWS = {"svm": 60_000, "svm-regressor": 20_000}  # Their time grows as the square or faster.
# Folds share training rows, so their losses are correlated. Nadeau and Bengio's correction
# for ten folds about doubles the variance.
_INFLATION = sqrt(2)


def assess(
    source: Any,
    target: Any,
    methods: Specs = None,
    *,
    stand_in: bool = False,
    sizes: Iterable[int] = (),
    loss: str = "",
    **options: Any,
) -> Assessment:
    """Training and cross-validated errors on a file, data frame or array, for each method.

    `target` is a column or an array. With `stand_in` or `sizes`, methods are also scored on a
    unit made from the table. Other options are those of `run` and of reading (docs/tables.md).
    """
    running, reading = split_options(options)
    sizes = as_list(sizes)
    effort = [name for name in ("precision", "replicates", "budget") if name in running]
    if effort and not (stand_in or sizes):
        raise InputError(f"{effort[0]} applies to stand-ins only; add --stand-in, or leave it out")
    if "replicates" not in running:
        running.setdefault("precision", STAND_IN_PRECISION)
    run, table = Run("assess", **running), read_table(source, target, **reading)
    unit = real_unit(table, loss)
    chosen, notes = _suitable(methods, unit.value)
    jobs = [_job(run, unit, method, table) for method in chosen]
    if stand_in or sizes:
        from ..tables.teachers import stand_in_unit

        made = stand_in_unit(f"{unit_name(table)} stand-in", table)
        changes = {"loss": loss} if loss else {}
        units = [Configured.unchanged(made).changed(n=n, **changes) for n in sizes or [made.n]]
        jobs += score_jobs(run, [(sized, method) for sized in units for method in chosen])
    rows = run.execute(jobs)

    return Assessment(
        ranked(rows[: len(chosen)]),
        [*table.notes, *notes, *run.notes],
        table.summary(),
        ranked(rows[len(chosen) :]),
    )


def _suitable(specs: Specs, unit: Unit) -> tuple[list[Configured[Method]], list[str]]:
    named, chosen, notes = {spec.partition(":")[0] for spec in as_list(specs)}, [], []
    for method in pick_methods(specs):
        name, problem = method.value.name, misfit(unit, method.value)
        if problem and name in named:
            raise InputError(f"{problem}; choose another method, or give --kind")
        if not problem and name not in named and unit.n > _MOST_ROWS.get(name, inf):
            notes.append(f"{name} is left out as too slow for so many rows; --method runs it.")
        elif not problem:
            chosen.append(method)
    return chosen, notes


def _job(run: Run, unit: Configured[Unit], method: Configured[Method], table: Table) -> Job:
    ready, rows, inputs = prepared(method, table), len(table.y), width(levels(table))
    if getattr(ready.value.learner, "shortcut", None):
        exact = rows * inputs**3 <= 2e10
    else:  # Refitting a fast method is cheap on a small table.
        exact = bool(getattr(method.value.learner, "shortcut", None)) and rows * inputs <= 20_000
    parts = 1 if exact else min(measures.FOLDS, rows)
    details = {"validation": "leave-one-out" if exact else f"{parts}-fold"}
    fitting = run.series(unit, ready, measures.training_error, "training error")
    measure = measures.leave_one_out if exact else measures.one_fold
    testing = run.series(unit, ready, measure, details["validation"])
    q = rows / len(table.columns) if _is_linear(method.value) else None
    steps = _errors(fitting, testing, parts, unit.value, details, q)
    return Job(run.row(unit, method, "assess", details=details), steps)


def _is_linear(method: Method) -> bool:
    home = type(getattr(method.learner, "prototype", None)).__module__
    return method.kind == "regression" and (
        method.name in _LINEAR or home.startswith("sklearn.linear_model")
    )


def _errors(
    fitting: Series, testing: Series, parts: int, unit: Unit, details: Row, q: float | None
) -> Steps[Row]:
    fitted, tested = yield [Need(fitting, key({}), 1), Need(testing, key({}), parts)]
    training, n = float(fitted["empirical_risk"][0]), unit.n
    error, square = (float(tested[name].sum()) / n for name in ("loss_sum", "loss_squares"))
    se = _INFLATION * sqrt(max(square - error**2, 0) / (n - 1))
    z = NormalDist().inv_cdf(1 - ALPHA)
    if unit.loss == "0-1":  # Wilson's interval, which has a width even with no errors.
        pull = (z * _INFLATION) ** 2 / n
        middle, half = error + pull / 2, sqrt(pull * error * (1 - error) + pull**2 / 4)
        lower, upper = max((middle - half) / (1 + pull), 0), (middle + half) / (1 + pull)
    else:  # On the log scale, as losses are skewed.
        factor = exp(z * se / error) if error else 1
        lower, upper = error / factor, error * factor
    ratio = error / training if training else inf if error else 1.0
    measured = {
        "training_error": training,
        "cv_se": se,
        "ratio": ratio,
        "taskin": _taskin(q, ratio),
    }
    estimate = {"score": error, "lower": lower, "upper": upper}
    return {"status": "ok", "replicates": parts + 1, "details": details | measured, **estimate}


def _taskin(q: float | None, ratio: float) -> str | None:
    if q is None:
        return None
    if q < TASKIN_Q:
        return f"Q < {TASKIN_Q}: do not rely on the training error"
    return f"Q >= {TASKIN_Q}: " + ("holds" if ratio < SMALL_RATIO else "does not hold here")
