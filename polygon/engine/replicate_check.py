"""Checking that a user's method, base level or risk estimator still gives its stored replicates.

A repeat may disagree for three reasons: the code behaves differently, it is not reproducible, or
it has amplified the rounding of another processor. Only the first makes a new version.
"""

import warnings
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from math import sqrt
from typing import NamedTuple

import numpy as np

from ..results_store.replicates import Block, ReplicateLog
from .repeats import Address, Repeats
from .series import Series
from .versions import Code

_SECONDS = 2.0  # Of repeats for one method, beyond one fit for each of its settings.
_FEW = 4  # Repeats that must agree,
_MANY = 32  # and repeats that are compared on average if they cannot agree.
_OLDER_TAGS = 3
_ROUNDING = 1e-5
# On another processor, as shares of the unit's scale: a mean difference that never matters, and
# the most that is put down to rounding if `_ENOUGH` differences lean neither way.
_NEGLIGIBLE = 0.001
_AMPLIFIED = 0.02
_ENOUGH = 8
# How often chance alone may pass for a change. Code that is not reproducible runs that risk anew
# in every run.
_FALSE_ALARM = {True: 1e-2, False: 1e-4}


class Stored(NamedTuple):
    """One stored replicate."""

    address: Address
    block: Block


class ReplicateCheck:
    """Holds one piece of a user's code against the replicates of its series."""

    def __init__(
        self, code: Code, series: Sequence[Series], log: ReplicateLog, repeats: Repeats
    ) -> None:
        self.code = code
        self._series = series
        self._log = log
        self._repeats = repeats

    def sample(self, most: int = _FEW) -> list[Stored]:
        """Some of the replicates that are stored under the code's present tag, for each setting."""
        by_setting: dict[str | None, list[Series]] = {}
        for series in self._series:
            by_setting.setdefault(series.method_label, []).append(series)
        chosen = []
        for group in by_setting.values():
            seconds = _SECONDS / len(by_setting) * sqrt(most / _FEW)
            rounds = zip_longest(*map(self._stored, group))
            candidates = (stored for one_of_each in rounds for stored in one_of_each if stored)
            for count, stored in enumerate(candidates):
                seconds -= stored.block.measurements["seconds"][0]
                if count and (seconds < 0 or count >= max(most, len(group))):
                    break
                chosen.append(stored)
        return chosen

    def has_changed(self, sample: Sequence[Stored]) -> bool:
        """Whether the code behaves differently now. If it is not reproducible, it is marked."""
        differing = self._differing(sample)
        if not differing:
            return False
        addresses = [stored.address for stored in differing]
        if any(block.failure for block in self._repeats.once(addresses)):
            return True
        if self.code.reproducible:
            self.code.reproducible = self._repeats.is_reproducible(addresses[:2], _agree)
        if self.code.reproducible and any(map(self._is_from_this_processor, differing)):
            return True
        return self._has_changed_on_average()

    def adopt_older_tag(self) -> bool:
        """Look for an earlier behaviour that the code has gone back to, and take its tag."""
        for tag in list(self.code.stored)[1 : 1 + _OLDER_TAGS]:
            self.code.tag = tag
            sample = self.sample()
            if sample and not self._differing(sample):
                return True
        return False

    def _stored(self, series: Series) -> Iterator[Stored]:
        """A series's replicates, in an order that soon visits points far apart."""
        blocks = [block for block in self._log.blocks(series.key) if not block.failure]
        blocks.sort(key=lambda block: (block.params, block.first))
        # Multiples of the golden ratio fall evenly on a circle, however many are taken.
        order = np.argsort((np.arange(len(blocks)) + 1) * (sqrt(5) - 1) / 2 % 1).argsort()
        for row in range(_MANY):
            for block in (blocks[index] for index in order if row < len(blocks[index])):
                values = {name: v[row : row + 1] for name, v in block.measurements.items()}
                address = Address(series, block.params, block.first + row)
                yield Stored(address, Block(block.params, address.replicate, values))

    def _differing(self, sample: Sequence[Stored]) -> list[Stored]:
        fresh = self._repeats.once([stored.address for stored in sample])
        pairs = zip(sample, fresh, strict=True)
        return [stored for stored, block in pairs if not _agree(stored.block, block)]

    def _is_from_this_processor(self, stored: Stored) -> bool:
        (fresh,) = self._repeats.once([stored.address])
        return bool(fresh.measurements["processor"] == stored.block.measurements["processor"])

    def _has_changed_on_average(self) -> bool:
        from scipy.stats import ttest_1samp

        sample = self.sample(_MANY)
        fresh = self._repeats.once([stored.address for stored in sample])
        differences = np.array(
            [
                (_results(block)[0] - _results(stored.block)[0])
                / stored.address.series.unit.value.loss_scale
                for stored, block in zip(sample, fresh, strict=True)
                if not block.failure
            ]
        )
        size = np.abs(differences).mean()
        if self.code.reproducible:
            if size <= _NEGLIGIBLE:
                return False
            if size > _AMPLIFIED or len(differences) < _ENOUGH:
                return True
        if len(differences) < _FEW:
            return False
        with warnings.catch_warnings(action="ignore"):  # The differences may all be equal.
            chance = ttest_1samp(differences, 0).pvalue
        return bool(chance < _FALSE_ALARM[self.code.reproducible])


def _agree(one: Block, other: Block) -> bool:
    """Whether two results are equal but for rounding. A limit or a kill shows nothing."""
    for block in (one, other):
        if block.failure:
            return block.failure.cause in ("timeout", "memory", "killed")
    first = _results(one)
    second = _results(other)
    if first.shape != second.shape:
        return False
    largest = np.abs(first[np.isfinite(first)]).max(initial=0)
    return np.allclose(first, second, rtol=_ROUNDING, atol=1e-9 * largest, equal_nan=True)


def _results(block: Block) -> np.ndarray:
    """A replicate's measurements, with the risk first and without its times."""
    names = [name for name in block.measurements if not name.endswith(("seconds", "processor"))]
    names.sort(key=lambda name: (name != "risk", name))
    return np.array([block.measurements[name][0] for name in names])
