"""What each section of the report shows, worked out from a store's rows."""

from collections.abc import Sequence
from textwrap import shorten
from typing import Any

from ..results_store.queries import BOARD, grouped, is_ranked, profile_rows, ranked, resolve
from ..results_store.store import Row
from ..studies.learning_curves import learning_curves
from ..studies.verdicts import verdicts
from . import figures
from .failures import describe_failures
from .figures.canvas import limits
from .figures.intervals import reach
from .labels import places, told_apart, versions_apart
from .numbers import cell, estimates
from .results import Results
from .studies import Comparison, Estimators, crossing_sheets, gap_estimates
from .tails import describe_tails


def sections(rows: list[Row], runs: list[Row], tolerance: float) -> dict[str, Any]:
    """`rows` may repeat, and those that are not `shown` count only as rivals."""
    studies, current = grouped(rows, "study"), resolve(rows)
    scores = told_apart(ranked(resolve(studies.get("score", []))), "method")
    board = told_apart(scores, "unit")
    points = grouped(profile_rows(_shown(studies.get("score", []))), *BOARD)
    boards = zip(grouped(scores, *BOARD).items(), grouped(board, *BOARD).values(), strict=True)
    of_study = {name: _shown(own) for name, own in grouped(current, "study").items()}
    estimators = Estimators(of_study.get("estimator", []))
    comparison = Comparison([*of_study.get("loses", []), *of_study.get("difference", [])])
    names = {row["method"] for row in _shown(board)}
    curves = [row for row in learning_curves(scores) if row["method"] in names]
    used = {row["run"] for row in _shown(rows)}
    return {
        "tolerance": tolerance,
        "scores": _shown(board),
        "overall": _overall(board, names, tolerance),
        "units": [
            _unit(own, labelled[0]["unit"], points.get(key, []))
            for (key, own), labelled in sorted(boards, key=lambda pair: pair[1][0]["kind"])
            if _shown(own)
        ],
        "costs": figures.costs.apart(board),
        "curves": figures.curves.apart(curves),
        "crossings": [
            sheet
            for own in grouped(curves, "unit", "base_level").values()
            for sheet in crossing_sheets(own)
        ],
        "comparisons": comparison.sheets(),
        "comparison_figures": figures.differences.apart(comparison.records),
        "estimators": estimators.sheets(),
        "estimator_figures": figures.estimator_errors.apart(
            [*map(estimators.view, estimators.records)]
        ),
        "failures": describe_failures(Results(_shown(current)).failures),
        "tails": describe_tails(_shown(current)),
        "runs": [run for run in runs if run["run"] in used],
        "versions": {
            what: sorted({(row[f"{what}_name"], row[f"{what}_version"]) for row in _shown(current)})
            for what in ("method", "unit")
        },
    }


def _shown(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row["shown"]]


def _overall(board: list[Row], names: set[str], tolerance: float) -> dict[str, list[Row]]:
    judged = [row for row in verdicts(versions_apart(board), tolerance) if row["method"] in names]
    return {
        kind: [
            row | {"gap": gap, "interval": interval, "brief": _brief(row)}
            for row, (gap, interval) in zip(rows, gap_estimates(rows), strict=True)
        ]
        for kind, rows in grouped(judged, "kind").items()
    }


def _brief(row: Row) -> str:
    """A verdict short enough for a cell: it may name dozens of units or methods."""
    best = [unit for unit, entry in row["units"].items() if entry and entry["best"]]
    verdict: str = row["verdict"]
    if len(listed := ", ".join(best)) > 24:
        count = len({row["units"][name]["unit_name"] for name in best})
        verdict = verdict.replace(listed, "1 unit" if count == 1 else f"{count} units", 1)
    return verdict if len(verdict) <= 48 else shorten(verdict, 48, placeholder=" …")


def _unit(board: list[Row], label: str, points: list[Row]) -> Row:
    rows = [row | {"place": place} for row, place in zip(board, places(board), strict=True)]
    rows = _shown(rows)
    low, high = limits([0, *reach(rows, "score")])

    def percent(value: float) -> str:
        return f"{min(max((value - low) / (high - low), 0), 1):.1%}"

    for row, ends in zip(rows, estimates(rows, "score"), strict=True):
        row["text"], row["interval"] = ends
        row["bar"] = row["score"] is not None and {
            "zero": percent(0),
            **{name: percent(row[name]) for name in ("lower", "score", "upper")},
        }
    settings = {
        name: value
        for name, value in rows[0]["unit_settings"].items()
        if name not in ("n", "loss") and (value or name not in ("literal", "points"))
    }
    single = len(grouped(points, "method")) == len(points)
    leader = [row for row in rows if is_ranked(row)][:1]
    return {
        "label": label,
        "settings": cell(settings),
        "rows": rows,
        # On a single distribution the profile would repeat the ranking.
        "figures": [
            *figures.profiles.apart([] if single else points),
            *figures.worst_distributions.apart(leader),
        ],
    }
