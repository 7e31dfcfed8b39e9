"""What a child process runs: a measure, on blocks of consecutive replicates."""

import json
import sys
import time
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ..methods.method import Method
from ..results_store.schema import NOTE
from ..tasks.distribution import Distribution
from ..tasks.samples import Draw
from ..tasks.simulators.simulator import Simulator
from ..tasks.unit import Unit
from ..workers import caution
from ..workers.child import describe
from ..workers.errors import Fault
from ..workers.heartbeat import heartbeat
from ..workers.randomness import seed_everything
from ..workers.shortages import shortage_behind
from .measure import Columns, Measure
from .metrics.measuring import RiskAndMetrics

_CHUNK_NUMBERS = 200_000  # Inputs in one chunk of replicates: about what a core's cache holds.
_CHUNK_SECONDS = 0.25
_CHUNK_FITS = 64  # For methods that fit one sample at a time.
TASK_SECONDS = 2.0  # Then a task hands back what it has, so a kill loses little.
_QUICK_SECONDS = 1.0
_MOST_RETIMED = 4  # For one method in one process, in case each of its fits makes a module.
_OF_WARM_RUN = ("seconds", "fit_seconds", "predict_seconds", "warnings", NOTE + "warnings")
_chunks_seen: Counter[int] = Counter()  # By the method's id.
_chunks_retimed: Counter[int] = Counter()
_KEPT_DISTRIBUTIONS = 1024
# By the unit's id and the point. The unit is kept too, so that no other takes its id.
_distributions: dict[tuple[int, str], tuple[Unit, Distribution]] = {}


class Span(NamedTuple):
    """The replicates from `first` up to, but not including, `stop` at one point."""

    point: str
    first: int
    stop: int


class Measured(NamedTuple):
    """The measurements of consecutive replicates at one point."""

    point: str
    first: int
    columns: Columns


def run_blocks(
    unit: Unit,
    method: Method,
    measure: Measure,
    seed: int,
    spans: list[Span],
    pace: float,
    past_failures: bool,
    given_up: dict[str, str],
    seconds: float = TASK_SECONDS,
) -> list[Measured | Fault]:
    """Measure the spans in order, or as much of them as fits in so many `seconds`.

    `pace` is the expected seconds per replicate. It sets the size of chunks, never a result.
    With `past_failures`, a replicate that raises is reported in its place, and the work goes on.
    The metrics that are `given_up` are not measured.
    """
    if isinstance(measure, RiskAndMetrics):
        measure = replace(measure, given_up=given_up)
    experiment = Experiment(unit, method, measure, seed)
    measure_next = experiment.measure_warm
    if caution.current.suspect:
        spans = [_suspected_replicate(spans[0])]
        measure_next = experiment.measure_chunk  # A second fit would not have the child to itself.
    deadline = time.perf_counter() + seconds
    done: list[Measured | Fault] = []
    for point, first, stop in spans:
        singly = caution.current.leak_limit is not None
        while first < stop:
            if done and (time.perf_counter() > deadline or caution.current.is_worn()):
                return done
            most = 1 if singly else min(stop - first, max(int(_CHUNK_SECONDS / pace), 1))
            try:
                columns = measure_next(point, first, most)
            except Exception as error:
                if not past_failures or shortage_behind(error):  # The worker looks into those.
                    raise
                if most == 1:
                    done.append(replace(describe(error), note=heartbeat.note()))
                    first += 1
                singly = True
                continue
            done.append(Measured(point, first, _with_processor(columns)))
            first += len(columns["seconds"])
            pace = columns["seconds"][0]
    return done


def _suspected_replicate(first_span: Span) -> Span:
    """The replicate at which an earlier child failed, or the first if it had not begun."""
    point, note = caution.current.suspect
    replicate = note[0] if note else first_span.first
    return Span(point or first_span.point, replicate, replicate + 1)


def repeat_replicate(
    unit: Unit, method: Method, measure: Measure, seed: int, point: str, replicate: int, times: int
) -> list[Columns]:
    """Measure one replicate several times over."""
    experiment = Experiment(unit, method, measure, seed)
    return [_with_processor(experiment.measure_chunk(point, replicate, 1)) for _ in range(times)]


def build_distribution(unit: Unit, point: str) -> Distribution:
    """The distribution at a point. One that draws its weights at random draws the same ones."""
    seed_everything(0)
    return unit.distribution(json.loads(point))


@dataclass(frozen=True)
class Experiment:
    """A measure of a method on a unit, with a seed."""

    unit: Unit
    method: Method
    measure: Measure
    seed: int

    def measure_warm(self, point: str, first: int, most: int) -> Columns:
        """`measure_chunk`, with times that leave out what happens once in a process.

        A method's first replicate in a process, and a chunk that imports a module, are measured
        again for their times. A slow fit that imports nothing is not worth that.
        """
        key = id(self.method)  # A child keeps what it has been sent.
        is_first = not _chunks_seen[key]
        _chunks_seen[key] += 1
        modules = len(sys.modules)
        columns = self.measure_chunk(point, first, 1 if is_first else most)
        if "fit_seconds" not in columns or _chunks_retimed[key] == _MOST_RETIMED:
            return columns
        is_quick = columns["fit_seconds"][0] + columns["predict_seconds"][0] < _QUICK_SECONDS
        if len(sys.modules) > modules or (is_first and is_quick):
            _chunks_retimed[key] += 1
            with suppress(Exception):  # Code that is not reproducible may fail this time.
                again = self.measure_chunk(point, first, len(columns["seconds"]))
                columns = {name: columns[name] for name in columns if name not in _OF_WARM_RUN}
                columns |= {name: again[name] for name in again if name in _OF_WARM_RUN}
        return columns

    def measure_chunk(self, point: str, first: int, most: int) -> Columns:
        """Measure up to `most` replicates together, and time them."""
        heartbeat.context = point
        heartbeat.beat((first, None), timed=False)
        distribution = self._distribution(point)
        count = min(most, self._chunk_size(distribution))
        replicates = range(first, first + count)
        draw = self.unit.draw(distribution, json.loads(point), self.seed, replicates)
        if not self.unit.revision:
            # A user's unit may draw from a shared generator, which must not repeat itself.
            seed_everything(int(draw.stream.seeds("unit")[0]))

        started = time.perf_counter()
        try:
            columns = self._columns(draw)
        except Exception:
            _, in_one_fit = heartbeat.read()
            if count > 1 and not in_one_fit:  # Go through them singly, to name the one at fault.
                for replicate in replicates:
                    self.measure_chunk(point, replicate, 1)
            raise
        seconds = time.perf_counter() - started
        return columns | {"seconds": np.full(count, seconds / count)}

    def _columns(self, draw: Draw) -> Columns:
        measurements = self.measure(draw, self.method)
        count = draw.stream.count
        columns = {
            name: np.full(count, value, object if name.startswith(NOTE) else float)
            for name, value in measurements.items()
        }
        for name in ("risk", "empirical_risk"):
            if name in columns and not np.isfinite(columns[name]).all():
                raise FloatingPointError(
                    "the risk is NaN or infinite; predictions may be too large"
                )
        return columns

    def _distribution(self, point: str) -> Distribution:
        key = id(self.unit), point
        if key not in _distributions:
            if len(_distributions) >= _KEPT_DISTRIBUTIONS:
                _distributions.clear()
            _distributions[key] = self.unit, build_distribution(self.unit, point)
        return _distributions[key][1]

    def _chunk_size(self, distribution: Distribution) -> int:
        if isinstance(distribution, Simulator):
            test_rows = distribution.test_rows
        elif self.method and self.method.learner.fits_blocks:  # Most have exact risks.
            test_rows = max(self.unit.points, distribution.cells, 128)
        else:
            test_rows = distribution.cells or self.unit.points_on(distribution)
        rows = self.unit.n + test_rows
        size = max(_CHUNK_NUMBERS // (rows * (distribution.dim + 1)), 1)
        if self.method and not self.method.learner.fits_blocks:
            return min(size, _CHUNK_FITS)
        return size


def _with_processor(columns: Columns) -> Columns:
    return columns | {"processor": np.full_like(columns["seconds"], _processor())}


@cache
def _processor() -> int:
    """A number for what decides the last bits of results: the instructions that BLAS uses."""
    from threadpoolctl import threadpool_info

    kernels = {
        library["architecture"] for library in threadpool_info() if "architecture" in library
    }
    instructions = np.show_config(mode="dicts")["SIMD Extensions"]
    description = json.dumps([sorted(map(str, kernels)), instructions], sort_keys=True)
    return zlib.crc32(description.encode())
