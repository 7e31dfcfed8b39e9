"""Profiles: F, b and F - b at each distribution of a unit."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..records import Findings, ProfileRow, Score
from ..results_store.grouping import group_by
from ..results_store.scores import board_key, entry_of, read_scores, unmended
from ..results_store.store import Location, Store
from ..specs import Specs, as_list, parse
from .filters import of_methods, select
from .ranking import of_shown_build, score_to_show


def profile(
    store: Location,
    *,
    unit: Specs,
    methods: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Findings[Score]:
    """Each method's score on the units, with every distribution evaluated in its `profile`."""
    specs = as_list(unit)
    stored = read_scores(Store(store))
    selected = select(stored, "score", units=specs, kind=kind, run=run, version=version)
    scores = of_methods(_prefer_exact_units(selected.records, specs), methods)
    return Findings(with_merged_profiles(scores), selected.notes)


def _prefer_exact_units(scores: list[Score], specs: list[str]) -> list[Score]:
    """Leave out a unit's variants, such as `model-b:n=20`, if it has been run just as named."""
    named = [parse(spec) for spec in specs]
    exact = {score.unit for score in scores if parse(score.unit) in named}
    run_as_named = {score.unit_name for score in scores if score.unit in exact}
    return [s for s in scores if s.unit in exact or s.unit_name not in run_as_named]


def with_merged_profiles(scores: Iterable[Score]) -> list[Score]:
    """Each entry's score, with each point as seen by the run that spent most replicates on it."""
    merged = []
    for entry in group_by(scores, entry_of).values():
        points = [point for score in sound_history(entry) for point in score.profile]
        points.sort(key=lambda point: point.replicates)
        most_sampled = {json.dumps(point.params): point for point in points}
        merged.append(replace(score_to_show(entry), profile=list(most_sampled.values())))
    return merged


def sound_history(entry: Sequence[Score]) -> list[Score]:
    """An entry's scores of the build that is shown, the latest last, without mended failures."""
    return unmended(of_shown_build(entry))[::-1]


def profile_rows(scores: Iterable[Score]) -> list[ProfileRow]:
    """A row for each point of each score, ordered by board, distribution and method."""
    rows = [ProfileRow(score, point) for score in scores for point in score.profile]
    return sorted(rows, key=_profile_order)


def _profile_order(row: ProfileRow) -> tuple[Any, ...]:
    params = [value_order(value) for value in row.point.params.values()]
    return board_key(row.score), params, row.score.method


def value_order(value: Any) -> tuple[bool, Any]:
    """A sort key with numbers first. One parameter may take both numbers and words."""
    return (False, value) if isinstance(value, int | float) else (True, str(value))
