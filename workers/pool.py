"""The children of one run in one worker: which takes a call, and which are kept between calls."""

import os
import resource
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psutil

from . import parent, scratch, shortages
from .calls import Call, Session
from .caution import Caution
from .child_handle import POLL_SECONDS, ChildHandle
from .errors import WorkerFault

_CHILDREN_PER_THREAD = 8
_CHILDREN_FOR_FEW_THREADS = 32
_FULL_MACHINE_PERCENT = 90
_HEADROOM_BYTES = 250_000_000  # What a busy child may take between two looks at its memory.
_DESCRIPTORS_OF_OTHERS = 64  # The fewest that are left to Dask and the store.
_ATTEMPTS = 3  # At a call that the worker cannot make, when it has nothing left to free.
_LEAVING_SECONDS = 1
_CROWD = 2  # Busy children for each core.
_LONGEST_POLL_SECONDS = 0.5


class Pool:
    """Idle children are kept while there is room, so that a method's imports are not repeated.

    All together stay within `threads` times the memory allowed to one, and leave a third of the
    worker's descriptors to Dask.
    """

    def __init__(self, session: Session) -> None:
        self.threads = 1  # The worker's.
        self._session = session
        self._changed = threading.Condition()  # It guards all but the parent.
        self._is_closed = False
        self._callers = 0  # The threads that are in `run`, with a child or not.
        self._busy: set[ChildHandle] = set()
        self._idle: list[ChildHandle] = []  # The most recently used is last.
        self._peak_bytes: dict[tuple[str, ...], int] = {}  # By isolation key.
        self._trimming = threading.Lock()  # Room is free only once its children have ended.
        self._forking = threading.Lock()  # It guards the parent.
        self._parent: parent.Parent | None = None
        with suppress(OSError):  # The first call tries again, and reports it.
            self._parent = parent.start(session.preload)
        threading.Thread(target=self._keep_within_memory, daemon=True).start()

    @property
    def is_busy(self) -> bool:
        return self._callers > 0

    def run(
        self,
        call: Call,
        payloads: Sequence[bytes],
        caution: Caution,
        cancelled: Callable[[], bool],
        *,
        fresh: bool = False,
    ) -> Any:
        """Make a call in a child, a new one if `fresh`, and return its result or a `Fault`.

        Raises `WorkerFault` if this worker cannot, and `InterruptedError` if it is `cancelled`.
        """

        def is_unwanted() -> bool:
            return self._is_closed or cancelled()

        with self._changed:
            self._callers += 1
        try:
            attempts = 0
            while not is_unwanted():
                try:
                    return self._attempt(call, payloads, caution, is_unwanted, fresh)
                except InterruptedError:
                    raise
                except OSError as error:
                    fresh = True
                    if not self._free_something(error):
                        attempts += 1
                    if attempts == _ATTEMPTS and not is_unwanted():
                        raise WorkerFault(_complaint(error)) from error
            raise InterruptedError("the task was cancelled")
        finally:
            with self._changed:
                self._callers -= 1
                self._changed.notify_all()

    def end_idle_children(self) -> bool:
        """End them all, and say whether there were any."""
        with self._changed:
            children = self._idle
            self._idle = []
        _end(children)
        return bool(children)

    def close(self) -> None:
        """End every child. In the client's own process, the parent is kept for the next run."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            all_left = self._changed.wait_for(lambda: not self._callers, _LEAVING_SECONDS)
            children = self._idle
            self._idle = []
        if self._parent:
            self._release_parent(self._parent, children, keep=all_left and self._session.embedded)

    def _release_parent(self, used: parent.Parent, idle: list[ChildHandle], keep: bool) -> None:
        if keep:
            try:
                used.end_run()
            except OSError:
                keep = False
            except BaseException:  # After Ctrl-C, its answer would be taken for another.
                used.close()
                raise
        if keep:
            parent.keep(used)
            for child in idle:
                child.forget()
            return
        if used.close() != 0:  # It was killed, so its children and their files may remain.
            _end(idle)
            scratch.remove_abandoned()
        for child in idle:
            child.forget()

    def _attempt(
        self,
        call: Call,
        payloads: Sequence[bytes],
        caution: Caution,
        cancelled: Callable[[], bool],
        fresh: bool,
    ) -> Any:
        child = self._take(call.isolation_key, cancelled, fresh)
        try:
            self._make_room()
            child.poll_seconds = self._poll_seconds()
            return child.call(call, payloads, caution, cancelled)
        finally:
            self._put_back(child)

    def _poll_seconds(self) -> float:
        """Children that far outnumber the cores cannot all grow fast, and watching them is dear."""
        crowding = len(self._busy) / (_CROWD * (os.cpu_count() or 1))
        return min(POLL_SECONDS * max(crowding, 1), _LONGEST_POLL_SECONDS)

    def _take(
        self, key: tuple[str, ...], cancelled: Callable[[], bool], fresh: bool
    ) -> ChildHandle:
        """An idle child that has run the same user code, or else a new one."""
        while not cancelled():
            if not fresh and (child := self._take_idle(key)):
                return child
            with self._forking:
                # Another thread may have put one back while this one waited for its turn.
                if not fresh and (child := self._take_idle(key)):
                    return child
                if len(self._busy) < self._most_children():
                    return self._fork(key)
            with self._changed:
                self._changed.wait(POLL_SECONDS)
        raise InterruptedError("the task was cancelled")

    def _take_idle(self, key: tuple[str, ...]) -> ChildHandle | None:
        with self._changed:
            for child in reversed(self._idle):
                if child.isolation_key == key:
                    self._idle.remove(child)
                    self._mark_busy(child)
                    return child
        return None

    def _fork(self, key: tuple[str, ...]) -> ChildHandle:
        if self._is_closed:
            raise InterruptedError("the run has ended")
        if self._parent is None:
            self._parent = parent.start(self._session.preload)
        self._make_room(for_new=key)
        try:
            child = ChildHandle(self._session, key, self._parent)
        except (ConnectionError, FileNotFoundError):
            # The parent was killed, found its libraries changed, or has lost its folder.
            failed = self._parent
            self._parent = None
            failed.close()
            self.end_idle_children()
            raise
        self._mark_busy(child)
        return child

    def _mark_busy(self, child: ChildHandle) -> None:
        with self._changed:
            self._busy.add(child)
            self._changed.notify_all()

    def _put_back(self, child: ChildHandle) -> None:
        is_kept = child.is_usable and child.parent is self._parent
        if not is_kept:
            _end([child])
        with self._changed:
            self._busy.remove(child)
            key = child.isolation_key
            if is_kept:
                self._idle.append(child)
                self._peak_bytes[key] = max(self._peak_bytes.get(key, 0), child.peak_bytes)
            self._changed.notify_all()

    def _free_something(self, error: OSError) -> bool:
        """After a shortage, end the idle children or wait for a busy one. Say if there was any."""
        if not shortages.shortage_behind(error):
            return False
        if self.end_idle_children():
            return True
        with self._changed:
            was_busy = bool(self._busy)
            self._changed.wait(10 * POLL_SECONDS)
        return was_busy

    def _most_children(self) -> int:
        wanted = max(_CHILDREN_PER_THREAD * self.threads, _CHILDREN_FOR_FEW_THREADS)
        descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if descriptors == resource.RLIM_INFINITY:
            return wanted
        for_others = max(descriptors // 3, _DESCRIPTORS_OF_OTHERS)
        share = max(descriptors - for_others, 2)
        most_busy = min(self.threads, share // 2)  # Each of these takes a second descriptor.
        return min(wanted, share - most_busy)

    def _keep_within_memory(self) -> None:
        """Busy children may grow, and the rest of the machine may fill up."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_closed or (self._busy and self._idle))
                if self._is_closed:
                    return
            with suppress(OSError):
                is_full = psutil.virtual_memory().percent > _FULL_MACHINE_PERCENT
                self._make_room(is_machine_full=is_full)
            time.sleep(POLL_SECONDS)

    def _make_room(
        self, *, for_new: tuple[str, ...] | None = None, is_machine_full: bool = False
    ) -> None:
        """End the children that have been idle for longest, until the busy ones have room.

        `for_new` is the isolation key of a child that is about to be forked.
        """
        most_children = self.threads if is_machine_full else self._most_children()
        surplus: list[ChildHandle] = []
        with self._trimming:
            with self._changed:
                claims = [self._claim(one.isolation_key, one.peak_bytes) for one in self._busy]
                if for_new is not None:
                    claims.append(self._claim(for_new, 0))
                total = sum(claims) + sum(child.resident_bytes for child in self._idle)
                while self._idle and (
                    total > self.threads * self._session.memory
                    or len(self._idle) + len(claims) > most_children
                ):
                    surplus.append(self._idle.pop(0))
                    total -= surplus[-1].resident_bytes
            _end(surplus)

    def _claim(self, key: tuple[str, ...], own_peak: int) -> int:
        """The bytes kept free for a busy child. It may grow as its code has, or else any code."""
        usual = self._peak_bytes.get(key) or max(self._peak_bytes.values(), default=0)
        return min(max(own_peak, usual) + _HEADROOM_BYTES, self._session.memory)


def _end(children: list[ChildHandle]) -> None:
    for child in children:
        with suppress(OSError):  # Their parent is gone, and they have been killed without it.
            child.end()


def _complaint(error: OSError) -> str:
    if shortage := shortages.shortage_behind(error):
        return shortages.complaint(shortage)
    return (
        f"cannot start a child process ({error}); "
        "check its working folder, its temporary folder and its installation"
    )
