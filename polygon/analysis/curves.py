"""Scores against sample size, and the sizes at which two methods change places."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import exp, log
from typing import TypeAlias

from ..errors import InputError
from ..records import Crossing, Curve, Estimate, Findings, Score
from ..results_store.grouping import group_by
from ..results_store.scores import spelt_alike
from ..results_store.store import Location
from ..specs import Specs, parse, spell
from .scores import leaderboard
from .version_labels import label_all_versions

_BySize: TypeAlias = dict[int, Estimate]  # One method's scores, at rising n.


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
    board = leaderboard(store, units=units, methods=methods, kind=kind, run=run, version=version)
    found = learning_curves(board.records)
    if not found:
        raise InputError("no method has scores at two sizes; run with --sizes 20,50,100")
    return Findings(found, board.notes)


def learning_curves(scores: Sequence[Score]) -> list[Curve]:
    """A curve for each method on each unit that it has been scored on at two sizes or more.

    A curve never joins versions: of the method, the unit or the base level.
    """
    unsized = spelt_alike(_without_n_in_unit(score) for score in scores if score.is_rankable)
    units = group_by(label_all_versions(unsized), lambda s: (s.unit, s.unit_version, s.base_level))
    return [curve for of_unit in units.values() for curve in _curves_of_unit(of_unit)]


def _without_n_in_unit(score: Score) -> Score:
    name, changes = parse(score.unit)
    changes.pop("n", None)
    settings = score.unit_settings | {"n": None}
    return replace(score, unit=spell(name, changes), unit_settings=settings)


def _curves_of_unit(scores: list[Score]) -> Iterator[Curve]:
    methods: dict[str, _BySize] = {}
    for score in sorted(scores, key=lambda score: (score.method, score.n)):
        methods.setdefault(score.method, {})[score.n] = score.estimate
    for method, own in methods.items():
        if len(own) < 2:
            continue
        crossings: list[Crossing] = []
        for rival, theirs in methods.items():
            crossings += _crossings(own, theirs, rival)
        yield Curve(
            unit=scores[0].unit,
            base_level=scores[0].base_level,
            loss=scores[0].loss,
            loss_title=scores[0].loss_title,
            method=method,
            n=list(own),
            score=[estimate.value for estimate in own.values()],
            lower=[estimate.lower for estimate in own.values()],
            upper=[estimate.upper for estimate in own.values()],
            crossings=crossings,
        )


def _crossings(own: _BySize, theirs: _BySize, rival: str) -> Iterator[Crossing]:
    """Where a method goes from clearly worse than a rival to clearly better, by the intervals."""
    sizes = [n for n in own if n in theirs]
    worse = {n for n in sizes if own[n].lower > theirs[n].upper}
    better = {n for n in sizes if own[n].upper < theirs[n].lower}
    for after, before in pairwise(sorted(worse | better)):
        if after in worse and before in better:
            differences = {n: own[n].value - theirs[n].value for n in sizes if after <= n <= before}
            yield Crossing(overtakes=rival, n=_first_zero(differences), after=after, before=before)


def _first_zero(differences: dict[int, float]) -> int:
    """The n at which a difference that starts positive reaches 0, interpolated in log n."""
    low, high = next((low, high) for low, high in pairwise(differences) if differences[high] <= 0)
    share = differences[low] / (differences[low] - differences[high])
    return round(low * exp(share * log(high / low)))
