"""Methods that ignore the inputs."""

from functools import partial
from math import log

import numpy as np

from ..tasks.arrays import Array, one_hot
from ..tasks.losses import as_prediction
from ..tasks.rules import Affine, Boxes
from ..tasks.samples import Samples
from .learner import Blockwise
from .method import built_in


def _capacity(samples: Samples) -> dict[str, float]:
    return {"log_rules": log(2)}


@built_in("majority", "classification", learner=partial(Blockwise, counts_rules=_capacity))
def majority(samples: Samples) -> Boxes:
    """The most frequent class."""
    shares = one_hot(samples.y, samples.classes).mean(1, keepdims=True)
    everywhere = np.full(samples.X[:, :1].shape, np.inf)
    return Boxes(-everywhere, everywhere, as_prediction(shares, samples.probabilities), _one_box)


def _one_box(X: Array) -> Array:
    return np.zeros(X.shape[:2], np.intp)


@built_in("mean", "regression")
def mean(samples: Samples) -> Affine:
    """The mean of y."""
    return Affine(np.zeros(samples.X[:, 0].shape), samples.y.mean(1))
