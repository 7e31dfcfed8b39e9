"""Summaries: a metric's mean and standard error for each method at each distribution."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError
from ..records import Better, Findings, Score, SummaryRow, SummaryTable
from ..results_store.scores import read_scores
from ..results_store.store import Location, Store
from ..specs import Specs, as_list
from .filters import of_methods, select
from .metric_versions import without_outdated_metrics
from .pooling import COUNTED, Pooled, grid_of, pool, with_stopping_failure
from .profiles import value_order
from .replicates import Replicates, direction, stored_metrics
from .summary_cells import Measured, average_cell, best_and_ties, difference_cell, mean_cell
from .summary_choice import (
    Entry,
    how_to_measure,
    method_order,
    never_measured,
    of_units_or_slices,
    rival_named,
    tables_of,
)
from .version_labels import label_versions

_Points = dict[str, Pooled]  # By the point's key.


def summary(
    store: Location,
    *,
    metrics: Specs,
    units: Specs = None,
    methods: Specs = None,
    against: str | None = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Findings[SummaryTable]:
    """A table for each metric on each unit. The filters are those of `leaderboard`."""
    names = list(dict.fromkeys(as_list(metrics)))
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError("name a metric, such as 'risk', 'excess' or 'auc'")
    opened = Store(store)
    stored = read_scores(opened)
    if run is None:
        stored = without_outdated_metrics(stored)
    selected = select(stored, "score", kind=kind, run=run, version=version)
    scores, rival = _chosen(of_units_or_slices(selected.records, units), methods, against)
    found = summarise(opened, scores, names, method_order(scores, methods), rival)
    return Findings(found.records, [*selected.notes, *found.notes])


def summarise(
    store: Store, scores: list[Score], names: list[str], order: list[str], rival: str | None = None
) -> Findings[SummaryTable]:
    """The tables of some metrics, from scores that have been chosen. `order` is of the methods."""
    notes = []
    planned = []
    for metric in names:
        tables = tables_of(scores, metric)
        notes += _notes(metric, tables, rival, store.url)
        planned += [(metric, table) for table in tables]
    used = [s for _, table in planned for unit in table for entry in unit for s in entry.scores]
    replicates = Replicates(store, used, [*names, *COUNTED])
    found = [_table(replicates, metric, table, order, rival) for metric, table in planned]
    return Findings([table for table in found if table.rows], list(dict.fromkeys(notes)))


def _chosen(
    scores: list[Score], methods: Specs, against: str | None
) -> tuple[list[Score], str | None]:
    """The scores of the methods and of their rival, and the rival's name among them."""
    rivals = {id(score) for score in rival_named(scores, against)} if against else set()
    wanted = rivals | {id(score) for score in of_methods(scores, methods)}
    kept = [score for score in scores if id(score) in wanted]
    labelled = label_versions(kept)
    if not against:
        return labelled, None
    names = {new.method for old, new in zip(kept, labelled, strict=True) if id(old) in rivals}
    if len(names) > 1:
        raise InputError(f"{against} has several versions here; choose one with --version")
    if len(kept) == len(rivals):
        raise InputError(f"there is no other method to set against {against}")
    return labelled, names.pop()


def _notes(
    metric: str, tables: list[list[list[Entry]]], rival: str | None, store: str
) -> list[str]:
    """What the tables of a metric leave out, and why."""
    units = [unit for table in tables for unit in table]
    entries = [entry for unit in units for entry in unit]
    unmeasured = [entry for entry in entries if entry.unmeasured]
    if unmeasured and not any(entry.scores for entry in entries):
        raise never_measured(metric, unmeasured, store)
    notes = []
    if unmeasured:
        notes.append(f"{how_to_measure(metric, unmeasured, store)}.")
    for entry in entries:
        if entry.shown.status == "incomplete":
            notes.append(f"Not shown: {entry.shown.method} on {entry.shown.unit} is unfinished.")
    for unit in units:
        if rival and all(entry.shown.method != rival for entry in unit):
            notes.append(f"Not shown: {unit[0].shown.unit}, on which {rival} was not run.")
    return notes


def _table(
    replicates: Replicates,
    metric: str,
    units: list[list[Entry]],
    order: list[str],
    rival: str | None,
) -> SummaryTable:
    # A method that failed before it had any result is shown, but only beside some that have.
    units = [
        [entry for entry in unit if entry.scores or (entry.shown.failure and not entry.unmeasured)]
        for unit in units
    ]
    entries = [entry for unit in units for entry in unit]
    measured = [score for entry in entries for score in entry.scores]
    better = direction(measured[-1], metric) if measured else None
    rows = []
    for unit in filter(None, units):
        rows += _rows(replicates, metric, unit, better, rival)
    return SummaryTable(
        metric=metric,
        column=stored_metrics(measured[-1])[metric] if measured else "",
        against=rival,
        better=better,
        methods=[name for name in order if any(name in row.cells for row in rows)],
        rows=rows,
        shown=[entry.shown for entry in entries],
        latest=[entry.scores[-1] for entry in entries if entry.scores],
        seeds=sorted({score.seed for score in measured}),
        searched=any(score.precision for score in measured),
    )


def _rows(
    replicates: Replicates, metric: str, entries: list[Entry], better: Better, rival: str | None
) -> list[SummaryRow]:
    """A row for each distribution of one unit, and one for the average over its grid."""
    methods = {
        entry.shown.method: with_stopping_failure(
            pool(replicates, entry.scores, metric), entry.shown
        )
        for entry in entries
    }
    if rival and (rival not in methods or len(methods) == 1):
        return []
    params = {key: point.params for points in methods.values() for key, point in points.items()}
    keys = sorted(params, key=lambda key: [value_order(value) for value in params[key].values()])
    grid = grid_of([score for entry in entries for score in entry.scores])
    cells = {key: _cells(methods, key, better, rival) for key in keys}
    # Off the grid, a method that was not evaluated might be the best.
    contenders = {entry.shown.method for entry in entries if not entry.shown.failure}

    def row(key: str | None, found: dict[str, Measured], at: Sequence[str]) -> SummaryRow:
        best = set()
        if not rival and len(methods) > 1 and contenders <= found.keys():
            samples = {name: [methods[name][k] for k in at] for name in found if found[name].mean}
            best = best_and_ties(found, samples, better)
        return SummaryRow(
            unit=entries[0].shown.unit,
            settings=entries[0].shown.unit_settings,
            params=params[key] if key else None,
            on_grid=None if grid is None else key is None or key in grid,
            cells={name: replace(one.cell, best=name in best) for name, one in found.items()},
        )

    rows = [row(key, cells[key], [key]) for key in keys if cells[key]]
    if grid and len(grid) > 1:
        on_grid = [key for key in keys if key in grid]
        names = [name for name in methods if name != rival]
        averages = {name: average_cell([cells[k].get(name) for k in on_grid]) for name in names}
        rows.append(row(None, averages, on_grid))
    return rows


def _cells(
    methods: dict[str, _Points], key: str, better: Better, rival: str | None
) -> dict[str, Measured]:
    """The cell of each method that was evaluated at a point."""
    points = {name: own[key] for name, own in methods.items() if key in own}
    if rival is None:
        return {name: mean_cell(point) for name, point in points.items()}
    theirs = points.pop(rival, None)
    if theirs is None:
        return {}
    return {name: difference_cell(point, theirs, better) for name, point in points.items()}
