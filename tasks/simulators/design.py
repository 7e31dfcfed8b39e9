"""How a simulator's test rows are drawn so that they have the law of its training rows.

Further calls of n rows give that law if it is fixed. But a function may draw its coefficients
anew in each call; then one larger call must be split, which is right only if the law does not
depend on n and the rows are independent. The choice is made once for each distribution, from
calls with fixed seeds.
"""

from collections import Counter
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..errors import UnitError
from . import evidence, likeness
from .coding import Coded
from .output import Output
from .rng import RecordingRng, Request, requests_to
from .source import Source
from .trials import SEED, Trials

_REMEDY = (
    'Give test_rows="separate" if the law is fixed, or test_rows="split" if each call draws its '
    "own law, the same for any n, and its rows are independent. Otherwise add a parameter "
    "`law_rng`, and draw from it whatever training and test rows must share, such as coefficients"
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


_Traces = list[tuple[_Trace, _Trace | None]]  # Of n and of 2n rows, for each value of `test`.


def choose_design(trials: Trials, uses_law_rng: bool) -> Design:
    """The design that the user asks for, or else the one that the trials show to be right."""
    source = trials.source
    repeats = _is_reproducible(source, trials.code, trials.n)
    if source.test_rows == "separate" or (uses_law_rng and source.test_rows is None):
        return Design.SEPARATE
    traces = [
        (_trace(source, trials.code, trials.n, test), _doubled_trace(source, trials.n, test))
        for test in source.sides
    ]
    if source.test_rows is None and not _needs_split(trials, traces):
        return Design.SEPARATE

    if source.names_test:
        in_step = evidence.share_a_law(trials.large[False].subsets, trials.large[True].subsets)
        if not (repeats and in_step and _share_constants(*traces)):
            raise UnitError(
                "the simulator seems to draw part of its law at random, and with one seed it "
                'draws another for the test rows. Give test_rows="separate" if the law is fixed. '
                "Otherwise add a parameter `law_rng`, and draw from it whatever training and test "
                "rows must share, such as coefficients"
            )
    return Design.SPLIT_BY_CLASS if trials.fixes_class_counts else Design.SPLIT


def _needs_split(trials: Trials, traces: _Traces) -> bool:
    """Whether each call draws a law, with independent rows. What fits neither design is refused."""
    draws_constants = any(_draws_constants(*pair) for pair in traces)
    rows_only = all(single.is_complete for single, _ in traces) and not draws_constants
    small = trials.small[False]
    is_alike = likeness.are_alike(small.halves, trials.classes)
    if rows_only and not is_alike:
        return False
    large = trials.large[False]
    is_alike = is_alike or likeness.are_alike(large.halves, trials.classes)
    varies = any(evidence.law_varies(c.described) for c in (small, large) if c.described)
    if not (draws_constants or is_alike or varies):
        return False

    is_sorted = evidence.are_sorted(small.described)
    is_serial = evidence.are_serial(small.described) and not is_sorted
    split_differs = any(
        evidence.depends_on_n(trials.small[test].described, trials.large[test].subsets)
        for test in trials.source.sides
    )
    if not split_differs and not is_serial:
        return True
    ends_alike = any(likeness.are_alike(calls.ends, trials.classes) for calls in (small, large))
    if split_differs and is_serial and not (draws_constants or ends_alike):
        return False  # Only neighbouring rows are alike.
    raise UnitError(
        "the simulator may draw part of its law in each call, so a further call may have another "
        "law; but a larger call cannot be split, as its rows seem to depend on each other or its "
        f"law on n. {_REMEDY}"
    )


def _is_reproducible(source: Source, code: Callable[[Output], Coded], n: int) -> bool:
    """Whether a seed decides the rows. A function that no seed moves at all is refused."""
    first = code(source.once(n, SEED, False))
    if all(_same(first, code(source.once(n, SEED + step, False))) for step in range(1, 9)):
        raise UnitError(
            "the simulator gives the same rows in every call; draw from its `rng`, "
            "as in random_state=rng, and not from a fixed seed"
        )
    return _same(first, code(source.once(n, SEED, False)))


def _same(one: Coded, other: Coded) -> bool:
    return np.array_equal(one.y, other.y) and np.array_equal(one.X, other.X, equal_nan=True)


def _trace(source: Source, code: Callable[[Output], Coded], n: int, test: bool) -> _Trace:
    """A call of n rows, repeated with the same `rng` and the shared generators seeded otherwise."""
    rng = RecordingRng(source.start(SEED).bit_generator)
    first = code(source.draw(n, rng, SEED, test))
    same_rng = source.start(SEED)
    source.seed_shared(SEED + 1)
    second = code(source.draw(n, same_rng, SEED, test))
    return _Trace(n, first.X.shape[1], requests_to(rng), not _same(first, second))


def _doubled_trace(source: Source, n: int, test: bool) -> _Trace | None:
    """A call of 2n rows, or None if the simulator cannot give so many."""
    rng = RecordingRng(source.start(SEED).bit_generator)
    try:
        dim = source.draw(2 * n, rng, SEED, test).numbers.shape[1]
    except Exception:
        return None
    return _Trace(2 * n, dim, requests_to(rng))


def _draws_constants(single: _Trace, double: _Trace | None) -> bool:
    """Whether it draws from `rng` something that does not grow with the rows, and is no seed."""
    may_be_seed = single.total < single.rows and not single.used_shared
    return bool(single.requests) and not may_be_seed and not _grows_with_rows(single, double)


def _grows_with_rows(single: _Trace, double: _Trace | None) -> bool:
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
