"""Copies of a user's estimator that keep every setting and no earlier fit.

scikit-learn's `clone` keeps only what `get_params` reports, so it loses `**kwargs` and attributes
set after construction. These are deep copies, from which what was learnt is then removed.
"""

import copy
import dis
import inspect
import keyword
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

# Where scikit-learn keeps `set_output`, `set_fit_request` and callbacks.
_PRIVATE_SETTINGS = ("_sklearn_output_config", "_metadata_request", "_skl_callbacks")
_IMMUTABLE = (type(None), bool, int, float, str)


def duplicate(value: Any) -> Any:
    return copy_with_parts(value)[0]


def copier(prototype: Any) -> Callable[[], Any]:
    """A function that makes deep copies of an estimator, by the quickest way that does so.

    One of scikit-learn's own whose settings are all plain values has nothing to copy in depth.
    """
    is_plain = all(type(value) in _IMMUTABLE for value in _state(prototype).values())
    if is_plain and comes_from("sklearn", prototype):
        return partial(copy.copy, prototype)
    return partial(duplicate, prototype)


def copy_with_parts(value: Any) -> tuple[Any, list[Any]]:
    """A deep copy, and every object in it, however it is nested."""
    # SciPy's distributions refer to the global generator. Copies of it would repeat one another.
    shared = vars(np.random.mtrand)["_rand"]
    copies: dict[int, Any] = {id(shared): shared}
    whole = copy.deepcopy(value, copies)
    return whole, list(copies.values())


def comes_from(library: str, value: Any) -> bool:
    return type(value).__module__.partition(".")[0] == library


def constructor_parameters(value: Any) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(type(value)).parameters)
    except ValueError:  # A compiled class may have no signature.
        return {}


def forget_fit(estimator: Any, owners: frozenset[int] = frozenset()) -> None:
    """Remove, in place, whatever an earlier fit could pass on to the next.

    A fitted estimator among the settings may be meant to stay so, as a teacher or a prefitted
    member is. It is reset only if it is a fitted pipeline's step or asks for a warm start.
    """
    if id(estimator) in owners or _is_frozen(estimator):
        return
    settings = _own_settings(estimator)
    learnt = _learnt_names(estimator, settings)
    fitted = _is_fitted(estimator, settings, learnt)
    if fitted:
        _reset(estimator, settings, learnt)
    if settings.get("prefit") is True or str(settings.get("cv")) == "prefit":
        return
    for name, value in _state(estimator).items():
        is_step = fitted and name in ("steps", "transformer_list")
        for member in _estimators_in(value):
            if is_step or _starts_warm(member):
                forget_fit(member, owners | {id(estimator)})


def _is_frozen(estimator: Any) -> bool:
    """It is its own clone, as a `FrozenEstimator` is."""
    clone = getattr(type(estimator), "__sklearn_clone__", None)
    is_usual = clone is None or clone.__module__ == "sklearn.base"
    return not is_usual and estimator.__sklearn_clone__() is estimator


def _own_settings(estimator: Any) -> dict[str, Any]:
    if hasattr(estimator, "get_params"):
        try:
            return dict(estimator.get_params(deep=False))
        except (AttributeError, TypeError):  # It does not keep to scikit-learn's conventions.
            pass
    state = _state(estimator)
    return {name: state[name] for name in constructor_parameters(estimator) if name in state}


def _estimators_in(value: Any) -> list[Any]:
    if hasattr(value, "fit") and not isinstance(value, type):
        return [value]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [estimator for item in value for estimator in _estimators_in(item)]
    return []


def _starts_warm(estimator: Any) -> bool:
    _, parts = copy_with_parts(estimator)
    return any(_state(part).get("warm_start") is True for part in parts)


def _state(estimator: Any) -> dict[str, Any]:
    return getattr(estimator, "__dict__", {})


def _learnt_names(estimator: Any, settings: dict[str, Any]) -> set[str]:
    """The attributes that `fit` assigns, or that are named as scikit-learn names what is learnt."""
    assigned = _assigned_by_fit(type(estimator))
    names = _state(estimator).keys() - settings.keys()
    return {name for name in names if name in assigned or _is_marked_learnt(name)}


def _is_marked_learnt(name: str) -> bool:
    """As `coef_` is. In `lambda_` the underscore only avoids a keyword."""
    return name.endswith("_") and not name.startswith("__") and not keyword.iskeyword(name[:-1])


def _assigned_by_fit(cls: type) -> set[str]:
    """The attributes that are assigned in `fit`, or in a method that it calls."""
    assigned: set[str] = set()
    seen = {"fit", "__init__"}
    waiting = ["fit"]
    while waiting:
        name = waiting.pop()
        for method in (vars(base).get(name) for base in cls.__mro__):
            if not inspect.isfunction(method):
                continue
            code = inspect.unwrap(method).__code__
            steps = dis.get_instructions(code)
            assigned |= {step.argval for step in steps if step.opname == "STORE_ATTR"}
            waiting += set(code.co_names) - seen
            seen.update(code.co_names)
    return assigned


def _is_fitted(estimator: Any, settings: dict[str, Any], learnt: set[str]) -> bool:
    if hasattr(type(estimator), "__sklearn_is_fitted__"):
        return bool(estimator.__sklearn_is_fitted__())
    state = _state(estimator)
    # A plain number under a plain name may be a setting for which `fit` has a fallback.
    signs = [
        name
        for name in learnt
        if not _is_empty(state[name]) and (_is_marked_learnt(name) or not np.isscalar(state[name]))
    ]
    if not signs:
        return False
    new = _new_state(estimator, settings)
    return new is not None and any(_is_empty(new.get(name)) for name in signs)


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, list | dict) and not value)


def _new_state(estimator: Any, settings: dict[str, Any]) -> dict[str, Any] | None:
    """The attributes of a new estimator with these settings, if one can be built from them."""
    try:
        return dict(vars(type(estimator)(**settings)))
    except TypeError:
        return None


def _reset(estimator: Any, settings: dict[str, Any], learnt: set[str]) -> None:
    """Give the learnt and the private attributes the values that a new estimator has."""
    state = vars(estimator)
    new = _new_state(estimator, settings)
    if new is None:
        return
    for name in list(state):
        is_private = name.startswith("_")
        if name in settings or name in _PRIVATE_SETTINGS or not (is_private or name in learnt):
            continue
        if name not in new:
            del state[name]
        elif name in learnt or _reports_every_setting(estimator, settings):
            state[name] = new[name]


def _reports_every_setting(estimator: Any, settings: dict[str, Any]) -> bool:
    """Otherwise an attribute that the constructor sets may hold one of the others."""
    get_params = getattr(type(estimator), "get_params", None)
    if get_params is not None and get_params.__module__ != "sklearn.base":
        return True
    return constructor_parameters(estimator).keys() <= settings.keys()
