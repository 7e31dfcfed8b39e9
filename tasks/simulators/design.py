"""How a simulator's test rows are drawn so that they have the law of its training rows.

Further calls of n rows give that law if it is fixed. But a function may draw its coefficients
anew in each call; then one larger call must be split, which is right only if the law does not
depend on n. The choice is made once for each distribution, from calls with fixed seeds.
"""

from collections import Counter
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import UnitError
from . import evidence
from .coding import Coded
from .output import Output
from .rng import RecordingRng, Request, requests_to
from .source import Source

_NUMBERS = 2**24  # About how many inputs the larger trial calls hold together.
_FEWEST_CALLS = 8
_MOST_CALLS = 32
_SUBSETS = 4  # Samples of n rows that are taken from each larger call.
_SEED = 2**20  # Above those from which the coding is found.
_REMEDY = (
    "Add a parameter `law_rng`, and draw from it whatever training and test rows must share, "
    "such as coefficients; if there is nothing of the kind, just naming it is enough"
)


class Design(Enum):
    SEPARATE = auto()  # Calls of n rows each.
    SPLIT = auto()  # One call, split at random.
    SPLIT_BY_CLASS = auto()  # The same, with the class counts that a call of n rows has.


class _Trace(NamedTuple):
    """What one call drew from `rng`."""

    rows: int
    dim: int
    requests: list[Request]
    used_shared: bool = False  # Whether its rows depend on a global generator too.

    @property
    def total(self) -> int:
        return sum(request.size for request in self.requests)

    @property
    def is_complete(self) -> bool:
        """False if its rows come from another generator, such as one that it seeds from `rng`."""
        return self.total >= self.rows and not self.used_shared

    @property
    def is_by_row(self) -> bool:
        """Whether each request was for all the rows, or for the inputs of a good part of them."""
        for shape, _ in self.requests:
            if not shape or shape[0] == self.dim:
                return False
            is_group = shape[1:] == (self.dim,) and 10 * shape[0] >= self.rows
            if shape[0] != self.rows and not is_group:
                return False
        return True


def choose_design(
    source: Source, code: Callable[[Output], Coded], n: int, pool: int, dim: int, classes: int
) -> Design:
    """The design for samples of n rows, where a call that is split would have `pool` rows."""
    if source.names_law_rng:
        return Design.SEPARATE
    repeats = _is_reproducible(source, code, n)
    traces = [
        (_trace(source, code, n, test), _doubled_trace(source, n, test)) for test in source.sides
    ]
    if repeats and all(_draws_rows_only(*pair) for pair in traces):
        return Design.SEPARATE

    calls = min(max(_NUMBERS // (pool * dim), _FEWEST_CALLS), _MOST_CALLS)
    seeds = range(_SEED, _SEED + calls * _SUBSETS)
    small = {
        test: [evidence.describe(code(source.once(n, seed, test)), classes) for seed in seeds]
        for test in source.sides
    }
    by_class = bool(classes) and evidence.fixes_class_counts(small[False])
    large = {
        test: _larger_calls(source, code, small[test], pool, by_class, test)
        for test in source.sides
    }
    seen_in_full = all(trace.is_complete for trace, _ in traces)
    if any(evidence.depends_on_n(small[test], large[test]) for test in source.sides):
        if seen_in_full or evidence.law_varies(small[False]):
            raise UnitError(
                "the simulator's law depends on n, and it seems to draw part of that law at "
                f"random, so no further call gives test rows of the training law. {_REMEDY}"
            )
        return Design.SEPARATE

    if source.names_test:
        in_step = evidence.share_a_law(large[False], large[True])
        if not (repeats and in_step and _share_constants(*traces)):
            raise UnitError(
                "the simulator seems to draw part of its law at random, and with one seed it "
                f"draws another for the test rows than for the training rows. {_REMEDY}"
            )
    return Design.SPLIT_BY_CLASS if by_class else Design.SPLIT


def _is_reproducible(source: Source, code: Callable[[Output], Coded], n: int) -> bool:
    """Whether a seed decides the rows. A function that no seed moves at all is refused."""
    first = code(source.once(n, _SEED, False))
    if all(_same(first, code(source.once(n, _SEED + step, False))) for step in range(1, 9)):
        raise UnitError(
            "the simulator gives the same rows in every call; draw from its `rng`, "
            "as in random_state=rng, and not from a fixed seed"
        )
    return _same(first, code(source.once(n, _SEED, False)))


def _same(one: Coded, other: Coded) -> bool:
    return np.array_equal(one.y, other.y) and np.array_equal(one.X, other.X, equal_nan=True)


def _trace(source: Source, code: Callable[[Output], Coded], n: int, test: bool) -> _Trace:
    """A call of n rows, repeated with the same `rng` and the shared generators seeded otherwise."""
    rng = RecordingRng(source.start(_SEED).bit_generator)
    first = code(source.draw(n, rng, _SEED, test))
    same_rng = source.start(_SEED)
    source.seed_shared(_SEED + 1)
    second = code(source.draw(n, same_rng, _SEED, test))
    return _Trace(n, first.X.shape[1], requests_to(rng), not _same(first, second))


def _doubled_trace(source: Source, n: int, test: bool) -> _Trace | None:
    """A call of 2n rows, or None if the simulator cannot give so many."""
    rng = RecordingRng(source.start(_SEED).bit_generator)
    try:
        dim = source.draw(2 * n, rng, _SEED, test).numbers.shape[1]
    except Exception:
        return None
    return _Trace(2 * n, dim, requests_to(rng))


def _draws_rows_only(single: _Trace, double: _Trace | None) -> bool:
    """Whether all that it draws grows with the rows, which leaves nothing for a law."""
    if not single.is_complete:
        return False
    if double is None:
        return single.is_by_row
    if double.total == 2 * single.total:
        return True
    # The inputs may grow with n too.
    doubled = [(2 * one.shape[0],) for one in single.requests if one.shape]
    grows = doubled == [one.shape[:1] for one in double.requests]
    return grows and single.is_by_row and double.is_by_row


def _share_constants(*sides: tuple[_Trace, _Trace | None]) -> bool:
    """Whether both sides get the same values from the requests that do not grow with the rows."""
    constants = []
    for single, double in sides:
        if double is None:
            return False
        counts = Counter(request.shape for request in single.requests)
        doubled = Counter(request.shape for request in double.requests)
        constants.append(
            [one for one in single.requests if counts[one.shape] == doubled[one.shape]]
        )
    fewer, more = sorted(constants, key=len)
    return all(request in more for request in fewer)


def _larger_calls(
    source: Source,
    code: Callable[[Output], Coded],
    small: list[evidence.Description],
    pool: int,
    by_class: bool,
    test: bool,
) -> list[evidence.LargeCall]:
    """Calls of `pool` rows, with a sample split off for each of the `small` ones.

    The list is empty if the simulator cannot give so many rows with the same columns.
    """
    classes = len(small[0].shares)
    rng = np.random.default_rng(0)
    calls = []
    for first in range(0, len(small), _SUBSETS):
        try:
            rows = code(source.once(pool, 2 * _SEED + first, test))
        except Exception:
            return []
        subsets = []
        for twin in small[first : first + _SUBSETS]:
            order = rng.permutation(pool)
            if by_class:
                order = counts_first(order, rows.y, np.rint(twin.shares * twin.rows).astype(int))
            subsets.append(evidence.describe(rows.rows(order[: twin.rows]), classes))
        calls.append(evidence.LargeCall(evidence.describe(rows, classes), subsets))
        del rows  # Before the next is drawn, as they may be large.
    return calls


def counts_first(rows: Array, y: Array, counts: Array) -> Array:
    """The rows, with the first `counts[k]` of each class k moved to the front."""
    later = np.ones(len(rows), bool)
    for label, count in enumerate(counts):
        later[np.flatnonzero(y[rows] == label)[:count]] = False
    return np.asarray(rows[later.argsort(kind="stable")])
