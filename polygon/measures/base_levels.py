"""The measures behind base levels. They run in child processes, and fit no method."""

import inspect
from collections.abc import Callable

from ..methods.method import Method
from ..tasks.best_linear import best_linear_rule
from ..tasks.errors import LossError, UnitError
from ..tasks.risk import bayes_risk, evaluate_rule, has_bayes_risk, has_fixed_bayes_risk
from ..tasks.samples import Draw
from ..tasks.unit import bind_known
from .measure import Measurements

NO_BAYES_RISK = (
    "the Bayes risk is worked out only for a loss that depends on y - predicted alone and has a "
    "finite least mean, or on the probabilities of more than two classes for a proper one; "
    "choose a method or a function as the base level"
)
NO_TRUTH = (
    "the base level bayes needs the truth, but the simulator returns X, y alone; "
    "return X, y, truth, or take zero, a method or a function as the base level"
)


def best_linear(draw: Draw, method: Method) -> Measurements:
    return {"risk": evaluate_rule(draw, best_linear_rule(draw)).risks[0]}


def given_level(function: Callable[..., float], draw: Draw, method: Method) -> Measurements:
    known: dict[str, object] = {"distribution": draw.distribution}
    names_bayes = "bayes" in inspect.signature(function).parameters
    if names_bayes:
        _require_bayes_risk(draw)
    if names_bayes or has_fixed_bayes_risk(draw.distribution, draw.loss):
        known["bayes"] = bayes_risk(draw.distribution, draw.loss)
    return {"risk": float(bind_known(function, known | draw.parameters)())}


def bayes_level(draw: Draw, method: Method) -> Measurements:
    """The Bayes risk under a user's loss, for which there may be none."""
    _require_bayes_risk(draw)
    return {"risk": bayes_risk(draw.distribution, draw.loss)}


def bayes_guard(draw: Draw, method: Method) -> Measurements:
    """Fail unless a simulator's replicates come with a Bayes risk."""
    _require_bayes_risk(draw)
    return {}


def _require_bayes_risk(draw: Draw) -> None:
    if not draw.distribution.knows_truth:
        raise UnitError(NO_TRUTH)
    if not has_bayes_risk(draw.distribution, draw.loss):
        raise LossError(NO_BAYES_RISK)
