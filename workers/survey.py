"""Asking the scheduler, about once a second, which workers it has and which of them are frozen.

A worker sends heartbeats from its own event loop, and fits run in other processes. So a long fit
never silences it, and one that is silent cannot take or return any work.
"""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

FROZEN_SECONDS = 15
SILENT_SCHEDULER_SECONDS = 30
_MISSED_HEARTBEATS = 3  # On a very large cluster, heartbeats are many seconds apart.


@dataclass(frozen=True)
class Worker:
    """What the scheduler knows of a worker."""

    name: Any
    threads: int
    frozen: bool = False
    late: bool = False  # Whether it has missed some heartbeats, if too few to be called frozen.


@dataclass(frozen=True)
class Survey:
    """The cluster at one moment."""

    workers: dict[str, Worker] = field(default_factory=dict)  # By address.
    stuck: frozenset[str] = frozenset()  # The keys that frozen workers are running or holding.
    more_to_come: bool = False  # Whether some batch job has yet to start its worker.
    jobs_have_ended: bool = False  # Whether all have been and gone, and no other will be started.


class Silences:
    """For how long each worker has sent no heartbeat, or has been paused by Dask.

    Time is added look by look, so a stall of the client or the scheduler silences no worker.
    """

    def __init__(self) -> None:
        self._last_seen: dict[str, float] = {}
        self._seconds: dict[str, float] = {}

    def update(self, workers: Mapping[str, Mapping[str, Any]], step: float) -> dict[str, float]:
        """Take in the scheduler's facts on each worker, `step` seconds after the last look."""
        newest = max((facts["last_seen"] for facts in workers.values()), default=0)
        seconds = {}
        for address, facts in workers.items():
            if address not in self._seconds:  # It may have frozen before the run began.
                seconds[address] = newest - facts["last_seen"]
            elif facts["last_seen"] == self._last_seen[address] or facts["status"] == "paused":
                seconds[address] = self._seconds[address] + step
            else:
                seconds[address] = 0
        self._last_seen = {address: facts["last_seen"] for address, facts in workers.items()}
        self._seconds = seconds
        return seconds


class Surveyor:
    """Keeps `latest` up to date, from within the client's event loop."""

    def __init__(self, client: Any) -> None:
        self.latest = Survey()
        self._client = client
        self._silences = Silences()
        self._names_seen: set[Any] = set()
        self._looked_at = time.monotonic()
        self._interval = 1.0

    @property
    def is_overdue(self) -> bool:
        """Whether the scheduler itself has stopped answering."""
        return time.monotonic() - self._looked_at > self._interval + SILENT_SCHEDULER_SECONDS

    async def keep_looking(self) -> None:
        while self._client.status == "running":
            await asyncio.sleep(self._interval)
            with suppress(OSError, AttributeError):  # The run reports a lost scheduler.
                await self.look()

    def look_now(self) -> None:
        """Wait for a fresh survey, from outside the event loop."""
        with suppress(OSError):
            self._client.sync(self.look)

    async def look(self) -> None:
        from distributed.scheduler import heartbeat_interval

        scheduler = self._client.scheduler
        described = (await scheduler.identity(n_workers=-1))["workers"]
        now = time.monotonic()
        step = min(now - self._looked_at, 2 * self._interval)
        self._looked_at = now
        self._interval = max(heartbeat_interval(len(described)), 1)
        silences = self._silences.update(described, step)
        longest = max(FROZEN_SECONDS, _MISSED_HEARTBEATS * self._interval)
        workers = {
            address: Worker(
                facts["name"],
                facts["nthreads"],
                frozen=silences[address] >= longest,
                late=silences[address] >= 2 * self._interval,
            )
            for address, facts in described.items()
        }
        self._names_seen.update(worker.name for worker in workers.values())

        stuck: set[str] = set()
        if frozen := [address for address, worker in workers.items() if worker.frozen]:
            with suppress(KeyError):  # One of them has just been dropped.
                running = await scheduler.processing(workers=frozen)
                holding = await scheduler.has_what(workers=frozen)
                stuck.update(*running.values(), *holding.values())

        # A client that was made from a cluster object, such as dask-jobqueue's, knows its jobs.
        planned: set[Any] = getattr(self._client.cluster, "plan", set())
        more_to_come = bool(planned - self._names_seen)
        have_ended = bool(planned) and not (workers or more_to_come or self._adapts())
        self.latest = Survey(workers, frozenset(stuck), more_to_come, have_ended)

    def _adapts(self) -> bool:
        adaptive = getattr(self._client.cluster, "_adaptive", None)
        return adaptive is not None and adaptive.state == "running"
