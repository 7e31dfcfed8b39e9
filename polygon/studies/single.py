"""One replicate, in this process: its sample to look at, or its fit to debug."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..registry import UNITS
from ..measures.blocks import Measure, build_distribution, measure_chunk, true_risk
from ..engine.options import SEED
from ..engine.packing import Packer
from ..errors import InputError, writing
from ..methods.method import accept
from ..output.results import Results
from ..registry.scripts import run_until_ready
from ..search.refine import key
from ..tasks.arrays import Array
from ..tasks.space import Integer, Point, grid
from ..tasks.unit import Unit
from ..workers.shipping import Parcel, unpacked
from .selection import misfit, one_method

_REPLICATE = Integer(0, 10**12)


class Sample(NamedTuple):
    X: Array
    y: Array


def sample(
    unit: str, *, replicate: int = 0, seed: int = 0, output: str | os.PathLike[str] | None = None
) -> Sample:
    """The sample that methods see in one replicate. `unit` must pin every parameter.

    With `output`, it is also saved as Parquet, with the columns x1, x2, ... and y.
    """
    if output and not os.fspath(output).endswith((".parquet", ".pq")):
        raise InputError(f"a sample is saved as Parquet; end {os.fspath(output)} in .parquet")
    (chosen, point), (replicate, seed) = _one_distribution(unit), _address(replicate, seed)
    block = range(replicate, replicate + 1)
    with _as_in_a_child(Packer().law(chosen)) as (shipped,):
        distribution = build_distribution(shipped, key(point))
        samples = shipped.draw(distribution, point, seed, block).samples
    drawn = Sample(samples.X[0].copy(), samples.y[0])
    if output:
        import pyarrow as pa
        import pyarrow.parquet as pq

        columns = {f"x{j + 1}": column for j, column in enumerate(drawn.X.T)} | {"y": drawn.y}
        with writing(output), open(output, "wb") as file:
            pq.write_table(pa.table(columns), file)
    return drawn


def replay(
    unit: str,
    method: str,
    *,
    replicate: int = 0,
    seed: int = 0,
    estimator: str | None = None,
    script: str | None = None,
) -> Results:
    """Repeat one replicate here, where a debugger reaches it. Its exception is not caught.

    The code is packed and unpacked as for a worker. `script` is a program, with its arguments,
    that registers the code: it is run up to the first run that could use it.
    """
    from threadpoolctl import threadpool_limits

    replicate, seed = _address(replicate, seed)
    prepare = partial(_prepare, unit, method, estimator)
    parcels, point = run_until_ready(script, prepare) if script else prepare()
    # One thread, as in a worker's child, so the bits are the same.
    with _as_in_a_child(*parcels) as objects, threadpool_limits(1):
        known = measure_chunk(objects[0], objects[1], objects[2], seed, key(point), replicate, 1)
    return Results([{name: float(values[0]) for name, values in known.items()}])


def _prepare(unit: str, method: str, estimator: str | None) -> tuple[list[Parcel], Point]:
    chosen, point = _one_distribution(unit)
    learner = one_method(method).value
    if problem := misfit(chosen, learner):
        raise InputError(problem)
    measure: Measure = true_risk
    if estimator:
        from ..registry import RISK_ESTIMATORS

        measure = RISK_ESTIMATORS.pick(estimator).value.measure or true_risk
    packer = Packer()
    return [packer.law(chosen), packer.method(learner), packer.pack("measure", measure)], point


@contextmanager
def _as_in_a_child(*parcels: Parcel) -> Iterator[list[Any]]:
    """The parcels' objects. Afterwards this process's own random numbers go on as before."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        with unpacked(*parcels) as objects:
            yield objects
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def _address(replicate: int, seed: int) -> tuple[int, int]:
    given = {"replicate": replicate, "seed": seed}
    accepted = accept("a sample", given, given, {"replicate": _REPLICATE, "seed": SEED})
    return accepted["replicate"], accepted["seed"]


def _one_distribution(spec: str) -> tuple[Unit, Point]:
    unit = UNITS.pick(spec).value
    if len(points := grid(unit.space)) > 1:
        example = UNITS.pick(spec).changed(**points[len(points) // 2]).label
        raise InputError(f"{spec} is a class of distributions; pin one, as in {example}")
    return unit, points[0]
