"""The worker's handle on the parent process, which forks its children (see `fork_server`).

A parent's imports are most of what a short run costs. So one is started early, and a client keeps
one from each run for the next.
"""

import atexit
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import messages

_THREADED_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
ONE_THREAD = {  # The number of threads changes the last bits of results.
    **{f"{library}_NUM_THREADS": "1" for library in _THREADED_LIBRARIES},
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
}
_FIXED_VARIABLES = {
    **ONE_THREAD,
    "PYTHONHASHSEED": "0",
    # Keep freed arrays mapped, rather than fault them in again for every chunk.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}
# Importing scikit-learn sets these, and that alone should not make a parent unfit for a run.
_DEFAULT_VARIABLES = {"KMP_DUPLICATE_LIB_OK": "True", "KMP_INIT_AT_FORK": "FALSE"}
_CLOSING_SECONDS = 10
# A parent that takes longer to answer is taken to hang, as on a file system that has gone away.
_ANSWER_SECONDS = 30
_IMPORT_SECONDS = 300  # For the first answer of a run, which waits for the imports.

_spares: list["Parent"] = []  # The parent that waits for the next run, if there is one.
_spares_lock = threading.RLock()


def start_early(modules: Sequence[str]) -> None:
    """Have a parent for the next run import `modules`, while this process goes on."""
    with suppress(OSError):  # The run will meet the same problem, and report it.
        keep(start(modules))


def start(preload: Sequence[str]) -> "Parent":
    """A parent in this process's present environment, which begins to import these modules."""
    with _spares_lock:
        spare = _spares.pop() if _spares else None
    if spare:
        with suppress(OSError):  # It has tired of waiting, or the working folder is gone.
            if spare.surroundings == _surroundings():
                spare.preload(preload)
                return spare
        spare.close()
    parent = Parent()
    parent.preload(preload)
    return parent


def keep(parent: "Parent") -> None:
    """Let a parent that has no children wait for the next run."""
    with _spares_lock:
        _close_spares()
        _spares.append(parent)


@atexit.register
def _close_spares() -> None:
    while _spares:
        _spares.pop().close()


os.register_at_fork(after_in_child=_spares.clear)  # Two processes cannot share a parent.


def _environment() -> dict[str, str]:
    return _DEFAULT_VARIABLES | os.environ | _FIXED_VARIABLES


def _surroundings() -> tuple[dict[str, str], list[str]]:
    """What decides a parent's imports: its environment, and the folders that it searches first."""
    folders = os.environ.get("PYTHONPATH", "")
    absolute = [os.path.abspath(folder) for folder in folders.split(os.pathsep)] if folders else []
    return _environment(), absolute


class Parent:
    """A new parent process. Once it has ended, its methods raise `ConnectionError`."""

    def __init__(self) -> None:
        self.surroundings = _surroundings()
        self._lock = threading.Lock()
        self._is_in_run = False  # If so, it may have children and files.
        self._control, its_end = socket.socketpair()
        program = (
            "import socket, sys; "
            f"sys.path.append({str(Path(__file__).parents[2])!r}); "
            f"from {__package__}.fork_server import main; "
            f"main(socket.socket(fileno={its_end.fileno()}))"
        )
        with its_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                pass_fds=[its_end.fileno()],
                env=_environment(),
                start_new_session=True,  # Ctrl-C is for the client alone.
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )

    def preload(self, modules: Sequence[str]) -> None:
        """Have it import modules in our present folder. This does not wait for it."""
        with self._lock:
            self._control.settimeout(_IMPORT_SECONDS)
            messages.send(self._control, ("preload", os.getcwd(), list(modules)))

    def fork(self, socket_descriptor: int) -> tuple[int, Path]:
        """Start a child that takes calls on a socket. Return its pid and its folder."""
        self._is_in_run = True
        pid, folder = self._ask("fork", descriptors=[socket_descriptor])
        return pid, folder

    def end(self, pid: int) -> int:
        """Kill a child and all that it started. Return its exit code, or minus a signal."""
        return int(self._ask("end", pid))

    def end_run(self) -> None:
        """End all its children and remove their files. It can then serve another run."""
        if self._is_in_run:
            self._ask("end_run")
            self._is_in_run = False

    def close(self) -> int:
        """End the parent, after it has ended its children. Return 0 if it ended of itself."""
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        if self._is_in_run:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_CLOSING_SECONDS)
        self._process.kill()
        with self._lock:
            self._control.close()
        return self._process.wait()

    def _ask(self, *request: Any, descriptors: Sequence[int] = ()) -> Any:
        with self._lock:
            if self._control.fileno() < 0:
                raise ConnectionError("the process that starts children has been closed")
            try:
                messages.send(self._control, request, descriptors)
                reply, _ = messages.receive(self._control)
            except TimeoutError:
                self._process.kill()
                self._control.shutdown(socket.SHUT_RDWR)  # So that no other thread waits in turn.
                raise ConnectionError("the process that starts children hangs") from None
            self._control.settimeout(_ANSWER_SECONDS)
        if isinstance(reply, OSError):
            raise reply
        return reply
