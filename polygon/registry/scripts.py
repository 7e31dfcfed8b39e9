"""Running a user's whole program for what it registers, and stopping it before it computes."""

import runpy
import shlex
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError

T = TypeVar("T")
_waiting: list[Callable[[], Any]] = []


class _Ready(BaseException):
    """Unwinds the program, past its own `except Exception`."""


def announce_run() -> None:
    """Called as a run starts. It stops a program that has registered all that was waited for."""
    if _waiting:
        with suppress(InputError):  # It may be registered later, so this run goes ahead.
            raise _Ready(_waiting[-1]())


def run_until_ready(command: str, prepare: Callable[[], T]) -> T:
    """Run a script as `python` would, up to its first run at which `prepare` succeeds."""
    path, *arguments = shlex.split(command) or [command]
    if not Path(path).is_file():
        raise InputError(f"cannot run {path}: there is no such file")
    own_arguments = sys.argv
    sys.argv = [path, *arguments]
    sys.path.insert(0, str(Path(path).resolve().parent))
    _waiting.append(prepare)
    try:
        with redirect_stdout(sys.stderr):
            runpy.run_path(path, run_name="__main__")
    except _Ready as ready:
        prepared: T = ready.args[0]
        return prepared
    except SystemExit as error:
        if error.code:
            raise InputError(
                f"{path} exited before its run; give its arguments, as in --script '{path} ARGS'"
            ) from error
    finally:
        _waiting.pop()
        sys.argv = own_arguments
    return prepare()
