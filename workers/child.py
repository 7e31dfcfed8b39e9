"""What runs in a child process: it takes calls from its worker, and runs the user's code."""

import faulthandler
import os
import resource
import signal
import traceback
from importlib import import_module
from mmap import mmap
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from . import caution, findings, scratch
from .errors import Fault, FaultOfHelper
from .heartbeat import SIZE, heartbeat
from .shipping import unpack
from .shortages import may_be_of_machine, shortage_behind

_TRACEBACK_CHARACTERS = 8000
_MESSAGE_CHARACTERS = 500

# The files in a child's folder, which its worker can read even after a crash.
_PAGE_FILE = "heartbeat"
STACK_FILE = "stack"


def prepare(folder: Path) -> None:
    """Make a child's folder. Its parent does so, as it can report a failure."""
    folder.mkdir()
    (folder / _PAGE_FILE).write_bytes(bytes(SIZE))
    (folder / STACK_FILE).touch()


def open_page(folder: Path) -> mmap:
    """The page of shared memory that holds a child's heartbeat."""
    with open(folder / _PAGE_FILE, "r+b", buffering=0) as file:
        return mmap(file.fileno(), SIZE)


def serve(socket_descriptor: int, folder: Path) -> NoReturn:
    """Answer each call with its result or a `Fault`, the peak of memory and whether it is worn."""
    os.set_inheritable(socket_descriptor, False)
    connection = Connection(socket_descriptor)
    connection.poll(None)  # The folder is ready by the time of the first call.
    _settle_in(folder)
    own_pid = os.getpid()
    objects: dict[str, Any] = {}  # Those of every shipment so far, by its fingerprint.
    while True:
        call, new_payloads, caution.current = connection.recv()
        heartbeat.context = None
        heartbeat.beat(None, timed=False)  # From here on, a death may be the doing of the code.
        try:
            for key in list(new_payloads):
                objects[key] = unpack(new_payloads.pop(key))
            module, _, name = call.function.partition(":")
            function = getattr(import_module(module), name)
            result = function(*(objects[key] for key in call.keys), *call.arguments)
        except BaseException as error:
            result = describe(error)
        if os.getpid() != own_pid:
            # The user's code forked. A second answer would be taken for that of the next call.
            os._exit(0)
        connection.send((result, caution.peak_bytes(), caution.current.is_worn()))


def _settle_in(folder: Path) -> None:
    """Write heartbeats, temporary files and the stack of a crash or hang to this folder."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    scratch.use(folder)
    findings.share_through(folder.parent)
    heartbeat.page = open_page(folder)
    stack = os.open(folder / STACK_FILE, os.O_WRONLY)
    faulthandler.enable(stack, all_threads=False)
    faulthandler.register(signal.SIGUSR1, stack, all_threads=False)
    _rehearse_traceback()


def _rehearse_traceback() -> None:
    """Python imports what it formats one with on first use, when no descriptor may be left."""
    try:
        int("a rehearsal")
    except ValueError as error:
        traceback.format_exception(error)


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
    return Fault(
        "exception",
        one_line[:_MESSAGE_CHARACTERS],
        text,
        shortage=shortage_behind(error),
        may_be_of_machine=may_be_of_machine(error),
    )


def is_ours(filename: str) -> bool:
    """Whether a frame is Polygon's. The program that starts the parent is called `<string>`."""
    package_folder = Path(__file__).parent.parent
    return filename.startswith(f"{package_folder}{os.sep}") or filename == "<string>"
