"""What runs in a child process: it takes calls from its worker, and runs the user's code."""

import faulthandler
import os
import resource
import signal
import sys
import traceback
from importlib import import_module
from mmap import mmap
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from .errors import Fault, FaultOfHelper
from .heartbeat import SIZE, heartbeat
from .shipping import unpack

_TRACEBACK_CHARACTERS = 8000
_MESSAGE_CHARACTERS = 500


def serve(socket_descriptor: int, page_descriptor: int) -> NoReturn:
    """Answer each call with its result or a `Fault`, and with the peak of memory so far."""
    os.set_inheritable(socket_descriptor, False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _report_to(page_descriptor)
    connection = Connection(socket_descriptor)
    own_pid = os.getpid()
    objects: dict[str, Any] = {}  # Those of every shipment so far, by its fingerprint.
    while True:
        function_name, new_payloads, keys, arguments = connection.recv()
        try:
            for key, payload in new_payloads.items():
                objects[key] = unpack(payload)
            module, _, name = function_name.partition(":")
            function = getattr(import_module(module), name)
            result = function(*(objects[key] for key in keys), *arguments)
        except BaseException as error:
            result = describe(error)
        if os.getpid() != own_pid:
            # The user's code forked. A second answer would be taken for that of the next call.
            os._exit(0)
        connection.send((result, _peak_bytes()))


def _report_to(descriptor: int) -> None:
    """Write heartbeats to the first page of this file, and the stack of a crash or hang next."""
    heartbeat.page = mmap(descriptor, SIZE)
    os.lseek(descriptor, SIZE, os.SEEK_SET)
    faulthandler.enable(descriptor, all_threads=False)
    faulthandler.register(signal.SIGUSR1, descriptor, all_threads=False)


def _peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def describe(error: BaseException) -> Fault:
    """An exception as one line, and its traceback without our own frames."""
    if isinstance(error, FaultOfHelper):
        return error.fault
    report = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = report
    while link:
        link.stack[:] = [frame for frame in link.stack if not is_ours(frame.filename)]
        if link.__context__ and str(link.__context__) == str(link):  # A retry met it again.
            link.__suppress_context__ = True
        link = link.__cause__ or link.__context__
    text = "".join(report.format())[-_TRACEBACK_CHARACTERS:]
    if isinstance(error, SystemExit):
        return Fault("exit", f"called sys.exit({error.code!r})", text)
    one_line = " ".join(f"{type(error).__name__}: {report}".split())
    return Fault("exception", one_line[:_MESSAGE_CHARACTERS], text)


def is_ours(filename: str) -> bool:
    """Whether a frame is Polygon's. The program that starts the parent is called `<string>`."""
    package_folder = Path(__file__).parent.parent
    return filename.startswith(f"{package_folder}{os.sep}") or filename == "<string>"
