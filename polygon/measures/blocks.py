"""What a child process does: unit -> sample -> rule -> risk -> row, for blocks of replicates."""

import json
import time
import zlib
from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import numpy as np

from ..methods.method import Blockwise, Method
from ..tasks.arrays import Array
from ..tasks.distribution import Distribution
from ..tasks.risk import bayes_risk, judge, worst_risk
from ..tasks.samples import Draw
from ..tasks.unit import Unit
from ..workers.pulse import pulse
from ..workers.randomness import seed_everything

# Gives named measurements: for each, one value per replicate or one for them all.
Measure: TypeAlias = Callable[[Draw, Method], dict[str, Array | float]]
Span: TypeAlias = tuple[str, int, int]  # A point, a first replicate and the one after the last.
Measured: TypeAlias = tuple[str, int, dict[str, Array]]

_CHUNK_NUMBERS = 200_000  # Inputs in one chunk of replicates: about what a core's cache holds.
_CHUNK_SECONDS, _CHUNK_FITS = 0.25, 64  # For methods that fit one sample at a time.
_TASK_SECONDS = 2.0  # Then a task hands back what it has, so a kill loses little.
_distributions: dict[tuple[int, str], tuple[Unit, Distribution]] = {}


def true_risk(draw: Draw, method: Method) -> dict[str, Array | float]:
    """The measure behind a score."""
    y = draw.samples.y
    (risk,), fitted = judge(draw, method.fit(draw.samples))
    return {
        "risk": risk,
        "empirical_risk": draw.loss.observed(fitted, y).mean(1),
        "bayes_risk": bayes_risk(draw.distribution, draw.loss),
        "worst_risk": worst_risk(draw.distribution, draw.loss),
        "one_class": (y == y[:, :1]).all(1) & (draw.samples.classes > 0),
    }


def run_blocks(
    unit: Unit, method: Method, measure: Measure, seed: int, spans: list[Span], pace: float
) -> list[Measured]:
    """Measure the spans in order, or as much of them as fits in a few seconds.

    `pace` is the expected seconds per replicate. It sets the size of chunks, never a result.
    """
    done: list[Measured] = []
    deadline = time.perf_counter() + _TASK_SECONDS
    for point, first, stop in spans:
        while first < stop and not (done and time.perf_counter() > deadline):
            most = min(stop - first, max(int(_CHUNK_SECONDS / pace), 1))
            measurements = measure_chunk(unit, method, measure, seed, point, first, most)
            done.append((point, first, _with_processor(measurements)))
            first, pace = first + len(measurements["seconds"]), measurements["seconds"][0]
    return done


def repeat_replicate(
    unit: Unit, method: Method, measure: Measure, seed: int, point: str, replicate: int, times: int
) -> list[dict[str, Array]]:
    """Measure one replicate several times over."""
    return [
        _with_processor(measure_chunk(unit, method, measure, seed, point, replicate, 1))
        for _ in range(times)
    ]


def _with_processor(measurements: dict[str, Array]) -> dict[str, Array]:
    return measurements | {"processor": np.full_like(measurements["seconds"], _processor())}


@cache
def _processor() -> int:
    """A number for what decides the last bits of results: the instructions that BLAS uses."""
    from threadpoolctl import threadpool_info

    kernels = {str(library.get("architecture")) for library in threadpool_info()} - {"None"}
    instructions = np.show_config(mode="dicts")["SIMD Extensions"]
    return zlib.crc32(json.dumps([sorted(kernels), instructions], sort_keys=True).encode())


def build_distribution(unit: Unit, point: str) -> Distribution:
    """The distribution at a point. One that draws its weights at random draws the same ones."""
    seed_everything(0)
    return unit.distribution(json.loads(point))


def measure_chunk(
    unit: Unit, method: Method, measure: Measure, seed: int, point: str, first: int, most: int
) -> dict[str, Array]:
    """Measure up to `most` replicates together."""
    pulse.context = point
    pulse.beat((first, None), timed=False)
    if (id(unit), point) not in _distributions:
        if len(_distributions) >= 1024:
            _distributions.clear()
        _distributions[id(unit), point] = unit, build_distribution(unit, point)
    distribution = _distributions[id(unit), point][1]
    numbers = (unit.n + max(unit.points, distribution.cells, 128)) * (distribution.dim + 1)
    count = min(most, max(_CHUNK_NUMBERS // numbers, 1))
    if method and not isinstance(method.learner, Blockwise):
        count = min(count, _CHUNK_FITS)
    draw = unit.draw(distribution, json.loads(point), seed, range(first, first + count))
    if not unit.revision:  # It may draw from a shared generator, which must not repeat itself.
        seed_everything(int(draw.stream.seeds("unit")[0]))
    started = time.perf_counter()
    try:
        values = {k: np.full(count, v, float) for k, v in measure(draw, method).items()}
        if not all(np.isfinite(values.get(name, 0)).all() for name in ("risk", "empirical_risk")):
            raise FloatingPointError("the risk is NaN or infinite; predictions may be too large")
    except Exception:
        if count > 1 and not pulse.read()[1]:  # Outside a single fit: find the replicate at fault.
            for replicate in range(first, first + count):
                measure_chunk(unit, method, measure, seed, point, replicate, 1)
        raise
    return values | {"seconds": np.full(count, (time.perf_counter() - started) / count)}
