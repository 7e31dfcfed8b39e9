"""A greedy decision tree."""

from functools import partial
from math import log

import numpy as np

from ..tasks.arrays import Array
from ..tasks.losses import as_prediction
from ..tasks.rules import Boxes
from ..tasks.samples import Samples
from ..tasks.space import Integer
from .learner import Blockwise
from .method import built_in


def _capacity(samples: Samples, leaves: int = 8) -> dict[str, float]:
    """A bound on the log of the number of ways in which the trees can label 2n rows.

    Each split has a shape (under 4 ways), an input and a place; each leaf has a class.
    """
    n, dim = samples.X.shape[1:]
    return {"log_growth": (leaves - 1) * log(4 * dim * (2 * n + 1)) + leaves * log(2)}


@built_in(
    "tree",
    "classification",
    home=("model-a", "model-b", "random-tree"),
    uses=("numba", f"{__package__}._tree_loops"),
    learner=partial(Blockwise, counts_rules=_capacity),
    leaves=Integer(1, 10_000),
)
def tree(samples: Samples, leaves: int = 8) -> Boxes:
    """A tree that always makes the split that lowers Gini impurity most, up to `leaves`."""
    from ._tree_loops import descend, grow

    columns = np.ascontiguousarray(samples.X.swapaxes(1, 2))
    y = np.ascontiguousarray(samples.y)
    most = min(leaves, samples.y.shape[1])
    orders = columns.argsort(2).view(np.uint64)
    lower, upper, shares, nodes, cuts = grow(columns, orders, y, samples.classes, most)

    def locate(X: Array) -> Array:
        return np.asarray(descend(np.ascontiguousarray(X.swapaxes(1, 2)), nodes, cuts))

    return Boxes(lower, upper, as_prediction(shares, samples.probabilities), locate)
