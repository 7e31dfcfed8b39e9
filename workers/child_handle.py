"""The worker's handle on one child: it sends calls, and enforces the limits of time and memory.

An idle child costs the worker one descriptor, and a busy one two.
"""

import os
import re
import signal
import socket
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any

import psutil

from .calls import Call, Session
from .caution import Caution
from .child import STACK_FILE, is_ours, open_page
from .errors import Fault, fault_of_exit
from .heartbeat import Heartbeat
from .parent import Parent

UNTIMED_ALLOWANCE = 60  # Extra seconds for imports, sampling and whatever else is not a fit.
POLL_SECONDS = 0.05
_STACK_BYTES = 20_000


class _ChildDied(Exception):
    """The child ended without an answer."""


class ChildHandle:
    """A new child of `parent`, for the calls that have this `isolation_key`."""

    def __init__(self, session: Session, isolation_key: tuple[str, ...], parent: Parent) -> None:
        self.isolation_key = isolation_key
        self.parent = parent
        self.is_usable = True  # Until it fails, is worn or is ended.
        self.resident_bytes = 0  # With its helpers', as last seen.
        self.peak_bytes = 0
        self.poll_seconds = POLL_SECONDS  # Between looks at its time and memory.
        self._session = session
        self._sent_keys: set[str] = set()
        self._process: psutil.Process | None = None
        self._exit_code: int | None = None
        our_end, its_end = socket.socketpair()
        with our_end, its_end:
            our_end.setblocking(True)
            its_end.setblocking(True)
            self.pid, self._folder = parent.fork(its_end.fileno())
            self._connection = Connection(our_end.detach())

    def call(
        self, call: Call, payloads: Sequence[bytes], caution: Caution, cancelled: Callable[[], bool]
    ) -> Any:
        """Return the call's result or a `Fault`.

        Raises `OSError` if the worker or the child was in no state to make the call, and
        `InterruptedError` if it is cancelled.
        """
        self.is_usable = False
        if self._process is None:
            try:
                self._process = psutil.Process(self.pid)
            except psutil.NoSuchProcess:
                raise ConnectionError("a child ended as soon as it started") from None
        with open_page(self._folder) as page:
            heartbeat = Heartbeat(page)
            heartbeat.beat(None, timed=False)  # Erase the note of the previous call.
            beats_before, _ = heartbeat.read()
            try:
                self._send(call, payloads, caution)
                result = self._wait(heartbeat, cancelled) or self._receive(heartbeat)
            except _ChildDied:
                if heartbeat.read()[0] == beats_before:
                    raise ConnectionError("a child ended before it was given work") from None
                return self._diagnose(None, heartbeat)
            if not self._folder.exists():  # The code may have failed for want of its files.
                self.is_usable = False
                raise FileNotFoundError("a child's temporary folder was removed")
            if isinstance(result, Fault):
                return self._diagnose(result, heartbeat)
            return result

    def end(self) -> int:
        """End the child and all that it started, and return its exit code.

        Raises `ConnectionError` if its parent is gone, as then nobody knows the code.
        """
        self.is_usable = False
        if self._exit_code is None:
            self._exit_code = -signal.SIGKILL
            try:
                self._exit_code = self.parent.end(self.pid)
            except OSError:
                with suppress(OSError):
                    os.killpg(self.pid, signal.SIGKILL)
                raise
            finally:
                self.forget()
        return self._exit_code

    def forget(self) -> None:
        """Release the socket of a child that its parent has ended."""
        self._connection.close()

    def _send(self, call: Call, payloads: Sequence[bytes], caution: Caution) -> None:
        new_payloads = {
            key: payload
            for key, payload in zip(call.keys, payloads, strict=True)
            if key not in self._sent_keys
        }
        self._sent_keys.update(new_payloads)
        try:
            self._connection.send((call, new_payloads, caution))
        except ConnectionError as error:
            raise _ChildDied from error

    def _receive(self, heartbeat: Heartbeat) -> Any:
        try:
            result, peak_bytes, is_worn = self._connection.recv()
        except (EOFError, OSError) as error:
            raise _ChildDied from error
        helpers_bytes = 0
        with suppress(OSError, psutil.Error):
            helpers_bytes = self._measure_memory(heartbeat)
        self.peak_bytes = max(self.peak_bytes, peak_bytes + helpers_bytes)
        if self.peak_bytes > self._session.memory:
            return self._memory_fault()
        self.is_usable = not is_worn
        return result

    def _wait(self, heartbeat: Heartbeat, cancelled: Callable[[], bool]) -> Fault | None:
        """Wait until the answer is ready, or return a fault if the child exceeds a limit first.

        Time is counted in polls, so that suspending the machine causes no timeout.
        """
        last_beat, _ = heartbeat.read()
        seconds_since_beat = 0.0
        while not self._connection.poll(self.poll_seconds):
            beat, timed = heartbeat.read()
            if beat == last_beat:
                seconds_since_beat += self.poll_seconds
            else:
                last_beat = beat
                seconds_since_beat = 0.0
            if cancelled():
                raise InterruptedError("the task was cancelled")
            try:
                self._measure_memory(heartbeat)
            except psutil.NoSuchProcess as error:
                raise _ChildDied from error
            except (OSError, psutil.AccessDenied):  # The worker has no descriptor free just now.
                pass
            if fault := self._exceeded_limit(seconds_since_beat, timed):
                with suppress(ProcessLookupError):
                    os.kill(self.pid, signal.SIGUSR1)  # It answers by writing down its stack.
                time.sleep(POLL_SECONDS)
                return fault
        return None

    def _measure_memory(self, heartbeat: Heartbeat) -> int:
        """Note the memory of the child with its helpers, and return that of the helpers."""
        assert self._process
        own_bytes = self._process.memory_info().rss
        # The socket need not close when it dies, as processes that it started may hold it open.
        if not own_bytes and self._process.status() == psutil.STATUS_ZOMBIE:
            raise psutil.ZombieProcess(self.pid)
        helpers_bytes = 0
        for pid in heartbeat.helpers():
            with suppress(psutil.NoSuchProcess):
                helpers_bytes += psutil.Process(pid).memory_info().rss
        self.resident_bytes = own_bytes + helpers_bytes
        self.peak_bytes = max(self.peak_bytes, self.resident_bytes)
        return helpers_bytes

    def _exceeded_limit(self, seconds: float, timed: bool) -> Fault | None:
        if self.peak_bytes > self._session.memory:
            return self._memory_fault()
        allowed = self._session.timeout
        if not timed:
            allowed += UNTIMED_ALLOWANCE
        if seconds >= allowed:
            return Fault("timeout", f"took over {allowed:g} s", limit=self._session.timeout)
        return None

    def _memory_fault(self) -> Fault:
        limit = self._session.memory
        return Fault("memory", f"used over {limit / 1e6:,.0f} MB of memory", limit=limit)

    def _diagnose(self, fault: Fault | None, heartbeat: Heartbeat) -> Fault:
        """End a child that has failed, and return its fault with what it was doing at the time.

        `fault` is None if the child died.
        """
        note = heartbeat.note()
        stack = self._stack()
        exit_code = self.end()
        if fault is None:
            fault = fault_of_exit(exit_code)
        elif fault.cause == "exception" and note == (None, None):  # The call had not yet begun.
            fault = replace(fault, cause="load", message=f"could not be loaded: {fault.message}")
        return replace(fault, note=note, traceback=fault.traceback or stack)

    def _stack(self) -> str:
        """The user's frames, outermost first, from the dump that a crash or SIGUSR1 left."""
        dump = ""
        with suppress(OSError), open(self._folder / STACK_FILE, errors="replace") as file:
            dump = file.read(_STACK_BYTES)
        frames = re.finditer(r'  File "(?P<file>.*)", line .*\n', dump)
        lines = [frame.group() for frame in frames if not is_ours(frame["file"])]
        return "".join(reversed(lines))
