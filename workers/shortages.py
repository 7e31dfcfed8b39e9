"""Telling a machine that is short of something from code that asks for too much."""

import errno
import mmap
import os
import re
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

MEMORY = "memory"
PROCESSES = "processes"
DESCRIPTORS = "file descriptors"
DISK = "disk space"

_BY_ERROR_NUMBER = {
    errno.ENOMEM: MEMORY,
    errno.EAGAIN: PROCESSES,
    errno.EMFILE: DESCRIPTORS,
    errno.ENFILE: DESCRIPTORS,
    errno.ENOSPC: DISK,
    errno.EDQUOT: DISK,
}
_ADVICE = {
    MEMORY: "give it more, or lower its threads or --memory",
    PROCESSES: "raise `ulimit -u` or the job's limit, or lower its threads",
    DESCRIPTORS: "raise `ulimit -n`",
    DISK: "free some in its temporary folder, or set TMPDIR",
}
# What a child on a sound machine can always get, besides the memory that the run allows it.
_LEAST_THREADS = 16
_LEAST_DESCRIPTORS = 200
_LEAST_DISK_BYTES = 10_000_000


def _chain_of(error: BaseException | None) -> Iterator[BaseException]:
    """An exception, and those that led to it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def shortage_behind(error: BaseException | None) -> str | None:
    """What was refused, if that is why this exception, or one that led to it, was raised."""
    for link in _chain_of(error):
        if isinstance(link, MemoryError):
            return MEMORY
        if isinstance(link, OSError) and link.errno in _BY_ERROR_NUMBER:
            return _BY_ERROR_NUMBER[link.errno]
        if isinstance(link, RuntimeError) and link.args == ("can't start new thread",):
            return PROCESSES
    return None


def may_be_of_machine(error: BaseException) -> bool:
    """Whether an error of the system, or any error within an import, led to this exception.

    A library that was built for another machine fails to import in all sorts of ways.
    """
    for link in _chain_of(error):
        if isinstance(link, ImportError | OSError | MemoryError):
            return True
        for frame, _ in traceback.walk_tb(link.__traceback__):
            is_evaluated_text = frame.f_code.co_filename.startswith("<")
            if frame.f_code.co_name == "<module>" and not is_evaluated_text:
                return True
    return shortage_behind(error) is not None


def complaint(shortage: str) -> str:
    """The message of the `WorkerFault`."""
    return f"is short of {shortage}; {_ADVICE[shortage]}"


def kills_for_memory() -> int:
    """How many processes Linux has killed for want of memory, in a job or in the whole machine."""
    with suppress(OSError):
        if found := re.search(r"^oom_kill (\d+)", Path("/proc/vmstat").read_text(), re.MULTILINE):
            return int(found[1])
    return 0


def can_get(shortage: str, memory: int) -> bool:
    """Whether a new child, which calls this, gets a fair share of what another was refused."""
    probes: dict[str, Callable[[], None]] = {
        MEMORY: lambda: mmap.mmap(-1, memory, flags=mmap.MAP_PRIVATE).close(),
        PROCESSES: _start_threads,
        DESCRIPTORS: _open_files,
        DISK: _write_file,
    }
    try:
        probes[shortage]()
    except (OSError, MemoryError, RuntimeError):
        return False
    return True


def _start_threads() -> None:
    """Threads count against the limits on processes."""
    done = threading.Event()
    try:
        for _ in range(_LEAST_THREADS):
            threading.Thread(target=done.wait).start()
    finally:
        done.set()


def _open_files() -> None:
    with ExitStack() as stack:
        for _ in range(_LEAST_DESCRIPTORS):
            stack.enter_context(open(os.devnull))


def _write_file() -> None:
    with tempfile.TemporaryFile() as file:
        file.write(bytes(_LEAST_DISK_BYTES))
