"""The parameters that several public functions share: their descriptions, and collecting them."""

import inspect
import os
import re
import textwrap
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from .. import defaults

if TYPE_CHECKING:
    from ..engine.options import Options

F = TypeVar("F", bound=Callable[..., Any])
Location: TypeAlias = str | os.PathLike[str]

_RUNNING = {
    "precision": "The half-width wanted of each interval, as a fraction of the unit's scale. "
    f"Default: {defaults.PRECISION}.",
    "replicates": "In place of a precision: this many at every point of the grid, with no search.",
    "budget": f"The most replicates for one score. Default: {defaults.BUDGET:,}.",
    "seed": "It fixes every sample.",
    "store": "The folder, or fsspec URL, of the results.",
    "workers": "The size of the embedded cluster. Default: all cores.",
    "scheduler": "The address of a Dask scheduler to use instead.",
    "client": "A synchronous `distributed.Client` to use instead. It is left open.",
    "timeout": "The most seconds for one fit with its prediction.",
    "memory": "The most memory for one child process: bytes, or text such as '2GB'.",
    "force": "Recompute the methods, as a new version.",
    "progress": "Show progress on stderr.",
}
_READING = {
    "kind": "'classification' or 'regression', if the guess from the target is wrong.",
    "drop": "Columns to leave out.",
    "keep": "Columns to keep that would be left out.",
    "categorical": "Columns to read as categories.",
    "drop_missing_target": "Drop the rows that have no target.",
    "delimiter": "One character, 'tab' or 'space'. Default: worked out from the file.",
    "decimal": "'.' or ','. Default: worked out from the file.",
    "header": "Whether the first row holds the names. Default: worked out from the file.",
    "skip": "Lines to skip above the table.",
    "sheet": "The sheet of a workbook.",
    "missing": "Other spellings of a missing cell; 'age=99' applies to one column.",
    "encoding": "The file's text encoding. Default: Unicode, or else Windows-1252.",
}
_SELECTING = {
    "units": "A SPEC such as 'model-b:n=50', or a list of them. Default: all.",
    "methods": "A SPEC such as 'tree:leaves=4', or a list of them. Default: all.",
    "base": "In place of each unit's base level: 'bayes', 'linear', a method or a function.",
    "sizes": "Repeat each unit at these sample sizes.",
    "replicate": "The replicate's number, from 0.",
}
_FILTERING = {
    "kind": "Keep only 'classification' or 'regression'.",
    "run": "Keep only what this run found; `status` lists the runs.",
    "version": "'all', or the start of a method's or unit's version. Default: those run last.",
    "tolerance": "The largest gap that a universal method may have, as a fraction of the scale.",
}


def documented(function: F) -> F:
    """Complete the `Args:` of a docstring with the shared parameters that it leaves out."""
    parameters = inspect.signature(function).parameters
    shared = _SELECTING | _RUNNING | (_READING if "delimiter" in parameters else _FILTERING)
    text = inspect.getdoc(function) or ""
    if "\nArgs:" not in text:
        text += "\n\nArgs:"
    for name in parameters:
        if not re.search(rf"^    {name}: ", text, re.MULTILINE):
            line = f"{name}: {shared[name]}"
            text += "\n" + textwrap.fill(
                line, 96, initial_indent=" " * 4, subsequent_indent=" " * 8
            )
    function.__doc__ = text
    return function


def running_options(arguments: Mapping[str, Any]) -> "Options":
    """The options of a run, from among a function's `locals()`."""
    from ..engine.options import Options  # Late, as a query needs no engine.

    return Options(**{name: arguments[name] for name in _RUNNING if name in arguments})


def reading_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The options for reading a table, from among a function's `locals()`."""
    return {name: arguments[name] for name in _READING}
