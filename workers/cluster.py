"""The client's side: a Dask cluster that takes calls and gives back their results.

Whatever befalls a worker is dealt with here. A caller sees only results and faults of its own code.
"""

import asyncio
import pickle
import queue
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

from . import connecting
from .calls import Call, Session, run_on_worker
from .demand import Demand
from .dispatch import Dispatcher, Task
from .errors import ClusterError
from .fetching import Fetcher
from .recovery import Recovery
from .roster import Roster
from .runs import keep_pools_open, open_pool, release_pool
from .shipping import Shipment, isolation_key
from .survey import Surveyor

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["Cluster", "Task"]

_RELEASE_SECONDS = 3  # A worker that does not answer in time ends its idle processes by itself.


def _tell_user(line: str) -> None:
    print(line, file=sys.stderr)


class Cluster:
    """An embedded cluster of `workers` threads, or the one at `scheduler` or behind `client`.

    `timeout` is the seconds allowed for a fit, and `memory` the bytes allowed for a child process.
    `preload` names modules that each worker imports once, before it forks children.
    """

    def __init__(
        self,
        *,
        workers: int,
        scheduler: str | None,
        client: "Client | None",
        timeout: float,
        memory: int,
        preload: Sequence[str],
    ) -> None:
        embedded = client is None and scheduler is None
        self._session = Session(uuid.uuid4().hex, timeout, memory, tuple(preload), embedded)
        self._roster = Roster(_tell_user, embedded)
        self._scheduler_was_silent = False
        with ExitStack() as stack:
            if embedded:
                stack.callback(release_pool, self._session)
                open_pool(self._session)  # Its imports overlap with ours of Dask.
                client = connecting.start_embedded(workers, stack)
            elif client is None:
                client = connecting.connect(str(scheduler), stack)
            self._client: Any = client
            connecting.check(client)
            self._fetcher = Fetcher(client)
            self._surveyor = Surveyor(client)
            self._demand = Demand(client, self._session.id)
            self._dispatcher = Dispatcher(client, self._session, self._roster, self._fetcher)
            self._recovery = Recovery(self._surveyor, self._roster, self._dispatcher)
            self._surveyor.look_now()
            self._recovery.look_after_workers()
            if not embedded:
                self._client.sync(self._start_watching)
            self._resources = stack.pop_all()

    @property
    def threads(self) -> int:
        """How many calls can run at once. Workers may join, leave and be set aside."""
        if self._session.embedded:
            return sum(self._threads_by_worker())
        return self._roster.threads

    def submit(
        self, function: Callable[..., Any], shipments: Sequence[Shipment], *args: Any
    ) -> Task:
        """Run `function(*unpacked shipments, *args)` in a child process of some worker."""
        versions: dict[str, str] = {}
        for shipment in shipments:
            versions.update(shipment.versions)
        call = Call(
            function=f"{function.__module__}:{function.__name__}",
            keys=tuple(shipment.fingerprint for shipment in shipments),
            arguments=args,
            isolation_key=isolation_key(shipments),
            versions=versions,
        )
        task = Task(call, shipments)
        self._check_scheduler()
        self._dispatcher.send(task)
        return task

    def expect(self, seconds: float) -> None:
        """Note how many seconds of one thread's work are waiting, besides the tasks in flight.

        A cluster that adapts grows to it. This is cheap, and may be called at every turn.
        """
        self._demand.seconds = seconds

    def cancel(self, *tasks: Task) -> None:
        """Stop some tasks. `finished` will not report them."""
        self._dispatcher.withdraw(tasks)

    def finished(self, timeout: float) -> Iterator[tuple[Task, Any]]:
        """Yield the tasks that have finished, each with its result or `Fault`.

        If there are none, wait up to `timeout` seconds for one.
        """
        self._check_scheduler()
        self._tell_of_silent_scheduler()
        self._recovery.look_after_workers()
        self._demand.is_blocked = bool(self._dispatcher.unsent)
        replies = self._fetcher.replies
        for _ in range(max(replies.qsize(), 1)):
            try:
                key, reply = replies.get(timeout=timeout)
            except queue.Empty:
                return
            if task := self._dispatcher.answered(key):
                self._check_scheduler()
                yield from self._recovery.receive(task, reply)

    def close(self) -> None:
        """Cancel all tasks and end their processes. A client that was handed in stays open."""
        with self._resources:
            self._dispatcher.withdraw_all()
            if self._client.status == "running":
                with suppress(OSError):
                    self._client.sync(self._stop_watching, callback_timeout=2 * _RELEASE_SECONDS)
            release_pool(self._session)

    async def _start_watching(self) -> None:
        self._fetcher.spawn(self._surveyor.keep_looking())
        self._fetcher.spawn(keep_pools_open(self._client, self._session))
        self._fetcher.spawn(self._demand.keep_reporting(self._threads_by_worker))

    async def _stop_watching(self) -> None:
        """End our work in the client's event loop, and the run's processes on other machines."""
        self._fetcher.stop()
        if self._session.embedded:
            return
        await self._surveyor.look()
        workers = self._surveyor.latest.workers
        awake = [address for address, worker in workers.items() if not worker.frozen]
        request = pickle.dumps((release_pool, self._session))
        releasing = self._client.run(run_on_worker, request, workers=awake, on_error="ignore")
        try:
            await asyncio.wait_for(releasing, _RELEASE_SECONDS)
        except TimeoutError:
            await self._surveyor.look()
            self._roster.name_late(self._surveyor.latest)

    def _threads_by_worker(self) -> list[int]:
        return [worker.threads for worker in self._surveyor.latest.workers.values()]

    def _tell_of_silent_scheduler(self) -> None:
        is_silent = not self._session.embedded and self._surveyor.is_overdue
        if is_silent and not self._scheduler_was_silent:
            _tell_user("The scheduler has stopped responding; waiting for it.")
        self._scheduler_was_silent = is_silent

    def _check_scheduler(self) -> None:
        if self._client.status != "running":
            raise ClusterError(
                "the connection to the scheduler was lost; finished work is stored, "
                "so run the same command again once it is back"
            )
