"""What is measured on a real table, whose true risk is unknown."""

from dataclasses import dataclass

import numpy as np

from ..methods.method import Method
from ..tasks.arrays import Array
from ..tasks.losses import LOSSES
from ..tasks.samples import Draw, Samples
from ..tasks.streams import Stream
from .measure import Measurements
from .risk_estimators.trial import Trials

FOLDS = 10
REFITTED_ROWS = 20


def training_error(draw: Draw, method: Method) -> Measurements:
    """The mean loss on the rows that the rule was fitted on."""
    fitted = method.fit(draw.samples).predict(draw.samples.X)
    return {"empirical_risk": draw.loss.observed(fitted, draw.samples.y).mean(1)}


def leave_one_out(draw: Draw, method: Method) -> Measurements:
    """The sums of each row's loss under the rule fitted without it."""
    left_out = Trials(draw.samples, method, draw.loss, draw.stream).left_out()
    return _sums(list(draw.loss.observed(left_out, draw.samples.y)))


def one_fold(draw: Draw, method: Method) -> Measurements:
    """Replicate r tests fold r, so the folds of one table run in parallel and resume."""
    folds = _stratified_folds(draw.samples, draw.stream.key)
    losses = []
    for index, fold in enumerate(draw.samples.replicates):
        table = draw.samples.pick(slice(index, index + 1))
        trials = Trials(table, method, draw.loss, draw.stream)
        losses.append(trials.fold_losses(folds, fold)[0])
    return _sums(losses)


@dataclass(frozen=True, eq=False)
class GivenFolds:
    """Like `one_fold`, for rows that depend on one another, so that the folds are chosen for them.

    The rows of one of the `groups` are tested in the same fold, and their losses are also summed
    by group. With S a group's sum and m its rows, a replicate has the sums of S^2, S m and m^2.
    """

    splits: tuple[tuple[Array, Array], ...]  # The rows to train on, and those to test.
    groups: Array

    def __call__(self, draw: Draw, method: Method) -> Measurements:
        losses = []
        products = []
        for index, fold in enumerate(draw.samples.replicates):
            train, test = self.splits[fold]
            table = draw.samples.pick(slice(index, index + 1))
            own = Trials(table, method, draw.loss, draw.stream).losses(train, test)[0]
            sums = np.bincount(self.groups[test], own)
            sizes = np.bincount(self.groups[test])
            losses.append(own)
            products.append([(sums**2).sum(), (sums * sizes).sum(), (sizes**2).sum()])
        names = ("group_loss_squares", "group_products", "group_row_squares")
        return _sums(losses) | dict(zip(names, np.transpose(products), strict=True))


def _stratified_folds(samples: Samples, key: str) -> Array:
    """Each row's fold: at random, but with every class spread evenly."""
    y = samples.y[0]
    shuffle = Stream(key, 0, 1).uniforms("folds", len(y))[0]
    strata = y if samples.classes else np.zeros(len(y))
    order = np.lexsort([shuffle, strata])
    return order.argsort() % FOLDS


def _sums(losses: list[Array]) -> Measurements:
    return {
        "rows": np.array([len(own) for own in losses]),
        "loss_sum": np.array([own.sum() for own in losses]),
        "loss_squares": np.array([(own**2).sum() for own in losses]),
    }


def error_ratio(draw: Draw, method: Method) -> Measurements:
    """The training and leave-one-out errors, under both losses in regression.

    A method with no closed form is refitted without its first rows only. What leaving those out
    adds to their loss is an unbiased estimate of what it adds to all.
    """
    samples = draw.samples
    rows = None if method.learner_for(samples.layout).has_leave_one_out else REFITTED_ROWS
    left_out = Trials(samples, method, draw.loss, draw.stream).left_out(rows)
    fitted = method.fit(samples).predict(samples.X)

    measurements: Measurements = {}
    for name in ("0-1",) if samples.classes else ("squared", "absolute"):
        training = LOSSES[name].observed(fitted, samples.y)
        added = LOSSES[name].observed(left_out, samples.y[:, :rows]) - training[:, :rows]
        measurements[f"training {name}"] = training.mean(1)
        measurements[f"left out {name}"] = training.mean(1) + added.mean(1)
    return measurements
