"""Rounds in which several points are measured on the same new samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..tasks.space import Point, Space
from .bounds import Values
from .source import Source, Steps, point_key


class Peak(NamedTuple):
    """A point that a search has chosen. Its `values` led to the choice, so they flatter it."""

    space: Space
    point: Point
    values: Values


@dataclass
class Rounds:
    """Numbers the replicates, so that no round uses a sample that an earlier one has seen."""

    used: int = 0  # The numbers of the replicates so far are below this.
    spent: int = 0  # Replicates at all points together, as far as `measure` asked for them.

    def fresh(self, count: int) -> range:
        self.used += count
        return range(self.used - count, self.used)

    def measure(
        self, source: Source, points: Iterable[Point], count: int
    ) -> Steps[list[Values | None]]:
        """The values at each point in order, on `count` new replicates; None where it has none."""
        keys = [point_key(point) for point in points]
        self.spent += count * len(set(keys))
        seen = yield from source(dict.fromkeys(keys, self.fresh(count)))
        return [seen.get(key) for key in keys]
