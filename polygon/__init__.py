"""Polygon: a distributed benchmark that finds where a learning method fails, and how badly.

Names load on first use, so `import polygon` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import InputError as InputError
    from .estimation.estimator import estimator as estimator
    from .output.page import report as report
    from .queries import curves as curves
    from .queries import leaderboard as leaderboard
    from .queries import overall as overall
    from .queries import profile as profile
    from .queries import sql as sql
    from .queries import status as status
    from .tables.teachers import table_unit as table_unit
    from .registry.files import load as load
    from .registry.methods import register as register
    from .registry.units import base as base
    from .registry.units import unit as unit
    from .studies.assessment import assess as assess
    from .studies.checks import check as check
    from .studies.comparison import compare as compare
    from .studies.listing import registered as registered
    from .studies.papers import reproduce as reproduce
    from .studies.risk_estimates import estimators as estimators
    from .studies.scores import run as run
    from .studies.single import replay as replay
    from .studies.single import sample as sample

_HOMES = {
    "InputError": "errors",
    "assess": "studies.assessment",
    "base": "registry.units",
    "check": "studies.checks",
    "compare": "studies.comparison",
    "curves": "queries",
    "estimator": "estimation.estimator",
    "estimators": "studies.risk_estimates",
    "leaderboard": "queries",
    "load": "registry.files",
    "overall": "queries",
    "profile": "queries",
    "register": "registry.methods",
    "registered": "studies.listing",
    "replay": "studies.single",
    "report": "output.page",
    "reproduce": "studies.papers",
    "run": "studies.scores",
    "sample": "studies.single",
    "sql": "queries",
    "status": "queries",
    "table_unit": "tables.teachers",
    "unit": "registry.units",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("polygon-bench")
    if name in ("tasks", "theory"):
        return import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'polygon' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*_HOMES, "tasks", "theory"]
