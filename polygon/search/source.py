"""Where a search gets its replicates, and how it names the points at which it wants them."""

import json
from collections.abc import Callable, Generator, Mapping
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

from ..tasks.space import Point
from .bounds import Values

T = TypeVar("T")
Steps: TypeAlias = Generator[Any, Any, T]
# Gives a range of replicates at each point. A replicate has the same random numbers at all points.
Source: TypeAlias = Callable[[Mapping[str, range]], Steps[dict[str, Values]]]


def up_to(counts: Mapping[str, int]) -> dict[str, range]:
    """The request for the first so many replicates at each point."""
    return {point: range(count) for point, count in counts.items()}


def point_key(point: Point) -> str:
    """The text that names a point in dictionaries and in the store; `point_of` reads it."""
    return json.dumps(point, sort_keys=True)


point_of = lru_cache(maxsize=2**16)(json.loads)
