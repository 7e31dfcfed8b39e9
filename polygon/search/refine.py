"""Where to look between the points evaluated so far.

Along each line of points parallel to an axis, a gap is halved if its ends stand above their
neighbours by more than noise, and by enough that a narrow peak inside could be the worst case.
With several parameters, lines are first drawn through each local maximum.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from math import hypot
from typing import NamedTuple

import numpy as np

from ..tasks.space import GRID, Point, Space, numeric
from .bounds import Values
from .source import point_key, point_of

LINE = 5  # Points on a line drawn through a local maximum.
FINEST = 1 / 1000  # Of an axis. A jump in the profile would otherwise be chased for ever.
# Differences, in standard errors, that are taken to be real. Many gaps and points are looked at,
# so the first two are strict; the third only decides whether to draw a few more lines.
_GAP_ERRORS = 2.75  # To halve a gap.
_MAXIMUM_ERRORS = 3  # To call a point a local maximum.
_NEW_CENTRE_ERRORS = 1.5  # To draw new lines through a point that beats an earlier centre.
_MUCH_WIDER = 2.5  # A ratio of widths beyond the 2 that one halving leaves between neighbours.

Seen = Mapping[str, Values]


class Gap(NamedTuple):
    """The stretch between two neighbouring points on a line parallel to `axis`."""

    axis: str
    middle: str
    stencil: list[str]  # Its ends and their outer neighbours.
    width: float
    rise: float  # How far its ends stand above their neighbours.
    noise: float  # The standard error of `rise`.
    top: float  # The mean at the higher end.
    gain: float  # What a peak inside adds to `top`, for each unit of rise.

    @property
    def ends(self) -> list[str]:
        return self.stencil[:2]


class Refiner:
    """Proposes new points for one search. `centres` are those that lines were drawn through."""

    def __init__(self, space: Space) -> None:
        self.axes = numeric(space)
        self.spacing = 1 / ((GRID if len(self.axes) == 1 else LINE) - 1)
        self.centres: list[str] = []

    def between(self, seen: Seen, leader: str, slack: float) -> tuple[list[str], set[str]]:
        """New points inside gaps, and old ones too noisy to rule out a peak beside the leader."""
        to_beat = seen[leader].mean + slack
        new = []
        unsure: set[str] = set()
        gaps = list(self._gaps(seen))
        beside = [gap for gap in gaps if leader in gap.ends]
        for gap in beside:  # A slope that has led here may go on rising in a much wider gap.
            narrowest = min(other.width for other in beside if other.axis == gap.axis)
            one, other = (seen[point] for point in gap.ends)
            drop = abs(one.mean - other.mean)
            if gap.width > _MUCH_WIDER * narrowest and drop > _GAP_ERRORS * hypot(one.se, other.se):
                new.append(gap.middle)
        for gap in gaps:
            if gap.rise > _GAP_ERRORS * gap.noise:
                if gap.top + gap.gain * gap.rise > to_beat:
                    new.append(gap.middle)
            elif (
                gap in beside
                and gap.width < 0.9 * self.spacing
                and gap.top + gap.gain * (gap.rise + gap.noise) > to_beat + slack
            ):
                unsure.update(gap.stencil)
        return new, unsure

    def middles(self, seen: Seen) -> list[tuple[str, list[str]]]:
        """The middle of every gap, with its two ends."""
        return [(gap.middle, gap.ends) for gap in self._gaps(seen)]

    def around(self, seen: Seen, leader: str, slack: float) -> list[str]:
        """New points on lines through the local maxima that have none yet."""
        if len(self.axes) < 2:
            return []
        # What helps along each axis alone is likely to help along all together.
        if self.centres:
            latest = self.centres[-1]
            joint = point_key(point_of(latest) | self._best_on_lines(seen, latest))
            if joint not in seen:
                return [joint]
        maxima = [
            point
            for point in self._local_maxima(seen, leader)
            if self._needs_lines(seen, point, leader, slack)
        ]
        self.centres += maxima
        lines = (
            point_key(point_of(centre) | {name: axis.at(step / (LINE - 1))})
            for centre in maxima
            for name, axis in self.axes.items()
            for step in range(LINE)
        )
        return [point for point in dict.fromkeys(lines) if point not in seen]

    def resolution(self, seen: Seen, at: str) -> float:
        """The widest gap beside a point, as a fraction of its axis; 0 if nothing lies between."""
        beside = [gap.width for gap in self._gaps(seen, finest=0) if at in gap.ends]
        alone = [
            name
            for name, axis in self.axes.items()
            if axis.low < axis.high and len(self._line_through(seen, at, name)) < 2
        ]
        if alone:
            distances = np.abs(self._positions(seen) - self._positions([at])).max(1)
            return float(np.sort(distances)[1])  # The nearest is the point itself.
        return round(max(beside, default=0.0), 9)

    def _lines(self, seen: Seen, name: str) -> dict[str, list[tuple[float, str]]]:
        """The positions and points, in order, on each line parallel to the named axis."""
        lines = defaultdict(list)
        for point in seen:
            position = self.axes[name].position(point_of(point)[name])
            lines[_line_key(point, name)].append((position, point))
        return {others: sorted(line) for others, line in lines.items()}

    def _line_through(self, seen: Seen, at: str, name: str) -> list[str]:
        return [point for _, point in self._lines(seen, name)[_line_key(at, name)]]

    def _best_on_lines(self, seen: Seen, at: str) -> Point:
        """Each parameter's best value along its own line through a point."""

        def height(point: str) -> float:
            if point == at:
                return seen[point].mean
            return seen[point].mean - seen[point].se  # A move must gain more than its noise.

        best = {name: max(self._line_through(seen, at, name), key=height) for name in self.axes}
        return {name: point_of(point)[name] for name, point in best.items()}

    def _gaps(self, seen: Seen, finest: float = FINEST) -> Iterator[Gap]:
        """The gaps wider than `finest` whose middle has not been evaluated."""
        for name, axis in self.axes.items():
            for line in self._lines(seen, name).values():
                for i, ((a, left), (b, right)) in enumerate(pairwise(line)):
                    middle = point_key(point_of(left) | {name: axis.at((a + b) / 2)})
                    if b - a > finest and middle not in seen:
                        # A neighbour much nearer than the gap is wide says little about it.
                        before = [(t, point) for t, point in line[:i] if a - t > (b - a) / 3]
                        after = [(t, point) for t, point in line[i + 2 :] if t - b > (b - a) / 3]
                        outer = before[-1:] + after[:1]
                        yield self._gap(seen, name, middle, a, b, [left, right], outer)

    def _gap(
        self,
        seen: Seen,
        axis: str,
        middle: str,
        a: float,
        b: float,
        ends: list[str],
        outer: list[tuple[float, str]],
    ) -> Gap:
        """Measure the gap from position a to b against the `outer` points on its line."""

        def peak(distance: float) -> float:
            """The narrowest peak sought: its half-width is a quarter of the first spacing."""
            return 1 / (1 + (4 * distance / self.spacing) ** 2)

        top = max(seen[point].mean for point in ends)
        if not outer:
            return Gap(axis, middle, ends, b - a, rise=0.0, noise=0.0, top=top, gain=0.0)
        distances = [abs(position - (a + b) / 2) for position, _ in outer]
        shares = [1 / d / sum(1 / other for other in distances) for d in distances]
        stencil = ends + [point for _, point in outer]
        weights = [0.5, 0.5, *(-s for s in shares)]
        rise = sum(w * seen[point].mean for w, point in zip(weights, stencil, strict=True))
        noise = hypot(*(w * seen[point].se for w, point in zip(weights, stencil, strict=True)))
        # A peak of height 1 in the middle of the gap would cause a rise of at_ends - at_outer.
        at_ends = peak((b - a) / 2)
        at_outer = sum(s * peak(d) for s, d in zip(shares, distances, strict=True))
        gain = (1 - at_ends) / (at_ends - at_outer)
        return Gap(axis, middle, stencil, b - a, rise, noise, top, gain)

    def _positions(self, keys: Seen | list[str]) -> np.ndarray:
        rows = [
            [axis.position(point_of(point)[name]) for name, axis in self.axes.items()]
            for point in keys
        ]
        return np.array(rows)

    def _choices(self, at: str) -> list[object]:
        return [value for name, value in point_of(at).items() if name not in self.axes]

    def _local_maxima(self, seen: Seen, leader: str) -> Iterator[str]:
        """The leader, and each point that stands out from its nearest neighbours."""
        yield leader
        for point, values in seen.items():
            peers = [
                peer
                for peer in seen
                if peer != point and self._choices(peer) == self._choices(point)
            ]
            if point == leader or not peers:
                continue
            distances = np.linalg.norm(self._positions(peers) - self._positions([point]), axis=1)
            near = [seen[peers[i]] for i in distances.argsort(kind="stable")[: 2 * len(self.axes)]]
            rise = values.mean - sum(other.mean for other in near) / len(near)
            noise = hypot(values.se, *(other.se / len(near) for other in near))
            highest = values.mean > max(other.mean for other in near)
            if (
                highest
                and rise > _MAXIMUM_ERRORS * noise
                and values.mean + 4 * rise > seen[leader].mean
            ):
                yield point

    def _needs_lines(self, seen: Seen, at: str, leader: str, slack: float) -> bool:
        """Whether a maximum clearly beats the centres near it; the leader must beat them all."""
        for centre in self.centres:
            near = np.abs(self._positions([at]) - self._positions([centre])).max() <= self.spacing
            noise = hypot(seen[at].se, seen[centre].se)
            clear = seen[at].mean - seen[centre].mean > max(2 * slack, _NEW_CENTRE_ERRORS * noise)
            neighbour = near and self._choices(at) == self._choices(centre)
            if not clear and (at == leader or neighbour):
                return False
        return True


@lru_cache(maxsize=2**16)
def _line_key(at: str, name: str) -> str:
    """The key of a point without one parameter, which all points on that line share."""
    return point_key({other: value for other, value in point_of(at).items() if other != name})
