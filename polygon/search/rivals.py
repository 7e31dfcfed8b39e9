"""Upper bounds at the points that might be worse than the leader.

A rival's samples are the first of the leader's. The leader has seen many more, so it shows how
lucky those first ones were: it serves as the rival's control variate.
"""

from bisect import bisect
from math import ceil, hypot, inf, log

from ..tasks.arrays import Array
from .bounds import Values

# The error rate of an upper bound. A search looks in several rounds, so it is less than 0.025.
UPPER_LOOK = 0.015
# The replicates that miss a collapse on one sample in fifty no more often than that: 208.
OWN_EVIDENCE = ceil(log(UPPER_LOOK) / log(1 - 1 / 50))


class Rival:
    """A point's mean, measured against an `anchor` that has at least as many replicates.

    `outlier` is the furthest above its mean that a replicate has lain, at any point. Where a method
    takes `samples`, that is the anchor's count; with infinity, the anchor's own error is left out.
    """

    def __init__(self, values: Values, anchor: Values, outlier: float) -> None:
        self.count = len(values)
        self._anchor = anchor
        self._headroom = max(values.headroom, values.outlier, 0)
        self._outlier = min(outlier, self._headroom)
        self._ceiling = values.mean + self._headroom
        self._slope = 0.0
        self._rest = values
        if len(anchor) >= len(values):
            luck = anchor.x[: len(values)] - anchor.mean
            self._slope = _slope(values.x, luck)
            self._rest = Values(values.x - self._slope * luck, values.floor, values.ceiling)
        self.mean = self._rest.mean
        self.se = self._rest.se  # Without the anchor's own error.

    def least_lead(self) -> float:
        """Its mean less the anchor's, less two standard errors of that difference."""
        error = hypot(self.se, (1 - self._slope) * self._anchor.se)
        return self.mean - self._anchor.mean - 2 * error

    def upper(self, samples: float, count: int) -> float:
        """The bound that is to be expected at `count` replicates."""
        room = self._headroom
        if count >= OWN_EVIDENCE:
            # A collapse too rare to have shown here is judged by all the samples seen.
            room = max(self._outlier, self._headroom * min(count / samples, 1))
        error = self._rest.error(1, max(room, self._rest.outlier), count / self.count)
        if samples < inf:
            of_anchor = self._anchor.error(1, 0.0, samples / len(self._anchor))
            error = error.plus(of_anchor.times(self._slope))
        return min(self.mean + error.margin(UPPER_LOOK), self._ceiling)

    def fits(self, limit: float, samples: float) -> bool:
        """Whether the present bound is under a limit."""
        return self.upper(samples, self.count) <= limit

    def count_to_fit(self, limit: float, samples: float) -> int:
        """The least count that should bring the bound under a limit.

        Counts are tried up to `samples`, or to four times the present one if that is infinite.
        If none will do, it is the next after those.
        """
        if self.fits(limit, samples):
            return self.count
        most = 4 * self.count if samples == inf else int(samples)
        counts = range(self.count + 1, most + 1)
        too_few = bisect(counts, False, key=lambda count: self.upper(samples, count) <= limit)
        return counts.start + too_few

    def step_towards(self, count: int) -> int:
        """The next count on the way to one that was foreseen, which may prove more than enough."""
        if count <= self.count:
            return self.count
        most = 2 * self.count
        if self.count < OWN_EVIDENCE:
            most = min(4 * self.count, OWN_EVIDENCE)
        return min(max(count, ceil(1.1 * self.count)), most)


def _slope(values: Array, luck: Array) -> float:
    """The slope of the values on the anchor's, held from 0 to 1 so that few samples do no harm."""
    centred = luck - luck.sum() / len(luck)
    squares = float((centred * centred).sum())
    if squares == 0:
        return 0.0
    return min(max(float((centred * values).sum()) / squares, 0), 1)
