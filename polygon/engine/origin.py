"""Where a failed replicate's code came from, so that `polygon replay` can find it again."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..records import Failure
from ..registry import METHODS, RISK_ESTIMATORS, UNITS, files
from ..registry.registry import Registry


def with_origin(failure: Failure) -> Failure:
    """The failure, with the files or the script that registered its code."""
    specs: list[tuple[Registry[Any], str]] = [(UNITS, failure.unit)]
    if failure.method:
        specs.append((METHODS, failure.method))
    if failure.measure.startswith("estimator "):
        specs.append((RISK_ESTIMATORS, failure.measure.removeprefix("estimator ")))
    names = [(registry, spec.partition(":")[0]) for registry, spec in specs]
    users = [
        (registry, name)
        for registry, name in names
        if name not in registry.built_in | registry.unlisted
    ]

    loaded = replace(failure, load=list(files.loaded), script=None)
    if any(name not in registry.users for registry, name in users):
        return replace(loaded, origin="unregistered")
    if all(registry.loaded_by[name] for registry, name in users):
        return replace(loaded, origin="loaded")
    script = getattr(sys.modules["__main__"], "__file__", None)
    if script and Path(script).is_file():
        path = os.path.relpath(script)
        return replace(failure, origin="script", load=[], script=path, arguments=sys.argv[1:])
    return replace(loaded, origin="session")
