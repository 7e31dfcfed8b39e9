"""The worker's handle on one child: it sends calls, and enforces the limits of time and memory."""

import os
import re
import signal
import socket
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from mmap import mmap
from multiprocessing.connection import Connection
from typing import Any

import psutil

from .calls import Call, Session
from .child import is_ours
from .errors import Fault, fault_of_exit
from .heartbeat import SIZE, Heartbeat

UNTIMED_ALLOWANCE = 60  # Extra seconds for imports, sampling and whatever else is not a fit.
_POLL_SECONDS = 0.05
_STACK_BYTES = 20_000


class ChildDied(Exception):
    """The child ended without an answer."""


class CallCancelled(Exception):
    """Nobody wants the answer any more."""


class ChildHandle:
    """A new child, started by `fork`, which takes the descriptors of its socket and its page."""

    def __init__(
        self, session: Session, isolation_key: tuple[str, ...], fork: Callable[[int, int], int]
    ) -> None:
        self.isolation_key = isolation_key
        self._session = session
        self._sent_keys: set[str] = set()
        our_end, its_end = socket.socketpair()
        our_end.setblocking(True)
        self._connection = Connection(our_end.detach())
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._file.write(bytes(SIZE))
        self._page = mmap(self._file.fileno(), SIZE)
        self._heartbeat = Heartbeat(self._page)
        with its_end:
            self.pid = fork(its_end.fileno(), self._file.fileno())

    def call(self, call: Call, payloads: tuple[bytes, ...], cancelled: Callable[[], bool]) -> Any:
        """Return the call's result or a `Fault`, or raise `ChildDied` or `CallCancelled`."""
        self._heartbeat.beat(None, timed=False)  # Erase the note of the previous call.
        new_payloads = {
            key: payload
            for key, payload in zip(call.keys, payloads, strict=True)
            if key not in self._sent_keys
        }
        self._sent_keys.update(new_payloads)
        try:
            self._connection.send((call.function, new_payloads, call.keys, call.arguments))
            if fault := self._wait(cancelled):
                return fault
            result, peak_bytes = self._connection.recv()
        except (EOFError, OSError, psutil.NoSuchProcess) as error:
            raise ChildDied from error
        if peak_bytes + self._helpers_bytes() > self._session.memory:
            return self._memory_fault()
        return result

    def diagnose(self, fault: Fault | None, end: Callable[["ChildHandle"], int]) -> Fault:
        """End a child that has failed, and return its fault with what it was doing at the time.

        `fault` is None if the child died. `end` closes a handle and returns the exit code.
        """
        note = self._heartbeat.note()
        stack = self._stack()
        exit_code = end(self)
        if fault is None:
            fault = fault_of_exit(exit_code)
        elif fault.cause == "exception" and note == (None, None):  # The call had not yet begun.
            fault = replace(fault, cause="load", message=f"could not be loaded: {fault.message}")
        return replace(fault, note=note, traceback=fault.traceback or stack)

    def close(self) -> None:
        """Release the socket and the page. Ending the process is left to its parent."""
        self._connection.close()
        self._page.close()
        self._file.close()

    def _wait(self, cancelled: Callable[[], bool]) -> Fault | None:
        """Wait until the answer is ready, or return a fault if the child exceeds a limit first.

        Time is counted in polls, so that suspending the machine causes no timeout.
        """
        process = psutil.Process(self.pid)
        last_beat, _ = self._heartbeat.read()
        seconds_since_beat = 0.0
        while not self._connection.poll(_POLL_SECONDS):
            beat, timed = self._heartbeat.read()
            if beat == last_beat:
                seconds_since_beat += _POLL_SECONDS
            else:
                last_beat = beat
                seconds_since_beat = 0.0
            if process.status() == psutil.STATUS_ZOMBIE:  # Its own children keep the socket open.
                raise ChildDied
            if cancelled():
                raise CallCancelled
            if fault := self._exceeded_limit(process, seconds_since_beat, timed):
                process.send_signal(signal.SIGUSR1)  # It answers by writing down its stack.
                time.sleep(_POLL_SECONDS)
                return fault
        return None

    def _exceeded_limit(self, process: psutil.Process, seconds: float, timed: bool) -> Fault | None:
        if process.memory_info().rss + self._helpers_bytes() > self._session.memory:
            return self._memory_fault()
        allowed = self._session.timeout
        if not timed:
            allowed += UNTIMED_ALLOWANCE
        if seconds >= allowed:
            return Fault("timeout", f"took over {allowed:g} s", limit=self._session.timeout)
        return None

    def _helpers_bytes(self) -> int:
        total = 0
        for pid in self._heartbeat.helpers():
            with suppress(psutil.NoSuchProcess):
                total += psutil.Process(pid).memory_info().rss
        return total

    def _memory_fault(self) -> Fault:
        limit = self._session.memory
        return Fault("memory", f"used over {limit / 1e6:,.0f} MB of memory", limit=limit)

    def _stack(self) -> str:
        """The user's frames, outermost first, from the dump that a crash or SIGUSR1 left."""
        dump = os.pread(self._file.fileno(), _STACK_BYTES, SIZE).decode(errors="replace")
        frames = re.finditer(r'  File "(?P<file>.*)", line .*\n', dump)
        lines = [frame.group() for frame in frames if not is_ours(frame["file"])]
        return "".join(reversed(lines))
