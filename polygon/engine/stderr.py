"""A stderr that never fails, as no run should end because nobody reads its progress."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from typing import Any, TextIO, cast

_STDERR = 2


@contextmanager
def forgiving_stderr() -> Iterator[None]:
    """Drop what is written to stderr if it is closed, or once its pipe or terminal has gone."""
    _fill_standard_descriptors()
    with ExitStack() as stack:
        stream = sys.stderr
        if stream is None or getattr(stream, "closed", False):
            stream = stack.enter_context(open(os.devnull, "w"))
        with redirect_stderr(cast(TextIO, _Forgiving(stream))):
            yield


def _fill_standard_descriptors() -> None:
    """Give each that is closed to /dev/null, or the next socket or file would take its place."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= _STDERR:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


class _Forgiving:
    """A text stream that swallows its errors."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._ignoring_errors():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._ignoring_errors():
            self._stream.flush()

    @contextmanager
    def _ignoring_errors(self) -> Iterator[None]:
        try:
            yield
        except (BlockingIOError, ValueError):  # It is full for now, or has been closed.
            pass
        except OSError:
            # The text stays in the stream's buffer, and would spoil the exit code of Python.
            with suppress(OSError), open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
