"""What runs outside the worker: a parent that imports libraries once, and its forked children.

The parent runs no user code. When its worker goes away, even by kill -9, it sees its socket
close and kills every child, hung or not.
"""

import faulthandler
import gc
import os
import pickle
import resource
import signal
import socket
import struct
import sys
import time
import traceback
import warnings
from contextlib import suppress
from importlib import import_module
from mmap import mmap
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from .errors import Fault
from .pulse import SIZE, pulse
from .shipping import unpack

NUMBER = struct.Struct("q")
FORK = 0  # Any other request is the pid of a child to end.
_GRACE_SECONDS = 0.5


def parent(control: socket.socket, early: list[str]) -> NoReturn:
    warnings.simplefilter("ignore")
    _preload(early)
    (size,) = NUMBER.unpack(control.recv(NUMBER.size, socket.MSG_WAITALL))
    folder, environment, modules = pickle.loads(control.recv(size, socket.MSG_WAITALL))
    os.chdir(folder)
    os.environ.update(environment)
    _preload(modules)
    children: set[int] = set()
    try:
        while (request := socket.recv_fds(control, NUMBER.size, 2))[0]:
            (pid,), descriptors = NUMBER.unpack(request[0]), request[1]
            if pid != FORK:
                children.remove(pid)
                control.sendall(NUMBER.pack(*_end([pid])))
            elif pid := os.fork():
                os.setpgid(pid, pid)  # So that whatever the child starts ends with it.
                children.add(pid)
                for descriptor in descriptors:
                    os.close(descriptor)
                control.sendall(NUMBER.pack(pid))
            else:
                children.clear()
                control.close()
                _serve(*descriptors)
    finally:
        _end(list(children))
        os._exit(0)


def _preload(modules: list[str]) -> None:
    """Import, and hide the result from the collector, which would copy its pages in each child."""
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


def _serve(channel: int, page: int) -> None:
    """Answer each call with its result or a `Fault`, and with the peak of memory."""
    os.set_inheritable(channel, False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    connection, objects, pid = Connection(channel), {}, os.getpid()
    pulse.page = mmap(page, SIZE)
    os.lseek(page, SIZE, os.SEEK_SET)  # A crash or a hang leaves its stack after the page.
    faulthandler.enable(page, all_threads=False)
    faulthandler.register(signal.SIGUSR1, page, all_threads=False)
    while True:
        function, payloads, keys, arguments = connection.recv()
        try:
            objects.update({key: unpack(payload) for key, payload in payloads.items()})
            module, _, name = function.partition(":")
            call = getattr(import_module(module), name)
            result = call(*(objects[key] for key in keys), *arguments)
        except BaseException as error:
            result = describe(error)
        if os.getpid() != pid:  # A fork of the user's: its answer would pass for the next call's.
            os._exit(0)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        connection.send((result, peak * (1 if sys.platform == "darwin" else 1024)))


def describe(error: BaseException) -> Fault:
    """An exception as one line, and its traceback without our own frames."""
    report = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = report
    while link:
        link.stack[:] = [frame for frame in link.stack if not is_ours(frame.filename)]
        if link.__context__ and str(link.__context__) == str(link):  # A retry met it again.
            link.__suppress_context__ = True
        link = link.__cause__ or link.__context__
    lines = "".join(report.format())[-8000:]
    if isinstance(error, SystemExit):
        return Fault("exit", f"called sys.exit({error.code!r})", lines)
    return Fault("exception", " ".join(f"{type(error).__name__}: {report}".split())[:500], lines)


def is_ours(filename: str) -> bool:
    return filename.startswith(f"{Path(__file__).parent.parent}{os.sep}") or filename == "<string>"
