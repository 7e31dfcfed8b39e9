"""How long the replicates of a series take in this run."""

from collections import deque
from collections.abc import Iterable
from statistics import median_low

from ..measures.blocks import Span

_REMEMBERED = 5  # Timings. Their median is not misled by one slow thread.
_SETTLED_SECONDS = 0.05
_SETTLED_REPLICATES = 3
_SETTLED_TIMINGS = 8
_SURELY_SETTLED_SECONDS = 10.0  # A user should not wait for more to be told the cost.
_CROWDED = 2.5
_QUICKEST = 1e-7


class Pace:
    """Seconds for each replicate. A simulator's points may differ a hundredfold."""

    def __init__(self) -> None:
        self.replicates = 0
        self.seconds = 0.0
        self._slowdown_at_first = 1.0  # At the point of the first replicate, which ran alone.
        self._waited = 0.0  # The part of `seconds` that went on waiting for a core.
        self._recent_slowdowns: deque[float] = deque([1.0], maxlen=_REMEMBERED)
        self._timings = 0
        self._first_timing = 0, 0.0  # Its replicates and seconds.
        self._first: tuple[str, float] | None = None
        self._recent: deque[float] = deque(maxlen=_REMEMBERED)
        self._recent_at: dict[str, deque[float]] = {}
        self._typical = 0.0
        self._typical_at: dict[str, float] = {}

    def __bool__(self) -> bool:
        """Whether any replicate has been timed."""
        return self.replicates > 0

    @property
    def mean(self) -> float:
        """Without the first timing, once there are others."""
        if self._timings == 1:
            return self.seconds / self.replicates
        replicates, seconds = self._first_timing
        return max(self.seconds - seconds, _QUICKEST) / (self.replicates - replicates)

    @property
    def is_settled(self) -> bool:
        """Whether `mean` can be trusted. A first fit may be slowed by imports and compiling."""
        if self._timings >= _SETTLED_TIMINGS or self.seconds >= _SURELY_SETTLED_SECONDS:
            return True
        return self.replicates >= _SETTLED_REPLICATES and self.seconds >= _SETTLED_SECONDS

    @property
    def slowdown(self) -> float:
        """How much slower its fits are for competing, as for too few cores or for one GPU."""
        by_cores = self.seconds / max(self.seconds - self._waited, _QUICKEST)
        return max(self._slowdown_at_first, by_cores, 1.0)

    @property
    def is_crowded(self) -> bool:
        """Whether its fits lately compete so much that more at once would be no gain."""
        return max(self._slowdown_at_first, median_low(self._recent_slowdowns)) > _CROWDED

    def add(self, point: str, replicates: int, seconds: float) -> None:
        self.replicates += replicates
        self.seconds += seconds
        self._timings += 1
        if self._timings == 1:
            self._first_timing = replicates, seconds
        each = max(seconds / replicates, _QUICKEST)
        self._recent.append(each)
        self._typical = median_low(self._recent)
        recent_here = self._recent_at.setdefault(point, deque(maxlen=_REMEMBERED))
        recent_here.append(each)
        self._typical_at[point] = median_low(recent_here)

        self._first = self._first or (point, each)
        first_point, alone = self._first
        if point == first_point:
            self._slowdown_at_first = self._typical_at[point] / alone

    def add_slowdown(self, factor: float, seconds: float) -> None:
        """Note that replicates took these seconds, so many times longer for sharing a core."""
        self._recent_slowdowns.append(factor)
        self._waited += seconds * (1 - 1 / max(factor, 1.0))

    def at(self, point: str) -> float:
        """What one replicate typically takes at a point."""
        return self._typical_at.get(point, self._typical)

    def of(self, spans: Iterable[Span]) -> float:
        """What these replicates typically take together."""
        return sum((stop - first) * self.at(point) for point, first, stop in spans)
