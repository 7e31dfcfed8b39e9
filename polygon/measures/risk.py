"""The measure behind a score."""

from dataclasses import dataclass

import numpy as np

from ..methods import usage
from ..methods.fallback import WithFallback
from ..methods.method import Method
from ..results_store.schema import NOTE
from ..tasks.arrays import Array
from ..tasks.risk import RuleRisks, bayes_risk, evaluate_rule, exact_risk, risk_range
from ..tasks.rules import Rule
from ..tasks.samples import Draw
from .measure import Measurements


def true_risk(draw: Draw, method: Method) -> Measurements:
    """Fit the method, and give the rule's risk beside the least and the greatest possible."""
    return fit_and_assess(draw, method)[1]


def fit_and_assess(draw: Draw, method: Method) -> tuple[Rule, Measurements]:
    """The rule, and all that every replicate of a score records."""
    y = draw.samples.y
    with usage.recording(draw.stream.first, draw.stream.count) as used:
        rule = method.fit(draw.samples)
        (risk,), fitted, bayes = _evaluate(draw, rule, method)
    is_classification = draw.samples.classes > 0
    measurements: Measurements = {
        "risk": risk,
        "empirical_risk": draw.loss.observed(fitted, y).mean(1),
        **risk_range(draw, bayes),
        "one_class": (y == y[:, :1]).all(1) & is_classification,
    }
    return rule, measurements | _columns_of(used, len(y))


def _evaluate(draw: Draw, rule: Rule, method: Method) -> RuleRisks:
    if method.learner.fits_blocks:
        timed = _Timed(rule, draw.samples.replicates)
        risk = exact_risk(draw, rule)
        if risk is None:
            return evaluate_rule(draw, timed)
        bayes = bayes_risk(draw.distribution, draw.loss)
        return RuleRisks(risk[None], timed.predict(draw.samples.X), bayes)
    risks = evaluate_rule(draw, rule)
    if isinstance(rule, WithFallback) and rule.replaced_late:
        return evaluate_rule(draw, rule)  # The first mixed the answers of two rules.
    return risks


@dataclass(frozen=True)
class _Timed:
    """The rule of a whole block. Rules that are fitted one by one report their own times."""

    rule: Rule
    replicates: Array

    def predict(self, X: Array) -> Array:
        with usage.timing("predict", self.replicates):
            return self.rule.predict(X)


def _columns_of(used: usage.Usage, count: int) -> Measurements:
    columns: Measurements = {f"{step}_seconds": seconds for step, seconds in used.seconds.items()}
    for what, messages in used.messages.items():
        columns[what] = 0.0
        if messages:
            texts = np.array([messages.get(index) for index in range(count)], object)
            columns[what] = texts.astype(bool)
            columns[NOTE + what] = texts
    return columns
