"""Runs many jobs at once, so that none waits for another and no worker waits for any.

Timing decides what is computed, where and when, but never what is used: `rounds.py` alone says
that. What is done for one result takes the same time however many jobs there are.
"""

import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf
from typing import TYPE_CHECKING

from ..measures.blocks import Measured
from ..measures.task import Timing
from ..records import Outcome
from ..results_store.grouping import group_by
from ..results_store.replicates import Block, ReplicateLog
from ..workers.errors import Fault
from .advice import cheaper
from .crews import Priority
from .expected import Expected
from .feeder import Feeder
from .flight import Sent
from .forecast import Forecast
from .guesses import Guesses
from .job import Job
from .options import Options
from .plan import Plan
from .progress import Progress
from .rounds import ActiveJob, Rounds
from .series import Series, failed_block, metric_at_fault

if TYPE_CHECKING:
    from ..workers.cluster import Cluster

_JOBS_PER_THREAD = 3
_SCOUTS = 5  # Jobs of each method that start ahead of their turn, to show what it costs.
_URGENT = 4  # A job is, once the run has less than this many times its chain of rounds left.

# Seconds.
_STARTING = 0.25  # Of starting jobs, before the cluster is seen to.
_ESTIMATE_EVERY = 0.25
_ESTIMATE_EVERY_PER_JOB = 0.002  # So estimates take the same small share of any run's time.


class Schedule:
    """`failures` are the stored ones that have been tried again in this run, and still stand."""

    def __init__(
        self,
        plan: Plan,
        log: ReplicateLog,
        options: Options,
        connect: Callable[[], "Cluster"],
        progress: Progress,
        failures: Mapping[Series, Sequence[Block]],
    ) -> None:
        self._options = options
        self._connect = connect
        self._progress = progress
        self._expected = Expected(plan, log, options)
        self._rounds = Rounds(log, options, failures, self._count_used)
        self._guesses = Guesses(self._expected.is_search)
        # On two cores, the one that a job leaves idle is the client's.
        is_small = not (options.scheduler or options.client) and options.threads <= 2
        self._feeder = Feeder(self._guesses, may_resend=not is_small)
        self._cluster: Cluster | None = None
        self._threads = 1
        self._waiting: OrderedDict[Job, int] = OrderedDict()  # Not yet started, with their order.
        self._scouts: set[Job] = set()  # Those of them that have started all the same.
        self._active_scouts: set[Job] = set()
        self._ended: list[tuple[Job, Outcome]] = []
        self._heard = time.monotonic()  # When the cluster was last asked for results.
        self._next_estimate = 0.0
        self._seconds_left = inf  # These two are as they were at the last estimate.
        self._task_seconds = 0.0

    def run(self, jobs: Sequence[Job]) -> Iterator[list[tuple[Job, Outcome]]]:
        """Work until all jobs end. Yields often, with those that have just ended."""
        self._forecast = Forecast(jobs, self._expected, self._feeder.crews)
        self._waiting.update((job, order) for order, job in enumerate(jobs))
        if jobs:
            self._progress.advice = cheaper(self._expected.is_search(jobs[0]), self._options)
        scouts = _scouts(jobs)
        while self._waiting or self._rounds.active:
            if scouts and self._cluster:
                self._start_scout(scouts.pop())
            elif self._has_room_for_job():
                self._start_next()
            else:
                self._exchange_tasks(may_wait=True)
            if self._cluster and time.monotonic() - self._heard > _STARTING:
                self._exchange_tasks(may_wait=False)
            ended = self._ended
            self._ended = []
            yield ended

    def _has_room_for_job(self) -> bool:
        in_turn = len(self._rounds.active) - len(self._active_scouts)
        return bool(self._waiting) and in_turn < 2 + _JOBS_PER_THREAD * self._threads

    def _start_scout(self, job: Job) -> None:
        if job in self._waiting:
            self._scouts.add(job)
            self._active_scouts.add(job)
            self._rounds.start(job, self._waiting[job])
            self._follow_changes()

    def _start_next(self) -> None:
        job, order = self._waiting.popitem(last=False)
        self._active_scouts.discard(job)
        if job not in self._scouts:
            self._rounds.start(job, order)
            self._follow_changes()

    def _exchange_tasks(self, may_wait: bool) -> None:
        cluster = self._connect()
        self._cluster = cluster
        self._threads = cluster.threads
        self._progress.waiting(not self._threads)
        if time.monotonic() >= self._next_estimate:
            self._estimate(cluster)
        self._feeder.send(cluster, self._threads, self._heard)

        wait = self._feeder.patience if may_wait else 0
        self._heard = time.monotonic()
        for task, result in cluster.finished(timeout=wait):
            self._receive(self._feeder.flight[task], result)

    def _estimate(self, cluster: "Cluster") -> None:
        """Work out what is left, and put the active jobs in order by that."""
        now = time.monotonic()
        active = list(self._rounds.active.values())
        jobs = len(active) + len(self._waiting)
        self._next_estimate = now + max(_ESTIMATE_EVERY, _ESTIMATE_EVERY_PER_JOB * jobs)
        waiting = (job for job in self._waiting if job not in self._scouts)
        estimate = self._forecast.estimate(active, waiting, self._threads, now)
        self._progress.foresee(estimate)
        # A cluster that adapts grows to it.
        cluster.expect(max(estimate.work - self._feeder.flight.seconds, 0.0))
        self._seconds_left = estimate.seconds if estimate.methods else inf
        self._task_seconds = self._feeder.flight.typical_seconds
        self._feeder.forget_priorities()
        for one in active:
            self._want(one)

    def _want(self, active: ActiveJob) -> None:
        priority = self._priority(active)
        for memo in active.memos.values():
            self._feeder.want(memo, priority)

    def _priority(self, active: ActiveJob) -> Priority:
        """Jobs go in order, which spares children, but none may be left to end the run alone."""
        chain = self._forecast.chain(active, self._task_seconds)
        if self._threads > 2 and _URGENT * chain > self._seconds_left:
            return 1, -chain, active.order
        return 2, active.order

    def _receive(self, sent: Sent, result: list[Measured | Fault | Timing] | Fault) -> None:
        memo = sent.memo
        blocks = []
        for part in [result] if isinstance(result, Fault) else result:
            if isinstance(part, Measured):
                blocks.append(Block(part.point, part.first, memo.series.as_stored(part.columns)))
            elif isinstance(part, Timing):
                self._learn_timing(sent, [block for block in blocks if not block.failure], part)
            elif failure := _failure(sent, part):
                blocks.append(failure)
        self._rounds.deliver(memo, blocks)
        self._feeder.release(sent)
        self._follow_changes()

    def _learn_timing(self, sent: Sent, blocks: list[Block], timing: Timing) -> None:
        """Learn the pace from a task, unless it was so slow that another has overtaken it."""
        memo = sent.memo
        if not blocks or (sent.is_late and not memo.awaits_any(sent.spans)):
            return
        if timing.start_seconds is not None:
            self._feeder.crews.of(memo.series).started_in(timing.start_seconds)
        was_settled = memo.pace.is_settled
        before = memo.pace.seconds
        for block in blocks:
            memo.pace.add(block.params, len(block), float(block.measurements["seconds"].sum()))
        seconds = memo.pace.seconds - before
        if timing.slowdown:
            memo.pace.add_slowdown(timing.slowdown, seconds)
        if was_settled:
            took = time.monotonic() - sent.since
            self._feeder.flight.note_delay(took - seconds)

    def _follow_changes(self) -> None:
        changes = self._rounds.take_changes()
        for memo in changes.dropped:
            self._feeder.drop(memo, self._cluster)
        for active in changes.asking:
            self._want(active)
            self._guesses.renew(active)
        for active, outcome in changes.ended:
            self._guesses.forget(active)
            self._forecast.ended(active, outcome.status == "failed")
            self._active_scouts.discard(active.job)
            self._ended.append((active.job, outcome))

    def _count_used(self, block: Block) -> None:
        if not block.failure:
            self._progress.computed(len(block))
            self._forecast.used(float(block.measurements["seconds"].sum()))


def _scouts(jobs: Sequence[Job]) -> list[Job]:
    """A few jobs of each method, evenly spread over its units and settings. The next is last."""
    scouts = []
    for own in group_by(jobs, lambda job: job.question.method.value.name).values():
        count = min(len(own), _SCOUTS)
        scouts += [own[(2 * index + 1) * len(own) // (2 * count)] for index in range(count)]
    return scouts[::-1]


def _failure(sent: Sent, fault: Fault) -> Block | None:
    """The failed replicate, if the fault is one and its place can be trusted."""
    memo = sent.memo
    point, first, stop = sent.spans[0]
    metric = metric_at_fault(fault)
    # A crash or a limit may be blamed on a neighbour of the replicate that caused it.
    is_placed = not metric and (fault.cause == "exception" or stop - first == 1)
    if sent.is_spare and not is_placed and not memo.needs_all(sent.spans):
        memo.may_guess = False  # If a job comes to need these replicates, it will meet the fault.
        return None
    if metric:
        memo.given_up.setdefault(metric, f"it was given up ({fault.message})")
        return None
    return failed_block(fault, memo.series, point, first)
