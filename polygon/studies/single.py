"""One replicate, in this process: its sample to look at, or its fit to debug."""

from functools import partial
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from ..engine.options import SEED
from ..engine.packing import Packer
from ..errors import InputError
from ..measures.blocks import Experiment, build_distribution
from ..measures.measure import Measure
from ..measures.risk import true_risk
from ..registry import RISK_ESTIMATORS, UNITS
from ..registry.scripts import run_until_ready
from ..search.source import point_key
from ..tasks.arrays import Array
from ..tasks.space import Integer, Point, checked, grid
from ..tasks.unit import Unit
from ..workers.shipping import Shipment, unpacked
from .selection import misfit, one_method

_REPLICATE = Integer(0, 10**12)


class Sample(NamedTuple):
    X: Any  # An array, or a pandas data frame if the inputs have names or categories.
    y: Array


def draw_sample(spec: str, replicate: int, seed: int) -> Sample:
    """The sample that methods see in one replicate."""
    unit, point = _one_distribution(spec)
    replicate = checked("replicate", _REPLICATE, replicate)
    seed = checked("seed", SEED, seed)
    with unpacked(Packer().law(unit)) as (shipped,):
        distribution = build_distribution(shipped, point_key(point))
        samples = shipped.draw(distribution, point, seed, range(replicate, replicate + 1)).samples
    if samples.layout and samples.layout.named:
        return Sample(samples.handed_over(samples.X[0]), samples.y[0])
    return Sample(samples.X[0].copy(), samples.y[0])


def replay_replicate(
    unit: str, method: str, replicate: int, seed: int, estimator: str | None, script: str | None
) -> dict[str, float]:
    """The measurements of one replicate, by code that is packed and unpacked as for a worker."""
    replicate = checked("replicate", _REPLICATE, replicate)
    seed = checked("seed", SEED, seed)
    prepare = partial(_pack, unit, method, estimator)
    shipments, point = run_until_ready(script, prepare) if script else prepare()
    # One thread, as in a worker's child, so the bits are the same.
    with unpacked(*shipments) as (law, learner, measure), threadpool_limits(1):
        columns = Experiment(law, learner, measure, seed).measure_chunk(
            point_key(point), replicate, 1
        )
    return {name: values.tolist()[0] for name, values in columns.items()}


def _pack(unit_spec: str, method_spec: str, estimator: str | None) -> tuple[list[Shipment], Point]:
    unit, point = _one_distribution(unit_spec)
    method = one_method(method_spec).value
    if problem := misfit(unit, method):
        raise InputError(problem)
    measure: Measure = true_risk
    if estimator:
        measure = RISK_ESTIMATORS.pick(estimator).value.measure or true_risk
    packer = Packer()
    return [packer.law(unit), packer.method(method), packer.pack("measure", measure)], point


def _one_distribution(spec: str) -> tuple[Unit, Point]:
    unit = UNITS.pick(spec)
    points = grid(unit.value.space)
    if len(points) > 1:
        example = unit.changed(**points[len(points) // 2]).label
        raise InputError(f"{spec} is a class of distributions; pin one, as in {example}")
    return unit.value, points[0]
