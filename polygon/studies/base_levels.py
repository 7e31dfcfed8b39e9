"""From a base level's name to the series that measures it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from ..catalogue.base_levels import BUILT_IN, LINEAR_REVISION
from ..engine.plan import Plan
from ..engine.series import Series
from ..engine.versions import Version
from ..errors import InputError, unknown
from ..measures.base_levels import (
    NO_BAYES_RISK,
    NO_TRUTH,
    bayes_guard,
    bayes_level,
    best_linear,
    given_level,
)
from ..registry import BASE_LEVELS, METHODS
from ..specs import Configured, parse
from ..tasks.own_losses import OwnLoss
from ..tasks.unit import Unit
from .selection import misfit, one_method

Level: TypeAlias = str | Callable[..., float]


@dataclass(frozen=True)
class Base:
    """A base level on one unit. With no series, it is zero or the Bayes risk, as labelled."""

    label: str
    version: Version | str = ""
    series: Series | None = None
    constant: bool = False  # Whether it is the same in every replicate, so that one will do.
    guard: Series | None = None  # A series that fails at each point where the level cannot be had.


def base_level(plan: Plan, unit: Configured[Unit], level: Level | None) -> Base:
    """The level that was asked for, or else the unit's own."""
    if level is None:
        level = unit.value.base
    if level == "" and unit.value.simulated:
        if not unit.value.gives_truth or _why_no_bayes_risk(unit.value):
            return Base("zero")
        level = "bayes"
    if callable(level):
        # Such a function is not registered, so another unit's may have the same name.
        name = getattr(level, "__name__", "function")
        return _of_function(plan, unit, level, plan.versions.of_function("function", name, level))
    if not isinstance(level, str):
        raise InputError(f"a base level is a name or a function, such as `lambda: {level!r}`")
    if level in ("bayes", "linear"):
        own_loss = unit.value.own_loss
        if unit.value.simulated:
            return _of_simulator(plan, unit, level)
        if own_loss and (own_loss.kind == "regression" or own_loss.probabilities):
            return _under_own_loss(plan, unit, own_loss, level)
    if level == "bayes":
        return Base(level)
    if level == "linear":
        series = plan.add(unit, None, best_linear, "base level linear")
        return Base(level, f"r{LINEAR_REVISION}", series)

    name = parse(level)[0]
    if name in BASE_LEVELS.all():
        function = BASE_LEVELS.pick(level).value.function
        version = plan.versions.of_function("base level", name, function)
        return _of_function(plan, unit, function, version)
    if name not in METHODS.all():
        if level == "zero":  # A user's own level or method of this name comes first.
            return Base("zero")
        raise unknown("base level", name, [*BUILT_IN, *BASE_LEVELS.all(), *METHODS.all()])
    method = one_method(level)
    if problem := misfit(unit.value, method.value):
        raise InputError(f"the base level does not suit: {problem}")
    return Base(method.label, plan.versions.of_configured(method), plan.add(unit, method))


def _under_own_loss(plan: Plan, unit: Configured[Unit], loss: OwnLoss, level: str) -> Base:
    """A built-in level under a user's loss on numbers or probabilities, if it can be found."""
    if level == "linear":
        raise InputError(
            f"{unit.label}: the best linear rule is not worked out under the loss {loss.name}; "
            "choose 'bayes', a method or a function as the base level"
        )
    classes = unit.value.known_classes
    if (classes or loss.kind == "regression") and not loss.ready(classes).has_bayes_rule:
        raise InputError(f"{unit.label}: {NO_BAYES_RISK}")
    return Base(level, "", plan.add(unit, None, bayes_level, "base level bayes"), constant=True)


def _of_simulator(plan: Plan, unit: Configured[Unit], level: str) -> Base:
    """A built-in level on a simulator, if it can be had."""
    if level == "linear":
        raise InputError(
            f"unit {unit.value.name} is a simulator, so its best linear rule is not known; "
            "take a linear method as the base level"
        )
    if reason := _why_no_bayes_risk(unit.value):
        raise InputError(f"unit {unit.value.name}: {reason}")
    if unit.value.gives_truth and not unit.value.own_loss:
        return Base("bayes")
    return Base("bayes", guard=plan.add(unit, None, bayes_guard, "base level bayes"))


def _why_no_bayes_risk(unit: Unit) -> str | None:
    """What rules the Bayes risk out, as far as that shows without running the unit."""
    if unit.gives_truth is False:
        return NO_TRUTH
    if unit.simulated and unit.kind == "regression" and unit.loss != "squared":
        return (
            "a simulator's mean of y gives the Bayes risk of the squared loss only; "
            "take zero, a method or a function as the base level"
        )
    return None


def _of_function(
    plan: Plan, unit: Configured[Unit], function: Callable[..., float], version: Version
) -> Base:
    name = version.code.name
    if unit.value.simulated and "bayes" in inspect.signature(function).parameters:
        raise InputError(
            f"the base level {name} takes `bayes`, but unit {unit.value.name} is a simulator, "
            "whose Bayes risk is only estimated; take bayes itself, or work it out in the function"
        )
    measure = partial(given_level, function)
    series = plan.add(unit, None, measure, f"base level {name}", version=version)
    return Base(name, version, series, constant=True)
