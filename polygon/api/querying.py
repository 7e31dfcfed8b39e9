"""The functions that read a store."""

from pathlib import Path
from typing import Any

from .. import defaults
from ..analysis import curves as curve_analysis
from ..analysis import profiles, scores, verdicts
from ..analysis import status as status_analysis
from ..analysis import summary as summary_analysis
from ..errors import public
from ..output.results import Curves, Leaderboard, Overall, Profile, Results, Status, Summary
from ..specs import Specs
from .parameters import Location, documented


@public
@documented
def leaderboard(
    store: Location = defaults.STORE,
    *,
    units: Specs = None,
    methods: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Leaderboard:
    """The stored scores, ranked within each unit. Ranks are among all methods, shown or not."""
    found = scores.leaderboard(store, units=units, **_filters(locals()))
    return Leaderboard(found.records, found.notes)


@public
@documented
def profile(
    store: Location = defaults.STORE,
    *,
    unit: Specs,
    methods: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Profile:
    """F, b and F - b at each distribution of a unit that has been evaluated, for each method.

    Args:
        unit: A unit's SPEC, or a list of them.
    """
    found = profiles.profile(store, unit=unit, **_filters(locals()))
    return Profile(found.records, found.notes)


@public
@documented
def summary(
    store: Location = defaults.STORE,
    *,
    metric: Specs = "risk",
    units: Specs = None,
    methods: Specs = None,
    against: str | None = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Summary:
    """A metric's mean and Monte Carlo standard error, for each method at each distribution.

    Args:
        metric: 'risk', 'excess', 'training-error' or a metric that was measured, or a list of them.
        against: A method's SPEC. The others are then shown as paired differences from it.
    """
    filters = _filters(locals())
    found = summary_analysis.summary(store, metrics=metric, units=units, against=against, **filters)
    return Summary(found.records, found.notes)


@public
@documented
def overall(
    store: Location = defaults.STORE,
    *,
    tolerance: float = defaults.TOLERANCE,
    units: Specs = None,
    methods: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Overall:
    """Each method's gaps to the best on every unit of its kind, and a verdict."""
    found = verdicts.overall(store, tolerance=tolerance, units=units, **_filters(locals()))
    return Overall(found.records, found.notes)


@public
@documented
def curves(
    store: Location = defaults.STORE,
    *,
    units: Specs = None,
    methods: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Curves:
    """Scores against the sample size, and where methods cross."""
    found = curve_analysis.curves(store, units=units, **_filters(locals()))
    return Curves(found.records, found.notes)


@public
@documented
def status(store: Location = defaults.STORE) -> Status:
    """Each run: how many of its results are finished or failed, and the replicates it stored."""
    found = status_analysis.status(store)
    return Status(found.records, found.notes)


@public
@documented
def sql(query: str, store: Location = defaults.STORE) -> Results:
    """Query a store in DuckDB's SQL.

    Args:
        query: One SELECT over the views leaderboard, profiles, studies, scores, replicates, runs.
    """
    from ..analysis import sql as sql_analysis  # Late, as it loads DuckDB.

    table = sql_analysis.sql(query, store)
    return Results(table.to_pylist(), columns=table.column_names)


@public
@documented
def report(
    store: Location = defaults.STORE,
    *,
    output: Location = defaults.REPORT,
    tolerance: float = defaults.TOLERANCE,
    units: Specs = None,
    methods: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Path:
    """Write a store's results as one HTML page that needs nothing else, and return its path.

    Args:
        output: The page's file.
    """
    from ..output.report import write_report  # Late, as it loads matplotlib.

    filters = _filters(locals())
    return write_report(store, output=output, tolerance=tolerance, units=units, **filters)


def _filters(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: arguments[name] for name in ("methods", "kind", "run", "version")}
