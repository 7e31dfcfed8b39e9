"""What the page says of each unit and of each method."""

import inspect
from collections.abc import Iterable
from dataclasses import dataclass

from ...analysis.verdicts import board_name
from ...engine.descriptions import describe_method, describe_unit
from ...records import Description, Gap, Score, Verdict
from ...registry import METHODS
from ...results_store.grouping import group_by
from ...studies.portraits import registered_unit
from ...tasks.space import MAX_NUMERIC
from ..failures import describe_failures
from ..figures.canvas import limits
from ..figures.intervals import values_to_show
from ..figures.times import mean_time
from ..labels import over_the_grid, status_text, worst_text
from ..numbers import cell, format_scores
from ..results.leaderboard import Leaderboard
from ..results.overall import format_worst_gaps
from . import charts
from .charts import Chart
from .commands import commands_for
from .contents import Contents
from .links import Links, Place
from .pictures import Picture, pictures_of


@dataclass(frozen=True)
class Line:
    """A method's score on one board, in words."""

    score: Score
    board: str
    rank: str
    entrants: int
    status: str
    value: str
    interval: str
    worst: str
    gap: Gap | None
    bar: dict[str, str]  # Where zero, the score and its interval's ends are drawn, if anywhere.


@dataclass(frozen=True, kw_only=True)
class UnitView:
    place: Place
    first: Score  # Any of its scores, for the facts that they share.
    description: Description
    parameters: list[tuple[str, str, str]]  # Each one's name, its range or value, and its meaning.
    source: str
    on_grid: str  # Which of its scores are the worst on the grid, with no search.
    lines: list[Line]
    charts: list[Chart]
    pictures: list[Picture]
    remarks: list[str]
    commands: list[str]


@dataclass(frozen=True, kw_only=True)
class MethodView:
    place: Place
    first: Score
    description: Description
    source: str
    libraries: dict[str, str]
    verdict: Verdict | None
    worst_gap: tuple[str, str]  # With its interval.
    lines: list[Line]
    seconds: float | None
    failures: list[str]
    remarks: list[str]
    commands: list[str]


def unit_views(contents: Contents, links: Links) -> list[UnitView]:
    on_boards = group_by((s for s in contents.scores if s.study != "discover"), board_name)
    return [
        _unit_view(place, on_boards[name], contents, links) for name, place in links.units.items()
    ]


def _unit_view(place: Place, scores: list[Score], contents: Contents, links: Links) -> UnitView:
    first = scores[0]
    board = [score for score in scores if score.study == "score"]
    unit = registered_unit(first)
    title = f"unit {first.unit_name}"
    description = describe_unit(unit) if unit else _stored_description(title, first, contents)
    marks = {score.method: charts.profile_marks(score) for score in board}
    profiles = charts.along_parameters(marks, "F - b", links)
    return UnitView(
        place=place,
        first=first,
        description=description,
        parameters=_parameters(first, description),
        source=_stored_source(title, first, contents),
        on_grid=over_the_grid(board),
        lines=_lines(board, contents),
        charts=[*profiles, *charts.against_settings(board, links)],
        pictures=pictures_of(unit, scores) if unit else [],
        remarks=Leaderboard(board).caveats(),
        commands=commands_for(board, contents.runs),
    )


def _parameters(score: Score, description: Description) -> list[tuple[str, str, str]]:
    """The free parameters, and then the settings that are neither shown beside them nor off."""
    settings = {
        name: cell(value)
        for name, value in score.unit_settings.items()
        if name not in ("n", "loss") and (value or name not in ("literal", "points"))
    }
    free = {
        name: span.replace("..", " to ").replace("|", ", ")
        for name, span in description.ranges.items()
        if name not in settings
    }
    meanings = {"dim": "The number of inputs."} | description.meanings
    rows = [(name, value, meanings.get(name, "")) for name, value in (free | settings).items()]
    if len(description.ranges) > MAX_NUMERIC:  # Dozens of bare numbers would tell nothing.
        return [row for row in rows if row[2]]
    return rows


def _lines(board: list[Score], contents: Contents) -> list[Line]:
    low, high = limits([0, *values_to_show(s.estimate for s in board if s.score is not None)])

    def position(value: float) -> str:
        share = (value - low) / (high - low)
        return f"{min(max(share, 0), 1):.1%}"

    verdicts = {verdict.method: verdict for verdict in contents.verdicts}
    lines = []
    for score, (text, interval) in zip(board, format_scores(board), strict=True):
        name = board_name(score)
        bar = {}
        if score.score is not None:
            value, lower, upper = map(position, score.estimate)
            bar = {"zero": position(0), "lower": lower, "score": value, "upper": upper}
        verdict = verdicts.get(score.method)
        line = Line(
            score=score,
            board=name,
            rank=contents.ranks[name][score.method],
            entrants=contents.entrants[name],
            status=status_text(score.status, score.upper),
            value=text,
            interval=interval,
            worst=worst_text(score),
            gap=verdict.units.get(name) if verdict else None,
            bar=bar,
        )
        lines.append(line)
    return lines


def method_views(contents: Contents, links: Links, units: Iterable[UnitView]) -> list[MethodView]:
    all_lines = [line for unit in units for line in unit.lines]
    lines = group_by(all_lines, lambda line: line.score.method)
    scores = group_by(contents.scores, lambda score: score.method)
    verdicts = {verdict.method: verdict for verdict in contents.verdicts}
    gaps = dict(zip(verdicts, format_worst_gaps(contents.verdicts), strict=True))
    views = []
    for name, place in links.methods.items():
        own = scores[name]
        first = max(own, key=lambda score: score.time)
        board = [score for score in own if score.study == "score"]
        timed = [score for score in board if score.seconds_per_fit]
        description, source = _about_method(first, contents)
        view = MethodView(
            place=place,
            first=first,
            description=description,
            source=source,
            libraries=libraries_of([first], contents),
            verdict=verdicts.get(name),
            worst_gap=gaps.get(name, ("", "")),
            lines=lines.get(name, []),
            seconds=mean_time(timed) if timed else None,
            failures=describe_failures(score.failure for score in own if score.failure),
            remarks=Leaderboard(own).caveats(),
            commands=commands_for(own, contents.runs),
        )
        views.append(view)
    return views


def libraries_of(scores: Iterable[Score], contents: Contents) -> dict[str, str]:
    """The versions of the libraries that the scores' runs used. Digests of source are left out."""
    runs = [contents.runs[run] for run in {score.run for score in scores} & contents.runs.keys()]
    pairs = sorted({pair for run in runs for pair in run.versions.items() if " " not in pair[0]})
    versions = group_by(pairs, lambda pair: pair[0])
    return {name: ", ".join(version for _, version in own) for name, own in versions.items()}


def _about_method(score: Score, contents: Contents) -> tuple[Description, str]:
    """Its description and its code. A built-in method's code is Polygon's, and is not stored."""
    METHODS.all()
    built_in = METHODS.built_in.get(score.method_name)
    if built_in and score.method_code == f"r{built_in.revision}":
        return describe_method(built_in), inspect.getsource(built_in.learner.given)
    title = f"method {score.method_name}"
    return _stored_description(title, score, contents), _stored_source(title, score, contents)


def _stored_description(title: str, score: Score, contents: Contents) -> Description:
    run = contents.runs.get(score.run)
    return Description.from_dict(run.descriptions.get(title, {}) if run else {})


def _stored_source(title: str, score: Score, contents: Contents) -> str:
    run = contents.runs.get(score.run)
    return run.sources.get(title, "") if run else ""
