"""The tasks that are on the cluster, and since when each has been running.

The cluster does not say when a task starts. So tasks are taken to start in the order in which they
were sent, each as soon as a thread is free.
"""

from collections import OrderedDict, defaultdict, deque
from dataclasses import dataclass
from statistics import median_low
from typing import TYPE_CHECKING

from ..measures.blocks import Span
from .memo import Memo

if TYPE_CHECKING:
    from ..workers.cluster import Task

_LATE = 1.5  # Times as long as expected.
_JITTER_SECONDS = 0.03
_REMEMBERED = 9


@dataclass(eq=False)
class Sent:
    """A task in flight. One that `is_spare` was sent only because a thread was idle."""

    task: "Task"
    memo: Memo
    spans: list[Span]
    seconds: float  # How long it should take; 0 if the pace was not known.
    is_spare: bool
    since: float  # When it started, or until then when it was sent.
    is_late: bool = False  # If so, its replicates have gone back to the queue.


class Flight:
    """All that is done for one task takes the same time however many there are."""

    def __init__(self) -> None:
        self.running: dict[Task, Sent] = {}
        self.waiting: OrderedDict[Task, Sent] = OrderedDict()
        self.late: dict[Task, Sent] = {}  # These are running too.
        self.seconds = 0.0  # Of all the tasks together.
        self._of_memo: dict[Memo, dict[Task, Sent]] = defaultdict(dict)
        self._delays: deque[float] = deque([0.0], maxlen=_REMEMBERED)

    def __len__(self) -> int:
        return len(self.running) + len(self.waiting)

    def __getitem__(self, task: "Task") -> Sent:
        return self.running.get(task) or self.waiting[task]

    @property
    def typical_seconds(self) -> float:
        return self.seconds / max(len(self), 1)

    def of(self, memo: Memo) -> list[Sent]:
        return list(self._of_memo.get(memo, {}).values())

    def count(self, memo: Memo) -> int:
        return len(self._of_memo.get(memo, ()))

    def add(self, sent: Sent) -> None:
        self.waiting[sent.task] = sent
        self._of_memo[sent.memo][sent.task] = sent
        self.seconds += sent.seconds

    def remove(self, sent: Sent) -> None:
        for tasks in (self.running, self.waiting, self.late, self._of_memo[sent.memo]):
            tasks.pop(sent.task, None)
        if not self._of_memo[sent.memo]:
            del self._of_memo[sent.memo]
        self.seconds = max(self.seconds - sent.seconds, 0.0)

    def start_waiting(self, threads: int, now: float) -> None:
        """Count as started the tasks for which a thread is free. A late one may hold none."""
        while self.waiting and len(self.running) - len(self.late) < threads:
            task, sent = self.waiting.popitem(last=False)
            sent.since = now
            self.running[task] = sent

    def note_delay(self, seconds: float) -> None:
        """Note how much longer than its replicates a task has taken to come back."""
        self._delays.append(max(seconds, 0.0))

    def overdue(self, now: float) -> list[Sent]:
        """The running tasks that should have been back well before now, and are not yet late."""
        allowance = _JITTER_SECONDS + 2 * median_low(self._delays)
        overdue = []
        for sent in self.running.values():
            pace = sent.memo.pace
            seconds = now - sent.since - allowance
            # The pace may have been unknown, or too hopeful, when it was sent.
            is_slow = not sent.is_late and pace and seconds > _LATE * sent.seconds
            if is_slow and seconds > _LATE * pace.of(sent.spans):
                overdue.append(sent)
        return overdue

    def mark_late(self, sent: Sent) -> None:
        sent.is_late = True
        self.late[sent.task] = sent
