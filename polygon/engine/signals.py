"""Making SIGTERM and SIGHUP unwind a run as Ctrl-C does, so that it stores what it has."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_ENDING = (signal.SIGTERM, signal.SIGHUP)
_RESEND_SECONDS = 0.01


class Terminated(SystemExit):
    """A signal asked the program to end. It exits with the code that a shell gives for that."""

    def __init__(self, number: int) -> None:
        super().__init__(128 + number)
        self.number = number
        self.signal_name = signal.Signals(number).name


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Raise `Terminated` for a signal that would otherwise kill the process on the spot.

    One that the program handles itself, or ignores as under `nohup`, is left alone.
    """
    received = False
    report_unraisable = sys.unraisablehook

    def terminate(number: int, frame: FrameType | None) -> None:
        nonlocal received
        if not received:  # A closing terminal sends several, and none may cut the saving short.
            received = True
            raise Terminated(number)

    def resend_if_lost(unraisable: Any) -> None:
        """Python drops what is raised within a `__del__`, and each of Dask's futures has one."""
        nonlocal received
        error = unraisable.exc_value
        if isinstance(error, Terminated):
            received = False
            _send_soon(error.number)
        elif isinstance(error, KeyboardInterrupt):
            _send_soon(signal.SIGINT)
        else:
            report_unraisable(unraisable)

    if threading.current_thread() is not threading.main_thread():  # No other may set a handler.
        yield
        return
    taken = [number for number in _ENDING if signal.getsignal(number) == signal.SIG_DFL]
    try:
        sys.unraisablehook = resend_if_lost
        for number in taken:
            signal.signal(number, terminate)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        sys.unraisablehook = report_unraisable


def _send_soon(number: int) -> None:
    """Signal the main thread, once it has left the hook that calls this."""
    main_thread = threading.get_ident()
    threading.Timer(_RESEND_SECONDS, signal.pthread_kill, (main_thread, number)).start()
