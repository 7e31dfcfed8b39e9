"""The queue of needed work, in groups that share child processes.

A child runs the code of one user's method, so each further thread that a method takes costs a
start. A crew is the series that share children, and takes no more threads than pay for that.
"""

from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from math import sqrt

from ..workers.shipping import isolation_key
from .memo import Memo
from .series import Series

Priority = tuple[float, ...]  # The lowest goes first.

_PAYOFF = 2  # A thread should work for this many times as long as its child takes to start.
_FORK_SECONDS = 0.02  # A machine starts its children one after another.
_MOST_FORK_WAIT = 0.5


@dataclass(eq=False)
class Crew:
    """`width` is the most threads that it may use."""

    width: int = 1
    tasks: int = 0  # In flight,
    late: int = 0  # and how many of them are late.
    start_seconds: float | None = None  # The quickest start of any of its children.
    queue: list[tuple[Priority, int, Memo]] = field(default_factory=list)  # A heap.
    offered: Priority | None = None  # Its place among the crews, if it has one.

    def is_full(self, threads: int) -> bool:
        """Whether another task would start a child too many. Late ones alone never fill it."""
        return self.width < threads and self.tasks >= self.width and self.tasks > self.late

    def started_in(self, seconds: float) -> None:
        if self.start_seconds is None or seconds < self.start_seconds:
            self.start_seconds = seconds

    def widen_for(self, work: float) -> None:
        """Allow for so many seconds of work. Children that have started cost nothing more."""
        # Starting k children and sharing the work takes k * fork + work / k. That is least when
        # each has sqrt(work * fork) to do. A large cluster has many machines, and so a limit.
        least_share = min(sqrt(work * _FORK_SECONDS), _MOST_FORK_WAIT)
        least_share += _PAYOFF * (self.start_seconds or 0)
        if work > 0:
            self.width = max(self.width, round(work / least_share))


class Crews:
    """Hands out the memo whose work is most pressing, of those whose crew has room."""

    def __init__(self) -> None:
        self._crews: dict[tuple[str, ...], Crew] = {}
        self._of_series: dict[Series, Crew] = {}
        self._priorities: dict[Memo, Priority] = {}  # Of the memos in the crews' queues.
        self._queue: list[tuple[Priority, int, Crew]] = []  # A heap.
        self._tickets = count()  # They break ties.

    def of(self, series: Series) -> Crew:
        if series not in self._of_series:
            key = isolation_key(series.shipments)
            self._of_series[series] = self._crews.setdefault(key, Crew())
        return self._of_series[series]

    def add(self, memo: Memo, priority: Priority) -> None:
        """Queue a memo, unless it already has as good a place."""
        if memo in self._priorities and self._priorities[memo] <= priority:
            return
        self._priorities[memo] = priority
        crew = self.of(memo.series)
        heappush(crew.queue, (priority, next(self._tickets), memo))
        self.offer(crew)

    def offer(self, crew: Crew) -> None:
        """Give a crew its place, as it may have room or work again."""
        if crew.queue and (crew.offered is None or crew.queue[0][0] < crew.offered):
            crew.offered = crew.queue[0][0]
            heappush(self._queue, (crew.offered, next(self._tickets), crew))

    def pop(self, threads: int) -> Memo | None:
        """Take the next memo off the queue. A full crew waits until it is offered again."""
        while self._queue:
            priority, _, crew = heappop(self._queue)
            if priority != crew.offered:
                continue
            crew.offered = None
            if crew.is_full(threads):
                continue
            priority, _, memo = heappop(crew.queue)
            self.offer(crew)
            if self._priorities.get(memo) == priority:
                del self._priorities[memo]
                return memo
        return None

    def clear(self) -> None:
        self._priorities.clear()
        self._queue.clear()
        for crew in self._crews.values():
            crew.queue.clear()
            crew.offered = None
