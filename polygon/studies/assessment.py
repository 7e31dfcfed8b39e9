"""Which method suits a table, and how wrong its training error is."""

from collections.abc import Iterable
from dataclasses import replace
from math import inf

from .. import defaults
from ..engine.job import Job, Need
from ..engine.options import Options
from ..engine.question import Question
from ..engine.run import Run
from ..engine.series import Series
from ..errors import InputError
from ..measures import table_errors
from ..methods.method import Method
from ..methods.wants import Wants
from ..records import Json, Outcome, TableFindings
from ..registry import OWN_LOSSES
from ..search.source import Steps, point_key
from ..specs import Configured, Specs, as_list, parse
from ..tables import Table
from ..tables.design import Design
from ..tables.folds import folds_for
from ..tables.subsets import first_rows, with_rows
from ..tables.units import layout_of, real_unit, unit_name
from ..tasks.unit import Unit
from .scores import score_jobs
from .selection import check_run_size, misfit, pick_methods
from .table_intervals import estimate

TASKIN_Q = 50
_LINEAR = ("ols", "pca", "ridge", "lasso")
_MOST_ROWS = {"svm": 60_000, "svm-regressor": 20_000}  # Their time grows as the square or faster.
_MOST_CLOSED_FORM = 2e10  # Rows times inputs cubed, for leave-one-out in closed form.
_MOST_REFITTED = 20_000  # Rows times inputs, for refitting a fast method without each row.


def assess_table(
    table: Table,
    design: Design,
    methods: Specs,
    stand_in: bool,
    sizes: Iterable[int],
    loss: str,
    options: Options,
) -> TableFindings:
    """Each method's errors on the table, and with `stand_in` or `sizes` its stand-in scores."""
    sizes = as_list(sizes)
    stand_in = stand_in or bool(sizes)
    for name in ("precision", "replicates", "budget"):
        if getattr(options, name) and not stand_in:
            raise InputError(f"{name} applies to stand-ins only; add --stand-in, or leave it out")
    if not (options.replicates or options.precision):
        options = replace(options, precision=defaults.STAND_IN_PRECISION)

    run = Run("assess", options)
    OWN_LOSSES.all()  # This loads the plugins, which may register the loss.
    loss, settings = parse(loss)
    if unknown := settings.keys() - {"clip"}:
        raise InputError(f"a loss has no setting {min(unknown)!r}; the log loss has clip")
    unit = real_unit(table, loss, design.digest).changed(**settings)
    chosen, notes = _suitable(methods, unit.value)
    _require_clear_positions(chosen, table)
    folds = folds_for(table, design, options.seed)
    jobs = [_job(run, unit, method, table, design, folds) for method in chosen]
    if stand_in and (design.group or design.kind == "forward"):
        notes.append(
            "There are no stand-in scores: a stand-in's rows are independent, and these are not."
        )
    elif stand_in:
        distinct = table if design.groups is None else with_rows(table, first_rows(design.groups))
        check_run_size(len(sizes), len(chosen))
        units = _stand_ins(distinct, sizes, {"loss": loss, **settings} if loss else {})
        suited = [method for method in chosen if _suits_stand_ins(method.value, table)]
        notes += [
            f"{method.label} has no stand-in score: it takes the table's own columns, "
            "and a stand-in has encoded ones."
            for method in chosen
            if method not in suited
        ]
        jobs += score_jobs(run, [(sized, method) for sized in units for method in suited])
    scores = run.execute(jobs)
    return TableFindings(
        table=table.summary() | {"design": design.summary()},
        errors=scores[: len(chosen)],
        stand_ins=scores[len(chosen) :],
        notes=[*table.notes, *design.notes, *notes, *run.notes],
    )


def _require_clear_positions(methods: list[Configured[Method]], table: Table) -> None:
    """A column that was left out unasked would move those after it under a pipeline's feet."""
    last_input = table.names.index(table.columns[-1].name)
    unasked = [column.name for column in table.left_out if column.reason != "named"]
    moving = [repr(name) for name in unasked if table.names.index(name) < last_input]
    for method in methods:
        if moving and method.value.wants is Wants.POSITIONS:
            raise InputError(
                f"method {method.label} picks columns by position, and leaving out "
                f"{', '.join(moving)} would move them; pass each to --keep if the positions "
                "count it, or to --drop if they do not"
            )


def _stand_ins(table: Table, sizes: list[int], changes: Json) -> list[Configured[Unit]]:
    from ..tables.stand_ins import stand_in_unit  # Late, as it loads scikit-learn.

    unit = Configured.unchanged(stand_in_unit(f"{unit_name(table)} stand-in", table))
    return [unit.changed(n=n, **changes) for n in sizes or [unit.value.n]]


def _suits_stand_ins(method: Method, table: Table) -> bool:
    """Encoding drops the names of the columns, and moves them if some are categories."""
    if method.wants is Wants.POSITIONS:
        return not layout_of(table).has_categories
    return method.wants < Wants.NAMES


def _suitable(specs: Specs, unit: Unit) -> tuple[list[Configured[Method]], list[str]]:
    """The methods to try, and notes on those left out. One that is named must suit."""
    named = {spec.partition(":")[0] for spec in as_list(specs)}
    chosen = []
    notes = []
    for method in pick_methods(specs):
        name = method.value.name
        if problem := misfit(unit, method.value):
            if name in named:
                raise InputError(f"{problem}; choose another method, or give --kind")
        elif name not in named and unit.n > _MOST_ROWS.get(name, inf):
            notes.append(f"{name} is left out as too slow for so many rows; --method runs it.")
        else:
            chosen.append(method)
    return chosen, notes


def _job(
    run: Run,
    unit: Configured[Unit],
    method: Configured[Method],
    table: Table,
    design: Design,
    folds: table_errors.GivenFolds | None,
) -> Job:
    rows = len(table.y)
    fitting = run.plan.add(unit, method, table_errors.training_error, "training error")
    if folds:
        parts = len(folds.splits)
        testing = run.plan.add(unit, method, folds, f"{design.kind} {parts}-fold")
    elif _can_leave_one_out(method.value, table):
        parts = 1
        testing = run.plan.add(unit, method, table_errors.leave_one_out, "leave-one-out")
    else:
        parts = min(table_errors.FOLDS, rows)
        testing = run.plan.add(unit, method, table_errors.one_fold, f"{parts}-fold")
    q = rows / len(table.columns) if _is_linear(method.value) else None
    question = Question("assess", unit, method, details={"validation": testing.measure})
    return Job(question, _errors(fitting, testing, parts, unit.value, design, q))


def _can_leave_one_out(method: Method, table: Table) -> bool:
    """Whether leave-one-out is cheap. Imputation may undo the method's closed form."""
    rows = len(table.y)
    layout = layout_of(table)
    inputs = layout.encoded_width
    if method.learner_for(layout).has_leave_one_out:
        return rows * inputs**3 <= _MOST_CLOSED_FORM
    return method.learner.has_leave_one_out and rows * inputs <= _MOST_REFITTED


def _is_linear(method: Method) -> bool:
    if method.kind != "regression":
        return False
    module = type(method.learner.given).__module__
    return method.name in _LINEAR or module.startswith("sklearn.linear_model")


def _errors(
    fitting: Series, testing: Series, parts: int, unit: Unit, design: Design, q: float | None
) -> Steps[Outcome]:
    fitted, tested = yield [Need(fitting, point_key({}), 1), Need(testing, point_key({}), parts)]
    training = float(fitted["empirical_risk"][0])
    error, se, lower, upper = estimate(tested, unit, design)
    ratio = _ratio(error, training)
    details = {
        "training_error": training,
        "cv_se": se,
        "ratio": ratio,
        "taskin": _taskin(q, ratio, design),
    }
    return Outcome(
        status="ok", score=error, lower=lower, upper=upper, replicates=parts + 1, details=details
    )


def _ratio(error: float, training: float) -> float:
    if training:
        return error / training
    return inf if error else 1.0


def _taskin(q: float | None, ratio: float, design: Design) -> str | None:
    """What Taskin's rule says of a linear method, and whether the ratio bears it out."""
    if q is None:
        return None
    if design.kind != "independent":
        return "does not apply: the rows are not independent"
    if q < TASKIN_Q:
        return f"Q < {TASKIN_Q}: do not rely on the training error"
    verdict = "holds" if ratio < defaults.SMALL_RATIO else "does not hold here"
    return f"Q >= {TASKIN_Q}: {verdict}"
