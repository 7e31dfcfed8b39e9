"""The true risk of a rule: in closed form, or integrated on quasi-random points."""

from typing import Any, NamedTuple

import numpy as np

from .arrays import Array
from .distribution import Distribution, Regression, cached_per_distribution
from .losses import Conditional, Loss, Own, Squared, ZeroOne
from .number_losses import BestOffsets, OnNumbers, best_offsets
from .piecewise import PiecewiseClasses
from .rules import Affine, Boxes, Hyperplanes, Rule
from .samples import Draw
from .streams import Stream

BAYES_POINTS = 2**16  # Of the net on which a Bayes risk is integrated, once for a distribution.


class RuleRisks(NamedTuple):
    risks: Array  # (nets, replicates): independent, unbiased values of each rule's risk
    fitted: Array  # The rule's predictions on its own sample.


def evaluate_rule(draw: Draw, rule: Rule, nets: int = 1) -> RuleRisks:
    """Return a rule's true risk and its predictions on its own sample.

    Without a closed form, the excess over the Bayes risk is integrated on each of `nets`
    independent nets. All the inputs go through one call of `predict`, since calls are costly.
    """
    X = draw.samples.X
    risk = exact_risk(draw, rule)
    if risk is not None:
        return RuleRisks(np.tile(risk, (nets, 1)), rule.predict(X))
    distribution = draw.distribution
    symmetry = draw.symmetry
    loss = draw.loss
    nodes = [distribution.nodes(draw.stream, f"net {net}", draw.points) for net in range(nets)]
    parts = [X, *(symmetry.show_inputs(inputs) for inputs, _ in nodes)]
    edges = np.cumsum([part.shape[1] for part in parts])[:-1]
    joined = np.concatenate([part.swapaxes(1, 2) for part in parts], 2).swapaxes(1, 2)
    fitted, *answers = np.split(rule.predict(joined), edges, 1)
    excesses = []
    for net, ((inputs, weights), predicted) in enumerate(zip(nodes, answers, strict=True)):
        truth = symmetry.show_truth(distribution.truth(inputs), inputs)
        excess = excess_loss(draw, predicted, truth, f"net {net}")
        excesses.append((excess * weights).sum(1))
    return RuleRisks(bayes_risk(distribution, loss) + np.array(excesses), fitted)


def excess_loss(draw: Draw, predicted: Array, truth: Any, purpose: str) -> Array:
    """At each test row, the expected loss less the Bayes rule's, or an unbiased value of that."""
    loss = draw.loss
    if not isinstance(loss, OnNumbers):
        return np.asarray(loss.expected(predicted, truth) - loss.least(truth))
    offsets = _best_offsets(draw.distribution, loss)
    best = truth.mean + offsets.offset(truth.spread) if offsets else None
    u = draw.stream.uniforms(f"noise of {purpose}", predicted.shape[1])
    return loss.sampled(predicted, best, truth, u)


def has_bayes_risk(distribution: Distribution, loss: Loss) -> bool:
    """False if the loss is a user's whose least risk cannot be worked out. 0 stands in for it."""
    if isinstance(loss, OnNumbers):
        return _best_offsets(distribution, loss) is not None
    return not isinstance(loss, Own) or loss.has_bayes_rule


@cached_per_distribution
def _best_offsets(distribution: Distribution, loss: OnNumbers) -> BestOffsets | None:
    inputs, _ = fixed_nodes(distribution, BAYES_POINTS)
    return best_offsets(loss, distribution.truth(inputs))


def _least_loss(distribution: Distribution, loss: Loss, inputs: Array) -> Array:
    """The Bayes rule's expected loss at each x."""
    truth = distribution.truth(inputs)
    if not isinstance(loss, OnNumbers):
        return loss.least(truth)
    offsets = _best_offsets(distribution, loss)
    return offsets.least(truth.spread) if offsets else np.zeros(truth.spread.shape)


def _exact_bayes_risk(distribution: Distribution, loss: Loss) -> float | None:
    """A family's closed form may rest on the shape of the built-in losses, unless it is a sum."""
    if isinstance(loss, Own) and not isinstance(distribution, PiecewiseClasses):
        return None
    return distribution.bayes_risk(loss)


@cached_per_distribution
def bayes_risk(distribution: Distribution, loss: Loss) -> float:
    """The least risk. If it is integrated, its error is in F as well and cancels in F - b."""
    exact = _exact_bayes_risk(distribution, loss)
    if exact is not None:
        return exact
    inputs, weights = fixed_nodes(distribution, BAYES_POINTS)
    return float((_least_loss(distribution, loss, inputs) * weights).sum())


def worst_risk(distribution: Distribution, loss: Loss) -> float:
    """A risk that no rule exceeds."""
    if isinstance(loss, ZeroOne) and distribution.classes == 2:
        return 1 - bayes_risk(distribution, loss)
    return loss.ceiling


def fixed_nodes(distribution: Distribution, points: int) -> tuple[Array, Any]:
    """Nodes for a constant of the distribution, which no seed may change."""
    return distribution.nodes(Stream("fixed", 0, 1), "net", points)


def exact_risk(draw: Draw, rule: Rule) -> Array | None:
    """The closed form, where there is one for this rule and for the Bayes rule."""
    if _has_exact_bayes_risk(draw.distribution, draw.loss):
        if isinstance(rule, Boxes):
            return _risk_of_boxes(draw, rule)
        if isinstance(rule, Hyperplanes) and isinstance(draw.loss, ZeroOne):
            return _risk_of_halfspace(draw, rule)
        if isinstance(rule, Affine) and isinstance(draw.loss, Squared):
            return _risk_of_affine(draw, rule)
    return None


@cached_per_distribution
def _has_exact_bayes_risk(distribution: Distribution, loss: Loss) -> bool:
    return _exact_bayes_risk(distribution, loss) is not None


def _risk_of_boxes(draw: Draw, rule: Boxes) -> Array | None:
    strata = draw.distribution.strata()
    if strata is None:
        return None
    masses = draw.distribution.box_masses(*draw.symmetry.undo_boxes(rule.lower, rule.upper))
    if masses is None:
        return None
    truth = draw.symmetry.show_truth(strata)
    risk: Array = np.zeros(len(masses))
    for index in range(masses.shape[-1]):
        if isinstance(draw.distribution, Regression):
            stratum = Conditional(truth.mean[:, index, None], truth.spread[index], truth.noise)
        else:
            stratum = truth[:, index, None]
        risk += (draw.loss.expected(rule.outputs, stratum) * masses[..., index]).sum(1)
    return np.asarray(risk)


def _risk_of_halfspace(draw: Draw, rule: Hyperplanes) -> Array | None:
    if draw.distribution.classes != 2:
        return None
    weights = rule.weights[:, 1] - rule.weights[:, 0]
    bias = rule.bias[:, 1] - rule.bias[:, 0]
    called_one = draw.distribution.halfspace_masses(*draw.symmetry.undo_affine(weights, bias))
    priors = draw.distribution.halfspace_masses(np.zeros_like(weights[:1]), np.ones(1))
    if called_one is None or priors is None:
        return None
    risk = called_one[:, 0] + priors[:, 1] - called_one[:, 1]
    return np.asarray(np.where(draw.symmetry.label_shifts[:, 0], 1 - risk, risk))


def _risk_of_affine(draw: Draw, rule: Affine) -> Array | None:
    moments = draw.distribution.moments()
    if moments is None:
        return None
    sign = draw.symmetry.label_signs
    weights, bias = draw.symmetry.undo_affine(rule.weights * sign, rule.bias * sign[:, 0])
    slope = (weights[:, None] @ moments.cov_x)[:, 0] - 2 * moments.cov_xf
    variance = (slope * weights).sum(1) + moments.var_f
    offset = (weights * moments.mean_x).sum(1) + bias - moments.mean_f
    excess = np.maximum(variance, 0) + offset**2
    return np.asarray(bayes_risk(draw.distribution, draw.loss) + excess)
