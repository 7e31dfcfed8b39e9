"""A cluster that exists only on a simulated clock, for the real schedule to drive.

Replicates have real values, computed in this process while the clock stands still. How long each
takes on the cluster is made up.
"""

import pickle
import time
from collections import Counter, deque
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from heapq import heappop, heappush
from itertools import count
from math import inf
from unittest.mock import patch

import numpy as np

from polygon.engine.run import Run
from polygon.measures.blocks import Measured, Span, run_blocks
from polygon.measures.task import Timing
from polygon.workers.errors import Fault
from polygon.workers.shipping import isolation_key, unpack


class Clock:
    """Simulated seconds. If it `counts_client`, this process's CPU time passes on it too."""

    def __init__(self, counts_client):
        self._cpu = time.process_time if counts_client else lambda: 0.0
        self._offset = -self._cpu()
        self.waited = 0.0

    def now(self):
        return self._offset + self._cpu()

    def spend(self, seconds):
        self._offset += seconds

    def wait_until(self, moment):
        seconds = max(moment - self.now(), 0.0)
        self.waited += seconds
        self.spend(seconds)

    @contextmanager
    def stopped(self):
        """The time, which stands still within the block."""
        now = self.now()
        yield now
        self._offset = now - self._cpu()


class Values:
    """Real replicates. `stand_in` may give a quicker method to compute in place of a series'."""

    page = 128  # Replicates that are computed, and kept, together.

    def __init__(self, stand_in=lambda series: None):
        self._stand_in = stand_in
        self._experiments = {}
        self._pages = {}

    def of(self, series, point, first, stop):
        numbers = range(first // self.page, (stop - 1) // self.page + 1)
        columns = _joined([self._page(series, point, number) for number in numbers])
        start = first % self.page
        return {name: column[start : start + stop - first] for name, column in columns.items()}

    def _page(self, series, point, number):
        if series not in self._experiments:
            method = self._stand_in(series) or series.method
            law, _, measure = series.fingerprints
            key = law, method and method.label, measure, series.seed
            objects = (
                series.unit.value,
                method and method.value,
                unpack(series.shipments[2].payload),
            )
            self._experiments[series] = key, objects
        key, objects = self._experiments[series]
        if (key, point, number) not in self._pages:
            span = Span(point, number * self.page, (number + 1) * self.page)
            parts = run_blocks(*objects, series.seed, [span], 1e-4, False, {}, inf)
            self._pages[key, point, number] = _joined([part.columns for part in parts])
        return self._pages[key, point, number]


class ResampledValues(Values):
    """Each series draws its replicates, in an order of its own, from a few real ones at a point."""

    page = 48

    def of(self, series, point, first, stop):
        order = _random_order(series.method_label, self.page)
        rows = order[np.arange(first, stop) % len(order)]
        return {name: column[rows] for name, column in self._page(series, point, 0).items()}


@cache
def _random_order(name, rows):
    return np.random.default_rng(list(str(name).encode())).integers(rows, size=100_003)


def _joined(parts):
    if len(parts) == 1:
        return parts[0]
    names = [name for name in parts[0] if all(name in part for part in parts)]
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


@dataclass
class Machine:
    """What is simulated. All times are in seconds."""

    threads: int
    fit: object = 1.0  # The time of a replicate, or a function of its series that gives it.
    slow_threads: int = 0
    slowness: float = 25
    cores: float = inf  # That all threads share.
    child_start: float = 0.04
    latency: float = 0.002  # Each way.
    client_cost: float = 0.0  # For each task, to Dask's client,
    scheduler_cost: float = 0.0  # and to its scheduler.
    counts_client: bool = False
    # Of a series, point and replicate: None, or the cause of its failure and how long that takes.
    fault: object = None


@dataclass(eq=False)
class Task:
    series: object
    spans: list
    past_failures: bool
    limit: float
    arrives: float
    thread: int | None = None
    started: float = 0.0
    result: bytes = b""
    is_cancelled: bool = False


@dataclass
class Tally:
    """What a simulated run took."""

    seconds: float = 0.0
    client_seconds: float = 0.0
    busy_seconds: float = 0.0  # Of all threads, on whatever they were sent.
    tasks: int = 0
    cancelled: int = 0
    children: int = 0
    faults: int = 0
    computed: Counter = field(default_factory=Counter)  # Replicates, by method.
    expected: list = field(default_factory=list)  # What the cluster was told is waiting.


class SimulatedCluster:
    """Tasks start in the order of their arrival, each on the thread that has been free longest."""

    def __init__(self, machine, values, clock, tally, plan):
        self.threads = machine.threads
        self._machine = machine
        self._values = values
        self._clock = clock
        self._tally = tally
        self._plan = plan
        self._series = {}
        self._queue = deque()
        self._free = deque((thread, clock.now()) for thread in range(machine.threads))
        self._running = []  # A heap, by the time of ending.
        self._done = deque()
        self._idle_children = Counter()
        self._scheduler_free = 0.0
        self._cores_free = 0.0
        self._tickets = count()

    def expect(self, seconds):
        self._tally.expected.append(seconds)

    def submit(self, function, shipments, seed, spans, pace, past_failures, given_up, limit):
        self._clock.spend(self._machine.client_cost)
        with self._clock.stopped() as now:
            self._scheduler_free = max(self._scheduler_free, now) + self._machine.scheduler_cost
            arrives = self._scheduler_free + self._machine.latency
            task = Task(self._series_of(shipments, seed), spans, past_failures, limit, arrives)
            self._queue.append(task)
            self._tally.tasks += 1
            return task

    def cancel(self, *tasks):
        with self._clock.stopped() as now:
            self._run_until(now)
            for task in tasks:
                task.is_cancelled = True
                self._tally.cancelled += 1
                if task.thread is not None:  # Its child ends with it.
                    self._free_thread(task, max(now, task.started))

    def finished(self, timeout):
        with self._clock.stopped() as now:
            self._run_until(now)
            if not self._done and self._running:
                self._run_until(min(self._running[0][0], now + timeout))
            back = self._done[0][0] if self._done else inf
        self._clock.wait_until(min(back, now + timeout))
        now = self._clock.now() + 1e-9
        while self._done and self._done[0][0] <= now:
            _, task = self._done.popleft()
            if not task.is_cancelled:
                yield task, pickle.loads(task.result)

    def _series_of(self, shipments, seed):
        key = seed, tuple(shipment.fingerprint for shipment in shipments)
        if key not in self._series:
            self._series = {(one.seed, one.fingerprints): one for one in self._plan.series}
        return self._series[key]

    def _run_until(self, moment):
        self._start_tasks()
        while self._running and self._running[0][0] <= moment:
            ends, _, task = heappop(self._running)
            if not task.is_cancelled:
                self._free_thread(task, ends)
                self._idle_children[isolation_key(task.series.shipments)] += 1
                self._done.append((ends + self._machine.latency, task))
                self._start_tasks()

    def _free_thread(self, task, moment):
        self._free.append((task.thread, moment))
        self._tally.busy_seconds += moment - task.started
        task.thread = None

    def _start_tasks(self):
        while self._queue and self._free:
            task = self._queue.popleft()
            if task.is_cancelled:
                continue
            task.thread, free_since = self._free.popleft()
            task.started = max(free_since, task.arrives)
            start = None
            if self._idle_children[isolation_key(task.series.shipments)]:
                self._idle_children[isolation_key(task.series.shipments)] -= 1
            else:
                self._tally.children += 1
                start = self._machine.child_start
            seconds, parts = self._work(task)
            slowdown = self._share_cores(task.started, seconds)
            if not isinstance(parts, Fault):
                for part in parts:
                    if isinstance(part, Measured):
                        part.columns["seconds"] *= slowdown
                parts.append(Timing(start, slowdown))
            task.result = pickle.dumps(parts)
            ends = task.started + (start or 0) + seconds * slowdown
            heappush(self._running, (ends, next(self._tickets), task))

    def _work(self, task):
        """How long a task takes, and its parts, or the fault that loses them."""
        each = self._each(task)
        seconds = 0.0
        parts = []
        for point, first, stop in task.spans:
            if parts and seconds > task.limit:
                break
            stop = min(stop, first + int(max(task.limit - seconds, 0) / each) + 1)
            for replicate, cause, takes in [*self._faults(task, point, first, stop), (stop, "", 0)]:
                if replicate > first:
                    parts.append(self._measured(task.series, point, first, replicate, each))
                seconds += (replicate - first) * each + takes
                first = replicate + 1
                if cause:
                    self._tally.faults += 1
                    fault = Fault(cause, "simulated", note=(point, (replicate, None)))
                    if not (task.past_failures and cause == "exception"):
                        return seconds, fault
                    parts.append(fault)
        return seconds, parts

    def _each(self, task):
        machine = self._machine
        each = machine.fit(task.series) if callable(machine.fit) else machine.fit
        if task.thread < machine.slow_threads:
            each *= machine.slowness
        return each

    def _share_cores(self, started, seconds):
        """How many times longer a task takes, as the cores first finish the work before it."""
        if self._machine.cores == inf or not seconds:
            return 1.0
        self._cores_free = max(self._cores_free, started) + seconds / self._machine.cores
        return max((self._cores_free - started) / seconds, 1.0)

    def _faults(self, task, point, first, stop):
        if self._machine.fault:
            for replicate in range(first, stop):
                if fault := self._machine.fault(task.series, point, replicate):
                    yield replicate, *fault

    def _measured(self, series, point, first, stop, each):
        columns = self._values.of(series, point, first, stop)
        columns["seconds"] = np.full(stop - first, each)
        self._tally.computed[series.method_label] += stop - first
        return Measured(point, first, columns)


@contextmanager
def simulated(machine, values=None):
    """Within this block, runs use a simulated cluster. Pass them `scheduler="simulated"`."""
    clock = Clock(machine.counts_client)
    values = values or Values()
    tally = Tally()

    def connect(run, stack):
        return SimulatedCluster(machine, values, clock, tally, run.plan)

    with patch.object(Run, "_connect", connect), patch("time.monotonic", clock.now):
        yield tally
    tally.seconds = clock.now()
    tally.client_seconds = tally.seconds - clock.waited
