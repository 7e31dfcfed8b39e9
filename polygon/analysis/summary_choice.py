"""Which stored scores a summary is made of, and which of them share a table."""

import shlex
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from math import inf
from typing import Any

from .. import defaults
from ..errors import InputError
from ..records import Json, Score
from ..results_store.grouping import group_by
from ..results_store.history import recency
from ..specs import Specs, as_list, parse, spell
from .filters import of_methods, of_units
from .profiles import sound_history, value_order
from .ranking import score_to_show
from .replicates import EXCESS, stored_metrics

_MOST_COMMANDS = 3


@dataclass(frozen=True)
class Entry:
    """One method on one unit: the score that stands for it, and those that hold the metric."""

    shown: Score
    scores: list[Score]  # The latest last.
    unmeasured: bool  # Whether it has results, but none with the metric.


def of_units_or_slices(scores: Sequence[Score], specs: Specs) -> list[Score]:
    """As `of_units`. A SPEC that pins a parameter, and was not run so, picks from a whole grid."""
    chosen: dict[int, Score] = {}
    slices = []
    for spec in as_list(specs):
        try:
            chosen |= {id(score): score for score in of_units(scores, spec)}
        except InputError:
            name, changes = parse(spec)
            cut = [_slice(score, changes) for score in scores if score.unit_name == name]
            if not any(score and score.profile for score in cut):
                raise
            slices += [score for score in cut if score]
    return [*chosen.values(), *slices] if specs else list(scores)


def _slice(score: Score, changes: Json) -> Score | None:
    """The score with just the points that have these values, as if they had been pinned."""

    def holds(params: Json) -> bool:
        return changes.items() <= (score.unit_settings | params).items()

    points = [point for point in score.profile if holds(point.params)]
    stopped_there = score.failure and not score.profile and holds(score.failure.params)
    if not (points or stopped_there):
        return None
    details = dict(score.details)
    if "grid" in details:
        details["grid"] = sum(holds(point.params) for point in score.profile[: details["grid"]])
    return replace(
        score,
        unit=spell(score.unit_name, parse(score.unit)[1] | changes),
        unit_settings=score.unit_settings | changes,
        profile=points,
        details=details,
        failure=score.failure if score.failure and holds(score.failure.params) else None,
    )


def rival_named(scores: Sequence[Score], spec: str) -> list[Score]:
    """The scores of the one method that a SPEC names."""
    found = of_methods(scores, spec)
    exact = [score for score in found if parse(score.method) == parse(spec)]
    names = sorted({score.method for score in exact or found})
    if len(names) > 1:
        raise InputError(f"--against {spec} fits {', '.join(names)}; name one of them")
    return exact or found


def tables_of(scores: Sequence[Score], metric: str) -> list[list[list[Entry]]]:
    """For each table its units, and for each unit its entries.

    Variants of one unit share a table if they differ only in settings, such as n, that can be
    written beside the parameters. Only the excess depends on the base level.
    """

    def family(score: Score) -> Hashable:
        base = (score.base_level, score.base_version) if metric == EXCESS else ()
        return score.unit_name, score.unit_version, score.loss_title, base

    tables: list[list[list[Entry]]] = []
    for related in group_by(sorted(scores, key=recency), family).values():
        column = _latest_column(related, metric)
        units = [
            [_entry(own, metric, column) for own in group_by(of_unit, _method).values()]
            for of_unit in group_by(related, lambda score: score.unit).values()
        ]
        units.sort(key=lambda entries: _settings_order(entries[0].shown.unit_settings))
        tables += group_by(units, _free_parameters).values()
    return sorted(tables, key=lambda units: units[0][0].shown.unit_name)


def _method(score: Score) -> str:
    return score.method


def _latest_column(scores: Sequence[Score], metric: str) -> str | None:
    """Where the metric was last stored. An edited metric has a new column, and is not mixed.

    A metric that was asked for comes before the unit's own loss, which may have its name.
    """
    asked = [score for score in scores if metric in score.details.get("metrics", {})]
    columns = (stored_metrics(score).get(metric) for score in reversed(asked or scores))
    return next(filter(None, columns), None)


def _entry(scores: list[Score], metric: str, column: str | None) -> Entry:
    finished = [score for score in scores if score.status != "incomplete"]
    measured = [s for s in finished if column and stored_metrics(s).get(metric) == column]
    shown = score_to_show(scores)
    return Entry(
        shown=shown,
        scores=sound_history(measured) if measured else [],
        unmeasured=not measured and any(score.profile for score in finished),
    )


def _free_parameters(entries: list[Entry]) -> frozenset[str]:
    for entry in entries:
        score = entry.shown
        params = [point.params for point in score.profile[:1]]
        if score.failure:
            params.append(score.failure.params)
        if params:
            return frozenset(params[0].keys() - score.unit_settings.keys())
    return frozenset()


def _settings_order(settings: Json) -> list[Any]:
    return [(name, value_order(value)) for name, value in settings.items()]


def method_order(scores: Sequence[Score], specs: Specs) -> list[str]:
    """The methods in the order of the SPECs given, and otherwise by name and rising settings."""
    position: dict[str, int] = {}
    for index, spec in enumerate(as_list(specs)):
        name, changes = parse(spec)
        for score in scores:
            fits = score.method_name == name and changes.items() <= score.method_settings.items()
            if score.method == spell(name, changes) or (fits and score.method not in position):
                position[score.method] = index

    def order(score: Score) -> tuple[Any, ...]:
        place = position.get(score.method, inf)
        return place, score.method_name, _settings_order(score.method_settings)

    return list(dict.fromkeys(score.method for score in sorted(scores, key=order)))


def how_to_measure(metric: str, entries: Sequence[Entry], store: str) -> str:
    """Words that name the results which lack a metric, and the commands that would add it."""
    scores = [entry.shown for entry in entries]
    requests = group_by(scores, lambda score: (score.unit, score.seed, *_effort(score)))
    commands = [_command(metric, own, store) for own in requests.values()]
    text = "; ".join(f"`{command}`" for command in commands[:_MOST_COMMANDS])
    if len(commands) > _MOST_COMMANDS:
        text += f" and {len(commands) - _MOST_COMMANDS} more like these"
    methods = ", ".join(dict.fromkeys(score.method for score in scores))
    units = ", ".join(dict.fromkeys(score.unit_name for score in scores))
    return (
        f"{metric} was not measured for {methods} on {units}. To measure it, run {text}, "
        "with --load for any code of your own"
    )


def _effort(score: Score) -> tuple[str, str]:
    if score.precision:
        return "--precision", str(score.precision)
    return "--replicates", str(max((point.replicates for point in score.profile), default=100))


def _command(metric: str, scores: list[Score], store: str) -> str:
    first = scores[0]
    words = ["polygon", "run", "--unit", first.unit]
    for score in scores:
        words += ["--method", score.method]
    words += ["--metric", metric, *_effort(first)]
    if first.seed != defaults.SEED:
        words += ["--seed", str(first.seed)]
    if store != defaults.STORE:
        words += ["--store", store]
    return shlex.join(words)


def never_measured(metric: str, entries: Sequence[Entry], store: str) -> InputError:
    stored = sorted({name for entry in entries for name in stored_metrics(entry.shown)})
    if near := get_close_matches(metric, stored, 1, cutoff=0.75):
        return InputError(f"{metric} was not measured; did you mean {near[0]!r}?")
    return InputError(f"{how_to_measure(metric, entries, store)}. There are {', '.join(stored)}")
