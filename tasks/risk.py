"""The true risk of a rule: in closed form, or integrated on quasi-random points."""

from typing import Any, NamedTuple

import numpy as np

from .arrays import Array
from .distribution import NARROW, Distribution, Regression, cached_per_distribution
from .losses import Conditional, Loss, Own, Squared, ZeroOne
from .number_losses import BestOffsets, OnNumbers, best_offsets
from .piecewise import PiecewiseClasses
from .rules import Affine, Boxes, Hyperplanes, Quadrics, Rule
from .samples import Draw
from .simulators.simulator import Simulator
from .streams import Stream

BAYES_POINTS = 2**16  # Of the net on which a Bayes risk is integrated, once for a distribution.
_FIXED = Stream("fixed", 0, 1)


class RuleRisks(NamedTuple):
    risks: Array  # (nets, replicates): independent, unbiased values of each rule's risk
    fitted: Array  # The rule's predictions on its own sample.
    # The Bayes risk, for each replicate if it is taken on its test rows; None if it is unknown.
    bayes: Array | float | None


def evaluate_rule(draw: Draw, rule: Rule, nets: int = 1) -> RuleRisks:
    """Return a rule's true risk and its predictions on its own sample.

    Without a closed form, the excess over the Bayes risk is integrated on each of `nets`
    independent nets. All the inputs go through one call of `predict`, since calls are costly.
    """
    X = draw.samples.X
    distribution = draw.distribution
    loss = draw.loss
    if isinstance(distribution, Simulator):
        return _on_test_rows(draw, rule, nets)
    risk = exact_risk(draw, rule)
    if risk is not None:
        return RuleRisks(np.tile(risk, (nets, 1)), rule.predict(X), bayes_risk(distribution, loss))
    if distribution.dim > NARROW:
        return _on_wide_nets(draw, rule, nets)
    symmetry = draw.symmetry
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
    bayes = bayes_risk(distribution, loss)
    return RuleRisks(bayes + np.array(excesses), fitted, bayes)


class _RowLosses(NamedTuple):
    """For each replicate and test row, the expected loss of a rule and of the Bayes rule."""

    own: Array
    least: Array
    weights: Array
    fitted: Array


def _row_losses(draw: Draw, rule: Rule, purpose: str) -> _RowLosses:
    """The rule's own sample goes through `predict` with the first batch."""
    fitted = None
    own = []
    least = []
    weights = []
    for number, batch in enumerate(draw.test_batches(purpose)):
        if fitted is None:
            joined = np.concatenate([draw.samples.X, batch.X], 1)
            fitted, predicted = np.split(rule.predict(joined), [draw.n], 1)
            del joined
        else:
            predicted = rule.predict(batch.X)
        least.append(_least_loss(draw.distribution, draw.loss, batch.truth))
        own.append(least[-1] + excess_loss(draw, predicted, batch.truth, f"{purpose}, {number}"))
        weights.append(batch.weights)
    assert fitted is not None
    return _RowLosses(np.hstack(own), np.hstack(least), np.hstack(weights), fitted)


def _on_test_rows(draw: Draw, rule: Rule, parts: int) -> RuleRisks:
    """A simulator's risks: the mean loss on each of some equal parts of the test rows."""
    rows = _row_losses(draw, rule, "risk")
    risks = np.array([part.mean(1) for part in np.array_split(rows.own, parts, 1)])
    bayes = rows.least.mean(1) if has_bayes_risk(draw.distribution, draw.loss) else None
    return RuleRisks(risks, rows.fitted, bayes)


def _on_wide_nets(draw: Draw, rule: Rule, nets: int) -> RuleRisks:
    """Without a closed form, the Bayes risk is taken on the same nodes as the rule's risk.

    Its error then cancels in F - b, and the large net of `bayes_risk` is never made.
    """
    each = [_row_losses(draw, rule, f"net {net}") for net in range(nets)]
    risks = np.array([(rows.own * rows.weights).sum(1) for rows in each])
    least = np.array([(rows.least * rows.weights).sum(1) for rows in each])
    if not has_fixed_bayes_risk(draw.distribution, draw.loss):
        return RuleRisks(risks, each[0].fitted, least.mean(0))
    bayes = bayes_risk(draw.distribution, draw.loss)
    return RuleRisks(bayes + (risks - least), each[0].fitted, bayes)


def has_fixed_bayes_risk(distribution: Distribution, loss: Loss) -> bool:
    """Whether every replicate's risk is made of one Bayes risk, and so is never below it."""
    if isinstance(distribution, Simulator):
        return False
    return distribution.dim <= NARROW or _has_exact_bayes_risk(distribution, loss)


def risk_range(draw: Draw, bayes: Array | float | None) -> dict[str, Array | float]:
    """The Bayes risk if it is known, and the ends between which every replicate's risk lies.

    The lower end is the Bayes risk itself unless `least_risk` is given.
    """
    ends: dict[str, Array | float] = {"worst_risk": worst_risk(draw.distribution, draw.loss)}
    if not has_fixed_bayes_risk(draw.distribution, draw.loss):
        ends["least_risk"] = 0.0
    return ends if bayes is None else {"bayes_risk": bayes} | ends


def excess_loss(draw: Draw, predicted: Array, truth: Any, purpose: str) -> Array:
    """At each test row, the expected loss less the Bayes rule's, or an unbiased value of that."""
    loss = draw.loss
    if not isinstance(loss, OnNumbers):
        return np.asarray(loss.expected(predicted, truth) - loss.least(truth))
    if isinstance(draw.distribution, Simulator):  # Its noise has been drawn already.
        return loss.observed(predicted, truth.mean + truth.spread)
    offsets = _best_offsets(draw.distribution, loss)
    best = truth.mean + offsets.offset(truth.spread) if offsets else None
    u = draw.stream.uniforms(f"noise of {purpose}", predicted.shape[1])
    return loss.sampled(predicted, best, truth, u)


def has_bayes_risk(distribution: Distribution, loss: Loss) -> bool:
    """Whether the least risk can be worked out. Under a user's loss, 0 otherwise stands in."""
    if not distribution.knows_truth:
        return False
    if isinstance(distribution, Simulator) and not distribution.classes:
        return isinstance(loss, Squared)  # For no other is the mean of y the best prediction.
    if isinstance(loss, OnNumbers):
        return _best_offsets(distribution, loss) is not None
    return not isinstance(loss, Own) or loss.has_bayes_rule


@cached_per_distribution
def _best_offsets(distribution: Distribution, loss: OnNumbers) -> BestOffsets | None:
    if isinstance(distribution, Simulator):
        return None
    inputs, _ = next(distribution.node_batches(_FIXED, "net", BAYES_POINTS))
    return best_offsets(loss, distribution.truth(inputs))


def _least_loss(distribution: Distribution, loss: Loss, truth: Any) -> Array:
    """The Bayes rule's expected loss at each x."""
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
    batches = distribution.node_batches(_FIXED, "net", BAYES_POINTS)
    total = 0.0
    for inputs, weights in batches:
        total += (_least_loss(distribution, loss, distribution.truth(inputs)) * weights).sum()
    return float(total)


def worst_risk(distribution: Distribution, loss: Loss) -> float:
    """A risk that no rule exceeds."""
    is_binary = isinstance(loss, ZeroOne) and distribution.classes == 2
    if is_binary and has_fixed_bayes_risk(distribution, loss):
        return 1 - bayes_risk(distribution, loss)
    return loss.ceiling


def fixed_nodes(distribution: Distribution, points: int) -> tuple[Array, Any]:
    """Nodes for a constant of the distribution, which no seed may change."""
    return distribution.nodes(_FIXED, "net", points)


def exact_risk(draw: Draw, rule: Rule) -> Array | None:
    """The closed form, where there is one for this rule and for the Bayes rule."""
    if _has_exact_bayes_risk(draw.distribution, draw.loss):
        if isinstance(rule, Boxes):
            return _risk_of_boxes(draw, rule)
        if isinstance(rule, Hyperplanes) and isinstance(draw.loss, ZeroOne):
            return _risk_of_halfspace(draw, rule)
        if isinstance(rule, Quadrics) and isinstance(draw.loss, ZeroOne):
            return _risk_of_quadric(draw, rule)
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
    return _risk_of_region(draw, called_one)


def _risk_of_quadric(draw: Draw, rule: Quadrics) -> Array | None:
    if draw.distribution.classes != 2:
        return None
    lead = draw.symmetry.undo_quadratic(*rule.lead_of_class_one())
    risk = _risk_of_region(draw, draw.distribution.quadric_masses(*lead))
    if risk is None:
        return None
    least = bayes_risk(draw.distribution, draw.loss)
    return np.asarray(np.clip(risk, least, 1 - least))  # The masses are off in their last digits.


def _risk_of_region(draw: Draw, called_one: Array | None) -> Array | None:
    """The error rate, from each of two classes' mass in the region where the rule says 1."""
    priors = draw.distribution.halfspace_masses(np.zeros((1, draw.distribution.dim)), np.ones(1))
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
