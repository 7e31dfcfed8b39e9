"""Options that several commands share, each declared once."""

from collections.abc import Callable
from typing import Any

import click

from .. import defaults

Format = click.Choice(["table", "json", "csv", "markdown", "latex"])
_Declaration = Callable[[str], Callable[[Any], Any]]  # Given a keyword, it returns a decorator.
Group = dict[str, _Declaration]  # By keyword.


def _option(kind: Any, flag: str, metavar: str | None, text: str) -> _Declaration:
    if kind is _MANY:
        return lambda name: click.option(flag, name, multiple=True, metavar=metavar, help=text)
    return lambda name: click.option(flag, name, type=kind, metavar=metavar, help=text)


def _switch(flag: str, text: str) -> _Declaration:
    return lambda name: click.option(flag, name, is_flag=True, default=None, help=text)


_MANY = list[str]
LOAD = {"load": _option(_MANY, "--load", "FILE", "Run a Python file that registers things.")}
STORE = {
    "store": _option(str, "--store", "URL", f"A folder or fsspec URL. Default: {defaults.STORE}.")
}
UNITS = {
    "units": _option(_MANY, "--unit", "SPEC", "A unit: name or name:key=value,... Repeatable.")
}
METHODS = {"methods": _option(_MANY, "--method", "SPEC", "A method, in the same form. Repeatable.")}
MEASURED = {
    "metrics": _option(
        _MANY, "--metric", "NAME", "Measure this too, from the same fits. Repeatable."
    )
}
SEED = {"seed": _option(int, "--seed", "S", f"Default: {defaults.SEED}.")}
SIZES = {"sizes": _option(str, "--sizes", "N,N,...", "Repeat at each of these sample sizes.")}
BASE = {
    "base": _option(str, "--base", "LEVEL", "bayes, linear, a method or a registered function.")
}
LIMITS = {
    "timeout": _option(
        float,
        "--timeout",
        "SECONDS",
        f"For one fit and its prediction. Default: {defaults.TIMEOUT:g}.",
    ),
    "memory": _option(
        str, "--memory", "SIZE", f"For one child process. Default: {defaults.MEMORY}."
    ),
    "workers": _option(int, "--workers", "N", "Size of the embedded cluster. Default: all cores."),
    "scheduler": _option(str, "--scheduler", "ADDRESS", "Use this Dask cluster instead."),
}
SEARCH = {
    "precision": _option(
        float,
        "--precision",
        "P",
        f"Half-width, in the unit's scale. Default: {defaults.PRECISION}.",
    ),
    "budget": _option(
        int, "--budget", "FITS", f"The most replicates for one score. Default: {defaults.BUDGET}."
    ),
}
FORCE = {"force": _switch("--force", "Recompute the methods, as a new version.")}
RUNNING = {
    **LOAD,
    "replicates": _option(int, "--replicates", "R", "A fixed number at each point of the grid."),
    **SEED,
    **STORE,
    **LIMITS,
    **FORCE,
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
        float, "--tolerance", "T", f"The gap allowed to `universal`. Default: {defaults.TOLERANCE}."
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
    "missing": _option(_MANY, "--missing", "TEXT", "A mark of a missing cell, or COLUMN=MARK."),
    "encoding": _option(str, "--encoding", "NAME", "Default: Unicode, or else Windows-1252."),
}
FORMAT = {"format": _option(Format, "--format", None, "Default: table.")}
OUTPUT = {**FORMAT, "plot": _option(str, "--plot", "FILE", "Also draw it, as .png, .svg or .pdf.")}
