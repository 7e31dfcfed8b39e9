"""The measure that sums up a distribution's law. Versions are made of it, so it never changes."""

import numpy as np

from ..methods.method import Method
from ..tasks.arrays import Array
from ..tasks.samples import Draw
from ..tasks.streams import Stream
from .measure import Measurements

_MOST_ROWS = 1024
_MOST_NUMBERS = 250_000


def law_summary(draw: Draw, method: Method) -> Measurements:
    """Checksums of x, y and the law of y on one fixed sample, whatever the seed and symmetry."""
    distribution = draw.distribution
    rows = min(_MOST_ROWS, max(_MOST_NUMBERS // distribution.dim, 8))
    X, y = distribution.draw(Stream("law", 0, 1), rows)
    truth = distribution.truth(X)
    values = truth if distribution.classes else np.stack([truth.mean, truth.spread])
    return {"x": _checksum(X), "y": _checksum(y), "truth": _checksum(values)}


def _checksum(values: Array) -> float:
    """A weighted mean in which nothing cancels, so that rounding moves only its last digits."""
    flat = values.ravel()
    weights = Stream("law", 0, 1).uniforms("weights", len(flat))[0]
    return float(np.mean(weights * flat + 2 * np.abs(flat)))
