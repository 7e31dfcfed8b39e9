"""A quick trial of a user's methods and units, before a long run."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np

from ..engine.job import Job, Need
from ..engine.options import Options
from ..engine.question import Question
from ..engine.run import Run
from ..engine.series import Series
from ..errors import InputError
from ..measures.probes import probe_method, probe_unit
from ..methods.method import Method, Unavailable
from ..methods.wants import Wants
from ..records import Check, Outcome
from ..registry import METHODS, OWN_LOSSES, UNITS
from ..registry.files import load
from ..search.source import Steps, point_key
from ..specs import Configured
from ..tasks.own_losses import OwnLoss
from ..tasks.space import spread_points
from ..tasks.unit import Unit
from .selection import misfit, pick_methods

_TRIED_ON = {
    "classification": ("model-b:g=0.2", "random-tree:classes=3,noise=0.3"),
    "regression": ("fried:noise=1",),
}
_WITH_PROBABILITIES = "model-b:g=0.2,loss=brier"
_TRIVIAL = {"classification": "majority", "regression": "mean"}
_PROBLEMS = {
    "random": "gives different results for one seed; draw from a method's `rng`, or seed your own",
    "mutates": "changes the arrays that it is given; Polygon passes copies, other callers may not",
}
_UNDECLARED = (
    "gives P(y = 1) alone, which suits two classes only; "
    "register it with binary=True, and runs leave out the units with more"
)
_POINTS = 25
_MOST_CLASSES = 20
_Trial: TypeAlias = tuple[str, str, Configured[Unit], Configured[Method]]


def check_users_code(file: str | os.PathLike[str] | None, options: Options) -> list[Check]:
    """Try each registered method, unit and loss of the user's own, after loading `file`."""
    if file is not None:
        load(file)
    METHODS.all()  # This loads the plugins, which may register methods and units too.
    if not (METHODS.users or UNITS.users or OWN_LOSSES.users):
        raise InputError(f"{file or 'this program'} registers no method and no unit")

    methods, unavailable = _users_methods()
    loss_trials, refused = _trials_of_losses()
    checks = [*unavailable, *refused]
    jobs = {}  # By the position of their check.
    with TemporaryDirectory() as store:
        run = Run("check", replace(options, store=store))
        for what, name, unit, method in [*_trials(methods), *loss_trials]:
            tried = f"{method.label} on {unit.label}"
            check = Check(what=what, name=name, tried=tried, status="failed")
            probe = partial(probe_unit, unit.value) if what != "method" else probe_method
            try:
                steps = _probe(run.plan.add(unit, method, probe), unit.value)
                jobs[len(checks)] = Job(Question("check", unit, method), steps)
            except InputError as error:  # It cannot be sent to a worker.
                check = replace(check, problems=[str(error)])
            checks.append(check)
        scores = run.execute(list(jobs.values()), verify=False)

    for index, score in zip(jobs, scores, strict=True):
        checks[index] = replace(
            checks[index],
            status=score.status,
            seconds_per_fit=score.seconds_per_fit,
            problems=[score.failure.message] if score.failure else score.details["problems"],
            failure=score.failure,
        )
    return checks


def _users_methods() -> tuple[list[Configured[Method]], list[Check]]:
    """The methods that can be tried, and a failed check for each other."""
    methods = []
    unavailable = []
    for name in METHODS.users:
        try:
            methods += pick_methods(name)
        except Unavailable as error:
            problems = [str(error)]
            unavailable.append(
                Check(what="method", name=name, tried="loading", status="failed", problems=problems)
            )
    return methods, unavailable


def _trials(methods: list[Configured[Method]]) -> Iterator[_Trial]:
    """What to try: whether it is a method or a unit, its name, and the pair that tries it."""
    for method in methods:
        specs = list(_TRIED_ON[method.value.kind])
        if method.value.learner.is_estimator:  # A function may give labels alone.
            specs.append(_WITH_PROBABILITIES)
        if method.value.wants >= Wants.POSITIONS:  # Its columns are those of the user's units.
            own = [name for name, unit in UNITS.users.items() if unit.kind == method.value.kind]
            specs = own or specs
        for unit in map(UNITS.pick, specs):
            if not misfit(unit.value, method.value):
                yield "method", method.label, unit, method
    for name in UNITS.users:
        unit = UNITS.pick(name)
        yield "unit", name, unit, METHODS.pick(_TRIVIAL[unit.value.kind])


def _trials_of_losses() -> tuple[list[_Trial], list[Check]]:
    """A trial for each loss that a built-in unit accepts, and a failed check for each other."""
    trials: list[_Trial] = []
    refused = []
    for name, loss in OWN_LOSSES.users.items():
        try:
            trials.append(("loss", name, _unit_for(loss), METHODS.pick(_TRIVIAL[loss.kind])))
        except InputError as error:
            problems = [str(error)]
            refused.append(
                Check(
                    what="loss", name=name, tried="fixed rows", status="failed", problems=problems
                )
            )
    return trials, refused


def _unit_for(loss: OwnLoss) -> Configured[Unit]:
    """A built-in unit under the loss, with the fewest classes that the loss accepts."""
    if loss.kind == "regression":
        return UNITS.pick("fried:noise=1").changed(loss=loss.name)
    counts = range(2, _MOST_CLASSES + 1) if loss.matrix is None else [len(loss.matrix)]
    errors = []
    for classes in counts:
        try:
            return UNITS.pick("spheres:noise=0.2").changed(classes=classes, loss=loss.name)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _probe(series: Series, unit: Unit) -> Steps[Outcome]:
    measured = yield [
        Need(series, point_key(point), 2) for point in spread_points(unit.space, _POINTS)
    ]

    def found(name: str) -> bool:
        return any(columns[name].any() for columns in measured)

    if found("binary"):
        return Outcome(status="ok", details={"problems": [_UNDECLARED]})
    problems = [text for name, text in _PROBLEMS.items() if found(name)]
    return Outcome(
        status="failed" if problems else "ok",
        seconds_per_fit=float(np.mean([columns["cost"].min() for columns in measured])),
        details={"problems": problems},
    )
