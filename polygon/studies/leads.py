"""A method's lead over the best of its rivals, in the form that a search takes.

Several families are searched as one: each point names its own under the key `FAMILY`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import TypeAlias

import numpy as np

from ..engine.job import Need, ReplicateFailed
from ..engine.series import Series
from ..measures.measure import Columns
from ..records import Failure
from ..results_store.grouping import group_by
from ..search.bounds import Values
from ..search.evolution import Shortcut
from ..search.margins import differences
from ..search.source import Steps, point_key, point_of
from ..tasks.arrays import Array

FAMILY = ":family"  # No parameter can have this name.
_CLOSEST = 3  # Of many rivals, those that are fitted in every generation.
_ALL_EVERY = 5  # Generations, after which all rivals are fitted again.

Measured: TypeAlias = dict[int, Columns]  # By the method's number: 0, and then the rivals.


@dataclass
class Fits:
    """Gets the fits of the method and its rivals, counts them, and notes where one fails."""

    spent: int = 0
    tried: set[str] = field(default_factory=set)  # The points.
    failures: dict[str, Failure] = field(default_factory=dict)  # The first at each point.

    def measure(
        self, wanted: Mapping[str, range], series: Mapping[str, Mapping[int, Series]]
    ) -> Steps[dict[str, Measured]]:
        """The columns of each point's series, but for the points at which some method fails."""
        needs = {
            point: [_need(one, point, span) for one in series[point].values()]
            for point, span in wanted.items()
        }
        self.tried.update(wanted)
        self.spent += sum(len(wanted[point]) * len(own) for point, own in needs.items())
        try:
            received = yield _joined(needs)
        except ReplicateFailed as failed:
            _require_final(failed)
            needs = yield from self._without_failures(needs)
            received = yield _joined(needs)
        columns = iter(received)
        return {point: {number: next(columns) for number in series[point]} for point in needs}

    def _without_failures(self, needs: dict[str, list[Need]]) -> Steps[dict[str, list[Need]]]:
        """Try every replicate, so that which failures are seen does not depend on their timing."""
        tried = iter((yield [need._replace(may_fail=True) for need in _joined(needs)]))
        sound = {}
        for point, own in needs.items():
            failing = [need for need in own if next(tried)["failed"].any()]
            if not failing:
                sound[point] = own
                continue
            try:
                yield failing[:1]
            except ReplicateFailed as failed:
                _require_final(failed)
                self.failures.setdefault(point, failed.failure)
        return sound


def _need(series: Series, point: str, span: range) -> Need:
    """No point is visited again in the next round, so nothing is to be computed ahead."""
    params = {name: value for name, value in point_of(point).items() if name != FAMILY}
    return Need(series, point_key(params), span.stop, first=span.start, likely=span.stop)


def _joined(needs: Mapping[str, list[Need]]) -> list[Need]:
    return [need for own in needs.values() for need in own]


def _require_final(failed: ReplicateFailed) -> None:
    """A limit on time or memory ends the search, as another machine would not have met it."""
    if not failed.failure.is_final:
        raise failed


def family_of(point: str) -> int:
    return int(point_of(point)[FAMILY])


@dataclass
class Leads:
    """A source of the best rival's risk less the method's, or with `sign` -1 the reverse.

    `series` holds for each family the method's excess risk, and then each rival's.
    """

    series: Sequence[Sequence[Series]]
    sign: int
    scale: float
    fits: Fits
    _closest: dict[int, list[int]] = field(default_factory=dict)  # For each family.
    _generations: int = 0

    def __call__(self, wanted: Mapping[str, range]) -> Steps[dict[str, Values]]:
        excesses = yield from self._excesses(wanted, {})
        return {point: self._lead(own) for point, own in excesses.items()}

    def shortcut(self) -> Shortcut:
        """The source for generations, which leaves most rivals out where there are many."""
        methods = len(self.series[0])
        if methods <= _CLOSEST + 2:
            return Shortcut(self, 1.0)
        fits = methods + (_ALL_EVERY - 1) * (1 + _CLOSEST)
        return Shortcut(self._against_closest, fits / (_ALL_EVERY * methods))

    def _against_closest(self, wanted: Mapping[str, range]) -> Steps[dict[str, Values]]:
        if self._generations % _ALL_EVERY == 0:
            self._closest = {}
        self._generations += 1
        excesses = yield from self._excesses(wanted, self._closest)
        leads = {point: self._lead(own) for point, own in excesses.items()}
        for family, points in group_by(excesses, family_of).items():
            if family not in self._closest:
                points.sort(key=lambda point: -leads[point].mean)
                better_half = points[: len(points) // 2 + 1]
                self._closest[family] = _best_rivals([excesses[point] for point in better_half])
        return leads

    def _excesses(
        self, wanted: Mapping[str, range], rivals: Mapping[int, list[int]]
    ) -> Steps[dict[str, dict[int, Array]]]:
        """Of the method, and of the `rivals` of each family that has any named, or else of all."""
        chosen = []
        for family, series in enumerate(self.series):
            numbers = [0, *rivals[family]] if family in rivals else range(len(series))
            chosen.append({number: series[number] for number in numbers})
        measured = yield from self.fits.measure(
            wanted, {point: chosen[family_of(point)] for point in wanted}
        )
        return {
            point: {number: columns["excess"] for number, columns in own.items()}
            for point, own in measured.items()
        }

    def _lead(self, excesses: Mapping[int, Array]) -> Values:
        best = min((values for number, values in excesses.items() if number), key=np.mean)
        return Values(self.sign * differences(best, excesses[0], self.scale), -inf, inf, self.scale)


def _best_rivals(excesses: Sequence[Mapping[int, Array]]) -> list[int]:
    """The numbers of the rivals whose risks over some points are least."""
    rivals = [number for number in excesses[0] if number]
    rivals.sort(key=lambda number: sum(own[number].mean() for own in excesses))
    return rivals[:_CLOSEST]
