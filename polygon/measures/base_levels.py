"""The measures behind base levels. They run in child processes, and fit no method."""

from collections.abc import Callable

from ..methods.method import Method
from ..tasks.best_linear import best_linear_rule
from ..tasks.risk import bayes_risk, evaluate_rule
from ..tasks.samples import Draw
from ..tasks.unit import bind_known
from .measure import Measurements


def best_linear(draw: Draw, method: Method) -> Measurements:
    return {"risk": evaluate_rule(draw, best_linear_rule(draw)).risks[0]}


def given_level(function: Callable[..., float], draw: Draw, method: Method) -> Measurements:
    known = {"distribution": draw.distribution, "bayes": bayes_risk(draw.distribution, draw.loss)}
    return {"risk": float(bind_known(function, known | draw.parameters)())}
