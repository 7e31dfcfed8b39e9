"""How users add a method."""

from collections.abc import Iterable, Mapping
from dataclasses import replace as changed
from functools import partial
from typing import Any

from ..errors import InputError, public
from ..registry import METHODS
from ..signatures import summarise
from ..specs import as_list
from ..tasks.losses import LOSSES_OF
from .adapters import EstimatorLearner, FunctionLearner, tags
from .learner import Learner
from .method import Method
from .r.learner import UnreadScript
from .r.script import RScript


@public
def register(
    name: str,
    method: Any = None,
    *,
    kind: str | None = None,
    binary: bool = False,
    frame: bool = False,
    home: str | Iterable[str] = (),
    grid: Mapping[str, Iterable[Any]] | None = None,
    fallback: str | None = None,
    version: str = "",
    replace: bool = False,
) -> Any:
    """Register an estimator, or decorate a function `(X, y, rng) -> predict`, as a method.

    Args:
        name: What SPECs call it.
        method: An object with `fit` and `predict`, an `RScript` or a function. Leave it out to
            decorate a function.
        kind: 'classification' or 'regression'. A scikit-learn estimator declares its own.
        binary: Whether it handles two classes only.
        frame: Whether it takes X as a pandas data frame, with categories and gaps as they are.
            A pipeline that picks columns need not say so.
        home: The units that it was made for.
        grid: Values for some of its settings. Each combination runs as a method.
        fallback: The SPEC of a method that stands in wherever a fit or a prediction raises.
            Each use of it is counted.
        version: Any text. Change it to recompute the method's results.
        replace: Allow a name that is already registered.
    """
    METHODS.check_name(name)
    if method is None:
        return partial(
            register,
            name,
            kind=kind,
            binary=binary,
            frame=frame,
            home=home,
            grid=grid,
            fallback=fallback,
            version=version,
            replace=replace,
        )
    learner, found_kind = _learner(name, method)
    if kind and found_kind and kind != found_kind:
        raise InputError(f"method {name} is an estimator for {found_kind}, not {kind}")
    kind = kind or found_kind
    if kind not in LOSSES_OF:
        raise InputError(f"method {name} needs kind='classification' or kind='regression'")
    for option, value in (("binary", binary), ("frame", frame)):
        if not isinstance(value, bool):
            raise InputError(f"method {name}: {option} must be True or False, not {value!r}")
    if binary and kind != "classification":
        raise InputError(f"method {name}: binary=True is for classification, not {kind}")
    if not isinstance(grid or {}, Mapping):
        raise InputError(f"the grid of method {name} must map each setting to a list of values")
    values = {key: tuple(as_list(options)) for key, options in (grid or {}).items()}
    if not all(values.values()):
        raise InputError(f"the grid of method {name} has a setting with no values")
    stand_in = None if fallback is None else _fallback(name, str(kind), fallback)
    entry = Method(
        name=name,
        kind=str(kind),
        learner=learner,
        binary=binary,
        frame=frame,
        home=tuple(as_list(home)),
        grid=values,
        version=str(version),
        summary=repr(method) if isinstance(method, RScript) else summarise(method),
        fallback=stand_in,
        uses=stand_in.uses if stand_in else (),
    )
    METHODS.add(entry, replace=replace)
    return method


def _fallback(name: str, kind: str, spec: str) -> Method:
    """The method that a SPEC names, without the fields that have no bearing on its rules."""
    try:
        method = METHODS.pick(spec).value
    except InputError as error:
        raise InputError(f"the fallback of method {name}: {error}") from error
    if method.kind != kind:
        raise InputError(f"method {name} is for {kind}, but its fallback is for {method.kind}")
    return changed(method, domains={}, grid={}, home=(), summary="")


def _learner(name: str, method: Any) -> tuple[Learner, str | None]:
    """The learner, and its kind if it declares one."""
    if isinstance(method, RScript):
        return UnreadScript(method), None
    if not hasattr(method, "fit"):
        if not callable(method):
            raise InputError(f"method {name} must be a function or have fit and predict")
        return FunctionLearner(method), None
    estimator = method() if isinstance(method, type) else method
    # A stack with the default final estimator has `predict` only once it is fitted.
    if not (hasattr(estimator, "predict") or hasattr(type(estimator), "predict")):
        raise InputError(f"method {name} has fit but no predict")
    try:
        learner = EstimatorLearner.of(estimator)
    except (TypeError, RuntimeError) as error:
        raise InputError(
            f"method {name} cannot be copied for each fit ({error}); "
            "register a function that builds and fits it"
        ) from error
    kind = getattr(tags(estimator), "estimator_type", None)
    kind = kind or getattr(estimator, "_estimator_type", None)
    kinds = {"classifier": "classification", "regressor": "regression"}
    return learner, kinds.get(str(kind))
