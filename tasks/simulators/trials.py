"""The calls with fixed seeds by which a simulator's habits are found, made when first needed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Array
from . import evidence, likeness
from .coding import Coded
from .output import Output
from .source import Source

SEED = 2**20  # Above those from which the coding is found.
_NUMBERS = 2**24  # About how many inputs the larger calls hold together.
_FEWEST_CALLS = 8
_MOST_CALLS = 32
_SUBSETS = 4  # Samples of n rows that are taken from each larger call.


@dataclass
class Calls:
    """What is kept of some calls of one size. Parts are kept of training rows only."""

    described: list[evidence.Description] = field(default_factory=list)
    halves: list[likeness.Pair] = field(default_factory=list)
    ends: list[likeness.Pair] = field(default_factory=list)
    subsets: list[evidence.LargeCall] = field(default_factory=list)  # Of larger calls only.

    def add(self, call: Coded, classes: int, test: bool, rng: np.random.Generator) -> None:
        self.described.append(evidence.describe(call, classes))
        if not test:
            self.halves.append(likeness.halves(call, rng))
            self.ends.append(likeness.ends(call, rng))


@dataclass
class Trials:
    """Calls of n rows, and of the `pool` rows that a split needs, for each value of `test`."""

    source: Source
    code: Callable[[Output], Coded]
    n: int
    pool: int
    dim: int
    classes: int

    @cached_property
    def small(self) -> dict[bool, Calls]:
        return {test: self._small_calls(test) for test in self.source.sides}

    @cached_property
    def large(self) -> dict[bool, Calls]:
        """They are empty if the simulator cannot give so many rows with the same columns."""
        return {test: self._larger_calls(test) for test in self.source.sides}

    @cached_property
    def fixes_class_counts(self) -> bool:
        return bool(self.classes) and evidence.fixes_class_counts(self.small[False].described)

    def _small_calls(self, test: bool) -> Calls:
        count = min(max(_NUMBERS // (self.pool * self.dim), _FEWEST_CALLS), _MOST_CALLS)
        rng = np.random.default_rng(0)
        calls = Calls()
        for seed in range(SEED, SEED + count * _SUBSETS):
            calls.add(self.code(self.source.once(self.n, seed, test)), self.classes, test, rng)
        return calls

    def _larger_calls(self, test: bool) -> Calls:
        """A sample is split off for each of the small calls."""
        small = self.small[test].described
        rng = np.random.default_rng(0)
        calls = Calls()
        for first in range(0, len(small), _SUBSETS):
            try:
                rows = self.code(self.source.once(self.pool, 2 * SEED + first, test))
            except Exception:
                return Calls()
            calls.add(rows, self.classes, test, rng)
            subsets = [self._subset(rows, twin, rng) for twin in small[first : first + _SUBSETS]]
            calls.subsets.append(evidence.LargeCall(calls.described[-1], subsets))
            del rows  # Before the next is drawn, as they may be large.
        return calls

    def _subset(
        self, rows: Coded, twin: evidence.Description, rng: np.random.Generator
    ) -> evidence.Description:
        """The training rows that a split would give, with the class counts of `twin` if fixed."""
        order = rng.permutation(self.pool)
        if self.fixes_class_counts:
            order = counts_first(order, rows.y, np.rint(twin.shares * self.n).astype(int))
        return evidence.describe(rows.take(np.sort(order[: self.n])), self.classes)


def counts_first(rows: Array, y: Array, counts: Array) -> Array:
    """The rows, with the first `counts[k]` of each class k moved to the front."""
    later = np.ones(len(rows), bool)
    for label, count in enumerate(counts):
        later[np.flatnonzero(y[rows] == label)[:count]] = False
    return np.asarray(rows[later.argsort(kind="stable")])
