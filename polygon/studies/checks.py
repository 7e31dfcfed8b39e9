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
from .selection import pick_methods

_TRIED_ON = {
    "classification": ("model-b:g=0.2", "random-tree:classes=3,noise=0.3"),
    "regression": ("fried:noise=1",),
}
_WITH_PROBABILITIES = "model-b:g=0.2,loss=brier"
_TRIVIAL = {"classification": "majority", "regression": "mean"}
_PROBLEMS = {
    "random": "gives different results for one seed; draw from a method's `rng`, or seed your own",
    "pools": "answers for a row according to the other rows; predict each from its own inputs",
    "mutates": "changes the arrays that it is given; Polygon passes copies, other callers may not",
}
_POINTS, _TIMEOUT = 25, 10.0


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
        value, specs = method.value, list(_TRIED_ON[method.value.kind])
        if value.kind == "classification" and value.gives_probabilities:
            specs += [_WITH_PROBABILITIES] * isinstance(value.learner, Estimator)
        for spec in specs:
            yield "method", method.label, UNITS.pick(spec), method
    for name, unit in UNITS.users.items():
        yield "unit", name, UNITS.pick(name), METHODS.pick(_TRIVIAL[unit.kind])


def _probe(series: Series, unit: Unit) -> Steps[Row]:
    points = grid(unit.space)
    spread = np.unique(np.linspace(0, len(points) - 1, _POINTS).round().astype(int))
    known = yield [Need(series, key(points[index]), 2) for index in spread]
    problems = [text for name, text in _PROBLEMS.items() if any(k[name].any() for k in known)]
    return {
        "status": "failed" if problems else "ok",
        "seconds_per_fit": float(np.mean([k["cost"].min() for k in known])),
        "details": {"problems": problems},
    }
