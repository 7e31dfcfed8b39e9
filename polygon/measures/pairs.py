"""Squared bias and variance, which describe how rules differ from sample to sample.

Replicates 2j and 2j + 1 predict at the same rows, and each stores a sketch of its predictions:
a few sums with random signs, which keep squared distances in the mean. Half the squared distance
between the two is unbiased for the variance, and the pairs are independent.
"""

from collections.abc import Callable

import numpy as np

from ..tasks.arrays import Array

SUMS = 32
_SKETCH = tuple(f"variance:{number}" for number in range(SUMS))
_ERROR = "squared-bias:error"
OF_PAIRS = {"variance": _SKETCH, "squared-bias": (_ERROR, *_SKETCH)}


def of_pairs(metric: str, read: Callable[[str], Array]) -> Array:
    """One of `OF_PAIRS` for each pair, given a way to read a column as (pairs, 2)."""
    variances = sum(np.diff(read(column))[:, 0] ** 2 for column in _SKETCH) / 2
    if metric == "variance":
        return np.asarray(variances)
    return np.asarray(read(_ERROR).mean(1) - variances)
