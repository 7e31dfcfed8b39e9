"""The worker's handle on the parent process, which forks its children (see `fork_server`)."""

import atexit
import os
import pickle
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

NUMBER = struct.Struct("q")  # Each request to the parent is one number, and so is each reply.
FORK = 0  # The request for a new child. Any other is the pid of a child to end.

_THREADED_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
ONE_THREAD = {  # The number of threads changes the last bits of results.
    **{f"{library}_NUM_THREADS": "1" for library in _THREADED_LIBRARIES},
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
}
_ENVIRONMENT = {
    **ONE_THREAD,
    "PYTHONHASHSEED": "0",
    # Keep freed arrays mapped, rather than fault them in again for every chunk.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}
_started_early: list["Parent"] = []


def start_early(modules: Sequence[str]) -> None:
    """Start a parent for the next run, so that it imports `modules` while we import our own."""
    parent = Parent(modules)
    _started_early.append(parent)
    atexit.register(parent.close)


def start(preload: Sequence[str]) -> "Parent":
    """A parent in this process's present folder and environment, with these modules imported."""
    parent = _started_early.pop() if _started_early else Parent(())
    parent.set_up(preload)
    return parent


class Parent:
    """A new parent process, which at once begins to import `modules`."""

    def __init__(self, modules: Sequence[str]) -> None:
        self._control, its_end = socket.socketpair()
        self._lock = threading.Lock()
        self._may_have_children = False
        program = (
            "import socket, sys; "
            f"sys.path.append({str(Path(__file__).parents[2])!r}); "
            f"from {__package__}.fork_server import main; "
            f"main(socket.socket(fileno={its_end.fileno()}), sys.argv[1:])"
        )
        with its_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program, *modules],
                pass_fds=[its_end.fileno()],
                env=os.environ | _ENVIRONMENT,
                start_new_session=True,  # Ctrl-C is for the client alone.
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )

    def set_up(self, preload: Sequence[str]) -> None:
        """Send our folder and environment, and more modules to import. This precedes any fork."""
        setup = pickle.dumps((os.getcwd(), os.environ | _ENVIRONMENT, preload))
        self._control.sendall(NUMBER.pack(len(setup)) + setup)

    def fork(self, socket_descriptor: int, page_descriptor: int) -> int:
        """Start a child that takes calls on a socket and beats on a page. Return its pid."""
        return self._ask(FORK, socket_descriptor, page_descriptor)

    def end(self, pid: int) -> int:
        """Kill a child and all that it started. Return its exit code, or minus a signal."""
        return self._ask(pid)

    def close(self) -> None:
        """End the parent, after giving it a moment to end its children."""
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        if self._may_have_children:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
        self._process.kill()
        self._process.wait()
        self._control.close()

    def _ask(self, request: int, *descriptors: int) -> int:
        with self._lock:
            self._may_have_children = True
            socket.send_fds(self._control, [NUMBER.pack(request)], descriptors)
            reply = self._control.recv(NUMBER.size)
        if not reply:
            raise ConnectionError("the process that starts children has ended")
        (number,) = NUMBER.unpack(reply)
        return int(number)
