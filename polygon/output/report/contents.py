"""What a report may show. All else on the page is made from this, so nothing more can leak."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...analysis.curves import learning_curves
from ...analysis.discoveries import confirmed_leads, is_of_same_method
from ...analysis.filters import of_methods, of_units, select
from ...analysis.metric_versions import without_outdated_metrics
from ...analysis.profiles import with_merged_profiles
from ...analysis.ranking import one_per_entry, ranked
from ...analysis.replicates import MissingReplicates, asked_metrics
from ...analysis.summary import summarise
from ...analysis.verdicts import board_name, verdicts
from ...analysis.version_labels import label_all_versions
from ...errors import InputError
from ...records import Curve, Findings, RunRecord, Score, SummaryTable, Verdict
from ...results_store.grouping import group_by
from ...results_store.scores import COMPARISONS, read_runs, read_scores
from ...results_store.store import Store
from ..figures.times import Cost, costs_by_kind
from ..labels import rank_texts

FINALISTS = ("leads", "trails")
_STUDIES = ("score", *COMPARISONS, "estimator", "discover", *FINALISTS)
_OTHER_VERSIONS = "Results of other versions than those run last are left out."
_NO_METRICS = "Metrics are left out, as the store lacks the replicates that hold them."


class Filters(NamedTuple):
    units: list[str]
    methods: list[str]
    kind: str | None
    run: str | None
    version: str | None


@dataclass(frozen=True, kw_only=True)
class Contents:
    """Names hold their versions where there are several. Ranks and gaps are among all methods."""

    methods: set[str]  # Those that are shown. The rivals in their comparisons are only named.
    scores: list[Score]  # One for each entry of each study. Those of `run` come first, ranked.
    ranks: dict[str, dict[str, str]]  # On each board, the rank of each method that is shown.
    entrants: dict[str, int]  # On each board, shown or not.
    standings: dict[str, list[Verdict | None]]  # By kind, the best first. None is not shown.
    costs: dict[str, list[Cost]]
    curves: list[Curve]
    metrics: list[SummaryTable]
    runs: dict[str, RunRecord]  # Whole: take from them only what a score that is shown used.
    notes: list[str]
    filters: Filters
    tolerance: float

    def of_study(self, *studies: str) -> list[Score]:
        return [score for score in self.scores if score.study in studies]

    @property
    def verdicts(self) -> list[Verdict]:
        return [one for standing in self.standings.values() for one in standing if one]


def contents_of(store: Store, filters: Filters, tolerance: float) -> Contents:
    stored = read_scores(store)
    selected = _of_every_study(stored, filters)
    history = selected.records
    if filters.run is None:
        history = without_outdated_metrics(history)
    specs = {score.method for score in of_methods(history, filters.methods)}

    merged = with_merged_profiles(history)
    entries = ranked(score for score in merged if score.study == "score")
    entries += [score for score in merged if score.study != "score"]
    labelled = _with_versions(entries)
    shown = {new.method for old, new in zip(entries, labelled, strict=True) if old.method in specs}
    board = [score for score in labelled if score.study == "score"]
    boards = group_by(board, board_name)

    own_runs = [score for score in history if score.study == "score" and score.method in specs]
    metrics = _metrics(store, own_runs, board)
    notes = [_OTHER_VERSIONS] if selected.notes and filters.methods else selected.notes
    return Contents(
        methods=shown,
        scores=[_without_others_failure(one, specs) for one in labelled if _is_about(one, shown)],
        ranks={name: _ranks(own, shown) for name, own in boards.items()},
        entrants={name: len(own) for name, own in boards.items()},
        standings=_standings(board, shown, tolerance, confirmed_leads(stored)),
        costs={
            title: [cost for cost in costs if cost.verdict.method in shown]
            for title, costs in costs_by_kind(board).items()
        },
        curves=learning_curves(store, ranked(one_per_entry(own_runs))),
        metrics=metrics.records,
        runs={run.run: run for run in read_runs(store, without=("behaviour",))},
        notes=[*notes, *metrics.notes],
        filters=filters,
        tolerance=tolerance,
    )


def _of_every_study(stored: list[Score], filters: Filters) -> Findings[Score]:
    """The scores that pass the filters. A filter is a mistake only if no study has any for it."""
    wanted = {score.unit for score in of_units(stored, filters.units)}
    studies = list(dict.fromkeys(score.study for score in stored)) or ["score"]
    scores = []
    notes = []
    errors = []
    for study in studies:
        try:
            found = select(
                stored, study, kind=filters.kind, run=filters.run, version=filters.version
            )
        except InputError as error:
            errors.append(error)
            continue
        if study in _STUDIES:
            scores += [score for score in found.records if score.unit in wanted]
            notes += found.notes
    if len(errors) == len(studies):
        raise errors[0]
    return Findings(scores, list(dict.fromkeys(notes)))


def _with_versions(scores: list[Score]) -> list[Score]:
    """The scores with their versions in their names, those of a comparison's rival too."""
    labelled = label_all_versions(scores)
    labels = {
        (old.method, old.method_version): new.method
        for old, new in zip(scores, labelled, strict=True)
    }
    return [
        replace(score, subject=labels.get((score.subject, score.subject_version), score.subject))
        if score.study in COMPARISONS
        else score
        for score in labelled
    ]


def _is_about(score: Score, methods: set[str]) -> bool:
    """A comparison is shown whole if either of its methods is."""
    return score.method in methods or (score.study in COMPARISONS and score.subject in methods)


def _without_others_failure(score: Score, specs: set[str]) -> Score:
    """A rival or a base level may be what failed, and a traceback holds its code."""
    failure = score.failure
    if failure and failure.method and failure.method not in specs:
        is_own = failure.method.partition(":")[0] in {spec.partition(":")[0] for spec in specs}
        return score if is_own else replace(score, failure=None)
    return score


def _ranks(board: list[Score], shown: set[str]) -> dict[str, str]:
    ranks = zip(board, rank_texts(board), strict=True)
    return {score.method: rank for score, rank in ranks if score.method in shown}


def _standings(
    board: list[Score], shown: set[str], tolerance: float, leads: list[Score]
) -> dict[str, list[Verdict | None]]:
    def listed(names: Sequence[str]) -> str:
        words = [name for name in names if name in shown]
        if hidden := len(names) - len(words):
            words.append(f"{hidden} not shown")
        return ", ".join(words)

    scored = {score.method: score for score in board}.values()
    cited = [lead for lead in leads if any(is_of_same_method(lead, one) for one in scored)]
    judged = group_by(verdicts(board, tolerance, cited, listed), lambda verdict: verdict.kind)
    return {
        kind: [verdict if verdict.method in shown else None for verdict in own]
        for kind, own in judged.items()
        if any(verdict.method in shown for verdict in own)
    }


def _metrics(store: Store, scores: list[Score], board: list[Score]) -> Findings[SummaryTable]:
    """The summaries of all the metrics that were asked for. Only these need the replicates."""
    measured = [score for score in label_all_versions(scores) if asked_metrics(score)]
    names = sorted({name for score in measured for name in asked_metrics(score)})
    if not names:
        return Findings([])
    order = list(dict.fromkeys(score.method for score in (*board, *measured)))
    try:
        return Findings(summarise(store, measured, names, order).records)
    except MissingReplicates:
        return Findings([], [_NO_METRICS])
