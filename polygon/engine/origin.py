"""Where a failed replicate's code came from, so that `polygon replay` can find it again."""

import os
import sys
from pathlib import Path
from typing import Any

from ..registry import UNITS
from ..registry import METHODS
from ..registry import files
from ..results_store.store import Row
from ..specs import Shelf


def origin(failure: Row) -> Row:
    """The keys `load` and `origin` of a failure, and `script` if that registered the code."""
    origins = {_origin(UNITS, failure["unit"])}
    if failure["method"]:
        origins.add(_origin(METHODS, failure["method"]))
    if failure["measure"].startswith("estimator "):
        from ..registry import RISK_ESTIMATORS

        origins.add(_origin(RISK_ESTIMATORS, failure["measure"].removeprefix("estimator ")))

    found: Row = {"load": list(files.loaded)}
    if "unregistered" in origins:
        return found | {"origin": "unregistered"}
    if "program" not in origins:
        return found | {"origin": "loaded"}
    script = getattr(sys.modules["__main__"], "__file__", None)
    if script and Path(script).is_file():
        return {"load": [], "origin": "script", "script": os.path.relpath(script)}
    return found | {"origin": "session"}


def _origin(shelf: Shelf[Any], spec: str) -> str:
    name = spec.partition(":")[0]
    if name in shelf.built_in:
        return "loaded"
    return shelf.origins[name] if name in shelf.users else "unregistered"
