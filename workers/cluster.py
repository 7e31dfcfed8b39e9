"""The client's side: a Dask cluster that takes calls and gives back their results."""

import pickle
import queue
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import connecting
from .calls import Call, Session, run_on_worker
from .errors import ClusterError
from .pool import execute, open_pool, release_pool
from .shipping import Shipment

if TYPE_CHECKING:
    from distributed import Client, Future

_INLINE_BYTES = 50_000  # A larger shipment goes to each worker once, not with every task.
_ATTEMPTS = 20
_RECOUNT_SECONDS = 1


@dataclass(eq=False)
class Task:
    """A call that has been submitted, with what is needed to send it again."""

    call: Call
    shipments: Sequence[Shipment]
    attempts: int = 0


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
        self._futures: dict[Task, Future[Any]] = {}
        self._large_payloads: dict[str, Future[bytes]] = {}
        self._done: queue.SimpleQueue[tuple[Task, Any]] = queue.SimpleQueue()
        self._counted_at = 0.0
        self._waiting_seconds = 0.0
        with ExitStack() as stack:
            if embedded:
                stack.callback(release_pool, self._session)
                open_pool(self._session)  # Its imports overlap with ours of Dask.
                client = connecting.start_embedded(workers, stack)
            elif client is None:
                client = connecting.connect(str(scheduler), stack)
            self._client: Any = client
            if getattr(client, "status", None) != "running" or self._client.asynchronous:
                raise ClusterError("client= takes a running, synchronous distributed.Client")
            self._threads: int = workers if embedded else sum(self._client.nthreads().values())
            self._resources = stack.pop_all()

    @property
    def threads(self) -> int:
        """How many calls can run at once. Workers may join and leave."""
        now = time.monotonic()
        if not self._session.embedded and now - self._counted_at > _RECOUNT_SECONDS:
            self._counted_at = now
            self._client.loop.add_callback(self._count_threads)
        return self._threads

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
            isolation_key=tuple(
                shipment.fingerprint for shipment in shipments if shipment.has_user_code
            ),
            versions=versions,
        )
        task = Task(call, shipments)
        self._send(task)
        return task

    def expect(self, seconds: float) -> None:
        """Note how many seconds of one thread's work are waiting, besides the tasks in flight.

        A cluster that adapts grows to it. This is cheap, and may be called at every turn.
        """
        self._waiting_seconds = seconds

    def cancel(self, task: Task) -> None:
        """Stop a task. `finished` will not report it."""
        self._futures.pop(task).cancel()

    def finished(self, timeout: float) -> Iterator[tuple[Task, Any]]:
        """Yield the tasks that have finished, each with its result or `Fault`.

        If there are none, wait up to `timeout` seconds for one.
        """
        self._check_scheduler()
        for _ in range(max(self._done.qsize(), 1)):
            try:
                task, result = self._done.get(timeout=timeout)
            except queue.Empty:
                return
            if self._futures.pop(task, None) is None:  # It was cancelled.
                continue
            if isinstance(result, ClusterError):
                raise result
            if isinstance(result, BaseException):
                self._retry(task, result)
            else:
                yield task, result

    def close(self) -> None:
        """Cancel all tasks and end their processes. A client that was handed in stays open."""
        futures = list(self._futures.values())
        self._futures.clear()
        self._large_payloads.clear()
        with self._resources:
            if self._client.status == "running":
                with suppress(OSError):
                    self._client.cancel(futures)
                    if not self._session.embedded:
                        request = pickle.dumps((release_pool, self._session))
                        self._client.run(run_on_worker, request, wait=True, on_error="ignore")
            release_pool(self._session)

    def _retry(self, task: Task, error: BaseException) -> None:
        """Send a task again after Dask failed it. A lost worker says nothing about its code."""
        if task.attempts >= _ATTEMPTS:
            raise ClusterError(f"a task failed {_ATTEMPTS} times on the cluster: {error!r}")
        time.sleep(0.01 * task.attempts)
        self._send(task)

    def _send(self, task: Task) -> None:
        self._check_scheduler()
        task.attempts += 1
        request = pickle.dumps((execute, self._session, task.call))
        payloads = [self._payload(shipment) for shipment in task.shipments]
        key = f"polygon-{uuid.uuid4().hex}"
        future = self._client.submit(run_on_worker, request, *payloads, key=key)
        self._futures[task] = future
        self._client.loop.add_callback(self._collect, task, future)

    def _payload(self, shipment: Shipment) -> "bytes | Future[bytes]":
        """A shipment's bytes if they are few, or else a future that holds them on the cluster."""
        if len(shipment.payload) <= _INLINE_BYTES:
            return shipment.payload
        held = self._large_payloads.get(shipment.fingerprint)
        if held is None or held.status in ("cancelled", "error"):
            # Unlike scattered data, a task's result survives the loss of every worker.
            with warnings.catch_warnings(action="ignore"):
                held = self._client.submit(
                    bytes, shipment.payload, key=f"shipment-{uuid.uuid4().hex}"
                )
            self._large_payloads[shipment.fingerprint] = held
        return held

    async def _collect(self, task: Task, future: "Future[Any]") -> None:
        """Wait in Dask's event loop for a task, and queue its result or error for `finished`."""
        result: Any
        try:
            reply = await future
            result = ClusterError(reply) if isinstance(reply, str) else pickle.loads(reply)
        except BaseException as error:
            result = error
        self._done.put((task, result))

    async def _count_threads(self) -> None:
        with suppress(OSError, AttributeError):  # `finished` reports a lost scheduler.
            threads_by_worker = await self._client.nthreads()
            self._threads = sum(threads_by_worker.values())

    def _check_scheduler(self) -> None:
        if self._client.status != "running":
            raise ClusterError(
                "the connection to the scheduler was lost; finished work is stored, "
                "so run the same command again once it is back"
            )
