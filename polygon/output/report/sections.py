"""What each section of the report shows, worked out from a store's scores."""

from collections.abc import Collection
from dataclasses import dataclass
from textwrap import shorten
from typing import Any

from matplotlib.figure import Figure

from ...analysis.curves import learning_curves
from ...analysis.discoveries import confirmed_leads
from ...analysis.profiles import with_merged_profiles
from ...analysis.ranking import one_per_entry, ranked
from ...analysis.verdicts import verdicts
from ...analysis.version_labels import label_all_versions, label_method_versions, label_versions
from ...records import Score, Verdict
from ...results_store.grouping import group_by
from ...results_store.scores import board_key, read_runs
from ...results_store.store import Store
from .. import figures
from ..failures import describe_failures
from ..figures.canvas import limits
from ..figures.intervals import values_to_show
from ..labels import curves_by_unit, over_the_grid, rank_texts, status_text
from ..numbers import cell, format_scores
from ..remarks import describe_tails
from ..results import Comparison, Estimators
from ..results.curves import crossing_tables
from ..results.discoveries import discovery_tables
from ..results.overall import format_worst_gaps


@dataclass(frozen=True)
class VerdictLine:
    """A method's line in the heat map."""

    verdict: Verdict
    brief: str
    gap: str
    interval: str


@dataclass(frozen=True)
class RankingLine:
    """A method's line in a unit's ranking."""

    score: Score
    rank: str
    status: str
    value: str
    interval: str
    bar: dict[str, str]  # Where zero, the score and its interval's ends are drawn, if anywhere.


@dataclass(frozen=True)
class UnitSection:
    label: str
    settings: str
    on_grid: str  # Which of its scores are the worst on the grid, with no search.
    lines: list[RankingLine]
    figures: list[Figure]


def sections(
    store: Store, stored: list[Score], methods: Collection[str], tolerance: float
) -> dict[str, Any]:
    """The template's variables. Only `methods` are shown, but all count in ranks and gaps."""
    latest = one_per_entry(stored)
    shown = with_merged_profiles(score for score in stored if score.method in methods)
    board = ranked(score for score in latest if score.study == "score")
    run_ids = {score.run for score in stored if score.method in methods}
    return {
        **_leaderboard_sections(
            store, board, _of_study(shown, "score"), methods, tolerance, confirmed_leads(stored)
        ),
        **_study_sections(shown),
        "tolerance": tolerance,
        "failures": describe_failures(score.failure for score in shown if score.failure),
        "tails": describe_tails(shown),
        "runs": [run for run in read_runs(store) if run.run in run_ids],
        "versions": {
            "method": sorted({(score.method_name, score.method_version) for score in shown}),
            "unit": sorted({(score.unit_name, score.unit_version) for score in shown}),
        },
    }


def _of_study(scores: list[Score], study: str) -> list[Score]:
    return [score for score in scores if score.study == study]


def _study_sections(scores: list[Score]) -> dict[str, Any]:
    comparisons = _of_study(scores, "loses") + _of_study(scores, "difference")
    estimators = _of_study(scores, "estimator")
    found = [one for one in scores if one.study in ("leads", "trails") and one.is_above_zero]
    found.sort(key=lambda score: -score.estimate.value)
    searches = group_by(found, lambda score: score.run).values()
    return {
        "discoveries": [table for own in searches for table in discovery_tables(own)],
        "comparisons": Comparison(comparisons).text_tables(),
        "comparison_figures": figures.differences.separate_figures(comparisons),
        "estimators": Estimators(estimators).text_tables(),
        "estimator_figures": figures.estimator_errors.separate_figures(estimators),
    }


def _leaderboard_sections(
    store: Store,
    board: list[Score],
    profiles: list[Score],
    methods: Collection[str],
    tolerance: float,
    leads: list[Score],
) -> dict[str, Any]:
    scores = label_method_versions(board)
    labels = {new.method for old, new in zip(board, scores, strict=True) if old.method in methods}
    curves = [curve for curve in learning_curves(store, scores) if curve.method in labels]
    return {
        "scores": [score for score in scores if score.method in labels],
        "overall": _verdict_lines(scores, labels, tolerance, leads),
        "units": _unit_sections(scores, labels, profiles),
        "costs": figures.costs.separate_figures(scores, labels),
        "curves": figures.curves.separate_figures(curves),
        "crossings": [table for own in curves_by_unit(curves) for table in crossing_tables(own)],
    }


def _verdict_lines(
    scores: list[Score], methods: Collection[str], tolerance: float, leads: list[Score]
) -> dict[str, list[VerdictLine]]:
    judged = verdicts(label_all_versions(scores), tolerance, leads)
    shown = [verdict for verdict in judged if verdict.method in methods]
    return {
        kind: [
            VerdictLine(verdict, _brief(verdict), gap, interval)
            for verdict, (gap, interval) in zip(own, format_worst_gaps(own), strict=True)
        ]
        for kind, own in group_by(shown, lambda verdict: verdict.kind).items()
    }


def _brief(verdict: Verdict) -> str:
    """A verdict short enough for a cell: it may name dozens of units or methods."""
    best = {name: gap.unit_name for name, gap in verdict.units.items() if gap and gap.best}
    listed = ", ".join(best)
    text = verdict.verdict
    if len(listed) > 24:
        count = len(set(best.values()))
        text = text.replace(listed, "1 unit" if count == 1 else f"{count} units", 1)
    return text if len(text) <= 48 else shorten(text, 48, placeholder=" …")


def _unit_sections(
    scores: list[Score], methods: Collection[str], profiles: list[Score]
) -> list[UnitSection]:
    labelled = zip(scores, label_versions(scores), strict=True)
    labels = {board_key(old): new.unit for old, new in labelled}
    profiles_of = group_by(profiles, board_key)
    units = []
    for key, board in group_by(sorted(scores, key=lambda score: score.kind), board_key).items():
        lines = _ranking_lines(board, methods)
        if lines:
            drawn = _unit_figures([line.score for line in lines], profiles_of[key])
            settings = _settings_text(lines[0].score)
            on_grid = over_the_grid([line.score for line in lines])
            units.append(UnitSection(labels[key], settings, on_grid, lines, drawn))
    return units


def _ranking_lines(board: list[Score], methods: Collection[str]) -> list[RankingLine]:
    ranks = dict(zip((score.method for score in board), rank_texts(board), strict=True))
    shown = [score for score in board if score.method in methods]
    estimates = [score.estimate for score in shown if score.score is not None]
    low, high = limits([0, *values_to_show(estimates)])

    def position(value: float) -> str:
        share = (value - low) / (high - low)
        return f"{min(max(share, 0), 1):.1%}"

    lines = []
    for score, (text, interval) in zip(shown, format_scores(shown), strict=True):
        bar = {}
        if score.score is not None:
            value, lower, upper = map(position, score.estimate)
            bar = {"zero": position(0), "lower": lower, "score": value, "upper": upper}
        status = status_text(score.status, score.upper)
        lines.append(RankingLine(score, ranks[score.method], status, text, interval, bar))
    return lines


def _settings_text(score: Score) -> str:
    """The unit's settings, but for those that are shown beside them or are switched off."""
    settings = {
        name: value
        for name, value in score.unit_settings.items()
        if name not in ("n", "loss") and (value or name not in ("literal", "points"))
    }
    return cell(settings)


def _unit_figures(board: list[Score], profiles: list[Score]) -> list[Figure]:
    drawn = []
    # On a single distribution the profile would repeat the ranking.
    if any(len(score.profile) > 1 for score in profiles):
        drawn += figures.profiles.separate_figures(profiles)
    drawn += figures.scores_by_setting.separate_figures(board)
    leader = [score for score in board if score.is_rankable][:1]
    return drawn + figures.worst_distributions.separate_figures(leader)
