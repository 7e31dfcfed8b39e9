"""What the rest of a run will cost, jobs that have not started included."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from .crews import Crew, Crews
from .expected import Expected
from .job import Job
from .memo import Memo
from .pace import Pace
from .rounds import ActiveJob

_ROUNDS = 10  # Of a typical search.
_FEWEST_ROUNDS_LEFT = 2
_ROUND_SECONDS = 0.05  # What a round takes besides its fits.
_USUAL_EFFICIENCY = 0.9  # The share of threads' time that goes on replicates that are used.
_USUAL_COUNTS_FOR = 2.0  # Seconds of this run's own evidence,
_USUAL_COUNTS_FOR_FITS = 3  # and the time of so many fits.


@dataclass
class Cost:
    """Replicates that are still to be computed, and the seconds that they take on one thread."""

    fits: float = 0.0
    seconds: float = 0.0


@dataclass(frozen=True)
class Estimate:
    """The rest of a run. A method is a registered name, with all its settings."""

    seconds: float  # Of wall time, on this cluster.
    threads: int
    methods: dict[str, Cost]  # Those that have been timed.
    untimed: list[str] = field(default_factory=list)  # The other methods, which it leaves out.

    @property
    def work(self) -> float:
        return sum(cost.seconds for cost in self.methods.values())


class _Names(NamedTuple):
    """What a job is about."""

    unit: str
    setting: str  # The method's SPEC.
    method: str


class Forecast:
    """Making an estimate looks at every job, so the schedule asks for one only now and then."""

    def __init__(self, jobs: Sequence[Job], expected: Expected, crews: Crews) -> None:
        self._expected = expected
        self._crews = crews
        self._names = {job: _names(job) for job in jobs}
        self._paces: dict[_Names, Pace] = {}
        self._crew_of_setting: dict[str, Crew] = {}
        self._used_seconds = 0.0
        self._thread_seconds = 0.0  # That the run could have used since its first estimate.
        self._last: tuple[float, int] | None = None  # The time and usable threads at the last one.

    def used(self, seconds: float) -> None:
        """Count the time of replicates that were computed, and that a job needs."""
        self._used_seconds += seconds

    def ended(self, active: ActiveJob, has_failed: bool) -> None:
        self._note_pace(active)
        self._expected.ended(active, has_failed)

    def chain(self, active: ActiveJob, task_seconds: float = 0.0) -> float:
        """The least seconds in which a job can end, as each round waits for the one before.

        A round takes at least one fit, or one task if those take `task_seconds`.
        """
        pace = active.memos[active.own].pace if active.own else None
        rounds = 1
        if self._expected.is_search(active.job):
            rounds = max(_ROUNDS - active.rounds, _FEWEST_ROUNDS_LEFT)
        return rounds * (_ROUND_SECONDS + max(pace.mean if pace else 0.0, task_seconds))

    def estimate(
        self, active: Sequence[ActiveJob], waiting: Iterable[Job], threads: int, now: float
    ) -> Estimate:
        """Also widens each crew to the work that lies ahead of it."""
        for one in active:
            self._note_pace(one)
        by_setting, by_method = self._mean_paces()
        costs: dict[str, Cost] = defaultdict(Cost)
        work_of_crews: dict[Crew, float] = defaultdict(float)
        untimed: dict[str, None] = {}

        def add(names: _Names, fits: float, pace: Pace | None, crew: Crew | None) -> None:
            each = by_setting.get(names.setting) or by_method.get(names.method)
            if pace and (pace.is_settled or not each):
                each = pace.mean
            if crew and each:
                work_of_crews[crew] += fits * each / (pace.slowdown if pace else 1)
            if names.method in by_method and each:
                costs[names.method].fits += fits
                costs[names.method].seconds += fits * each
            elif fits:
                untimed[names.method] = None

        for memo, (one, fits) in self._left_of_series(active).items():
            names = self._names[one.job]
            if memo.series == one.own or memo.series.method_label == names.setting:
                add(names, fits, memo.pace, self._crews.of(memo.series))
            elif memo.pace:  # A base level or a rival. Its time counts towards the job's method.
                work_of_crews[self._crews.of(memo.series)] += fits * memo.pace.mean
                if names.method in by_method:
                    costs[names.method].seconds += fits * memo.pace.mean
        for names, fits in self._left_of_waiting(active, waiting).items():
            add(names, fits, None, self._crew_of_setting.get(names.setting))

        for crew, work in work_of_crews.items():
            crew.widen_for(work)
        usable = max(min(threads, sum(crew.width for crew in work_of_crews)), 1)
        work = sum(cost.seconds for cost in costs.values())
        slowest = max(by_method.values(), default=0.0)
        seconds = work / (usable * self._efficiency(usable, slowest, now))
        seconds = max([seconds, *map(self.chain, active)])
        return Estimate(seconds, threads, dict(costs), list(untimed))

    def _note_pace(self, active: ActiveJob) -> None:
        if active.own and active.memos[active.own].pace:
            names = self._names[active.job]
            self._paces[names] = active.memos[active.own].pace
            self._crew_of_setting[names.setting] = self._crews.of(active.own)

    def _mean_paces(self) -> tuple[dict[str, float], dict[str, float]]:
        """Seconds for a replicate of each setting and of each method, over the units timed."""
        by_setting = defaultdict(list)
        by_method = defaultdict(list)
        for names, pace in self._paces.items():
            if pace.is_settled:
                by_setting[names.setting].append(pace.mean)
                by_method[names.method].append(pace.mean)
        return _means(by_setting), _means(by_method)

    def _left_of_series(self, active: Sequence[ActiveJob]) -> dict[Memo, tuple[ActiveJob, float]]:
        """The replicates that each series lacks, with the job that will need the most of them."""
        left: dict[Memo, tuple[ActiveJob, float]] = {}
        for one in active:
            growth = self._expected.of_active(one) / max(one.count(one.own), 1)
            for series in one.asked:
                memo = one.memos[series]
                fits = max(one.count(series) * growth - memo.measured, memo.queued)
                if memo not in left or fits > left[memo][1]:
                    left[memo] = one, fits
        return left

    def _left_of_waiting(
        self, active: Sequence[ActiveJob], waiting: Iterable[Job]
    ) -> dict[_Names, float]:
        """The replicates of each unit and method that no job has started on."""
        started = {self._names[one.job] for one in active}
        left: dict[_Names, float] = {}
        for job in waiting:
            names = self._names[job]
            if names not in started:
                fits = self._expected.of_waiting(job, (names.unit, names.setting))
                left[names] = max(fits, left.get(names, 0.0))
        return left

    def _efficiency(self, usable: int, slowest_fit: float, now: float) -> float:
        """The share of the usable threads' time that has been useful, from a usual one at first."""
        if self._last:
            then, usable_then = self._last
            self._thread_seconds += (now - then) * usable_then
        if slowest_fit:  # Starting the cluster says nothing about the rest of the run.
            self._last = now, usable
        prior = usable * (_USUAL_COUNTS_FOR + _USUAL_COUNTS_FOR_FITS * slowest_fit)
        useful = self._used_seconds + _USUAL_EFFICIENCY * prior
        return min(useful / (self._thread_seconds + prior), 1.0)


def _names(job: Job) -> _Names:
    question = job.question
    return _Names(question.unit.label, question.method.label, question.method.value.name)


def _means(groups: dict[str, list[float]]) -> dict[str, float]:
    return {name: fmean(values) for name, values in groups.items()}
