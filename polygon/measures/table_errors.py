"""What is measured on a real table. These run in child processes."""

import numpy as np

from ..measures.risk_estimators.trial import Trials
from ..methods.method import Method
from ..tasks.arrays import Array
from ..tasks.losses import LOSSES
from ..tasks.samples import Draw, Samples
from ..tasks.streams import Stream

FOLDS = 10
REFITTED_ROWS = 20


def training_error(draw: Draw, method: Method) -> dict[str, Array | float]:
    fitted = method.fit(draw.samples).predict(draw.samples.X)
    return {"empirical_risk": draw.loss.observed(fitted, draw.samples.y).mean(1)}


def leave_one_out(draw: Draw, method: Method) -> dict[str, Array | float]:
    left_out = Trials(draw.samples, method, draw.loss, draw.stream).left_out()
    return _sums(list(draw.loss.observed(left_out, draw.samples.y)))


def one_fold(draw: Draw, method: Method) -> dict[str, Array | float]:
    """Replicate r tests fold r, so the folds of one table run in parallel and resume."""
    fold, losses = _folds(draw.samples, draw.stream.key), []
    for index, number in enumerate(draw.samples.replicates):
        trials = Trials(draw.samples.pick(slice(index, index + 1)), method, draw.loss, draw.stream)
        losses += [*trials.losses(np.flatnonzero(fold != number), np.flatnonzero(fold == number))]
    return _sums(losses)


def _folds(samples: Samples, key: str) -> Array:
    """Each row's fold: at random, but with every class spread evenly."""
    shuffle = Stream(key, 0, 1).uniforms("folds", samples.y.shape[1])[0]
    order = np.lexsort([shuffle, samples.y[0] * (samples.classes > 0)])
    return order.argsort() % FOLDS


def _sums(losses: list[Array]) -> dict[str, Array | float]:
    return {
        name: np.array([(own**power).sum() for own in losses])
        for power, name in enumerate(("rows", "loss_sum", "loss_squares"))
    }


def error_ratio(draw: Draw, method: Method) -> dict[str, Array | float]:
    """The training and leave-one-out errors, under both losses in regression.

    A method with no closed form is refitted without its first rows only. What leaving those out
    adds to their loss is an unbiased estimate of what it adds to all.
    """
    samples, known = draw.samples, dict[str, Array | float]()
    rows = None if getattr(method.learner, "shortcut", None) else REFITTED_ROWS
    left_out = Trials(samples, method, draw.loss, draw.stream).left_out(rows)
    fitted = method.fit(samples).predict(samples.X)
    for name in ("0-1",) if samples.classes else ("squared", "absolute"):
        own = LOSSES[name].observed(fitted, samples.y)
        added = LOSSES[name].observed(left_out, samples.y[:, :rows]) - own[:, :rows]
        known |= {f"training {name}": own.mean(1), f"left out {name}": own.mean(1) + added.mean(1)}
    return known
