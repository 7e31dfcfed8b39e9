"""Checking that a user's metric still gives its stored values.

If it does not, the metric alone gets a new tag, and so new columns. No score is affected.
"""

from collections.abc import Sequence

import numpy as np

from ..results_store.replicates import ReplicateLog
from .repeats import Address, Repeats
from .series import Series, StoredMetric

_SECONDS = 2.0  # Of repeats for one metric, beyond the first.
_REPEATS = 4
_ROUNDING = 1e-7


def has_changed(
    metric: StoredMetric, series: Sequence[Series], log: ReplicateLog, repeats: Repeats
) -> bool:
    """Whether any of a few fresh replicates gives the metric another value than is stored."""
    # Code that does not repeat itself seems to change every metric, so it is the last resort.
    steady = [one for one in series if all(code.reproducible for code in one.codes)]
    stored = _sample(metric, steady, log) or _sample(metric, series, log)
    (column,) = metric.metric.columns
    for block, value in zip(repeats.once(list(stored)), stored.values(), strict=True):
        if block.failure:
            return True
        fresh = block.measurements[column][0]
        if not np.isclose(fresh, value, rtol=_ROUNDING, atol=0, equal_nan=True):
            return True
    return False


def _sample(
    metric: StoredMetric, series: Sequence[Series], log: ReplicateLog
) -> dict[Address, float]:
    """Some stored values: one of each series, one that is undefined, and a few far apart."""
    (column,) = metric.columns
    first: dict[Address, float] = {}
    undefined: dict[Address, float] = {}
    further: list[tuple[Address, float, float]] = []
    for one in series:
        blocks = [block for block in log.blocks(one.key) if column in block.measurements]
        blocks.sort(key=lambda block: (block.params, block.first))
        for block in blocks:
            missing = np.flatnonzero(np.isnan(block.measurements[column]))
            if len(missing) and not undefined:
                undefined[Address(one, block.params, block.first + int(missing[0]))] = np.nan
        rows = [(block, row) for block in blocks for row in range(min(len(block), _REPEATS))]
        places = np.unique(np.linspace(0, len(rows) - 1, min(_REPEATS, len(rows))).astype(int))
        for place in places:
            block, row = rows[place]
            address = Address(one, block.params, block.first + row)
            value = block.measurements[column][row]
            if place == places[-1]:
                first[address] = value
            else:
                further.append((address, value, block.measurements["seconds"][row]))

    spent = np.cumsum([seconds for _, _, seconds in further])
    affordable = min(int(spent.searchsorted(_SECONDS)), _REPEATS)
    return first | undefined | {address: value for address, value, _ in further[:affordable]}
