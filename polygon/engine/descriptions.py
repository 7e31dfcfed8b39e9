"""What a run records of its methods and units, so that a report can explain and repeat them."""

import os
import reprlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..methods.method import Method
from ..records import Description, Json
from ..registry import BASE_LEVELS, METHODS, METRICS, OWN_LOSSES, RISK_ESTIMATORS, UNITS, files
from ..registry.registry import Registry
from ..tasks.space import Choice, Domain
from ..tasks.unit import Unit
from .question import Question

_LONGEST_REPR = 2000
_REGISTRIES: tuple[Registry[Any], ...] = (
    UNITS,
    METHODS,
    METRICS,
    RISK_ESTIMATORS,
    BASE_LEVELS,
    OWN_LOSSES,
)


def describe_all(questions: Iterable[Question]) -> dict[str, Json]:
    """A description of each unit and method as it was registered, by titles such as `unit x`."""
    units = {}
    methods = {}
    for question in questions:
        units[question.unit.value.name] = question.unit.registered
        methods[question.method.value.name] = question.method.registered
    described = {f"unit {name}": describe_unit(unit) for name, unit in units.items()}
    described |= {f"method {name}": describe_method(method) for name, method in methods.items()}
    return {title: description.to_dict() for title, description in described.items()}


def describe_unit(unit: Unit) -> Description:
    base = unit.base if isinstance(unit.base, str) else getattr(unit.base, "__name__", "function")
    return Description(
        summary=unit.exposes,
        ranges={name: range_text(axis) for name, axis in unit.space.items()},
        meanings=dict(unit.meanings),
        base_level=base or "bayes",
    )


def range_text(axis: Domain) -> str:
    if isinstance(axis, Choice):
        return "|".join(map(str, axis.values))
    return f"{axis.low:g}..{axis.high:g}"


def describe_method(method: Method) -> Description:
    return Description(
        summary=method.summary,
        estimator=_estimator_text(method.learner.given) if method.learner.is_estimator else "",
        fallback=method.fallback.name if method.fallback else "",
    )


def _estimator_text(estimator: Any) -> str:
    """Its class in full, and on the next line how it prints, if it has a way of its own."""
    kind = type(estimator)
    text = f"{kind.__module__}.{kind.__qualname__}"
    if not any("__repr__" in vars(one) for one in kind.__mro__[:-1]):
        return text
    printer = reprlib.Repr()  # It survives a `__repr__` that raises.
    printer.maxother = _LONGEST_REPR
    return f"{text}\n{printer.repr(estimator)}"


def loaded_files() -> dict[str, list[str]]:
    """The titles of what each loaded file registered. An absolute path is cut to its last part."""
    found = {}
    for path in files.loaded:
        resolved = str(Path(path).resolve())
        found[os.path.basename(path) if os.path.isabs(path) else path] = [
            f"{registry.what} {name}"
            for registry in _REGISTRIES
            for name in registry.users
            if registry.loaded_by.get(name) == resolved
        ]
    return found
