"""Confidence bounds on a mean that allow for outcomes not seen yet."""

from dataclasses import dataclass
from functools import cached_property
from math import isinf, sqrt
from statistics import NormalDist

from ..tasks.arrays import Array
from .tails import Tail

_TAIL_PROOF = 2048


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
        return Values(self.x[first:], self.floor, self.ceiling, self.reach)

    @cached_property
    def mean(self) -> float:
        return float(self.x.mean())

    @cached_property
    def _sums(self) -> tuple[float, float, float, float]:
        deviations = self.x - self.mean
        squares = deviations * deviations
        extremes = float(deviations.min()), float(deviations.max())
        return float(squares.sum()), float((squares * deviations).sum()), *extremes

    @property
    def se(self) -> float:
        return sqrt(self._sums[0] / max(len(self) - 1, 1) / len(self))

    @property
    def headroom(self) -> float:
        """How far above the mean a replicate could lie."""
        return self.reach if isinf(self.ceiling) else self.ceiling - self.mean

    @property
    def outlier(self) -> float:
        """How far above the mean a replicate has lain."""
        return self._sums[3]

    def upper(self, alpha: float, more: float = 1.0, room: float | None = None) -> float:
        """A bound that the mean exceeds with probability `alpha`.

        With `more`, the bound to be expected from that many times as many replicates.
        `room` stands in for the headroom where other evidence limits it.
        """
        room = self.headroom if room is None else room
        return self.mean + self._margin(alpha, max(room, self.outlier), 1, more)

    def lower(self, alpha: float, more: float = 1.0) -> float:
        room = self.mean - self.floor
        if isinf(self.ceiling):
            room = min(room, self.reach)
        return self.mean - self._margin(alpha, max(room, -self._sums[2]), -1, more)

    def _margin(self, alpha: float, room: float, sign: int, more: float) -> float:
        """Gaffke's bound: add one replicate at the end of the range, weight all of them by a flat
        Dirichlet law, and take a quantile of the weighted mean, here from its first three
        cumulants. It is near Clopper and Pearson's on 0/1 data, and Student's on much data.
        """
        count, room = len(self) * more + 1, max(room, 0)
        shift = room / count
        squares, cubes = self._sums[0] * more + room**2, sign * self._sums[1] * more + room**3
        variance = squares / count - shift**2
        if variance <= 0:
            return 0.0
        third = cubes / count - 3 * shift * variance - shift**3
        skew = 2 * third / variance**1.5 * sqrt(count + 1) / (count + 2)
        step = NormalDist().inv_cdf(1 - alpha) / 6 - skew / 36
        quantile = 6 * step * (1 + skew * step + (skew * step) ** 2 / 3)  # Wilson and Hilferty.
        # Three cumulants fall a little short on small samples, which the last factor makes up.
        margin = (shift + quantile * sqrt(variance / (count + 1))) * (1 + 0.3 / count)
        return min(max(margin, 0), room)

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
    def hopeless(self) -> bool:
        """Whether a tail looks heavy after so many replicates that a search should give up."""
        if not self._tails or len(self) < _TAIL_PROOF:
            return False
        return any(tail.heavy for tail in (*self._tails, *self.parts))
