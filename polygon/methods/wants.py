"""The form in which a method is given its inputs."""

from collections.abc import Sequence
from enum import IntEnum
from numbers import Integral
from typing import Any

# Settings by which boosting libraries are told which columns hold categories.
_COLUMN_LISTS = ("cat_features", "categorical_feature", "categorical_features")


class Wants(IntEnum):
    """Each form leaves more of a unit's own inputs as they are than the one before."""

    NUMBERS = 0  # Categories as 0/1 columns, and no gaps.
    GAPS = 1  # The same with the gaps left in, for a pipeline that imputes them itself.
    POSITIONS = 2  # The columns in their places: a data frame if there are categories.
    NAMES = 3  # The same, and a data frame whenever the columns have names of their own.
    FRAME = 4  # Always a data frame.


def wants_of(parts: Sequence[Any]) -> Wants:
    """What an estimator wants, from all the objects in it, however they are nested."""
    later = {id(step) for part in parts for step in _later_steps(part)}
    wants = Wants.NUMBERS
    for part in parts:
        own = _wants_of_part(part)
        # A later step sees the names that the steps before it give to an array, such as x0.
        wants = max(wants, min(own, Wants.NAMES) if id(part) in later else own)
    return wants


def _later_steps(part: Any) -> list[Any]:
    """The steps of a pipeline but the first."""
    if any(cls.__name__ == "Pipeline" for cls in type(part).__mro__):
        return [step for _, step in part.steps[1:]]
    return []


def _wants_of_part(part: Any) -> Wants:
    if isinstance(part, dict):  # An object's attributes are among the parts in this form.
        selectors = [part[key] for key in _COLUMN_LISTS if isinstance(part.get(key), list | tuple)]
        return _for_selectors(selectors)
    classes = [(cls.__module__, cls.__name__) for cls in type(part).__mro__]
    if any(name == "ColumnTransformer" for _, name in classes):
        return _for_selectors([step[-1] for step in part.transformers])
    if any(module.startswith("sklearn.impute") for module, _ in classes):
        return Wants.GAPS
    return Wants.NUMBERS


def _for_selectors(selectors: Sequence[Any]) -> Wants:
    if not selectors:
        return Wants.NUMBERS
    return Wants.POSITIONS if all(map(_is_by_position, selectors)) else Wants.FRAME


def _is_by_position(selector: Any) -> bool:
    """Names need a data frame, and so does a function that looks at names or types."""
    if isinstance(selector, slice):
        return not (isinstance(selector.start, str) or isinstance(selector.stop, str))
    if isinstance(selector, Integral):
        return True
    if isinstance(selector, str) or callable(selector):
        return False
    return not any(isinstance(item, str) for item in selector)
