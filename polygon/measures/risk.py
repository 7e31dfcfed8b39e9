"""The measure behind a score."""

from ..methods.method import Method
from ..tasks.risk import evaluate_rule, risk_range
from ..tasks.samples import Draw
from .measure import Measurements


def true_risk(draw: Draw, method: Method) -> Measurements:
    """Fit the method, and give the rule's risk beside the least and the greatest possible."""
    y = draw.samples.y
    (risk,), fitted, bayes = evaluate_rule(draw, method.fit(draw.samples))
    is_classification = draw.samples.classes > 0
    return {
        "risk": risk,
        "empirical_risk": draw.loss.observed(fitted, y).mean(1),
        **risk_range(draw, bayes),
        "one_class": (y == y[:, :1]).all(1) & is_classification,
    }
