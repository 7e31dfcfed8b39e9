"""The registries of units, methods, metrics, risk estimators, base levels and losses."""

from typing import TYPE_CHECKING

from ..tasks.own_losses import REGISTERED, OwnLoss
from .registry import Registry

if TYPE_CHECKING:
    from ..catalogue.base_levels import BaseFunction
    from ..measures.metrics.definition import Metric
    from ..measures.risk_estimators.definition import RiskEstimator
    from ..methods.method import Method
    from ..tasks.unit import Unit

UNITS: "Registry[Unit]" = Registry("unit", "polygon.catalogue")
METHODS: "Registry[Method]" = Registry(
    "method", "polygon.methods", prepare=lambda method: method.as_it_stands()
)
METRICS: "Registry[Metric]" = Registry("metric", "polygon.measures.metrics")
RISK_ESTIMATORS: "Registry[RiskEstimator]" = Registry(
    "estimator", "polygon.measures.risk_estimators"
)
BASE_LEVELS: "Registry[BaseFunction]" = Registry("base level")
OWN_LOSSES: Registry[OwnLoss] = Registry("loss")
OWN_LOSSES.users = REGISTERED  # Units look their losses up there.
