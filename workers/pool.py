"""The worker's side: each run has a pool of child processes, in which its calls are made."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import libraries, parent
from .calls import Call, Session
from .child_handle import CallCancelled, ChildDied, ChildHandle
from .errors import UNFIT_WORKER, Fault, WorkerFault

_IDLE_SECONDS = 10
_IDLE_CHILDREN_PER_THREAD = 6

_pools: dict[str, "Pool"] = {}  # By the id of their session.
_pools_lock = threading.RLock()


def execute(session: Session, call: Call, *payloads: bytes) -> Any:
    """The body of every Dask task. It returns the call's result, or a `Fault`."""
    from distributed import get_worker

    pool = open_pool(session)
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    _check_versions(call.versions)

    def cancelled() -> bool:
        """Whether the job has failed elsewhere, the client is gone or this worker is leaving."""
        return task.state == "cancelled" or worker.status.name in ("closing", "closed")

    result = pool.run(call, payloads, cancelled)
    if isinstance(result, Fault) and result.cause == "killed":
        # The signal may have had nothing to do with this call, so it gets a second chance.
        result = pool.run(call, payloads, cancelled)
    if isinstance(result, Fault) and result.cause == UNFIT_WORKER:
        raise WorkerFault(result.message)
    return result


def _check_versions(versions: dict[str, str]) -> None:
    for name, wanted in versions.items():
        found = libraries.version(name)
        if found != wanted:
            has = f"has {name} at {found}" if found else f"lacks {name}"
            raise WorkerFault(f"{has}, but this client has {wanted}; install the same on both")


def open_pool(session: Session) -> "Pool":
    """This process's pool for a run, which is started if there is none."""
    with _pools_lock:
        if session.id not in _pools:
            _pools[session.id] = Pool(session)
        pool = _pools[session.id]
        pool.last_used = time.monotonic()
        return pool


def release_pool(session: Session) -> None:
    """Close this process's pool for a run, if it has one."""
    with _pools_lock:
        if pool := _pools.pop(session.id, None):
            pool.close()


class Pool:
    """The children of one run in this process. It closes itself when left idle."""

    def __init__(self, session: Session) -> None:
        if not session.embedded:
            libraries.refresh()
        self.last_used = time.monotonic()
        self._session = session
        self._lock = threading.RLock()
        self._closed = threading.Event()
        self._idle_children: list[ChildHandle] = []  # The most recently used is last.
        self._busy_threads: set[int] = set()
        self._parent = parent.start(session.preload)
        threading.Thread(target=self._close_when_idle, daemon=True).start()

    def run(self, call: Call, payloads: tuple[bytes, ...], cancelled: Callable[[], bool]) -> Any:
        """Make a call in a child, and return its result or a `Fault`. A child that fails ends."""
        self._busy_threads.add(threading.get_ident())
        try:
            child = self._take(call.isolation_key)
            try:
                result = child.call(call, payloads, cancelled)
            except ChildDied:
                return child.diagnose(None, self._end)
            except CallCancelled:
                self._end(child)
                raise InterruptedError("the task was cancelled") from None
            if isinstance(result, Fault):
                return child.diagnose(result, self._end)
            self._put_back(child)
            return result
        finally:
            self.last_used = time.monotonic()
            self._busy_threads.discard(threading.get_ident())

    def close(self) -> None:
        """End the parent process, and with it every child."""
        self._closed.set()
        self._parent.close()
        while self._idle_children:
            self._idle_children.pop().close()

    def _take(self, isolation_key: tuple[str, ...]) -> ChildHandle:
        """An idle child that has run the same user code, or else a new one."""
        with self._lock:
            for child in reversed(self._idle_children):
                if child.isolation_key == isolation_key:
                    self._idle_children.remove(child)
                    return child
            try:
                return ChildHandle(self._session, isolation_key, self._parent.fork)
            except OSError:
                self._abandon()
                raise

    def _put_back(self, child: ChildHandle) -> None:
        """Keep a child for later calls. If too many are idle, end the one unused for longest."""
        with self._lock:
            self._idle_children.append(child)
            if len(self._idle_children) > _IDLE_CHILDREN_PER_THREAD * len(self._busy_threads):
                self._end(self._idle_children.pop(0))

    def _end(self, child: ChildHandle) -> int:
        """End a child, and return its exit code."""
        try:
            return self._parent.end(child.pid)
        except OSError:
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
            self._abandon()
            raise
        finally:
            child.close()

    def _abandon(self) -> None:
        """Close a pool that cannot go on, as when its parent has died. The next call starts one."""
        with _pools_lock:
            if _pools.get(self._session.id) is self:
                del _pools[self._session.id]
        self.close()

    def _close_when_idle(self) -> None:
        while not self._closed.wait(1):
            if not self._busy_threads and time.monotonic() - self.last_used > _IDLE_SECONDS:
                release_pool(self._session)
