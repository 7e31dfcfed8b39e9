"""Checking that a user's method, base level or risk estimator still gives its stored replicates.

A repeat may disagree because the code behaves differently, and that makes a new version. It may
also be that the code is not reproducible, that it has amplified the rounding of another processor,
or that an upgrade has changed its random numbers. Then only a change on average counts.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from math import sqrt
from typing import NamedTuple

import numpy as np

from ..results_store.replicates import Block, ReplicateLog
from ..results_store.schema import COMMON
from .repeats import Address, Repeats
from .series import Series
from .versions import Code

_SECONDS = 2.0  # Of repeats for one method, beyond one fit for each of its settings.
_FEW = 4  # Repeats that must agree,
_MANY = 32  # and repeats that are compared on average if they cannot agree.
_INCIDENTAL = ("seconds", "processor", "warnings")  # Code may warn once in each process.
_OLDER_TAGS = 3
_ROUNDING = 1e-5
# On another processor, as shares of the unit's scale: a mean difference that never matters, and
# the most that is put down to rounding if `_ENOUGH` differences lean neither way.
_NEGLIGIBLE = 0.001
_AMPLIFIED = 0.02
_ENOUGH = 8
_LEANING = 1e-2  # The p-value at which they lean one way.
# The p-value at which results that cannot agree have changed. Chance gets this try in every run.
_SHIFTED = 1e-4


class Evidence(NamedTuple):
    """The key of stored replicates, and a series that computes them afresh.

    The series has another key if libraries, or Polygon, have changed since.
    """

    series: Series
    key: str


class Stored(NamedTuple):
    """One stored replicate."""

    address: Address
    block: Block
    same_build: bool


class ReplicateCheck:
    """Holds one piece of a user's code against the replicates of its series.

    `evidence` says what is stored under the tag that the code has at that moment.
    """

    def __init__(
        self,
        code: Code,
        evidence: Callable[[], list[Evidence]],
        log: ReplicateLog,
        repeats: Repeats,
    ) -> None:
        self.code = code
        self._evidence = evidence
        self._log = log
        self._repeats = repeats

    def sample(self, most: int = _FEW) -> list[Stored]:
        """Some of the replicates that are stored under the code's present tag, for each setting."""
        by_setting: dict[str | None, list[Evidence]] = {}
        for evidence in self._evidence():
            by_setting.setdefault(evidence.series.method_label, []).append(evidence)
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
        if self.code.reproducible:
            self.code.reproducible = self._repeats.is_reproducible(addresses[:2], _agree)
        elif len(differing) == len(sample) >= _FEW and self._is_steady_now(addresses):
            return True
        if not self.code.reproducible:
            return self._chance_of_differences() < _SHIFTED

        if any(block.failure for block in self._repeats.once(addresses)):
            return True
        same_build = [stored for stored in differing if stored.same_build]
        if not same_build:
            return self._chance_of_differences() < _SHIFTED
        return any(map(self._is_from_this_processor, same_build)) or not self._is_rounding()

    def adopt_older_tag(self) -> bool:
        """Look for an earlier behaviour that the code has gone back to, and take its tag."""
        present = self.code.tag
        for tag in list(self.code.stored)[1 : 1 + _OLDER_TAGS]:
            self.code.tag = tag
            sample = self.sample()
            if sample and not self._differing(sample):
                return True
        self.code.tag = present
        return False

    def _is_steady_now(self, addresses: Sequence[Address]) -> bool:
        """Whether code that was marked has since been given a seed, or begun to fail for good."""
        return self._repeats.is_reproducible(addresses, _agree)

    def _stored(self, evidence: Evidence) -> Iterator[Stored]:
        """A series's replicates, in an order that soon visits points far apart."""
        series, key = evidence
        same_build = key == series.key
        blocks = [block for block in self._log.blocks(key) if not block.failure]
        blocks.sort(key=lambda block: (block.params, block.first))
        # Multiples of the golden ratio fall evenly on a circle, however many are taken.
        order = np.argsort((np.arange(len(blocks)) + 1) * (sqrt(5) - 1) / 2 % 1).argsort()
        for row in range(_MANY):
            for block in (blocks[index] for index in order if row < len(blocks[index])):
                values = {name: v[row : row + 1] for name, v in block.measurements.items()}
                address = Address(series, block.params, block.first + row)
                yield Stored(address, Block(block.params, address.replicate, values), same_build)

    def _differing(self, sample: Sequence[Stored]) -> list[Stored]:
        fresh = self._repeats.once([stored.address for stored in sample])
        pairs = zip(sample, fresh, strict=True)
        return [stored for stored, block in pairs if not _agree(stored.block, block)]

    def _is_from_this_processor(self, stored: Stored) -> bool:
        (fresh,) = self._repeats.once([stored.address])
        return bool(fresh.measurements["processor"] == stored.block.measurements["processor"])

    def _is_rounding(self) -> bool:
        """Whether the differences from another processor's replicates are small and unbiased."""
        differences = self._differences()
        size = np.abs(differences).mean()
        if size <= _NEGLIGIBLE:
            return True
        if size > _AMPLIFIED or len(differences) < _ENOUGH:
            return False
        return self._chance_of_differences() >= _LEANING

    def _chance_of_differences(self) -> float:
        """The p-value of a paired t-test of fresh against stored results; 1 if they are too few."""
        from scipy.stats import ttest_1samp

        differences = self._differences()
        if len(differences) < _FEW or not differences.any():
            return 1.0
        with warnings.catch_warnings(action="ignore"):  # The differences may all be equal.
            return float(ttest_1samp(differences, 0).pvalue)

    def _differences(self) -> np.ndarray:
        """Fresh less stored results of many replicates, as shares of their units' scales."""
        sample = self.sample(_MANY)
        fresh = self._repeats.once([stored.address for stored in sample])
        differences = []
        for stored, block in zip(sample, fresh, strict=True):
            if not block.failure:
                scale = stored.address.series.unit.value.loss_scale
                differences.append((_results(block)[0] - _results(stored.block)[0]) / scale)
        return np.array(differences)


def _agree(one: Block, other: Block) -> bool:
    """Whether two results are equal but for rounding. A limit or a kill shows nothing."""
    causes = [block.failure.cause for block in (one, other) if block.failure]
    if causes:
        return len(causes) == 2 or causes[0] in ("timeout", "memory", "killed")
    first = _results(one)
    second = _results(other)
    if first.shape != second.shape:
        return False
    largest = np.abs(first[np.isfinite(first)]).max(initial=0)
    return np.allclose(first, second, rtol=_ROUNDING, atol=1e-9 * largest, equal_nan=True)


def _results(block: Block) -> np.ndarray:
    """A replicate's measurements, with the risk first and without its times, notes or metrics."""
    names = [name for name in block.measurements if not name.endswith(_INCIDENTAL)]
    if "fit_seconds" in block.measurements:  # That of a score, so all the rest are metrics.
        names = [name for name in names if name in COMMON or name == "least_risk"]
    names.sort(key=lambda name: (name != "risk", name))
    return np.array([block.measurements[name][0] for name in names])
