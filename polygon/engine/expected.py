"""How many replicates a job will probably use in all. Only the estimate of cost rests on it."""

from collections import defaultdict
from functools import cached_property
from math import sqrt
from statistics import fmean

from .. import defaults
from ..results_store.replicates import ReplicateLog
from ..tasks.space import grid
from .job import Job
from .options import Options
from .plan import Plan
from .question import Question
from .rounds import ActiveJob

SEARCHES = ("score", "loses", "difference", "estimator")  # The studies with many rounds.

# Fitted to the built-in methods on the built-in units. A search takes about
# _FLOOR * (replicates of the first round) + _PER_VARIANCE * (deviation / half-width) ** 2.
_FLOOR = 3.0
_PER_VARIANCE = 30.0
_TYPICAL_FITS = 5000  # At the default precision, before anything is known of the variance.
_TYPICAL_POWER = 1.6  # Of the precision, in that figure.
_STILL_TO_COME = 1.1  # A search that has not ended takes at least this times what it has had.


class Expected:
    """Jobs that have started are judged by their own variance, and the rest by those jobs."""

    def __init__(self, plan: Plan, log: ReplicateLog, options: Options) -> None:
        self._plan = plan
        self._log = log
        self._options = options
        self._by_round: dict[Job, tuple[int, float]] = {}  # The round, and the figure in it.
        self._first_round: dict[Job, int] = {}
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
        if not has_failed:
            self._inform(active.job, active.count(active.own))

    def _inform(self, job: Job, figure: float) -> None:
        kind = _kind(job.question)
        self._informed[kind][job] = figure
        self._typical.pop(kind, None)

    def _own_figure(self, active: ActiveJob) -> float:
        """What the job itself shows, or 0 if it is too early to tell."""
        job = active.job
        if not self.is_search(job):
            return active.count(active.own)
        if not active.earlier_needs:
            return 0.0
        if job.expected and (figure := job.expected()):
            return figure
        own = [need for need in active.earlier_needs if need.series == active.own]
        measured = [
            active.memos[need.series].at(need.point).columns(need.first, need.replicates)
            for need in own
            if not need.may_fail and need.replicates - need.first > 1
        ]
        risks = [columns["risk"] for columns in measured if "risk" in columns]
        if not risks or job.question.study == "estimator":
            return 0.0
        variance = sum(risk.var() * len(risk) for risk in risks) / sum(map(len, risks))
        precision = self._options.precision or defaults.PRECISION
        half_width = precision * job.question.unit.value.loss_scale
        first_round = self._grid_points(job.question) * 0.1 / precision
        return float(_FLOOR * first_round + _PER_VARIANCE * (sqrt(variance) / half_width) ** 2)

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
            finer = defaults.PRECISION / (options.precision or defaults.PRECISION)
            return float(_TYPICAL_FITS * finer**_TYPICAL_POWER)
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
