"""What a search has drawn so far, within its budget."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ..tasks.arrays import Array
from .bounds import Values
from .means import Mean, mean_of
from .rivals import Rival
from .source import Goal, Source, Steps, up_to


class GiveUp(Exception):
    """The precision is out of reach: the budget is spent, or a mean does not exist."""


class Ledger:
    """The replicates drawn at every point that has been tried.

    The points that are kept make the profile, and the upper bound covers them. The others are
    only probes.
    """

    def __init__(self, source: Source, goal: Goal) -> None:
        self.source = source
        self.goal = goal
        self.tried: dict[str, Values] = {}
        self._kept: dict[str, None] = {}
        # Most points gain nothing in a round, so what has been worked out of them is remembered.
        self._rivals: dict[str, tuple[object, Rival]] = {}
        self._rises: dict[tuple[int, tuple[str, ...]], Mean] = {}

    @property
    def seen(self) -> dict[str, Values]:
        """The replicates at the points that are kept."""
        return {point: self.tried[point] for point in self._kept}

    @property
    def spent(self) -> int:
        return sum(map(len, self.tried.values()))

    @property
    def samples(self) -> int:
        """How many different samples have been seen, at any point."""
        return max(map(len, self.tried.values()))

    def keep(self, points: Iterable[str]) -> None:
        self._kept |= dict.fromkeys(points)

    def count(self, point: str) -> int:
        return len(self.tried.get(point, ()))

    def cost(self, counts: Mapping[str, int]) -> int:
        """How many replicates it would take to reach these counts."""
        return sum(max(count - self.count(point), 0) for point, count in counts.items())

    def draw(self, counts: Mapping[str, int]) -> Steps[None]:
        """Bring each point up to its count, or else spend what is left and give up."""
        wanted = {point: count for point, count in counts.items() if count > self.count(point)}
        left = self.goal.budget - self.spent
        is_affordable = self.cost(wanted) <= left
        if not is_affordable:
            self._keep_highest()
            wanted = self._share_out(left, wanted)
        if wanted:
            self.tried |= yield from self.source(up_to(wanted))
        heavy = [point for point in wanted if self.tried[point].proven_heavy]
        self.keep(heavy)
        if heavy or not is_affordable:
            raise GiveUp

    def _keep_highest(self) -> None:
        """Keep the point that is most surely high, so that no probe refutes the upper bound."""
        if not self.tried:
            return
        rivals = self.rivals(self.tried, anchor=max(self.tried, key=self.count))
        self.keep([max(rivals, key=lambda point: rivals[point].mean - 2 * rivals[point].se)])

    def _share_out(self, left: int, wanted: Mapping[str, int]) -> dict[str, int]:
        """Spend what is left at the kept points: as was wanted, if it can be, or else evenly."""
        counts = {point: count for point, count in wanted.items() if point in self._kept}
        if self.cost(counts) < left:
            counts = {point: self.count(point) + left for point in self._kept}
        cost = max(self.cost(counts), 1)
        return {
            point: self.count(point) + (count - self.count(point)) * left // cost
            for point, count in counts.items()
        }

    def paired(self, points: Sequence[str]) -> Array:
        """The replicates that the points all have, with a row for each point."""
        count = min(map(self.count, points))
        return np.stack([self.tried[point].x[:count] for point in points])

    def rise(self, points: Sequence[str]) -> Mean:
        """How far the first point is above the average of the others, on their paired samples."""
        key = min(map(self.count, points)), tuple(points)
        if key not in self._rises:
            rows = self.paired(points)
            self._rises[key] = mean_of(rows[0] - rows[1:].mean(0))
        return self._rises[key]

    def rivals(self, points: Iterable[str], anchor: str) -> dict[str, Rival]:
        """Each of the points, measured against the anchor."""
        outlier = max(values.outlier for values in self.tried.values())
        rivals = {}
        for point in points:
            state = self.count(point), anchor, self.count(anchor), outlier
            if point not in self._rivals or self._rivals[point][0] != state:
                self._rivals[point] = state, Rival(self.tried[point], self.tried[anchor], outlier)
            rivals[point] = self._rivals[point][1]
        return rivals
