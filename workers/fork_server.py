"""The parent process: it imports libraries once, and forks a child whenever its worker asks.

It runs no user code. When its worker goes away, even by kill -9, it sees its socket close, kills
every child, hung or not, and removes their files. `parent.Parent` is the worker's end.
"""

import gc
import os
import signal
import socket
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from . import messages
from .preloading import Preloaded
from .scratch import Scratch, remove_abandoned

_GRACE_SECONDS = 1
_WAITING_SECONDS = 600  # For the next run.


def main(control: socket.socket) -> NoReturn:
    """Answer the worker's requests until it closes `control`."""
    gc.disable()  # Imports make no garbage, and all else is done in children.
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # A batch system sends it to everyone.
    server = _Server(control)
    try:
        server.serve()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        server.end_run()
        remove_abandoned()  # The worker may have been killed.
        os._exit(0)


class _Server:
    """The children of the present run, and their files."""

    def __init__(self, control: socket.socket) -> None:
        self._control = control
        self._preloaded = Preloaded()
        self._children: set[int] = set()
        self._scratch: Scratch | None = None

    def serve(self) -> None:
        while True:
            self._control.settimeout(None if self._scratch else _WAITING_SECONDS)
            request, descriptors = messages.receive(self._control)
            match request:
                case ("preload", folder, modules):
                    if not self._preloaded.is_current():
                        return  # The worker starts another parent.
                    os.chdir(folder)
                    self._preloaded.add([f"{__package__}.child", *modules])
                case ("fork",):
                    self._reply(self._try_to_fork(*descriptors))
                case ("end", pid):
                    self._reply(*self._end([pid]))
                case ("end_run",):
                    self.end_run()
                    self._reply(None)

    def end_run(self) -> None:
        self._end(list(self._children))
        if self._scratch:
            self._scratch.remove()
            self._scratch = None

    def _reply(self, reply: Any) -> None:
        messages.send(self._control, reply)

    def _try_to_fork(self, descriptor: int) -> tuple[int, Path] | OSError:
        """The pid and folder of a new child, or why there can be none."""
        try:
            return self._fork(descriptor)
        except OSError as error:
            return error
        finally:
            os.close(descriptor)

    def _fork(self, descriptor: int) -> tuple[int, Path]:
        from . import child

        if self._scratch is None:
            self._scratch = Scratch()
        pid = os.fork()
        if pid == 0:
            try:
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                self._control.close()
                gc.enable()
                child.serve(descriptor, self._scratch.folder_of(os.getpid()))
            finally:
                os._exit(1)
        self._children.add(pid)
        folder = self._scratch.folder_of(pid)
        try:
            os.setpgid(pid, pid)  # So that whatever the child starts ends with it.
            child.prepare(folder)
        except OSError:
            self._end([pid])
            raise
        return pid, folder

    def _end(self, pids: list[int]) -> list[int]:
        """Kill these children and all that they started, and return their exit codes.

        The trackers of a user's process pools outlast SIGTERM. They get a moment in which to remove
        the pools' shared memory, which would otherwise stay until the machine restarts.
        """
        self._children.difference_update(pids)
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
            _signal_group(pid, signal.SIGTERM)
        codes = [os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) for pid in pids]
        deadline = time.monotonic() + _GRACE_SECONDS
        for pid in pids:
            while _signal_group(pid, 0) and time.monotonic() < deadline:
                time.sleep(0.005)
            _signal_group(pid, signal.SIGKILL)
            if self._scratch:
                self._scratch.remove_files_of(pid)
        return codes


def _signal_group(group: int, number: int) -> bool:
    """Send a signal, and say whether anyone was left to get it."""
    with suppress(OSError):
        os.killpg(group, number)
        return True
    return False
