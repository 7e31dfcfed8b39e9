"""The report: a store's results as one HTML page that needs nothing else."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError, writing
from ..queries import Location, matching, select
from ..results_store import DEFAULT_STORE
from ..results_store.queries import grouped, read_runs, read_scores
from ..results_store.store import Row, Store
from ..specs import Specs, as_list
from ..studies.verdicts import DEFAULT_TOLERANCE


def report(
    store: Location = DEFAULT_STORE,
    *,
    output: Location = "polygon-report.html",
    tolerance: float = DEFAULT_TOLERANCE,
    units: Specs = None,
    methods: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Path:
    """Write the page, and return its path. The filters are those of `leaderboard`."""
    from .sections import sections
    from .template import render

    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report is a web page; end {output} in .html")
    if not os.path.isdir((path := Path(output)).parent):
        raise InputError(f"cannot write {path}; make its folder first")
    opened, units, methods = Store(store), as_list(units), as_list(methods)
    rows = read_scores(opened)
    kept, notes = _select(rows, units, kind=kind, run=run, version=version)
    # Every method stays in the ranks and the gaps, whichever of them are shown.
    named = {row["method"] for row in matching(kept, "method", methods)}
    kept = [row | {"shown": row["method"] in named} for row in kept]
    asked = {"units": units, "methods": methods, "kind": kind, "run": run, "version": version}
    page = render(
        **sections(kept, read_runs(opened), tolerance),
        notes=notes,
        filters={name: value for name, value in asked.items() if value},
    )
    with writing(path):
        path.write_text(page, encoding="utf-8")
    return path


def _select(rows: list[Row], units: Sequence[str], **filters: Any) -> tuple[list[Row], list[str]]:
    """The rows of every study. A filter is mistaken only if no study has rows for it."""
    wanted = {row["unit"] for row in matching(rows, "unit", units)}
    kept, notes, errors = list[Row](), list[str](), list[InputError]()
    for study in (studies := [*grouped(rows, "study")] or ["score"]):
        try:
            found, remarks = select(rows, study, **filters)
        except InputError as error:
            errors.append(error)
        else:
            kept += [row for row in found if row["unit"] in wanted]
            notes += remarks
    if len(errors) == len(studies):
        raise errors[0]
    return kept, [*dict.fromkeys(notes)]
