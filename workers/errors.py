"""Errors that stop a run, and the record of a fault that costs only its own task."""

import signal
from dataclasses import dataclass
from typing import Any

UNFIT_WORKER = "worker"  # The cause by which a child reports a `WorkerFault`.
_SIGNALS_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class ClusterError(RuntimeError):
    """The cluster cannot do the work: it is unreachable, lost, or has other packages."""


class WorkerFault(RuntimeError):
    """Raised on a worker that cannot do a call, through no fault of the code in the call.

    The client names the worker, sends the call elsewhere and records no failure. The message
    completes "the worker at ADDRESS ...", as in "has run out of file descriptors; raise ...".
    """


class ShippingError(ValueError):
    """An object cannot be sent to another process."""


@dataclass(frozen=True)
class Fault:
    """How code in a child process went wrong."""

    cause: str  # exception, exit, crash, timeout, memory, killed or load
    message: str
    traceback: str = ""
    limit: float | None = None  # The seconds or bytes that were exceeded.
    note: Any = None  # The context and the note of the code's last `heartbeat.beat`.
    shortage: str | None = None  # What the system refused, if that caused an exception.
    may_be_of_machine: bool = False  # Whether another machine might not have raised it.


class FaultOfHelper(BaseException):
    """A fault of a process that does a child's work, such as R. It counts as the child's own."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


def fault_of_exit(exit_code: int) -> Fault:
    """Why a process died. A negative code is the number of a signal."""
    if exit_code >= 0:
        return Fault("exit", f"ended its process with exit code {exit_code}")
    number = -exit_code
    name = f"signal {number} ({signal.strsignal(number)})"
    if number in _SIGNALS_FROM_OUTSIDE:
        return Fault("killed", f"was killed by {name}; the machine may be out of memory")
    return Fault("crash", f"crashed with {name}")
