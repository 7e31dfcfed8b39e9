"""Making SIGTERM and SIGHUP unwind a run as Ctrl-C does, so that it stores what it has."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_ENDING = (signal.SIGTERM, signal.SIGHUP)


class Terminated(SystemExit):
    """A signal asked the program to end. It exits with the code that a shell gives for that."""

    def __init__(self, number: int) -> None:
        super().__init__(128 + number)
        self.signal_name = signal.Signals(number).name


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Raise `Terminated` for a signal that would otherwise kill the process on the spot.

    One that the program handles itself, or ignores as under `nohup`, is left alone.
    """
    received = False

    def terminate(number: int, frame: FrameType | None) -> None:
        nonlocal received
        if not received:  # A closing terminal sends several, and none may cut the saving short.
            received = True
            raise Terminated(number)

    taken = []
    if threading.current_thread() is threading.main_thread():  # No other may set a handler.
        taken = [number for number in _ENDING if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in taken:
            signal.signal(number, terminate)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
