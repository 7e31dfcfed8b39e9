"""An R process, and the pipes to it. `main.R` is the other end."""

import os
import struct
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ...tasks.arrays import Array
from ...workers.parent import ONE_THREAD

FOLDER = Path(__file__).parent
_SIZE = struct.Struct("d")
_STANDARD_ERROR = 2


class RError(RuntimeError):
    """An error in R, in R's own words."""


class RWarning(UserWarning):
    """A warning in R, in R's own words."""


class REnded(Exception):
    """R ended without an answer. A negative `code` is the number of a signal."""

    def __init__(self, code: int) -> None:
        super().__init__(code)
        self.code = code


class RProcess:
    """R running `task`, which is inspect or serve. It ends when its pipe closes.

    Raises FileNotFoundError if R is not installed.
    """

    def __init__(self, task: str) -> None:
        its_input, our_output = os.pipe()
        our_input, its_output = os.pipe()
        self._output = open(our_output, "wb")  # noqa: SIM115
        self._input = open(our_input, "rb")  # noqa: SIM115
        arguments = [FOLDER / "main.R", FOLDER, task, its_input, its_output]
        try:
            self._process = subprocess.Popen(
                ["Rscript", "--no-init-file", *map(str, arguments)],
                pass_fds=[its_input, its_output],
                env=os.environ | ONE_THREAD,
                stdin=subprocess.DEVNULL,
                stdout=_STANDARD_ERROR,  # What R prints must not mix with a command's results.
            )
        finally:
            os.close(its_input)
            os.close(its_output)
        self.pid = self._process.pid

    def send(self, *parts: bytes) -> None:
        """Send each part after its size."""
        self.send_bare(*map(with_size, parts))

    def send_bare(self, *parts: bytes) -> None:
        """Send parts whose sizes R knows."""
        try:
            for part in parts:
                self._output.write(part)
            self._output.flush()
        except BrokenPipeError:
            raise REnded(self._process.wait()) from None

    def outcome(self) -> list[str]:
        """The warnings of the work that R was last given. Its error, if any, is raised."""
        problem = self.texts()
        warned = self.texts()
        if not problem:
            return warned
        message, *calls = problem
        if warned:  # It often holds the cause, such as the name of a file that is missing.
            message += f" (after the warning: {warned[-1]})"
        error = RError(message)
        if calls:
            error.add_note("\n  ".join(["R's calls, the innermost last:", *calls]))
        raise error

    def texts(self) -> list[str]:
        return self._part().decode(errors="replace").split("\0")[:-1]

    def numbers(self) -> Array:
        return np.frombuffer(self._part())

    def close(self) -> None:
        """End R, after a moment in which it may remove its temporary folder."""
        with suppress(BrokenPipeError):
            self._output.close()
        self._input.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
        self._process.kill()
        self._process.wait()

    def _part(self) -> bytes:
        (size,) = _SIZE.unpack(self._read(_SIZE.size))
        return self._read(int(size))

    def _read(self, size: int) -> bytes:
        data = self._input.read(size)
        if len(data) < size:
            raise REnded(self._process.wait())
        return data


def as_texts(texts: Iterable[str]) -> bytes:
    return "".join(f"{text}\0" for text in texts).encode()


def with_size(part: bytes) -> bytes:
    return _SIZE.pack(len(part)) + part


def as_doubles(numbers: ArrayLike) -> bytes:
    """Numbers in R's order, which is column by column."""
    return np.asarray(numbers, dtype=float).tobytes(order="F")
