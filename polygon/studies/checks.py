"""A quick trial of a user's methods and units, before a long run."""

import os
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ..registry import UNITS
from ..engine.run import Run
from ..engine.schedule import Job
from ..engine.series import Need, Series
from ..errors import InputError
from ..methods.adapters import Estimator
from ..methods.method import Method
from ..registry import METHODS
from ..output.studies import Checks
from ..registry.files import load
from ..results_store.store import Row
from ..search.refine import key
from ..search.supremum import Steps
from ..specs import Configured
from ..tasks.space import grid
from ..tasks.unit import Unit
from .probes import probe_method, probe_unit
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
_TIMEOUT = 10.0


def check(file: str | os.PathLike[str] | None = None, **options: Any) -> Checks:
    """Try each registered method and unit of the user's own, after loading `file`."""
    if file is not None:
        load(file)
    METHODS.all(), UNITS.all()  # Plugins register too.
    if not (METHODS.users or UNITS.users):
        raise InputError(f"{file or 'this program'} registers no method and no unit")
    with TemporaryDirectory() as store:
        run = Run("check", **{"timeout": _TIMEOUT, "progress": False, **options, "store": store})
        rows, jobs = list[Row](), []
        for what, name, unit, method in _trials():
            rows.append({"what": what, "name": name, "tried": f"{method.label} on {unit.label}"})
            try:
                probe = partial(probe_unit, unit.value) if what == "unit" else probe_method
                series = run.series(unit, method, probe)
                rows[-1] |= run.row(unit, method, "check")
                jobs.append(Job(rows[-1], _probe(series, unit.value)))
            except InputError as error:
                rows[-1] |= {"status": "failed", "details": {"problems": [str(error)]}}
        run.execute(jobs, verify=False)
    return Checks(rows)


def _trials() -> Iterator[tuple[str, str, Configured[Unit], Configured[Method]]]:
    for method in pick_methods(list(METHODS.users)) if METHODS.users else ():
        specs = list(_TRIED_ON[method.value.kind])
        if isinstance(method.value.learner, Estimator):  # A function may give labels alone.
            specs.append(_WITH_PROBABILITIES)
        for unit in map(UNITS.pick, specs):
            if not misfit(unit.value, method.value):
                yield "method", method.label, unit, method
    for name in UNITS.users:
        unit = UNITS.pick(name)
        yield "unit", name, unit, METHODS.pick(_TRIVIAL[unit.value.kind])


def _probe(series: Series, unit: Unit) -> Steps[Row]:
    points = grid(unit.space)
    spread = np.unique(np.linspace(0, len(points) - 1, _POINTS).round().astype(int))
    known = yield [Need(series, key(points[index]), 2) for index in spread]
    if any(k["binary"].any() for k in known):
        return {"status": "ok", "details": {"problems": [_UNDECLARED]}}
    problems = [text for name, text in _PROBLEMS.items() if any(k[name].any() for k in known)]
    return {
        "status": "failed" if problems else "ok",
        "seconds_per_fit": float(np.mean([k["cost"].min() for k in known])),
        "details": {"problems": problems},
    }
