"""The worker's side of a run: what it keeps between that run's tasks, and for how long."""

import asyncio
import threading
from collections import deque
from contextlib import suppress
from itertools import count
from typing import Any

from . import libraries
from .calls import INLINE_BYTES, Call, ParcelsWanted, Session
from .errors import WorkerFault
from .pool import Pool
from .second_try import SecondTry

_SIGN_SECONDS = 2  # Between the client's signs of life.
_LOOK_SECONDS = 5
_SILENT_LOOKS = 2  # After so many that find no new sign, the client is taken to be gone.

_runs: dict[str, "_Run"] = {}  # By the id of their session.
_ended: deque[str] = deque(maxlen=1000)  # A cancelled task may begin after its run has ended.
_lock = threading.RLock()


def execute(session: Session, call: Call, *payloads: bytes | None) -> Any:
    """The body of every Dask task. It returns the call's result, a `Fault` or `ParcelsWanted`.

    A payload is None if the client hopes that this worker has it already.
    """
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    with _lock:
        run = _open(session)
        run.attach(worker)
        _check_versions(call.versions)
        complete = run.complete(call, payloads)
    if complete is None:
        return ParcelsWanted()

    def cancelled() -> bool:
        """Whether the job has failed elsewhere, the client is gone or this worker is leaving."""
        return task.state == "cancelled" or worker.status.name in ("closing", "closed")

    return run.calls.run(call, complete, cancelled)


def open_pool(session: Session) -> None:
    """Start this process's pool for a run, ahead of the first task."""
    _open(session)


def release_pool(session: Session) -> None:
    """End this process's part in a run, if it has one."""
    with _lock:
        _ended.append(session.id)
        run = _runs.pop(session.id, None)
    if run:
        run.close()


async def keep_pools_open(client: Any, session: Session) -> None:
    """In the client, tell the scheduler that the run goes on. Workers with no task ask it."""
    for number in count():
        with suppress(OSError, AttributeError, RuntimeError):  # The run reports a lost scheduler.
            await client.scheduler.set_metadata(keys=_sign_key(session), value=number)
        await asyncio.sleep(_SIGN_SECONDS)


def _sign_key(session: Session) -> list[str]:
    return ["polygon-runs", session.id]


def _open(session: Session) -> "_Run":
    with _lock:
        if session.id in _ended:
            raise InterruptedError("the run has ended")
        if session.id not in _runs:
            _runs[session.id] = _Run(session)
        return _runs[session.id]


def _check_versions(versions: dict[str, str]) -> None:
    for name, wanted in versions.items():
        found = libraries.version(name)
        if found != wanted:
            has = f"has {name} at {found}" if found else f"lacks {name}"
            raise WorkerFault(f"{has}, but this client has {wanted}; install the same on both")


class _Run:
    """A run's pool of children, and its large shipments."""

    def __init__(self, session: Session) -> None:
        if not session.embedded:
            libraries.refresh()
        self._session = session
        self._pool = Pool(session)
        self.calls = SecondTry(session, self._pool)
        # Dask drops its copy of a shipment whenever no task is waiting for it. The newest is last.
        self._parcels: dict[str, bytes] = {}
        self._closed = threading.Event()
        self._is_attached = False

    def attach(self, worker: Any) -> None:
        """Learn which worker this is. One in another process must notice a killed client."""
        self._pool.threads = worker.state.nthreads
        if not self._is_attached and not self._session.embedded:
            threading.Thread(target=self._close_when_abandoned, args=[worker], daemon=True).start()
        self._is_attached = True

    def complete(self, call: Call, payloads: tuple[bytes | None, ...]) -> list[bytes] | None:
        """The payloads with those that came earlier filled in, or None if one never came."""
        complete = []
        for key, sent in zip(call.keys, payloads, strict=True):
            payload = self._parcels.pop(key, sent)
            if payload is None:
                return None
            self._parcels[key] = payload
            complete.append(payload)
        if any(payload and len(payload) > INLINE_BYTES for payload in payloads):
            while sum(map(len, self._parcels.values())) > self._session.memory:
                del self._parcels[next(iter(self._parcels))]
        return complete

    def close(self) -> None:
        self._closed.set()
        self._pool.close()

    def _close_when_abandoned(self, worker: Any) -> None:
        last_sign = None
        silent_looks = 0
        while silent_looks < _SILENT_LOOKS:
            if self._closed.wait(_LOOK_SECONDS):
                return
            sign = self._sign_of_client(worker)
            if self._pool.is_busy or sign not in (None, last_sign):
                silent_looks = 0
            else:
                silent_looks += 1
            last_sign = sign
        with _lock:  # Should the client be alive after all, its next task opens the run again.
            was_open = _runs.pop(self._session.id, None)
        if was_open:
            self.close()

    def _sign_of_client(self, worker: Any) -> Any:
        from distributed.utils import sync

        with suppress(Exception):  # The scheduler is gone, or the worker is closing.
            ask = worker.scheduler.get_metadata
            keys = _sign_key(self._session)
            return sync(worker.loop, ask, keys=keys, default=None, callback_timeout=_LOOK_SECONDS)
        return None
