"""Options that several commands share, each declared once."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from functools import wraps
from typing import Annotated, Any

import typer
from typer import Option

import polygon

from ..errors import InputError, writing

Format = StrEnum("Format", ["table", "json", "csv", "markdown", "latex"])
Group = dict[str, tuple[Any, Any]]  # Keyword, type and declaration.


def _option(kind: Any, flag: str, metavar: str | None, text: str) -> tuple[Any, Any]:
    return kind | None, Option(flag, metavar=metavar, help=text, show_default=False)


def _switch(flag: str, text: str) -> tuple[Any, Any]:
    return _option(bool, flag, None, text)


_MANY = list[str]
LOAD = {"load": _option(_MANY, "--load", "FILE", "Run a Python file that registers things.")}
STORE = {
    "store": _option(str, "--store", "URL", "A folder or fsspec URL. Default: polygon-results.")
}
UNITS = {
    "units": _option(_MANY, "--unit", "SPEC", "A unit: name or name:key=value,... Repeatable.")
}
METHODS = {"methods": _option(_MANY, "--method", "SPEC", "A method, in the same form. Repeatable.")}
SEED = {"seed": _option(int, "--seed", "S", "Default: 0.")}
SIZES = {"sizes": _option(str, "--sizes", "N,N,...", "Repeat at each of these sample sizes.")}
BASE = {
    "base": _option(str, "--base", "LEVEL", "bayes, linear, a method or a registered function.")
}
LIMITS = {
    "timeout": _option(
        float, "--timeout", "SECONDS", "For one fit and its prediction. Default: 120."
    ),
    "memory": _option(str, "--memory", "SIZE", "For one child process. Default: 4GB."),
    "workers": _option(int, "--workers", "N", "Size of the embedded cluster. Default: all cores."),
    "scheduler": _option(str, "--scheduler", "ADDRESS", "Use this Dask cluster instead."),
}
RUNNING = {
    **LOAD,
    "precision": _option(
        float, "--precision", "P", "Half-width, in the unit's scale. Default: 0.005."
    ),
    "replicates": _option(int, "--replicates", "R", "Instead, this many at each grid point."),
    "budget": _option(
        int, "--budget", "FITS", "The most replicates for one score. Default: 1000000."
    ),
    **SEED,
    **STORE,
    **LIMITS,
    "force": _switch("--force", "Recompute the methods, as a new version."),
}
FILTERS = {
    **STORE,
    **METHODS,
    "kind": _option(str, "--kind", "KIND", "Only classification or regression."),
    "run": _option(str, "--run", "ID", "Only what this run found; see `status`."),
    "version": _option(str, "--version", "VERSION", "A method's or unit's version, or `all`."),
}
TOLERANCE = {
    "tolerance": _option(
        float, "--tolerance", "T", "The gap allowed to `universal`. Default: 0.05."
    )
}
READING = {
    "kind": _option(str, "--kind", "KIND", "classification or regression, if the guess is wrong."),
    "drop": _option(_MANY, "--drop", "COLUMN", "Leave a column out."),
    "keep": _option(_MANY, "--keep", "COLUMN", "Keep a column that would be left out."),
    "categorical": _option(_MANY, "--categorical", "COLUMN", "Read a column as categories."),
    "drop_missing_target": _switch("--drop-missing-target", "Drop the rows that have no target."),
    "delimiter": _option(str, "--delimiter", "CHARACTER", "One character, `tab` or `space`."),
    "decimal": _option(str, "--decimal", "MARK", "A point or a comma."),
    "header": _switch("--header/--no-header", "Whether the first row holds the names."),
    "skip": _option(int, "--skip", "LINES", "Lines to skip above the table."),
    "sheet": _option(str, "--sheet", "NAME", "The sheet of a workbook."),
    "missing": _option(_MANY, "--missing", "TEXT", "Another spelling of a missing cell."),
    "encoding": _option(str, "--encoding", "NAME", "Default: utf-8."),
}
FORMAT = {"format": _option(Format, "--format", None, "Default: table.")}
OUTPUT = {**FORMAT, "plot": _option(str, "--plot", "FILE", "Also draw it, as .png, .svg or .pdf.")}


def taking(*groups: Group) -> Callable[[Callable[..., Any]], Callable[..., int]]:
    """Give a command these options as keywords, if they were given, and show its results."""

    computes = any("timeout" in group for group in groups)

    def decorate(command: Callable[..., Any]) -> Callable[..., int]:
        @wraps(command)
        def call(**given: Any) -> int:
            options = {name: value for name, value in given.items() if value not in (None, [])}
            format, plot = options.pop("format", "table"), options.pop("plot", None)
            if computes and "scheduler" not in options:
                from ..workers.parent import warm_up

                own_code = options.keys() & {"load", "file"}  # It most likely uses scikit-learn.
                warm_up(["polygon.measures.blocks", "sklearn.base" if own_code else "scipy.stats"])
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
                raise typer.Exit(130) from None
            if results is not None:
                _show(results, format, plot)
            # A query has done its job even if what it shows is a failure.
            return int(computes and results.failed)

        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        shared = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[spec]
            )
            for group in groups
            for name, spec in group.items()
        ]
        call.__signature__ = inspect.Signature(own + shared)  # type: ignore[attr-defined]
        call.__annotations__ = {p.name: p.annotation for p in own + shared}
        return call

    return decorate


def _sizes(text: str) -> list[int]:
    try:
        return [int(size) for size in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"--sizes takes whole numbers, as in 20,50,100, not {text!r}") from None


def _show(results: Any, format: str, plot: str | None) -> None:
    text = results.format(format)
    with writing("the output"), suppress(BrokenPipeError):  # A reader such as `head` has left.
        sys.stdout.flush()
        with open(sys.stdout.fileno(), "w", closefd=False, encoding=sys.stdout.encoding) as out:
            print(text, file=out)
    for remark in results.remarks():
        print(remark, file=sys.stderr)
    if plot:
        results.plot(plot)
