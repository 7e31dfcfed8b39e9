"""Reading what a user's rule returns. Whatever could mean two things is refused."""

from numbers import Real
from typing import Any

import numpy as np

from ..tasks.arrays import Array, decide, total, two_columns

_ROUNDING = 1e-6  # How far single precision may carry a probability outside [0, 1].
_ROUNDING_OF_SUM = 1e-4


class BadPrediction(ValueError):
    """A rule's output is not a prediction."""


class TwoClassesOnly(BadPrediction):
    """A method that is for two classes has met more."""


class GivesLabels(BadPrediction):
    """A rule that was asked for probabilities has only labels."""


def as_numbers(predicted: Any, rows: int, classes: int) -> Array:
    """A new array with one finite number for each row, or with a column for each class."""
    given = _as_array(predicted, classes)
    shapes: list[tuple[int, ...]] = [(rows,), (rows, classes)] if classes else [(rows,)]
    if rows == 1 and given.shape in ((), (classes,)):  # The rule squeezed its only row away.
        given = given[None]
    if given.shape == (rows, 1):
        given = given[:, 0]
    if given.shape not in shapes:
        raise BadPrediction(f"wrong shape {given.shape}; expected {' or '.join(map(str, shapes))}")
    if given.dtype.kind not in "biuf":
        raise BadPrediction(f"predictions must be numbers, not {given.dtype}")
    if given.dtype.kind == "f" and not np.isfinite(given).all():
        raise BadPrediction("predictions hold NaN or infinity")
    return given.copy()


def _as_array(predicted: Any, classes: int) -> Array:
    if type(predicted) is not np.ndarray:
        if np.ma.is_masked(predicted):
            raise BadPrediction("predictions hold masked values")
        try:
            values = np.asarray(_without_tensors(predicted))
        except ValueError as error:
            raise BadPrediction(f"predictions do not form an array: {error}") from error
        predicted = in_class_order(values, getattr(predicted, "columns", ()), classes)
    if predicted.dtype == object and all(isinstance(x, Real | np.bool_) for x in predicted.flat):
        return np.array(predicted.tolist())
    return np.asarray(predicted)


def _without_tensors(predicted: Any) -> Any:
    """NumPy cannot read a torch tensor that has a gradient or lies on another device."""
    if hasattr(predicted, "detach"):
        tensor = predicted.detach().cpu()
        return (tensor.double() if tensor.is_floating_point() else tensor).numpy()
    if isinstance(predicted, list | tuple):
        return [_without_tensors(item) for item in predicted]
    return predicted


def in_class_order(columns: Any, names: Any, classes: int) -> Any:
    """Sort columns that are named by the classes in another order."""
    if names is None or len(names) != classes:
        return columns
    labels = [str(name) for name in names]
    wanted = [str(label) for label in range(classes)]
    if labels == wanted or set(labels) != set(wanted):
        return columns
    values = np.asarray(_without_tensors(columns))
    if values.shape[1:] != (classes,):
        return columns
    return values[:, [labels.index(label) for label in wanted]]


def as_labels(given: Array, classes: int) -> Array:
    """The class of each row: as it is given, or the most probable."""
    if given.ndim == 2 or _is_chance_of_one(given):
        return decide(_columns(given, classes))
    if given.dtype.kind != "f" and given.min() >= 0 and given.max() < classes:
        return given.astype(np.intp)
    wrong = (given != np.floor(given)) | (given < 0) | (given >= classes)
    if wrong.any():
        raise BadPrediction(f"unknown label {given[wrong][0]}; the classes are 0..{classes - 1}")
    return given.astype(np.intp)


def as_probabilities(given: Array, classes: int) -> Array:
    """A column for each class."""
    if given.ndim == 1:
        whole = given.dtype.kind != "f" or (classes > 2 and (given == np.floor(given)).all())
        if whole:
            raise GivesLabels(
                "this loss needs a column of probabilities for each class, not labels"
            )
    return _columns(given, classes)


def over_all_classes(given: Array, present: Array, classes: int) -> Array:
    """Probabilities of the classes that are `present` in a sample, with 0 for the others."""
    full = as_probabilities(given, len(present))
    if len(present) < classes:
        columns = full
        full = np.zeros((len(given), classes))
        full[:, present] = columns
    return np.asarray(full / total(full)[:, None])


def _is_chance_of_one(given: Array) -> bool:
    """Zeros and ones alone are read as labels, which for two classes comes to the same."""
    return given.dtype.kind == "f" and _in_range(given) and bool((given != np.floor(given)).any())


def _in_range(given: Array) -> bool:
    return bool(given.min() >= -_ROUNDING and given.max() <= 1 + _ROUNDING)


def _columns(given: Array, classes: int) -> Array:
    columns = given.astype(float)
    if given.ndim == 1:
        if classes > 2:
            raise TwoClassesOnly(
                f"one probability for each row cannot describe {classes} classes; give a column "
                "for each class, or register the method with binary=True"
            )
        columns = two_columns(columns)
    if not _in_range(columns) or np.abs(total(columns) - 1).max() > _ROUNDING_OF_SUM:
        raise BadPrediction("probabilities must lie in [0, 1], and each row must sum to 1")
    return np.asarray(np.maximum(columns, 0))
