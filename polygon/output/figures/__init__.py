"""Figures of results. Each is a function from records to a matplotlib `Figure`."""

from .heat_map import heat_maps
from .intervals import differences, estimator_errors, table_errors
from .learning_curves import curves
from .papers import figure_one, ratios_by_q
from .portraits import portraits, worst_distributions
from .profiles import profiles
from .rankings import rankings
from .saving import check_path, save
from .settings import scores_by_setting
from .summaries import summaries
from .times import costs

__all__ = [
    "check_path",
    "costs",
    "curves",
    "differences",
    "estimator_errors",
    "figure_one",
    "heat_maps",
    "portraits",
    "profiles",
    "rankings",
    "ratios_by_q",
    "save",
    "scores_by_setting",
    "summaries",
    "table_errors",
    "worst_distributions",
]
