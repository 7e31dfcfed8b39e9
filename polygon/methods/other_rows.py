"""Catching a rule whose answer for a row depends on the other rows that it is asked about.

Such a rule has no risk, and the number measured for it would reflect Polygon's own batches. An
innocent rule costs one more prediction, on a few rows. Only if those answers differ are the
innocent causes ruled out, which are randomness, rounding and ties.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..tasks.arrays import Array
from .predictions import BadPrediction

# A dependence is a property of the code, so it shows at once. The replicates thin out to keep
# the cost low, and are fixed so that the outcome never depends on how work was cut into blocks.
TESTED_REPLICATES = frozenset({0, 8, 64, 512, 4096})

_FEWEST_ROWS = 12
_FEWEST_MOVED = 6
_FINE = 1e-3  # A change that counts, as a share of the answers' scale.
_COARSE = 0.05  # The same between batches of different sizes, which round differently.
_SHARE_MOVED = 0.2  # More of a batch than ties account for.
_COPIES = 1024
_LAST_ROWS = 32
_REPEATS = 12  # A rule that tosses one coin for each call passes them once in 4**12 times.
_ADVICE = "predict each row from its own inputs, with statistics of the training sample only"


class DependsOnOtherRows(BadPrediction):
    """A rule's answer for a row changes with the batch in which it is asked."""


@dataclass(frozen=True)
class Asked:
    """A rule, with a batch and the answers that it gave."""

    predict: Callable[[Array], Array]
    inputs: Array
    answers: Array
    scale: float  # A typical difference between answers.

    def differ(self, one: Array, other: Array, tolerance: float = _FINE) -> Array:
        """For each row, whether two answers differ by more than rounding."""
        if one.shape != other.shape:
            return np.ones(len(one), bool)
        size = np.abs(one.astype(float))
        gap = np.abs(one.astype(float) - other)
        moved = gap > tolerance * (self.scale + size / 100)
        return np.asarray(moved.reshape(len(one), -1).any(1))


def require_rows_alone(asked: Asked, *, discrete: bool) -> None:
    """Raise if the rule's answers depend on the other rows. Inputs may be `discrete` cells."""
    if len(asked.inputs) < _FEWEST_ROWS:
        return
    rows = _unusual_rows(asked)
    try:
        cause = _dependence(asked, rows, discrete)
    except MemoryError:
        raise
    except Exception as error:
        raise DependsOnOtherRows(
            f"the rule's answer for a row depends on the other rows: it answered for a batch, "
            f"but failed on some of the same rows ({type(error).__name__}: {error}); {_ADVICE}"
        ) from error
    if cause:
        raise DependsOnOtherRows(
            f"the rule's answer for a row depends on the other rows: it changes with {cause}; "
            f"{_ADVICE}"
        )


def _unusual_rows(asked: Asked) -> Array:
    """Rows at one extreme of the answers, shuffled: a batch as unlike the whole as can be."""
    total = len(asked.inputs)
    values = _last_column(asked.answers)
    order = np.lexsort([asked.inputs[:, 0], values])
    if values.mean() > values[order[total // 2]]:  # The rarer answers are the high ones.
        order = order[::-1]
    count = min(max(total // 4, 24), 64, total - 2)
    if count % 2 == total % 2:
        count -= 1
    extreme = max(total // 4, count)
    return np.asarray(order[np.random.default_rng(0).permutation(extreme)[:count]])


def _dependence(asked: Asked, rows: Array, discrete: bool) -> str | None:
    few, before = asked.inputs[rows], asked.answers[rows]
    alone = asked.predict(few)
    moved = asked.differ(before, alone)
    if moved.sum() < _FEWEST_MOVED:
        return None
    if asked.differ(alone, asked.predict(few)).any() or _varies_at_random(asked, few[moved]):
        return None

    # The same places in a batch of the same size leave rounding and ties as they were.
    batch = np.resize(few, asked.inputs.shape)
    batch[rows] = few
    in_company = asked.predict(batch)
    if asked.differ(before, in_company[rows]).sum() >= _FEWEST_MOVED:
        repeats = _repeats(asked, batch, in_company)
        return "their values, as when a batch is standardised or ranked" if repeats else None

    # One tie moves all the rows of a cell, so they count as one.
    far = np.unique(few[asked.differ(before, alone, _COARSE)], axis=0)
    if discrete or len(far) < max(_FEWEST_MOVED, _SHARE_MOVED * len(rows)):
        return None
    return "their number or order" if _repeats(asked, few, alone) else None


def _repeats(asked: Asked, batch: Array, answers: Array) -> bool:
    """Whether the first batch and this one get the same answers every time."""
    for _ in range(_REPEATS):
        if asked.differ(asked.answers, asked.predict(asked.inputs)).any():
            return False
        if asked.differ(answers, asked.predict(batch)).any():
            return False
    return True


def _varies_at_random(asked: Asked, suspects: Array) -> bool:
    """Whether copies of one row get answers that vary, and in no pattern.

    A rule that draws from a fixed seed in every call repeats itself, and its answers depend on a
    row's place, yet it is only random. One that uses the order of rows shows a period or a trend.
    """
    suspects = suspects[:_FEWEST_MOVED]
    each = max(len(asked.inputs), _COPIES) // len(suspects) + 1
    batch = np.repeat(suspects, each, axis=0)
    # Matrix products round the last rows of a batch differently, so those are not looked at.
    answers = asked.predict(np.concatenate([batch, batch[-_LAST_ROWS:]]))[: len(batch)]
    for copies in np.split(answers, len(suspects)):
        if asked.differ(copies, copies[:1].repeat(each, axis=0)).any():
            columns = copies.reshape(each, -1).astype(float)
            if not _has_pattern(columns[:, columns.std(0).argmax()]):
                return True
    return False


def _has_pattern(values: Array) -> bool:
    centred = values - values.mean()
    products = [centred[lag:] @ centred[:-lag] for lag in range(1, 33)]
    return bool(np.abs(products).max() > 0.7 * (centred @ centred))


def _last_column(answers: Array) -> Array:
    return answers.reshape(len(answers), -1)[:, -1].astype(float)
