"""Settings, inputs and predictions, between their forms in Python and in R."""

import json
import re
from collections.abc import Mapping
from math import isfinite, isnan
from typing import Any

import numpy as np

from ...tasks.arrays import Array
from ..predictions import in_class_order

# What `make.names` and tidymodels put before the name of a class.
_CLASS_PREFIX = re.compile(r"^(X|\.pred_)(?=\d+$)")


def as_r_code(value: Any) -> str:
    """The R code for a value. Raises TypeError if R has no such value."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(float(value))
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, Mapping):
        items = [f"{as_r_code(str(key))} = {as_r_code(item)}" for key, item in value.items()]
        return f"list({', '.join(items)})"
    if isinstance(value, list | tuple):
        is_flat = all(isinstance(item, int | float | str | np.generic) for item in value)
        return f"{'c' if is_flat else 'list'}({', '.join(map(as_r_code, value))})"
    raise TypeError(f"a {type(value).__name__} cannot be passed to R")


def _number(value: float) -> str:
    if isnan(value):
        return "NaN"
    return value.hex() if isfinite(value) else str(value).replace("inf", "Inf")


def from_default(kind: str, text: str) -> Any:
    """A default of `fit`, from its type and text. An expression stays as its text."""
    if kind == "NULL":
        return None
    if kind == "logical":
        return text == "TRUE"
    if kind in ("integer", "double"):
        number = float.fromhex(text) if kind == "double" else float(text)
        return int(number) if number.is_integer() else number
    return text


def as_inputs(X: Any) -> tuple[Array, str]:
    """An array or a data frame as numbers, and the R code that says what a frame's columns are."""
    if isinstance(X, np.ndarray):
        return X, "NULL"
    columns = []
    layout: dict[str, dict[str, Any]] = {}
    for name, column in X.items():
        if column.dtype.kind == "b":
            layout[name] = {"type": "logical"}
        elif column.dtype.kind in "iuf":
            layout[name] = {"type": "number"}
        else:
            categories = column.astype("category").cat
            kind = "ordered" if categories.ordered else "factor"
            layout[name] = {"type": kind, "levels": [str(one) for one in categories.categories]}
            column = categories.codes  # The -1 of a gap is no level's code, so it becomes NA.
        columns.append(column.to_numpy(dtype=float, na_value=np.nan))
    return np.column_stack(columns), as_r_code(layout)


def as_predictions(values: Array, is_whole: bool, names: list[str], classes: int) -> Array:
    """What a rule returned, with columns that are named by classes put in their order."""
    if is_whole and np.isfinite(values).all() and (values == np.floor(values)).all():
        values = values.astype(np.intp)
    if not names:
        return values
    if classes == 2 and names == ["0"]:
        return np.column_stack([values, 1 - values])
    labels = [_CLASS_PREFIX.sub("", name) for name in names]
    return np.asarray(in_class_order(values, labels, classes))
