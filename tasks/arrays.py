"""Array conventions.

A block's arrays have the replicate on the first axis and the class, if any, on the last.
No matrix product or reduction spans replicates, so a result does not depend on its block.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def by_class(columns: Sequence[Array]) -> Array:
    """Stack on a last axis that is outermost in memory, where NumPy reduces it fastest."""
    return np.moveaxis(np.stack(columns), 0, -1)


def one_hot(labels: Array, classes: int) -> Array:
    return by_class([labels == k for k in range(classes)])


def two_columns(chance_of_one: Array) -> Array:
    """The probabilities of two classes at some rows."""
    columns = np.empty((len(chance_of_one), 2))
    columns[:, 0] = 1 - chance_of_one
    columns[:, 1] = chance_of_one
    return columns


def total(values: Array) -> Array:
    """The sum over the classes. NumPy's own is slow along a short axis that is innermost."""
    if values.shape[-1] == 2:
        return np.asarray(values[..., 0] + values[..., 1])
    return np.asarray(values.sum(-1))


def highest(values: Array) -> Array:
    """The maximum over the classes, for the same reason."""
    if values.shape[-1] == 2:
        return np.asarray(np.maximum(values[..., 0], values[..., 1]))
    return np.asarray(values.max(-1))


def softmax(scores: Array) -> Array:
    odds: Array = np.exp(scores - scores.max(-1, keepdims=True))
    odds /= odds.sum(-1, keepdims=True)
    return odds


def decide(scores: Array) -> Array:
    """The class with the highest score; the lowest such class on a tie."""
    if scores.shape[-1] == 2:
        return np.asarray(scores[..., 1] > scores[..., 0], dtype=np.intp)
    return np.asarray(scores.argmax(-1))
