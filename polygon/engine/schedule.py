"""Runs many jobs at once, so that none waits for another and no worker waits for any.

A job is a generator. It yields the replicates that it needs and is sent their measurements.
Timing decides how they are cut into tasks and in what order, never which are used.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ..results_store.replicates import Block, ReplicateLog
from ..results_store.store import Row
from ..search.supremum import Steps
from ..workers.errors import Fault
from .blocks import Measured, Span, run_blocks
from .memo import Memo
from .options import Options
from .origin import origin
from .progress import Progress
from .series import Failed, Need, Series, failed_block

if TYPE_CHECKING:
    from ..workers.cluster import Cluster, Task

_TASK_SECONDS = (0.02, 0.5)  # Dask spends about 2 ms on a task.
_SPANS = 500  # In one task.
_JOBS_PER_THREAD = 3


@dataclass(eq=False)
class Job:
    row: Row  # Its entry in `scores/`, which the result of `steps` completes.
    steps: Steps[Row]
    needs: list[Need] = field(default_factory=list)
    missing: list[Need] = field(default_factory=list)
    waiting: list[Series] = field(default_factory=list)
    used: set[Series] = field(default_factory=set)
    counts: dict[str, int] = field(default_factory=dict)


class Schedule:
    def __init__(
        self,
        log: ReplicateLog,
        options: Options,
        connect: Callable[[], "Cluster"],
        progress: Progress,
        failures: Mapping[Series, Sequence[Block]],
    ) -> None:
        """`failures` are the stored ones that have been tried again in this run, and stand."""
        self.failures = failures
        self.log, self.options, self.connect, self.progress = log, options, connect, progress
        self.memos: dict[Series, Memo] = {}
        self.active: list[Job] = []
        self.tasks: dict[Task, tuple[Memo, list[Span]]] = {}
        self.finished: list[Row] = []
        self.threads = 1

    def run(self, jobs: Iterable[Job]) -> Iterator[list[Row]]:
        """Work until all jobs end. Yields often, with the rows of those that have just ended."""
        pending = deque(jobs)
        while pending or self.active:
            if pending and len(self.active) < 2 + _JOBS_PER_THREAD * self.threads:
                self.active.append(job := pending.popleft())
                self._advance(job, starting=True)
            else:
                cluster = self.connect()
                self.threads = cluster.threads
                self.progress.waiting(not self.threads)
                self._dispatch(cluster)
                for task, result in cluster.finished(timeout=0.2):
                    self._receive(task, result)
            finished, self.finished = self.finished, []
            yield finished

    def _advance(self, job: Job, starting: bool = False) -> None:
        """Let a job run on until it needs something that is not known yet."""
        try:
            if starting:
                self._ask(job, next(job.steps))
            while True:
                if failure := self._failure(job):
                    planned = sum((job.counts | dict(need[1:] for need in job.needs)).values())
                    failure = failure | origin(failure) | {"planned": planned}
                    self._ask(job, job.steps.throw(Failed(failure)))
                    continue
                while job.missing and self.memos[job.missing[-1].series].has(*job.missing[-1][1:]):
                    job.missing.pop()
                if job.missing:
                    return
                job.counts.update(need[1:] for need in job.needs)
                self._ask(job, job.steps.send([self.memos[s].first(p, c) for s, p, c in job.needs]))
        except StopIteration as end:
            self._end(job, end.value)
        except Failed as failed:
            spent = sum(job.counts.values())
            self._end(job, {"status": "failed", "failure": failed.failure, "replicates": spent})

    def _ask(self, job: Job, needs: list[Need]) -> None:
        job.needs, job.missing = needs, list(needs)
        job.waiting = list(dict.fromkeys(need.series for need in needs))
        job.used.update(job.waiting)
        for series in job.waiting:
            if series not in self.memos:
                self.memos[series] = memo = Memo(series)
                stored = filter(self._stands, self.log.blocks(series.key))
                for block in (*stored, *self.failures.get(series, ())):
                    memo.add(block)
        for series, point, count in needs:
            self.memos[series].ask(point, count)

    def _stands(self, block: Block) -> bool:
        """Whether a stored block holds. A failure does only if it met a limit no smaller."""
        if not (failure := block.failure):
            return True
        if not failure["limit"]:
            return False
        return bool(failure["limit"] >= getattr(self.options, failure["cause"]))

    def _failure(self, job: Job) -> Row | None:
        if not any(self.memos[series].failures for series in job.waiting):
            return None
        return next(filter(None, (self.memos[s].failure(p, c) for s, p, c in job.needs)), None)

    def _end(self, job: Job, result: Row) -> None:
        self.active.remove(job)
        job.row |= result | {"series": sorted(series.key for series in job.used)}
        self.finished.append(job.row)
        for series in job.used.difference(*(other.used for other in self.active)):
            memo = self.memos.pop(series)
            for task in [task for task, (owner, _) in self.tasks.items() if owner is memo]:
                self.connect().cancel(task)
                del self.tasks[task]

    def _dispatch(self, cluster: "Cluster") -> None:
        """Keep each thread busy with one task, and one more waiting."""
        memos = [self.memos[series] for job in self.active for series in job.waiting]
        backlog = sum(memo.queued * (memo.pace or 0) for memo in memos)
        room = 2 * max(self.threads, 1)  # A cluster that adapts starts no worker without a task.
        seconds = float(np.clip(backlog / room, *_TASK_SECONDS))
        for memo in memos:
            while memo.queue and len(self.tasks) < room:
                # One replicate goes first, alone: it shows the cost, and a broken method.
                if memo.pace is None and any(memo is owner for owner, _ in self.tasks.values()):
                    break
                spans = memo.take(max(int(seconds / (memo.pace or seconds)), 1), _SPANS)
                arguments = memo.series.seed, spans, memo.pace or 1.0
                task = cluster.submit(run_blocks, memo.series.parcels, *arguments)
                self.tasks[task] = memo, spans

    def _receive(self, task: "Task", result: list[Measured] | Fault) -> None:
        memo, spans = self.tasks.pop(task)
        if isinstance(result, Fault):
            blocks = [failed_block(result, memo.series, *spans[0][:2])]
        else:
            blocks = [Block(*measured) for measured in result]
            count = sum(map(len, blocks))
            memo.pace = sum(block.measurements["seconds"].sum() for block in blocks) / count
            self.progress.computed(count)
        for block in blocks:
            memo.add(block)
            self.log.add(memo.labels, block)
        memo.put_back(spans)
        for job in [job for job in self.active if memo.series in job.waiting]:
            self._advance(job)
