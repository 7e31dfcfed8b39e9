"""The measure that sums up a distribution's law. Versions are made of it, so it never changes."""

import numpy as np

from ..methods.method import Method
from ..tasks.arrays import Array
from ..tasks.distribution import NARROW
from ..tasks.samples import Draw
from ..tasks.simulators.simulator import Simulator
from ..tasks.streams import Stream
from .measure import Measurements

_MOST_ROWS = 1024
_MOST_NUMBERS = 250_000
_GAP = -0.577  # Stands for a missing input. Any number that data seldom holds will do.


def law_summary(draw: Draw, method: Method) -> Measurements:
    """Checksums of x, y and the law of y on one fixed sample, whatever the seed and symmetry."""
    distribution = draw.distribution
    if distribution.dim > NARROW:
        _rehearse(draw)
    if isinstance(distribution, Simulator):
        return _simulator_summary(distribution)
    rows = min(_MOST_ROWS, max(_MOST_NUMBERS // distribution.dim, 8))
    X, y = distribution.draw(Stream("law", 0, 1), rows)
    truth = distribution.truth(X)
    values = truth if distribution.classes else np.stack([truth.mean, truth.spread])
    return {"x": _checksum(X), "y": _checksum(y), "truth": _checksum(values)}


def _rehearse(draw: Draw) -> None:
    """Take the memory that a replicate takes without its method, so that a lack shows here."""
    batch = next(draw.test_batches("net 0"))
    joined = np.concatenate([draw.samples.X, batch.X], 1)
    handed_over = draw.samples.X.copy(), joined.copy()
    del handed_over


def _simulator_summary(simulator: Simulator) -> Measurements:
    calls = simulator.fixed_calls()
    truths = [call.truth for call in calls if call.truth is not None]
    return {
        "x": _checksum(np.stack([call.X for call in calls])),
        "y": _checksum(np.stack([call.y for call in calls])),
        "truth": _checksum(np.stack(truths)) if truths else 0.0,
    }


def _checksum(values: Array) -> float:
    """A weighted mean in which nothing cancels, so that rounding moves only its last digits."""
    flat = np.where(np.isnan(values), _GAP, values).ravel()
    weights = Stream("law", 0, 1).uniforms("weights", len(flat))[0]
    return float(np.mean(weights * flat + 2 * np.abs(flat)))
