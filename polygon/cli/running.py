"""What every command does around its function: take shared options, load files, show results."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import wraps
from typing import Any

import click

import polygon

from ..engine import preloading
from ..engine.signals import Terminated
from ..errors import InputError, writing
from ..workers.import_hooks import hidden
from .options import Group

Command = Callable[..., Any]
_FILES_OF_USERS = {"load", "file", "table"}  # Options that name code or a table.


def taking(*groups: Group) -> Callable[[Command], Callable[..., int]]:
    """Give a command these options as keywords, where the user gave them, and show its results.

    An option that is left out is not passed on, so the public function's default applies.
    """
    shared = {name: declaration for group in groups for name, declaration in group.items()}
    computes = "timeout" in shared

    def decorate(function: Command) -> Command:
        @wraps(function)
        def call(**given: Any) -> int:
            options = {
                name: list(value) if isinstance(value, tuple) else value
                for name, value in given.items()
                if value not in (None, ())
            }
            results = _run(function, options, computes)
            # A query has done its job even if what it shows is a failure.
            return 1 if computes and results.failed else 0

        for name, declare in reversed(shared.items()):
            call = declare(name)(call)
        return call

    return decorate


def _run(command: Command, options: dict[str, Any], computes: bool) -> Any:
    format = options.pop("format", "table")
    plot = options.pop("plot", None)
    with ExitStack() as stack:
        if computes and "scheduler" not in options:
            preloading.warm_up()
            stack.enter_context(preloading.following_sklearn())
        if computes and not _FILES_OF_USERS.intersection(options):
            _keep_arrow_from_pandas()
        return _run_and_show(command, options, format, plot)


def _run_and_show(command: Command, options: dict[str, Any], format: str, plot: str | None) -> Any:
    if plot:
        from ..output.figures import check_path

        check_path(plot)
    if "sizes" in options:
        options["sizes"] = _sizes(options["sizes"])
    for path in options.pop("load", ()):
        polygon.load(path)

    try:
        results = command(**options)
    except KeyboardInterrupt:
        print("polygon: interrupted; the same command resumes the work", file=sys.stderr)
        raise click.exceptions.Exit(130) from None
    except Terminated as ended:
        message = f"ended by {ended.signal_name}; the same command resumes the work"
        print(f"polygon: {message}", file=sys.stderr)
        raise
    if results is not None:
        _show(results, format, plot)
    return results


def _keep_arrow_from_pandas() -> None:
    """Save the 0.2 s in which Arrow's first array imports pandas, only to see if it is a series.

    Arrow looks once, and afterwards imports pandas only when it is asked for a data frame.
    """
    import pyarrow as pa

    from ..registry import METHODS

    METHODS.all()  # This loads the plugins, which may use the two together.
    with hidden("pandas"):
        pa.array([0.0])


def _sizes(text: str) -> list[int]:
    try:
        return [int(size) for size in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"--sizes takes whole numbers, as in 20,50,100, not {text!r}") from None


def _show(results: Any, format: str, plot: str | None) -> None:
    if sys.stdout is not None:  # It is None after `>&-`.
        _print(results.format(format))
    for remark in results.remarks():
        print(remark, file=sys.stderr)
    if plot:
        results.plot(plot)


def _print(text: str) -> None:
    with writing("the output"), suppress(BrokenPipeError):  # A reader such as `head` has left.
        sys.stdout.flush()
        with open(sys.stdout.fileno(), "w", closefd=False, encoding=sys.stdout.encoding) as out:
            print(text, file=out)
