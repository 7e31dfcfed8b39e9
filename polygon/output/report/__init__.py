"""The report: a store's results as one HTML page that needs nothing else."""

import os
from pathlib import Path

from ... import defaults
from ...errors import InputError, writing
from ...results_store.store import Location, Store
from ...specs import Specs, as_list
from .contents import Filters, contents_of
from .template import render


def write_report(
    store: Location,
    *,
    output: Location = defaults.REPORT,
    tolerance: float = defaults.TOLERANCE,
    units: Specs = None,
    methods: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Path:
    """Write the page, and return its path. The filters are those of `leaderboard`."""
    path = Path(output)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report is a web page; end {output} in .html")
    if not os.path.isdir(path.parent):
        raise InputError(f"cannot write {path}; make its folder first")
    filters = Filters(as_list(units), as_list(methods), kind, run, version)
    page = render(contents_of(Store(store), filters, tolerance))
    with writing(path):
        path.write_text(page, encoding="utf-8")
    return path
