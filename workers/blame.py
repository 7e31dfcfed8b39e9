"""Whether a fault in a child process is the code's or the worker's.

A missing file, a library that does not import or a kill by the system may be either. Such a call is
repeated on other workers, and is the code's fault only if it fails there too.
"""

import builtins
from collections.abc import Collection, Sequence
from typing import Any

from .errors import Fault

_WORKERS_ASKED = 3
_SIGNALS_OF_MACHINES = ("Illegal instruction", "Bus error")  # Another CPU; a lost file system.


def doubtful_fault(result: Any) -> Fault | None:
    """The first fault in a call's result that its worker may have caused."""
    parts = result if isinstance(result, list) else [result]
    return next((part for part in parts if isinstance(part, Fault) and _is_doubtful(part)), None)


def is_of_installation(fault: Fault) -> bool:
    """Whether the worker cannot import or open what the client has, before any fit has begun."""
    return fault.cause == "load" and _raised(fault, (ImportError, OSError))


def next_witnesses(
    asked: Collection[str], well: Sequence[str], proven: Collection[str] = ()
) -> list[str]:
    """The workers of which one should repeat a call.

    The best are those that are `proven` by having run its code, and then those on other machines.
    """
    if len(asked) >= _WORKERS_ASKED:
        return []
    others = [address for address in well if address not in asked]
    others = [address for address in others if address in proven] or others
    hosts = {_host(address) for address in asked}
    return [address for address in others if _host(address) not in hosts] or others


def _is_doubtful(fault: Fault) -> bool:
    if fault.may_be_of_machine or fault.cause in ("load", "killed"):
        return True
    if fault.cause == "crash" and any(name in fault.message for name in _SIGNALS_OF_MACHINES):
        return True
    is_within_import = " in <module>\n" in fault.traceback
    return fault.cause in ("crash", "timeout") and is_within_import


def _raised(fault: Fault, classes: tuple[type[Exception], ...]) -> bool:
    """Whether the exception with which a fault's message begins is one of these."""
    name = fault.message.removeprefix("could not be loaded: ").partition(":")[0]
    found = getattr(builtins, name, None)
    return isinstance(found, type) and issubclass(found, classes)


def _host(address: str) -> str:
    return address.rpartition(":")[0]
