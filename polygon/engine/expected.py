"""How many replicates a job will probably use in all. Only the estimate of cost rests on it."""

from collections import defaultdict
from functools import cached_property
from statistics import fmean

import numpy as np

from .. import defaults
from ..results_store.replicates import ReplicateLog
from ..search.rivals import OWN_EVIDENCE
from ..tasks.arrays import Array
from ..tasks.space import grid
from .job import Job
from .options import Options
from .plan import Plan
from .question import Question
from .rounds import ActiveJob

SEARCHES = ("score", "loses", "difference", "estimator")  # The studies with many rounds.

# A rule of thumb, fitted to searches on built-in units. In units of the scale, at the precision p,
# a point that is `gap` below the top takes _GUARD / (gap + p) replicates, up to OWN_EVIDENCE. The
# top takes (_AT_TOP + _PER_VARIANCE * variance / p) / p more.
_GUARD = 4.6
_AT_TOP = 0.5
_PER_VARIANCE = 8.3
_NEAR_TOP = 5  # The points whose variance is taken for the top's.
_TYPICAL_GAPS = np.linspace(0, 0.15, 21)
_TYPICAL_VARIANCE = 0.03**2
_STILL_TO_COME = 1.1  # A search that has not ended takes at least this times what it has had.


class Expected:
    """Jobs that have started are judged by their first round, and the rest by those jobs."""

    def __init__(self, plan: Plan, log: ReplicateLog, options: Options) -> None:
        self._plan = plan
        self._log = log
        self._options = options
        self._by_round: dict[Job, tuple[int, float]] = {}  # The round, and the figure in it.
        self._by_survey: dict[Job, float] = {}
        # The latest figure of each job that has one of its own, by study and unit.
        self._informed: dict[tuple[str, str], dict[Job, float]] = defaultdict(dict)
        self._typical: dict[tuple[str, str], float] = {}
        self._points: dict[str, int] = {}

    def is_search(self, job: Job) -> bool:
        return job.question.study in SEARCHES and not self._options.replicates

    def of_active(self, active: ActiveJob) -> float:
        """The replicates of its own series that a job will use."""
        job = active.job
        rounds, figure = self._by_round.get(job, (0, 0.0))
        if rounds != active.rounds:
            figure = self._own_figure(active)
            self._by_round[job] = active.rounds, figure
            if figure:
                self._inform(job, figure)
        least = float(active.count(active.own))
        if not self.is_search(job):
            return max(figure, least)
        budget = self._options.budget or defaults.BUDGET
        return max(
            min(max(figure or self._like_others(job), _STILL_TO_COME * least), budget), least
        )

    def of_waiting(self, job: Job, pair: tuple[str, str]) -> float:
        """The replicates that a job that has not started will have to compute."""
        key = self._keys.get(pair)
        if key in self._finished:
            return 0.0
        fits = min(self._like_others(job), self._options.budget or float("inf"))
        return max(fits - (self._log.rows_at_start(key) if key else 0), 0.0)

    def ended(self, active: ActiveJob, has_failed: bool) -> None:
        self._by_round.pop(active.job, None)
        self._by_survey.pop(active.job, None)
        if not has_failed:
            self._inform(active.job, active.count(active.own))

    def _inform(self, job: Job, figure: float) -> None:
        kind = _kind(job.question)
        self._informed[kind][job] = figure
        self._typical.pop(kind, None)

    def _own_figure(self, active: ActiveJob) -> float:
        """What the job itself shows, or 0 if it is too early to tell."""
        job = active.job
        is_search = self.is_search(job)
        if is_search and not active.survey:
            return 0.0
        if job.expected and (figure := job.expected()):
            # It covers all the series of its method, as on several families.
            label = job.question.method.label
            so_far = sum(active.count(one) for one in active.asked if one.method_label == label)
            return figure * active.count(active.own) / max(so_far, 1)
        if not is_search:
            return active.count(active.own)
        if job not in self._by_survey:
            self._by_survey[job] = self._from_survey(active)
        return self._by_survey[job]

    def _from_survey(self, active: ActiveJob) -> float:
        """What a search's first round shows, or 0 if that is not of risks."""
        question = active.job.question
        measured = [
            active.memos[need.series].at(need.point).columns(need.first, need.replicates)
            for need in active.survey
            if need.series == active.own and not need.may_fail and need.replicates - need.first > 1
        ]
        excesses = [
            (columns["risk"] - np.nan_to_num(columns.get("bayes_risk", 0)))
            / question.unit.value.loss_scale
            for columns in measured
            if "risk" in columns
        ]
        if not excesses or question.study == "estimator":
            return 0.0
        excesses.sort(key=np.mean, reverse=True)
        means = np.array([excess.mean() for excess in excesses])
        variance = fmean(excess.var() for excess in excesses[:_NEAR_TOP])
        return self._rule_of_thumb(active.job, means[0] - means, variance)

    def _rule_of_thumb(self, job: Job, gaps: Array, variance: float) -> float:
        precision = self._options.precision or defaults.PRECISION
        for_a_point = float(np.minimum(_GUARD / (gaps + precision), OWN_EVIDENCE).mean())
        for_the_top = (_AT_TOP + _PER_VARIANCE * variance / precision) / precision
        return for_a_point * self._grid_points(job.question) + for_the_top

    def _like_others(self, job: Job) -> float:
        """The mean of other jobs on the unit, or else a typical figure."""
        kind = _kind(job.question)
        if kind not in self._typical:
            others = self._informed[kind]
            self._typical[kind] = fmean(others.values()) if others else self._usual(job)
        return self._typical[kind]

    def _usual(self, job: Job) -> float:
        options = self._options
        if job.expected and (figure := job.expected()):
            return figure
        if self.is_search(job):
            return self._rule_of_thumb(job, _TYPICAL_GAPS, _TYPICAL_VARIANCE)
        if options.replicates:
            return options.replicates * self._grid_points(job.question)
        study = job.question.study
        alike = (jobs for (own, _), jobs in self._informed.items() if own == study and jobs)
        return fmean(next(alike, {job: 1.0}).values())

    def _grid_points(self, question: Question) -> int:
        label = question.unit.label
        if label not in self._points:
            self._points[label] = len(grid(question.unit.value.space))
        return self._points[label]

    @cached_property
    def _keys(self) -> dict[tuple[str, str | None], str]:
        """The key of the first series that was planned for each unit and method."""
        return {(one.unit.label, one.method_label): one.key for one in self._plan.series[::-1]}

    @cached_property
    def _finished(self) -> set[str]:
        """The series in which an earlier search has gone as far as this run's will."""
        wanted = self._options.search_precision
        if not wanted or self._plan.with_metrics:
            return set()
        return {
            score.series[0]
            for score in self._plan.scores
            if score.series and score.status != "incomplete" and (score.precision or 2) <= wanted
        }


def _kind(question: Question) -> tuple[str, str]:
    return question.study, question.unit.label
