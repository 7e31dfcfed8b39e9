"""The report: a store's results as one HTML page that needs nothing else."""

import os
from collections.abc import Sequence
from pathlib import Path

from ... import defaults
from ...analysis.filters import of_methods, of_units, select
from ...errors import InputError, writing
from ...records import Findings, Score
from ...results_store.scores import read_scores
from ...results_store.store import Location, Store
from ...specs import Specs, as_list
from .sections import sections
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
    units = as_list(units)
    methods = as_list(methods)

    opened = Store(store)
    selected = _of_every_study(read_scores(opened), units, kind=kind, run=run, version=version)
    shown = {score.method for score in of_methods(selected.records, methods)}
    filters = {"units": units, "methods": methods, "kind": kind, "run": run, "version": version}
    page = render(
        **sections(opened, selected.records, shown, tolerance),
        notes=selected.notes,
        filters={name: value for name, value in filters.items() if value},
    )
    with writing(path):
        path.write_text(page, encoding="utf-8")
    return path


def _of_every_study(
    stored: list[Score],
    units: Sequence[str],
    *,
    kind: str | None,
    run: str | None,
    version: str | None,
) -> Findings[Score]:
    """The scores that pass the filters. A filter is a mistake only if no study has any for it."""
    wanted = {score.unit for score in of_units(stored, units)}
    studies = list(dict.fromkeys(score.study for score in stored)) or ["score"]
    scores = []
    notes = []
    errors = []
    for study in studies:
        try:
            selected = select(stored, study, kind=kind, run=run, version=version)
        except InputError as error:
            errors.append(error)
        else:
            scores += [score for score in selected.records if score.unit in wanted]
            notes += selected.notes
    if len(errors) == len(studies):
        raise errors[0]
    return Findings(scores, list(dict.fromkeys(notes)))
