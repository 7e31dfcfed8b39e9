"""What a method uses and does besides giving a rule: its time, its warnings and its fallback.

Learners report here from wherever they run, so no wrapper around them has to pass it on.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

import numpy as np

from ..tasks.arrays import Array

# Python hides these by default. They are about a library's interface, and not about a fit.
_NOT_COUNTED = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)
_MESSAGE_CHARACTERS = 200


class Usage:
    """The account of a block of consecutive replicates. Messages are kept by position."""

    def __init__(self, first: int, count: int) -> None:
        self.first = first
        self.seconds = {"fit": np.zeros(count), "predict": np.zeros(count)}
        self.messages: dict[str, dict[int, str]] = {"warnings": {}, "fallbacks": {}}


_open: list[Usage] = []


@contextmanager
def recording(first: int, count: int) -> Iterator[Usage]:
    """Keep an account of these replicates. At other times, what is reported goes nowhere."""
    _open.append(Usage(first, count))
    try:
        yield _open[-1]
    finally:
        _open.pop()


@contextmanager
def timing(step: str, replicates: Array) -> Iterator[None]:
    """Charge the time of a 'fit' or 'predict' to some consecutive replicates, in equal parts."""
    started = perf_counter()
    try:
        yield
    finally:
        seconds = perf_counter() - started
        if _open:
            start = int(replicates[0]) - _open[-1].first
            _open[-1].seconds[step][start : start + len(replicates)] += seconds / len(replicates)


@contextmanager
def noting_warnings(replicate: int) -> Iterator[None]:
    """Note a replicate's first warning, however often it has been given before."""
    if not _open:
        yield
        return
    caught: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            yield
    finally:
        for warning in caught:
            if not issubclass(warning.category, _NOT_COUNTED):
                note("warnings", replicate, warning.message)
            # A child process ignores it, and a replay shows it.
            text = str(warning.message)
            warnings.warn_explicit(text, warning.category, warning.filename, warning.lineno)


def note(what: str, replicate: int, cause: BaseException | str) -> None:
    """Count a replicate among the 'warnings' or the 'fallbacks'. Its first cause is kept."""
    if _open:
        usage = _open[-1]
        usage.messages[what].setdefault(replicate - usage.first, one_line(cause))


def one_line(cause: BaseException | str) -> str:
    """An exception or a warning as its type and the start of its message."""
    first_paragraph = str(cause).strip().partition("\n\n")[0]
    return " ".join(f"{type(cause).__name__}: {first_paragraph}".split())[:_MESSAGE_CHARACTERS]
