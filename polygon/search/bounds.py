"""Confidence bounds on a mean that allow for outcomes not seen yet."""

from dataclasses import dataclass
from functools import cached_property
from math import isinf, sqrt
from statistics import NormalDist
from typing import NamedTuple

from ..tasks.arrays import Array
from .tails import Tail

# A tail that still looks heavy after this many replicates is taken to be so, and ends the search.
_GIVE_UP_AFTER = 2048
# Three cumulants fall a little short on small samples. A margin grows by this over their size.
_SMALL_SAMPLE_WIDENING = 0.3
_normal_quantile = NormalDist().inv_cdf


class _Deviations(NamedTuple):
    """A summary of the replicates' deviations from their mean."""

    squares: float  # Summed.
    cubes: float  # Summed.
    lowest: float
    highest: float


class Error(NamedTuple):
    """How far a true mean may lie beyond its estimate, on one side: the first three cumulants."""

    shift: float
    variance: float
    third: float

    def plus(self, other: "Error") -> "Error":
        """The sum of two independent errors."""
        return Error(*(own + theirs for own, theirs in zip(self, other, strict=True)))

    def times(self, factor: float) -> "Error":
        return Error(self.shift * factor, self.variance * factor**2, self.third * factor**3)

    def margin(self, alpha: float) -> float:
        """What the error exceeds with probability `alpha`, by Wilson and Hilferty's formula."""
        cubed_sd = max(self.variance, 0) ** 1.5
        if cubed_sd == 0:
            return 0.0
        skew = self.third / cubed_sd
        step = _normal_quantile(1 - alpha) / 6 - skew / 36
        quantile = 6 * step * (1 + skew * step + (skew * step) ** 2 / 3)
        return float(max(self.shift + quantile * sqrt(self.variance), 0))


@dataclass(frozen=True)
class Values:
    """Independent replicates of a contrast on one distribution, and what is known of its range.

    Where the range has no end, the next replicate is allowed to lie `reach` from the mean,
    and the mean may not exist. `parts` are then the tails that decide that, if the contrast is
    made of several quantities; by default its own do.
    """

    x: Array
    floor: float
    ceiling: float
    reach: float = 0.0
    parts: tuple[Tail, ...] = ()

    def __len__(self) -> int:
        return len(self.x)

    def since(self, first: int) -> "Values":
        """The replicates from number `first` on."""
        return Values(self.x[first:], self.floor, self.ceiling, self.reach)

    @cached_property
    def mean(self) -> float:
        return float(self.x.sum()) / len(self.x)

    @cached_property
    def _deviations(self) -> _Deviations:
        deviations = self.x - self.mean
        squares = deviations * deviations
        return _Deviations(
            squares=float(squares.sum()),
            cubes=float((squares * deviations).sum()),
            lowest=float(deviations.min()),
            highest=float(deviations.max()),
        )

    @property
    def se(self) -> float:
        return sqrt(self._deviations.squares / max(len(self) - 1, 1) / len(self))

    @property
    def headroom(self) -> float:
        """How far above the mean a replicate could lie."""
        return self.reach if isinf(self.ceiling) else self.ceiling - self.mean

    @property
    def outlier(self) -> float:
        """How far above the mean a replicate has lain."""
        return self._deviations.highest

    def upper(self, alpha: float, more: float = 1.0) -> float:
        """A bound that the mean exceeds with probability `alpha`.

        With `more`, the bound to be expected from that many times as many replicates.
        """
        room = max(self.headroom, self.outlier, 0)
        return self.mean + min(self.error(1, room, more).margin(alpha), room)

    def lower(self, alpha: float, more: float = 1.0) -> float:
        """A bound that the mean is below with probability `alpha`; `more` is as in `upper`."""
        room = self.mean - self.floor
        if isinf(self.ceiling):
            room = min(room, self.reach)
        room = max(room, -self._deviations.lowest, 0)
        return self.mean - min(self.error(-1, room, more).margin(alpha), room)

    def error(self, sign: int, room: float, more: float = 1.0) -> Error:
        """The error behind Gaffke's bound, above the mean (`sign` 1) or below it (-1).

        Imagine one more replicate, `room` from the mean, and weight them all by a flat Dirichlet
        law. The bound is near Clopper and Pearson's on 0/1 data, and Student's on much data.
        """
        count = len(self) * more + 1
        shift = room / count
        squares = self._deviations.squares * more + room**2
        cubes = sign * self._deviations.cubes * more + room**3
        variance = squares / count - shift**2
        third = cubes / count - 3 * shift * variance - shift**3
        error = Error(shift, variance / (count + 1), 2 * third / (count + 1) / (count + 2))
        return error.times(1 + _SMALL_SAMPLE_WIDENING / count)

    @cached_property
    def _tails(self) -> list[Tail]:
        """One for each end that the range lacks."""
        tails = []
        if isinf(self.ceiling):
            tails.append(Tail(self.x, self.reach))
        if isinf(self.floor):
            tails.append(Tail(-self.x, self.reach))
        return tails

    @property
    def heavy(self) -> bool:
        """Whether a tail that has no end suggests that the mean may not exist."""
        return any(tail.heavy for tail in self._tails)

    @property
    def doubtful(self) -> bool:
        """Whether the shape of such a tail may be close to one with no mean."""
        return any(tail.doubtful for tail in self._tails)

    @property
    def cleared(self) -> bool:
        """Whether the mean is known to exist, from the range or from the replicates."""
        return not self._tails or all(tail.cleared for tail in self.parts or self._tails)

    @property
    def proven_heavy(self) -> bool:
        """Whether a tail looks heavy after so many replicates that a search should give up."""
        if not self._tails or len(self) < _GIVE_UP_AFTER:
            return False
        return any(tail.heavy for tail in (*self._tails, *self.parts))
