"""Errors that stop a run, and the record of a fault that costs only its own task."""

from dataclasses import dataclass
from typing import Any


class ClusterError(RuntimeError):
    """The cluster cannot do the work: it is unreachable, lost, or has other packages."""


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
