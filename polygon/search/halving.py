"""Looking between the points of a grid with one axis, by halving the gaps beside its bumps.

This assumes no shape, so it finds kinks and jumps as well as smooth peaks.
"""

from itertools import pairwise

from ..tasks.space import GRID
from .bumps import FINEST, FIRST_COUNT, HIDDEN, NEGLIGIBLE, Bump, bumps_at, largest_counts
from .cube import Cube
from .ledger import Ledger
from .source import Steps

_SPACING = 0.5 / (GRID - 1)  # Of the grid's points and the middles between them.
_FINE_NOISE = 0.75  # In half-widths: the standard error to which a likely top is measured.


class Halving:
    """Has the ledger keep those of its probes that may be the worst point."""

    def __init__(self, ledger: Ledger, cube: Cube) -> None:
        self._ledger = ledger
        self._cube = cube
        self._leaders: set[str] = set()

    def survey(self, grid: list[str]) -> Steps[None]:
        gaps = [gap for line in self._cube.groups(grid) for gap in pairwise(line)]
        middles = [self._middle(*gap) for gap in gaps]
        yield from self._ledger.draw(dict.fromkeys(grid + middles, FIRST_COUNT))
        yield from self._refine()

    def has_explored(self, leader: str) -> bool:
        return leader in self._leaders

    def explore(self, leader: str) -> Steps[None]:
        self._leaders.add(leader)
        yield from self._refine()

    def _refine(self) -> Steps[None]:
        ledger = self._ledger
        while bumps := self._bumps():
            level = max(bump.mean for bump in bumps)
            half_width = ledger.goal.half_width(level)
            negligible = NEGLIGIBLE * half_width
            tops = [bump for bump in bumps if self._may_be_top(bump, level - negligible)]
            requests = [bump.counts_to_show(level, half_width) for bump in bumps]
            for bump in tops:
                finer = {} if bump.is_real else bump.counts_for(_FINE_NOISE * half_width)
                may_gain = self._highest_possible(bump, bump.rise) > level + negligible
                if finer:
                    requests.append(finer)
                elif bump.is_suggestive and may_gain:
                    requests.append(dict.fromkeys(self._halves(bump), FIRST_COUNT))
            wanted = largest_counts(requests)
            if not ledger.cost(wanted):
                self._keep_best(tops, bumps, negligible)
                return
            yield from ledger.draw(wanted)

    def _bumps(self) -> list[Bump]:
        """Each point that has been tried, beside the nearest on either side."""
        neighbours = {}
        for points in self._cube.groups(self._ledger.tried):
            line = sorted(points, key=self._place)
            for index, point in enumerate(line):
                beside = line[max(index - 1, 0) : index] + line[index + 1 : index + 2]
                if beside:
                    neighbours[point] = beside
        return bumps_at(self._ledger, neighbours)

    def _may_be_top(self, bump: Bump, to_beat: float) -> bool:
        """Whether it is a leader's, or there is some sign of a peak that could be the highest."""
        if bump.points[0] in self._leaders:
            return True
        is_followed = bump.is_highest and min(self._gaps(bump)) < 0.9 * _SPACING
        could_matter = self._highest_possible(bump, bump.rise + bump.noise) > to_beat
        return (bump.is_suggestive or is_followed) and could_matter

    def _highest_possible(self, bump: Bump, rise: float) -> float:
        """The top of a peak beside a point with this rise. Narrower gaps can hide less."""
        share = min(max(self._gaps(bump)) / _SPACING, 1)
        return bump.mean + rise * max(HIDDEN * share**2, 1)

    def _halves(self, bump: Bump) -> list[str]:
        point, *beside = bump.points
        gaps = zip(beside, self._gaps(bump), strict=True)
        return [self._middle(point, other) for other, gap in gaps if gap > FINEST]

    def _keep_best(self, tops: list[Bump], bumps: list[Bump], negligible: float) -> None:
        """Keep the highest point by each top, if it may gain on all that are kept already."""
        by_point = {bump.points[0]: bump for bump in bumps}
        candidates = [by_point[self._highest(top)] for top in tops]
        for bump in sorted(candidates, key=lambda bump: -bump.mean):
            to_beat = max(by_point[point].mean for point in self._ledger.seen if point in by_point)
            if bump.mean + bump.se > to_beat + negligible:
                self._ledger.keep(bump.points[:1])

    def _highest(self, bump: Bump) -> str:
        return bump.points[int(self._ledger.paired(bump.points).mean(1).argmax())]

    def _place(self, point: str) -> float:
        return float(self._cube.position(point).sum())  # There is one axis, or none.

    def _gaps(self, bump: Bump) -> list[float]:
        point, *beside = bump.points
        return [abs(self._place(other) - self._place(point)) for other in beside]

    def _middle(self, one: str, other: str) -> str:
        return self._cube.moved(one, self._cube.positions([one, other]).mean(0))
