"""What a search is given: its goal, and a source of replicates at the points that it names."""

import json
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

from ..tasks.space import Point
from .bounds import Values

T = TypeVar("T")
Steps: TypeAlias = Generator[Any, Any, T]
# Gives a range of replicates at each point. A replicate has the same random numbers at all points.
Source: TypeAlias = Callable[[Mapping[str, range]], Steps[dict[str, Values]]]


@dataclass(frozen=True)
class Goal:
    """Either `replicates` on each point of the grid, or a `precision` within a `budget`."""

    precision: float
    replicates: int | None
    budget: int
    # Turns the precision into a half-width in the contrast's units, given its supremum.
    scale: Callable[[float], float]

    def half_width(self, level: float) -> float:
        return self.precision * self.scale(level)


def up_to(counts: Mapping[str, int]) -> dict[str, range]:
    """The request for the first so many replicates at each point."""
    return {point: range(count) for point, count in counts.items()}


def point_key(point: Point) -> str:
    """The text that names a point in dictionaries and in the store; `point_of` reads it."""
    return json.dumps(point, sort_keys=True)


point_of = lru_cache(maxsize=2**16)(json.loads)
