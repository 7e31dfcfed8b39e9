"""A quick measure for comparing methods at thousands of distributions."""

import numpy as np

from ..methods.fallback import WithFallback
from ..methods.method import Method
from ..tasks.arrays import Array
from ..tasks.risk import excess_loss
from ..tasks.rules import Rule
from ..tasks.samples import Draw
from .measure import Measurements


def excess_risk(draw: Draw, method: Method) -> Measurements:
    """The rule's risk, less a level that is the same for all methods.

    That level, the Bayes risk, cancels between them. To integrate it would cost more than the
    few fits that a search makes at a distribution.
    """
    rule = method.fit(draw.samples)
    excess = _on_test_rows(draw, rule)
    if isinstance(rule, WithFallback) and rule.replaced_late:
        excess = _on_test_rows(draw, rule)  # The first mixed the answers of two rules.
    if not np.isfinite(excess).all():
        raise FloatingPointError("the risk is NaN or infinite; predictions may be too large")
    return {"excess": excess}


def _on_test_rows(draw: Draw, rule: Rule) -> Array:
    excess = np.zeros(draw.stream.count)
    for number, batch in enumerate(draw.test_batches("net 0")):
        losses = excess_loss(draw, rule.predict(batch.X), batch.truth, f"net 0, {number}")
        excess += (losses * batch.weights).sum(1)
    return excess
