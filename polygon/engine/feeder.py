"""Cutting queued replicates into tasks, and finding a use for threads that are left idle."""

import time
from math import ceil, sqrt
from typing import TYPE_CHECKING

from ..measures.blocks import TASK_SECONDS, Span
from ..measures.task import run_task
from .crews import Crews, Priority
from .flight import Flight, Sent
from .guesses import Guesses
from .memo import Memo

if TYPE_CHECKING:
    from ..workers.cluster import Cluster

# Seconds.
_TASK_COST = 0.003  # To the client, and again to Dask's scheduler, which all tasks pass through.
_SHORTEST_TASK = 0.02
_SHORT_TASK = 0.5  # The longest on a small cluster, and the longest guess on any.
_LONGEST_TASK = 10.0
_CLIENT_PAUSE = 0.5  # Tasks wait on the cluster to cover this, as the client writes a file.
_LONGEST_WAIT = 0.2
_DOUBLING = 3.0  # While a series' first fits are not back, their number doubles this often.

_CLIENT_LOAD = 0.125  # The share of its time that tasks should take, where work is plentiful.
_FEWEST_KEPT_FREE = 2  # Threads that no guess takes. So a run on two cores makes none.
_FEWEST_LATE = 4  # Late tasks that are allowed on the smallest cluster.
_SPARE_COPIES = 2  # Of one replicate. One that hangs is late wherever it goes.
_FIRST: Priority = (0,)


class Feeder:
    """Keeps a cluster's threads supplied. It may send work again only if `may_resend`."""

    def __init__(self, guesses: Guesses, may_resend: bool) -> None:
        self.crews = Crews()
        self.flight = Flight()
        self.queued_seconds = 0.0
        self._guesses = guesses
        self._may_resend = may_resend
        self._priorities: dict[Memo, Priority] = {}
        self._queued_seconds: dict[Memo, float] = {}
        self._untimed: dict[Memo, None] = {}  # Those whose first replicate has yet to be sent.
        self._threads = 1
        self._reviewed = 0.0

    @property
    def patience(self) -> float:
        """How long to wait for a result, before looking whether some task has become late."""
        if not self._may_resend or self.flight.waiting:
            return _LONGEST_WAIT
        return min(max(self.flight.typical_seconds / 4, _SHORTEST_TASK), _LONGEST_WAIT)

    def want(self, memo: Memo, priority: Priority) -> None:
        """Note that a job is waiting for a memo's queue."""
        self._priorities[memo] = min(priority, self._priorities.get(memo, priority))
        self._queue(memo)

    def forget_priorities(self) -> None:
        """Empty the queue, for every job to say again what it wants."""
        self._priorities.clear()
        self.crews.clear()

    def release(self, sent: Sent) -> None:
        """Forget a task that has ended, and queue what is still needed of it."""
        self.flight.remove(sent)
        crew = self.crews.of(sent.memo.series)
        crew.tasks -= 1
        if sent.is_late:
            crew.late -= 1
        else:
            sent.memo.put_back(sent.spans)
        self._queue(sent.memo)
        self.crews.offer(crew)

    def drop(self, memo: Memo, cluster: "Cluster | None") -> None:
        """Send no more of a series. Unless it failed, its guesses run on, sparing their children.

        There is no cluster if none has been needed yet.
        """
        memo.forget_needs()
        if cluster and (memo.has_failures or not memo.may_guess):
            self._cancel(cluster, self.flight.of(memo))
        self._count_queue(memo)
        self._priorities.pop(memo, None)
        self._untimed.pop(memo, None)

    def send(self, cluster: "Cluster", threads: int, heard: float) -> None:
        """Fill the threads. All tasks that had ended by the time `heard` have been released."""
        # A cluster that adapts starts no worker without a task, so there is always room for some.
        self._threads = max(threads, 1)
        self._send_needed(cluster)
        self.flight.start_waiting(threads, time.monotonic())
        if heard - self._reviewed > max(_SHORTEST_TASK, len(self.flight) * 1e-4):
            self._reviewed = heard
            self._make_way(cluster, heard)
            if self._may_resend and not self.flight.waiting:
                self._give_up_on_late(cluster, heard)
                self._join_first_fits(cluster, heard)
            self._send_needed(cluster)
        self._send_guesses(cluster)
        self.flight.start_waiting(threads, time.monotonic())

    def _queue(self, memo: Memo) -> None:
        self._count_queue(memo)
        if not memo.queued:
            return
        if not memo.pace:
            self._untimed[memo] = None
            return
        crew = self.crews.of(memo.series)
        crew.widen_for(self._queued_seconds[memo] / memo.pace.slowdown)
        # Until its pace is settled, the cost of the run is not known.
        priority = self._priorities.get(memo, _FIRST) if memo.pace.is_settled else _FIRST
        self.crews.add(memo, priority)

    def _count_queue(self, memo: Memo) -> None:
        seconds = memo.queued * memo.pace.mean if memo.pace else 0.0
        change = seconds - self._queued_seconds.pop(memo, 0.0)
        self.queued_seconds = max(self.queued_seconds + change, 0.0)
        if memo.queued:
            self._queued_seconds[memo] = seconds

    def _has_room(self) -> bool:
        """Whether there are fewer tasks than threads, with some more to cover a pause."""
        more = _CLIENT_PAUSE / max(self.flight.typical_seconds, _CLIENT_PAUSE)
        return len(self.flight) - len(self.flight.late) < ceil(self._threads * (1 + more))

    def _send_needed(self, cluster: "Cluster") -> None:
        while self._untimed and self._has_room():
            # One replicate goes first, alone: it shows the cost, and a broken method.
            memo = next(iter(self._untimed))
            del self._untimed[memo]
            if memo.queued and not memo.pace and not self.flight.count(memo):
                self._send(cluster, memo, memo.take(0))
        while self._has_room():
            next_memo = self.crews.pop(self._threads)
            if next_memo is None:
                return
            if next_memo.queued:
                self._send(cluster, next_memo, next_memo.take(self._task_seconds(next_memo)))
                self._queue(next_memo)

    def _task_seconds(self, memo: Memo) -> float:
        """Short enough to share the queue among the threads, and long enough to feed them all."""
        width = min(self._threads, self.crews.of(memo.series).width)
        shared = max(self.queued_seconds / self._threads, memo.queued * memo.pace.mean / width) / 2
        work = self.queued_seconds + self.flight.seconds
        # Sending work in tasks of t seconds takes work / t * cost, and the last then takes t.
        least = min(sqrt(work * _TASK_COST), 2 * self._threads * _TASK_COST)
        most = max(self._threads * _TASK_COST / _CLIENT_LOAD, _SHORT_TASK)
        return min(max(shared, least, _SHORTEST_TASK), most, _LONGEST_TASK)

    def _has_idle_thread(self) -> bool:
        """Whether a thread is idle, besides a few on which needed work can start at once."""
        kept_free = max(_FEWEST_KEPT_FREE, self._threads // 64)
        return len(self.flight) < self._threads - kept_free

    def _send_guesses(self, cluster: "Cluster") -> None:
        while self._has_idle_thread():
            seconds = min(max(len(self.flight) * _TASK_COST, _SHORTEST_TASK), _SHORT_TASK)
            guess = self._guesses.take(seconds, self._has_room_for_guess)
            if guess is None:
                return
            memo, span = guess
            self._send(cluster, memo, [span], is_spare=True)

    def _has_room_for_guess(self, memo: Memo) -> bool:
        """Guesses leave half of a crew to needed work, and never swamp the client."""
        crew = self.crews.of(memo.series)
        if not memo.pace or crew.tasks >= crew.width // 2:
            return False
        return len(self.flight) * _TASK_COST <= 2 * max(memo.pace.mean, _SHORT_TASK)

    def _make_way(self, cluster: "Cluster", now: float) -> None:
        """Cancel spare tasks once needed work has waited for the time of one short task.

        That ends their children too, so it is for guesses that hang or are far slower.
        """
        if not self.flight.waiting:
            return
        first = next(iter(self.flight.waiting.values()))
        if now - first.since < 1.25 * max(first.seconds, _SHORT_TASK):
            return
        spare = [sent for sent in self.flight.running.values() if _can_be_spared(sent)]
        if self.queued_seconds < _SHORTEST_TASK:
            spare = spare[-len(self.flight.waiting) :]
        self._cancel(cluster, spare)

    def _give_up_on_late(self, cluster: "Cluster", now: float) -> None:
        """Queue again the work of tasks that are late.

        They are left to run: they may yet come first, and a slow thread takes no other meanwhile.
        """
        most = max(self._threads // 4, _FEWEST_LATE)
        late = self.flight.late
        for sent in self.flight.overdue(now):
            memo = sent.memo
            copies = sum(_overlap(sent, other) for other in late.values() if other.memo is memo)
            if memo.pace.is_crowded or copies >= _SPARE_COPIES or not memo.awaits_any(sent.spans):
                continue
            if len(late) >= most:
                overtaken = [one for one in late.values() if not one.memo.awaits_any(one.spans)]
                if not overtaken:
                    return
                self._cancel(cluster, overtaken[-1:])
            self.flight.mark_late(sent)
            crew = self.crews.of(memo.series)
            crew.late += 1
            memo.put_back(sent.spans)
            self._queue(memo)
            self.crews.offer(crew)

    def _join_first_fits(self, cluster: "Cluster", now: float) -> None:
        """Send more single replicates after a first one, which may be slow or on a slow thread."""
        for sent in list(self.flight.running.values()):
            memo = sent.memo
            if memo.pace or sent.is_spare:
                continue
            doublings = min(max(now - sent.since, 0) // _DOUBLING + 1, 20)
            while memo.queued and self.flight.count(memo) < 2**doublings:
                if not self._has_idle_thread():
                    return
                self._send(cluster, memo, memo.take(0), is_spare=True)

    def _send(
        self, cluster: "Cluster", memo: Memo, spans: list[Span], is_spare: bool = False
    ) -> None:
        series = memo.series
        seconds = memo.pace.of(spans)
        task = cluster.submit(
            run_task,
            series.shipments,
            series.seed,
            spans,
            memo.pace.at(spans[0].point) or 1.0,
            memo.past_failures,
            dict(memo.given_up),
            max(TASK_SECONDS, 1.5 * seconds),
        )
        self.flight.add(Sent(task, memo, spans, seconds, is_spare, time.monotonic()))
        self.crews.of(series).tasks += 1

    def _cancel(self, cluster: "Cluster", tasks: list[Sent]) -> None:
        cluster.cancel(*(sent.task for sent in tasks))
        for sent in tasks:
            self.release(sent)


def _can_be_spared(sent: Sent) -> bool:
    """Whether a task is a guess, is company for a first fit, or has been overtaken by another."""
    if sent.is_late:
        return False
    if sent.is_spare and not sent.memo.pace:
        return True
    return not sent.memo.awaits_any(sent.spans)


def _overlap(one: Sent, other: Sent) -> bool:
    """Whether the first replicate of one task is in another."""
    point, replicate, _ = one.spans[0]
    return any(span.point == point and span.first <= replicate < span.stop for span in other.spans)
