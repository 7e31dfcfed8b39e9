"""The parent process: it imports libraries once, and forks a child whenever its worker asks.

It runs no user code. When its worker goes away, even by kill -9, it sees its socket close and
kills every child, hung or not. `parent.Parent` is the worker's end of that socket.
"""

import gc
import os
import pickle
import signal
import socket
import time
import warnings
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from . import child
from .parent import FORK, NUMBER

_GRACE_SECONDS = 0.5


def main(control: socket.socket, early_modules: list[str]) -> NoReturn:
    """Answer the worker's requests until it closes `control`."""
    warnings.simplefilter("ignore")
    _preload(early_modules)
    _receive_setup(control)
    children: set[int] = set()
    try:
        while True:
            message, descriptors, _, _ = socket.recv_fds(control, NUMBER.size, 2)
            if not message:
                break
            (request,) = NUMBER.unpack(message)
            if request == FORK:
                reply = _fork(control, descriptors, children)
            else:
                children.remove(request)
                (reply,) = _end([request])
            control.sendall(NUMBER.pack(reply))
    finally:
        _end(list(children))
        os._exit(0)


def _receive_setup(control: socket.socket) -> None:
    """Wait for a run to begin, and take on its folder, environment and modules."""
    (size,) = NUMBER.unpack(control.recv(NUMBER.size, socket.MSG_WAITALL))
    folder, environment, modules = pickle.loads(control.recv(size, socket.MSG_WAITALL))
    os.chdir(folder)
    os.environ.update(environment)
    _preload(modules)


def _fork(control: socket.socket, descriptors: list[int], children: set[int]) -> int:
    """Start a child that serves on these descriptors, add it to `children` and return its pid."""
    pid = os.fork()
    if pid == 0:
        children.clear()  # The child leaves through `main`, and must not end its siblings there.
        control.close()
        child.serve(*descriptors)
    os.setpgid(pid, pid)  # So that whatever the child starts ends with it.
    children.add(pid)
    for descriptor in descriptors:
        os.close(descriptor)
    return pid


def _preload(modules: list[str]) -> None:
    """Import modules, and hide them from the garbage collector.

    In each child, a collection would write to their pages and so make copies of them.
    """
    gc.disable()
    for module in modules:
        with suppress(Exception):  # A child that needs it reports the error.
            import_module(module)
    gc.freeze()
    gc.enable()


def _end(children: list[int]) -> list[int]:
    """Kill these children and all that they started, and return their exit codes.

    The trackers of a user's process pools outlast SIGTERM. They get a moment in which to remove
    the pools' semaphores and folders, which would otherwise stay until the machine restarts.
    """
    for pid in children:
        os.kill(pid, signal.SIGKILL)
        _signal_group(pid, signal.SIGTERM)
    codes = [os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) for pid in children]
    deadline = time.monotonic() + _GRACE_SECONDS
    for pid in children:
        while _signal_group(pid, 0) and time.monotonic() < deadline:
            time.sleep(0.005)
        _signal_group(pid, signal.SIGKILL)
    return codes


def _signal_group(group: int, number: int) -> bool:
    """Send a signal, and say whether anyone was left to get it."""
    try:
        os.killpg(group, number)
    except OSError:
        return False
    return True
