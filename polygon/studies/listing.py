"""What is registered."""

from ..registry import UNITS
from ..errors import unknown
from ..registry import RISK_ESTIMATORS
from ..methods.adapters import Estimator
from ..registry import METHODS
from ..output.studies import Listing
from ..results_store.store import Row
from ..signatures import summarise
from ..tasks.space import Choice
from .base_levels import BASE_LEVELS


def registered(what: str | None = None) -> Listing:
    """The units, methods, estimators of risk and bases (base levels), or one of those."""
    groups = {"units": _units, "methods": _methods, "estimators": _estimators, "bases": _bases}
    if what is not None and what not in groups:
        raise unknown("list", what, groups)
    return Listing([row for name, rows in groups.items() if what in (None, name) for row in rows()])


def _units() -> list[Row]:
    return [
        {
            "what": "unit",
            "name": name,
            "kind": unit.kind,
            "description": unit.exposes,
            "parameters": {
                key: "|".join(map(str, axis.values))
                if isinstance(axis, Choice)
                else f"{axis.low:g}..{axis.high:g}"
                for key, axis in unit.space.items()
            },
            "settings": {"n": unit.n, **unit.settings},
            "scale": unit.loss_scale,
        }
        for name, unit in sorted(UNITS.all().items(), key=lambda item: (item[1].kind, item[0]))
    ]


def _methods() -> list[Row]:
    return [
        {
            "what": "method",
            "name": name,
            "kind": method.kind,
            "description": method.summary,
            # An estimator has dozens of settings, all in its own documentation.
            "settings": ({} if isinstance(method.learner, Estimator) else method.learner.settings())
            | dict(method.grid),
            "home": list(method.home),
        }
        for name, method in sorted(METHODS.all().items(), key=lambda item: (item[1].kind, item[0]))
    ]


def _estimators() -> list[Row]:
    return [
        {
            "what": "estimator",
            "name": name,
            "description": estimator.summary,
            "kind": "interval" if estimator.interval else "point",
            "settings": estimator.measure.settings() if estimator.measure else {},
        }
        for name, estimator in sorted(RISK_ESTIMATORS.all().items(), key=lambda item: item[1].interval)
    ]


def _bases() -> list[Row]:
    levels = {"bayes": "The least risk of any rule.", "linear": "The least risk of a linear rule."}
    levels |= {name: summarise(base.function) for name, base in BASE_LEVELS.all().items()}
    return [{"what": "base level", "name": k, "description": text} for k, text in levels.items()]
