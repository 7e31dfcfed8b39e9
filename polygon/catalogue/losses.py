"""How users add a loss."""

from collections.abc import Callable
from dataclasses import replace as changed
from math import inf
from numbers import Real
from typing import Any

import numpy as np

from ..errors import InputError, public
from ..registry import OWN_LOSSES
from ..specs import parse
from ..tasks.arrays import Array
from ..tasks.losses import LOSSES, LOSSES_OF
from ..tasks.own_losses import OwnLoss


@public
def loss(
    name: str,
    definition: Any = None,
    *,
    kind: str | None = None,
    probabilities: bool = False,
    scale: float | None = None,
    version: str = "",
    replace: bool = False,
) -> Any:
    """Register a cost matrix, or decorate a function `(y, predicted)`, as a loss for any unit.

    Args:
        name: What a unit's `loss` calls it.
        definition: A matrix with a row for each true class and a column for each predicted one,
            or a function of one row or of arrays of rows. Leave it out to decorate a function.
        kind: 'classification' or 'regression'. A matrix needs none.
        probabilities: Whether `predicted` holds a probability for each class, and not a label.
        scale: The size of which a precision is a fraction. Default: the largest loss, or in
            regression that of an error of one standard deviation of y.
        version: Any text. Change it to make a new version of the loss.
        replace: Allow a name that is already registered.
    """
    _check_name(name)
    is_matrix = definition is not None and not callable(definition)
    if is_matrix and (probabilities or kind not in (None, "classification")):
        raise InputError(f"loss {name}: a matrix holds the costs of labels in classification")
    if is_matrix:
        kind = "classification"
    if kind not in LOSSES_OF:
        raise InputError(f"loss {name} needs kind='classification' or kind='regression'")
    if probabilities and kind != "classification":
        raise InputError(f"loss {name}: probabilities=True is for classification, not {kind}")
    if scale is not None and not (isinstance(scale, Real) and 0 < scale < inf):
        raise InputError(f"loss {name}: the scale must be a positive number, not {scale!r}")
    entry = OwnLoss(
        name=name, kind=kind, probabilities=bool(probabilities), scale=scale, version=str(version)
    )

    def add(function: Callable[[Any, Any], Any]) -> Any:
        OWN_LOSSES.add(changed(entry, function=function), replace=replace)
        return function

    if is_matrix:
        OWN_LOSSES.add(changed(entry, matrix=_as_costs(name, definition)), replace=replace)
        return definition
    return add if definition is None else add(definition)


def _check_name(name: str) -> None:
    OWN_LOSSES.check_name(name)
    if name in LOSSES:
        raise InputError(f"{name!r} is a built-in loss; choose another name")
    if "=" in name or str(parse(f"unit:loss={name}")[1]["loss"]) != name:
        raise InputError(f"a SPEC cannot spell a loss named {name!r}; choose another name")


def _as_costs(name: str, given: Any) -> Array:
    wanted = f"loss {name}: the costs must be a square matrix of numbers, for two classes or more"
    try:
        matrix = np.array(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(wanted) from error
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or len(matrix) < 2:
        raise InputError(f"{wanted}, not of shape {matrix.shape}")
    if not np.isfinite(matrix).all() or matrix.min() < 0 or matrix.max() == 0:
        raise InputError(f"loss {name}: the costs must be finite, 0 or more, and not all 0")
    return matrix
