"""A point beside its neighbours, on the samples that they all have: the sign of a hidden peak."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import NamedTuple

from .ledger import Ledger
from .rivals import OWN_EVIDENCE

FIRST_COUNT = 10  # Replicates at a new point: enough for a rough standard error.
FINEST = 1 / 1000  # Of an axis. A jump in the profile would otherwise be chased for ever.
HIDDEN = 6  # A peak between the points is sought up to this many times its bump's rise above it.
NEGLIGIBLE = 0.25  # In half-widths of the interval: a gain too small to look for.
REAL = 2.5  # The standard errors by which a rise must show.


class Bump(NamedTuple):
    points: Sequence[str]  # The point itself, then its neighbours.
    mean: float
    se: float
    rise: float  # Above the neighbours' average.
    noise: float  # The standard error of the rise.
    replicates: int
    is_highest: bool

    @property
    def is_real(self) -> bool:
        return self.rise > REAL * self.noise

    @property
    def is_suggestive(self) -> bool:
        return self.rise > REAL / 2 * self.noise

    def counts_for(self, allowed_noise: float) -> dict[str, int]:
        """The next counts on the way to this much noise; none if it is reached."""
        if self.noise <= allowed_noise:
            return {}
        return dict.fromkeys(self.points, next_count(self.replicates, self.noise, allowed_noise))

    def counts_to_show(self, level: float, half_width: float) -> dict[str, int]:
        """The next counts on the way to where a peak as high as the score would show."""
        if self.replicates >= OWN_EVIDENCE:
            return {}
        return self.counts_for(max(abs(level) / HIDDEN / 2, half_width))


def bumps_at(ledger: Ledger, neighbours: Mapping[str, Sequence[str]]) -> list[Bump]:
    """The bump at each of the points whose neighbours are given."""
    rivals = ledger.rivals(neighbours, anchor=max(ledger.tried, key=ledger.count))
    bumps = []
    for point, near in neighbours.items():
        points = [point, *near]
        rise = ledger.rise(points)
        count = min(map(ledger.count, points))
        own = rivals[point]
        is_highest = all(own.mean >= rivals[other].mean for other in near)
        bumps.append(Bump(points, own.mean, own.se, rise.value, rise.se, count, is_highest))
    return bumps


def next_count(count: int, noise: float, allowed_noise: float) -> int:
    """A count that should bring a standard error down: a fifth to spare, and fourfold at most."""
    return ceil(count * min(1.2 * (noise / allowed_noise) ** 2, 4))


def largest_counts(requests: Sequence[dict[str, int]]) -> dict[str, int]:
    """The counts that meet all the requests."""
    counts: dict[str, int] = {}
    for request in requests:
        for point, count in request.items():
            counts[point] = max(count, counts.get(point, 0))
    return counts
