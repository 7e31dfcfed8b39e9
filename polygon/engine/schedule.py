"""Runs many jobs at once, so that none waits for another and no worker waits for any.

Timing decides how replicates are cut into tasks and in what order, never which are used.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ..measures.blocks import Measured, Span, run_blocks
from ..measures.measure import Columns
from ..records import Failure, Outcome
from ..results_store.replicates import Block, ReplicateLog
from ..workers.errors import Fault
from .job import Job, Need, ReplicateFailed
from .memo import Memo
from .options import Options
from .origin import with_origin
from .progress import Progress
from .series import Series, failed_block, metric_at_fault

if TYPE_CHECKING:
    from ..workers.cluster import Cluster, Task

_SHORTEST_TASK = 0.02  # Seconds. Dask itself spends about 2 ms on a task.
_LONGEST_TASK = 0.5
_SPANS_IN_A_TASK = 500
_JOBS_PER_THREAD = 3
_TASKS_PER_THREAD = 2  # One running, and one waiting.


class _Sent(NamedTuple):
    """What a task in flight was asked for."""

    memo: Memo
    spans: list[Span]


class Schedule:
    """`failures` are the stored ones that have been tried again in this run, and still stand."""

    def __init__(
        self,
        log: ReplicateLog,
        options: Options,
        connect: Callable[[], "Cluster"],
        progress: Progress,
        failures: Mapping[Series, Sequence[Block]],
    ) -> None:
        self._log = log
        self._options = options
        self._connect = connect
        self._progress = progress
        self._failures = failures
        self._memos: dict[Series, Memo] = {}
        self._active: list[Job] = []
        self._tasks: dict[Task, _Sent] = {}
        self._ended: list[tuple[Job, Outcome]] = []
        self._threads = 1

    def run(self, jobs: Iterable[Job]) -> Iterator[list[tuple[Job, Outcome]]]:
        """Work until all jobs end. Yields often, with those that have just ended."""
        pending = deque(jobs)
        while pending or self._active:
            if pending and len(self._active) < 2 + _JOBS_PER_THREAD * self._threads:
                job = pending.popleft()
                self._active.append(job)
                self._advance(job, starting=True)
            else:
                self._exchange_tasks()
            ended = self._ended
            self._ended = []
            yield ended

    def _exchange_tasks(self) -> None:
        cluster = self._connect()
        self._threads = cluster.threads
        self._progress.waiting(not self._threads)
        self._send_tasks(cluster)
        for task, result in cluster.finished(timeout=0.2):
            self._receive(task, result)

    def _advance(self, job: Job, starting: bool = False) -> None:
        """Let a job run on until it needs something that is not known yet."""
        try:
            if starting:
                self._ask(job, next(job.steps))
            while True:
                if failure := self._failure_met(job):
                    self._withdraw(job)
                    self._ask(job, job.steps.throw(ReplicateFailed(failure)))
                elif self._has_all(job):
                    job.received.update(job.counts_needed())
                    columns = [self._columns(need) for need in job.needs]
                    self._ask(job, job.steps.send(columns))
                else:
                    return
        except StopIteration as end:
            self._end(job, end.value)
        except ReplicateFailed as failed:
            spent = sum(job.received.values())
            self._end(job, Outcome(status="failed", failure=failed.failure, replicates=spent))

    def _ask(self, job: Job, needs: list[Need]) -> None:
        job.needs = needs
        job.missing = list(needs)
        job.awaited = list(dict.fromkeys(need.series for need in needs))
        job.used |= dict.fromkeys(job.awaited)
        for series in job.awaited:
            if series not in self._memos:
                self._memos[series] = self._load(series)
        for need in needs:
            memo = self._memos[need.series]
            memo.past_failures = memo.past_failures or need.may_fail
            memo.ask(need.point, need.replicates, need.first)

    def _withdraw(self, job: Job) -> None:
        """Take a job's needs off the queues, but for what other jobs need too."""
        for series in job.awaited:
            self._memos[series].clear_queue()
        for other in self._active:
            if other is not job:
                for need in other.missing:
                    self._memos[need.series].ask(need.point, need.replicates, need.first)

    def _columns(self, need: Need) -> Columns:
        memo = self._memos[need.series]
        if need.may_fail:
            return {"failed": memo.outcomes(need.point, need.replicates, need.first)}
        return memo.first(need.point, need.replicates, need.first)

    def _load(self, series: Series) -> Memo:
        memo = Memo(series)
        retried = self._failures.get(series.plain or series, ())
        for block in retried:
            memo.add(block)
        columns = [column for metric in series.metrics for column in metric.columns]
        for block in self._log.blocks_with(series.key, columns):
            if block.failure is None or self._would_fail_again(block.failure, bool(retried)):
                memo.add(block)
        return memo

    def _would_fail_again(self, failure: Failure, still_fails: bool) -> bool:
        """Whether a stored failure met a limit that is no larger now, or is not mended.

        `still_fails` says that another failure of its series has just been repeated.
        """
        if failure.limit is None:
            return still_fails and failure.is_final
        return bool(failure.limit >= getattr(self._options, failure.cause))

    def _has_all(self, job: Job) -> bool:
        """Whether the job's needs are met. Those that are met are not looked at again."""
        while job.missing:
            need = job.missing[-1]
            memo = self._memos[need.series]
            is_met = memo.has_tried if need.may_fail else memo.has
            if not is_met(need.point, need.replicates, need.first):
                return False
            job.missing.pop()
        return True

    def _failure_met(self, job: Job) -> Failure | None:
        if not any(self._memos[series].failures for series in job.awaited):
            return None
        for need in job.needs:
            if need.may_fail:
                continue
            if failure := self._memos[need.series].failure(need.point, need.replicates, need.first):
                planned = job.received | dict(job.counts_needed())
                return replace(with_origin(failure), planned=sum(planned.values()))
        return None

    def _end(self, job: Job, outcome: Outcome) -> None:
        """Report the outcome, and drop the series that no other job uses."""
        self._active.remove(job)
        keys = [series.key for series in job.used]
        self._ended.append((job, replace(outcome, series=keys)))
        for series in set(job.used).difference(*(other.used for other in self._active)):
            for task in self._tasks_of(self._memos.pop(series)):
                self._connect().cancel(task)
                del self._tasks[task]

    def _tasks_of(self, memo: Memo) -> list["Task"]:
        return [task for task, sent in self._tasks.items() if sent.memo is memo]

    def _send_tasks(self, cluster: "Cluster") -> None:
        """Cut the queued replicates into tasks, until every thread has its share."""
        memos = [self._memos[series] for job in self._active for series in job.awaited]
        # A cluster that adapts starts no worker without a task, so there is always room for some.
        room = _TASKS_PER_THREAD * max(self._threads, 1)
        backlog = sum(memo.queued * (memo.pace or 0) for memo in memos)
        cluster.expect(backlog)  # A cluster that adapts grows to it.
        seconds = min(max(backlog / room, _SHORTEST_TASK), _LONGEST_TASK)
        for memo in memos:
            while memo.queue and len(self._tasks) < room:
                if memo.pace is not None:
                    self._send(cluster, memo, max(int(seconds / memo.pace), 1))
                elif not self._tasks_of(memo):
                    # One replicate goes first, alone: it shows the cost, and a broken method.
                    self._send(cluster, memo, 1)
                else:
                    break

    def _send(self, cluster: "Cluster", memo: Memo, replicates: int) -> None:
        series = memo.series
        spans = memo.take(replicates, _SPANS_IN_A_TASK)
        arguments = series.seed, spans, memo.pace or 1.0, memo.past_failures, dict(memo.given_up)
        task = cluster.submit(run_blocks, series.shipments, *arguments)
        self._tasks[task] = _Sent(memo, spans)

    def _receive(self, task: "Task", result: list[Measured | Fault] | Fault) -> None:
        memo, spans = self._tasks.pop(task)
        series = memo.series
        blocks = []
        for part in [result] if isinstance(result, Fault) else result:
            if not isinstance(part, Fault):
                blocks.append(Block(part.point, part.first, series.as_stored(part.columns)))
                # A metric that was given up is not stored, so that a later run tries it again.
                kept = series.as_stored(part.columns, without=memo.given_up)
                self._log.add(memo.labels, Block(part.point, part.first, kept))
            elif metric := metric_at_fault(part):
                memo.given_up.setdefault(metric, f"it was given up ({part.message})")
            else:
                blocks.append(failed_block(part, series, spans[0].point, spans[0].first))
                self._log.add(memo.labels, blocks[-1])
        if measured := [block for block in blocks if not block.failure]:
            count = sum(len(block) for block in measured)
            memo.pace = sum(block.measurements["seconds"].sum() for block in measured) / count
            self._progress.computed(count)
        for block in blocks:
            memo.add(block)
        memo.put_back(spans)
        for job in [job for job in self._active if memo.series in job.awaited]:
            self._advance(job)
