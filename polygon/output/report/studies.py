"""What the page shows of comparisons, curves, metrics, discoveries and estimates of risk.

Each finding is a sentence, with the tables and charts behind it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from markupsafe import Markup

from ...analysis.verdicts import board_name
from ...records import Curve, MeanCell, Score, SummaryRow, SummaryTable
from ...results_store.grouping import group_by
from ...results_store.scores import COMPARISONS
from ..estimator_accuracy import comparable_estimators
from ..labels import curves_by_unit
from ..numbers import format_estimates, format_means, format_scores
from ..remarks import BY_STANDARD_ERROR
from ..results import Comparison, Curves, Estimators
from ..results.comparison import finding
from ..results.discoveries import discovery_tables, nothing_found
from ..summary_table import explain_marks, missing_text, with_marks
from ..text_table import TextTable
from . import charts
from .charts import Chart
from .commands import commands_for
from .contents import FINALISTS, Contents
from .links import Links, listed, text


@dataclass(frozen=True, kw_only=True)
class Finding:
    sentence: Markup
    methods: list[str]  # It shows if any of these is selected.
    units: list[str]
    tables: list[TextTable] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Study:
    address: str
    title: str
    introduction: str
    findings: list[Finding]


def studies_of(contents: Contents, links: Links) -> list[Study]:
    """The studies that have something to show."""
    studies = [
        Study(
            "comparisons",
            "Comparisons",
            "Two methods on the same samples. The one with the better score may still lose to "
            "the other on some distribution.",
            list(_comparisons(contents, links)),
        ),
        Study(
            "curves",
            "Learning curves",
            "Scores against the sample size n. The place of a crossing is interpolated.",
            [_curves(own, links) for own in curves_by_unit(contents.curves)],
        ),
        Study(
            "metrics",
            "Metrics",
            "What else was measured of the same fits: the mean over the unit's grid, with its "
            "Monte Carlo standard error.",
            list(_metrics(contents, links)),
        ),
        Study(
            "discoveries",
            "Discoveries",
            "Distributions that a search over shapes has found, on which a method leads or trails "
            "the best of its rivals. Each margin is from fresh samples.",
            list(_discoveries(contents, links)),
        ),
        Study(
            "estimators",
            "Estimates of risk",
            "How far an estimate from the sample alone falls from the true risk, on the "
            "distribution where it errs most. A negative bias is optimism. An interval's coverage "
            "is how often it holds the true risk.",
            list(_estimators(contents, links)),
        ),
    ]
    return [study for study in studies if study.findings]


def _comparisons(contents: Contents, links: Links) -> Iterator[Finding]:
    def pair_on_unit(score: Score) -> tuple[str, frozenset[str]]:
        return score.unit, frozenset((score.method, score.subject))

    for own in group_by(contents.of_study(*COMPARISONS), pair_on_unit).values():
        first = own[0]
        names = [first.method, first.subject]
        sentence = Markup("{} against {} on {}: {}").format(
            *map(links.method, names), links.unit(first.unit), text(_outcome(own))
        )
        drawn: list[Chart] = []
        for score in own:
            if score.study == "loses" and score.method in links.methods and not drawn:
                marks = {score.method: charts.profile_marks(score)}
                drawn = charts.along_parameters(marks, f"risk less that of {score.subject}", links)
        results = Comparison(own)
        yield Finding(
            sentence=sentence,
            methods=names,
            units=[first.unit],
            tables=results.text_tables(),
            charts=drawn,
            remarks=results.caveats(),
            commands=commands_for(own, contents.runs),
        )


def _outcome(comparison: Sequence[Score]) -> str:
    """Which of two methods has the better score, and whether either loses somewhere."""
    findings = {finding(score): score.study for score in comparison if score.score is not None}
    overall = [words for words, study in findings.items() if study == "difference"]
    losses = [words for words in findings if words not in overall and "none found" not in words]
    sentence = f"{'; '.join(overall) or 'their scores were not compared'}."
    if losses:
        sentence += f" On some distribution, {'; on another, '.join(losses)}."
    return sentence


def _curves(curves: Sequence[Curve], links: Links) -> Finding:
    crossings = [
        Markup("{} overtakes {} near n = {:,}{}").format(
            links.method(curve.method),
            links.method(at.overtakes),
            at.n,
            "" if at.guarded else " (by Monte Carlo SE)",
        )
        for curve in curves
        for at in curve.crossings
    ]
    sizes = [n for curve in curves for n in curve.n]
    no_change = f"no change of order is shown from n = {min(sizes):,} to {max(sizes):,}"
    unit = curves[0].unit
    results = Curves(curves)
    return Finding(
        sentence=Markup("On {}: {}.").format(links.unit(unit), listed(crossings, 3) or no_change),
        methods=[curve.method for curve in curves],
        units=[unit],
        tables=results.text_tables()[::-1],
        charts=[charts.learning_curves(curves, links)],
        remarks=[BY_STANDARD_ERROR] if results.caveats() else [],
    )


def _metrics(contents: Contents, links: Links) -> Iterator[Finding]:
    parts = [
        (table, unit, rows)
        for table in contents.metrics
        for unit, rows in group_by(table.rows, lambda row: row.unit).items()
    ]
    for unit, own in group_by(parts, lambda part: part[1]).items():
        measured = [(table, rows) for table, _, rows in own]
        methods = list(dict.fromkeys(name for table, _ in measured for name in table.methods))
        leaders = []
        drawn = []
        for table, rows in measured:
            if best := [name for name, one in _averages(rows).items() if one.best]:
                verb = "has" if len(best) == 1 else "tie for"
                names = listed(list(map(links.method, best)), 3)
                leaders.append(Markup("{} {} the best {}").format(names, verb, text(table.metric)))
            drawn += charts.along_parameters(_marks(table, rows), table.metric, links)
        plain = Markup("{} measured").format(listed([text(table.metric) for table, _ in measured]))
        scores = [score for table, _ in measured for score in table.latest if score.unit == unit]
        yield Finding(
            sentence=Markup("On {}: {}.").format(
                links.unit(unit), Markup("; ").join(leaders) or plain
            ),
            methods=methods,
            units=[unit],
            tables=[_averages_table(methods, measured)],
            charts=drawn,
            remarks=[" ".join(explain_marks([table for table, _ in measured], "Bold", "column"))],
            commands=commands_for(scores, contents.runs),
        )


def _averages(rows: Sequence[SummaryRow]) -> dict[str, MeanCell]:
    """The methods' averages over the grid, or their means at a unit's one distribution."""
    return rows[-1].cells if rows[-1].params is None or len(rows) == 1 else {}


def _marks(table: SummaryTable, rows: Sequence[SummaryRow]) -> dict[str, list[charts.Mark]]:
    return {
        method: [
            charts.Mark(row.params, None if one.open_tail else one.mean, one.se)
            for row in rows
            if row.params is not None and (one := row.cells.get(method))
        ]
        for method in table.methods
    }


def _averages_table(
    methods: list[str], measured: Sequence[tuple[SummaryTable, list[SummaryRow]]]
) -> TextTable:
    lines = [[method] for method in methods]
    bold = set()
    for column, (_, rows) in enumerate(measured, 1):
        cells = _averages(rows)
        means = {name: (one.mean, one.se) for name, one in cells.items() if one.mean is not None}
        texts = {name: missing_text(one) for name, one in cells.items()}
        for name, words in zip(means, format_means(means.values()), strict=True):
            texts[name] = with_marks(words, cells[name])
        for index, method in enumerate(methods):
            lines[index].append(texts.get(method, "-"))
            if method in cells and cells[method].best:
                bold.add((index, column))
    header = ["method", *(table.metric for table, _ in measured)]
    return TextTable("", header, lines, bold=frozenset(bold))


def _discoveries(contents: Contents, links: Links) -> Iterator[Finding]:
    searches = {score.run: score for score in contents.of_study("discover")}
    for run, own in group_by(contents.of_study(*FINALISTS), lambda score: score.run).items():
        finalists = sorted(own, key=lambda score: -score.estimate.value)
        found = [score for score in finalists if score.is_above_zero]
        best = finalists[0]
        search = searches.get(run)
        if found:
            rivals = listed(list(map(links.method, best.details["against"])))
            sentence = Markup("{} {} {} by {} {} on {}: {}").format(
                links.method(best.method),
                best.study,
                rivals if len(best.details["against"]) == 1 else "the best of " + rivals,
                *format_scores(found)[0],
                links.unit(found[0].unit),
                text(found[0].details["sentence"]),
            )
        elif search:
            sentence = text(nothing_found(search, best))
        else:
            continue
        yield Finding(
            sentence=sentence,
            methods=[best.method],
            units=[score.unit for score in found],
            tables=discovery_tables(found) if found else [],
            commands=commands_for([search] if search else [], contents.runs),
        )


def _estimators(contents: Contents, links: Links) -> Iterator[Finding]:
    for group in comparable_estimators(contents.of_study("estimator")):
        first = group[0].score
        scores = [one.score for one in group]
        where = links.method(first.method), links.unit(board_name(first))
        judged = [one for one in group if one.score.is_rankable]
        if not judged:
            words = Markup("no estimate has a bounded error")
        else:
            best = judged[0]
            tied = [one for one in judged if one.score.estimate.lower <= best.score.estimate.upper]
            names = listed([text(one.score.subject) for one in tied])
            what = "the best coverage" if best.is_interval else "the least error"
            words = Markup("{} {} {}: at worst {} of {} {}").format(
                names,
                "has" if len(tied) == 1 else "tie for",
                what,
                "a coverage" if best.is_interval else "an rmse",
                *format_estimates([best.estimate])[0],
            )
        results = Estimators(scores)
        yield Finding(
            sentence=Markup("For the risk of {} on {}, {}.").format(*where, words),
            methods=[first.method],
            units=[board_name(first)],
            tables=results.text_tables(),
            charts=[charts.estimator_errors(group)] if judged else [],
            remarks=results.caveats(),
            commands=commands_for(scores, contents.runs),
        )
