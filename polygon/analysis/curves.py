"""Scores against sample size, and the sizes at which two methods change places."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import combinations, pairwise
from math import exp, log
from typing import TypeAlias

import numpy as np

from ..errors import InputError
from ..records import Crossing, Curve, Findings, Score
from ..results_store.grouping import group_by
from ..results_store.scores import read_scores, spelt_alike
from ..results_store.store import Location, Store
from ..search.means import Mean, has_higher_peak
from ..search.source import point_key
from ..search.supremum import ALPHA
from ..specs import Specs, parse, spell
from ..tasks.arrays import Array
from .filters import of_methods, select
from .ranking import one_per_entry, ranked
from .replicates import EXCESS, MissingReplicates, PointValues, Replicates, read_values
from .version_labels import label_all_versions

_Reader: TypeAlias = Callable[[], Replicates]


@dataclass
class _AtSize:
    """A method's score at one size. Its replicates are read only if a comparison needs them."""

    score: Score
    replicates: _Reader

    @cached_property
    def _means(self) -> dict[str, Mean]:
        return {
            point_key(point.params): Mean(point.excess, point.se, point.replicates - 1)
            for point in self.score.profile
            if point.excess is not None and point.se is not None
        }

    @cached_property
    def _excesses(self) -> dict[str, PointValues]:
        try:
            return read_values(self.replicates(), self.score, EXCESS)
        except MissingReplicates:  # The scores can still be compared, only without pairing.
            return {}

    def is_above(self, other: "_AtSize") -> bool:
        """Whether its score's interval lies wholly above the other's."""
        return self.score.estimate.lower > other.score.estimate.upper

    def is_worse_than(self, other: "_AtSize", alpha: float) -> bool:
        """Whether the intervals, or else Monte Carlo standard errors, show its score higher."""

        def differences(point: str) -> Array:
            own = self._excesses.get(point)
            theirs = other._excesses.get(point)
            if own is None or theirs is None or self.score.seed != other.score.seed:
                return np.zeros(0)
            shared = min(len(own.values), len(theirs.values))
            return np.asarray(own.values[:shared] - theirs.values[:shared])

        if self.is_above(other):
            return True
        if not (self._means and other._means):
            return False
        return has_higher_peak(self._means, other._means, differences, alpha)


_BySize: TypeAlias = dict[int, _AtSize]  # One method's scores, at rising n.


def curves(
    store: Location,
    *,
    units: Specs = None,
    methods: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Findings[Curve]:
    """The learning curves in a store. The filters are those of `leaderboard`."""
    opened = Store(store)
    stored = read_scores(opened)
    selected = select(stored, "score", units=units, kind=kind, run=run, version=version)
    board = ranked(one_per_entry(selected.records))
    found = learning_curves(opened, of_methods(board, methods))
    if not found:
        raise InputError("no method has scores at two sizes; run with --sizes 20,50,100")
    return Findings(found, selected.notes)


def learning_curves(store: Store, scores: Sequence[Score]) -> list[Curve]:
    """A curve for each method on each unit that it has been scored on at two sizes or more.

    A curve never joins versions: of the method, the unit or the base level.
    """
    unsized = spelt_alike(_without_n_in_unit(score) for score in scores if score.is_rankable)
    units = group_by(label_all_versions(unsized), lambda s: (s.unit, s.unit_version, s.base_level))
    found: list[Curve] = []
    for of_unit in units.values():
        found += _curves_of_unit(of_unit, cache(partial(Replicates, store, of_unit, [EXCESS])))
    return found


def _without_n_in_unit(score: Score) -> Score:
    name, changes = parse(score.unit)
    changes.pop("n", None)
    settings = score.unit_settings | {"n": None}
    return replace(score, unit=spell(name, changes), unit_settings=settings)


def _curves_of_unit(scores: list[Score], replicates: _Reader) -> Iterator[Curve]:
    methods: dict[str, _BySize] = {}
    for score in sorted(scores, key=lambda score: (score.method, score.n)):
        methods.setdefault(score.method, {})[score.n] = _AtSize(score, replicates)
    for method, own in methods.items():
        if len(own) < 2:
            continue
        crossings: list[Crossing] = []
        for rival, theirs in methods.items():
            crossings += _crossings(own, theirs, rival)
        estimates = [at.score.estimate for at in own.values()]
        yield Curve(
            unit=scores[0].unit,
            base_level=scores[0].base_level,
            loss=scores[0].loss,
            loss_title=scores[0].loss_title,
            method=method,
            n=list(own),
            score=[estimate.value for estimate in estimates],
            lower=[estimate.lower for estimate in estimates],
            upper=[estimate.upper for estimate in estimates],
            crossings=crossings,
        )


def _crossings(own: _BySize, theirs: _BySize, rival: str) -> Iterator[Crossing]:
    """Where a method goes from clearly worse than a rival to clearly better."""
    sizes = [n for n in own if n in theirs]
    gaps = {n: own[n].score.estimate.value - theirs[n].score.estimate.value for n in sizes}
    if not any(gaps[low] > 0 > gaps[high] for low, high in combinations(sizes, 2)):
        return
    alpha = ALPHA / len(sizes)
    worse = {n for n in sizes if gaps[n] > 0 and own[n].is_worse_than(theirs[n], alpha)}
    better = {n for n in sizes if gaps[n] < 0 and theirs[n].is_worse_than(own[n], alpha)}
    for after, before in pairwise(sorted(worse | better)):
        if after in worse and before in better:
            yield Crossing(
                overtakes=rival,
                n=_first_zero({n: gaps[n] for n in sizes if after <= n <= before}),
                after=after,
                before=before,
                guarded=own[after].is_above(theirs[after]) and theirs[before].is_above(own[before]),
            )


def _first_zero(differences: dict[int, float]) -> int:
    """The n at which a difference that starts positive reaches 0, interpolated in log n."""
    low, high = next((low, high) for low, high in pairwise(differences) if differences[high] <= 0)
    share = differences[low] / (differences[low] - differences[high])
    return round(low * exp(share * log(high / low)))
