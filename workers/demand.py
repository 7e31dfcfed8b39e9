"""Showing the scheduler the work that the client holds back, so that `adapt` grows to it.

Dask sizes a cluster by the number of its tasks and their expected time. So the waiting work stands
there as tasks that no worker can take, and that are together expected to last as long. They go
with the client, even one that is killed.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_PLACEHOLDERS = 100  # So the cluster may grow to this many threads more than it has tasks.
_LEAST_SECONDS = 5  # Less work is not worth a job.
_REPORT_SECONDS = 2
_MEMORY_SECONDS = 20  # A search's queue empties between rounds, and no job should be lost by that.


def _define_set_duration() -> Callable[..., bool]:
    """Define a function that Dask sends by value, as the scheduler may have no Polygon."""

    def set_duration(key: str, seconds: float, dask_scheduler: Any) -> bool:
        """Set the expected time of all tasks that are named like `key`, if it has arrived yet."""
        task = dask_scheduler.tasks.get(key)
        if task:
            task.prefix.duration_average = seconds
        return task is not None

    return set_duration


_set_duration = _define_set_duration()


class Demand:
    """The run sets `seconds`, the work of one thread that waits, and `keep_reporting` shows it."""

    def __init__(self, client: Any, session: str) -> None:
        self.seconds = 0.0
        self.is_blocked = False  # Whether tasks wait because no worker is well.
        self._client = client
        self._name = f"polygonwaiting{session}"  # Dask keeps one duration for each first word.
        self._placeholders: list[Any] = []
        self._recent: deque[tuple[float, float]] = deque()
        self._threads_per_worker = 1.0
        self._shown_seconds = 0.0

    async def keep_reporting(self, threads_by_worker: Callable[[], list[int]]) -> None:
        try:
            while self._client.status == "running":
                await asyncio.sleep(_REPORT_SECONDS)
                with suppress(OSError, AttributeError):  # The run reports a lost scheduler.
                    await self._report(threads_by_worker())
        finally:
            self._placeholders = []

    async def _report(self, threads: list[int]) -> None:
        seconds = self._recent_peak()
        if seconds < _LEAST_SECONDS:
            self._placeholders = []
            return
        if threads:
            self._threads_per_worker = sum(threads) / len(threads)
        else:  # With no worker to go by, Dask would start a job for each thread that it wants.
            seconds /= self._threads_per_worker
        if not self._placeholders:
            keys = [f"{self._name}-{number}" for number in range(_PLACEHOLDERS)]
            self._placeholders = self._client.map(
                int, range(_PLACEHOLDERS), key=keys, resources={self._name: 1}
            )
        if math.isclose(seconds, self._shown_seconds, rel_tol=0.2):  # The scheduler logs each call.
            return
        key = self._placeholders[0].key
        if await self._client.run_on_scheduler(_set_duration, key, seconds / _PLACEHOLDERS):
            self._shown_seconds = seconds

    def _recent_peak(self) -> float:
        now = time.monotonic()
        least = _LEAST_SECONDS if self.is_blocked else 0
        self._recent.append((now, max(self.seconds, least)))
        while now - self._recent[0][0] > _MEMORY_SECONDS:
            self._recent.popleft()
        return max(seconds for _, seconds in self._recent)
