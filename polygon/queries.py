"""Reading a store: the leaderboard, profiles, the state of runs, and SQL."""

import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from .errors import InputError, unknown
from .output.failures import describe_failures
from .output.labels import versions_apart
from .output.results import Leaderboard, Profile, Results
from .output.studies import Curves, Overall, Status
from .results_store import DEFAULT_STORE, history
from .results_store.queries import (
    ENTRY,
    grouped,
    profile_rows,
    ranked,
    read_runs,
    read_scores,
    resolve,
)
from .results_store.store import Row, Store
from .specs import Specs, as_list, parse
from .studies.learning_curves import learning_curves
from .studies.verdicts import DEFAULT_TOLERANCE, verdicts, without_stand_ins

Location: TypeAlias = str | os.PathLike[str]


def leaderboard(
    store: Location = DEFAULT_STORE,
    *,
    units: Specs = None,
    methods: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Leaderboard:
    """Each method's most recently run version, at its most precise score.

    `run` shows what one run found. `version` is "all", or the start of a method's or unit's
    version. Ranks are among all methods, whichever of them are shown.
    """
    rows = read_scores(Store(store), profiles=False)
    kept, notes = select(rows, "score", units=units, kind=kind, run=run, version=version)
    return Leaderboard(matching(ranked(resolve(kept)), "method", methods), notes)


def profile(
    store: Location = DEFAULT_STORE, *, unit: Specs, methods: Specs = None, **filters: Any
) -> Profile:
    """F, b and F - b at each distribution of a unit that has been evaluated, for each method."""
    rows, notes = select(read_scores(Store(store)), "score", units=unit, **filters)
    named = [parse(spec) for spec in as_list(unit)]  # `model-b` alone, if it ran as just that.
    exact = {row["unit_name"] for row in rows if parse(row["unit"]) in named}
    rows = [row for row in rows if row["unit_name"] not in exact or parse(row["unit"]) in named]
    rows = matching(rows, "method", methods)
    notes += describe_failures([row["failure"] for row in resolve(rows) if row["failure"]])
    return Profile(profile_rows(rows), notes)


def overall(
    store: Location = DEFAULT_STORE,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    methods: Specs = None,
    **filters: Any,
) -> Overall:
    """Each method's gaps to the best on every unit of its kind, and a verdict.

    A method is universal if it is within `tolerance` of each unit's scale from the best on it,
    and has a serious rival on each (docs/leaderboard.md).
    """
    board = leaderboard(store, **filters)
    scores = versions_apart(board.records)
    shown = {row["method"] for row in matching(scores, "method", methods)}
    rows = verdicts(scores, tolerance)
    notes = list(board.notes)
    if len(without_stand_ins(scores)) < len(scores):
        notes.append("Stand-ins for tables are left out. Name one alone with --unit to judge it.")
    return Overall([row for row in rows if row["method"] in shown], notes)


def curves(store: Location = DEFAULT_STORE, **filters: Any) -> Curves:
    """Scores against n, and where methods cross. The filters are those of `leaderboard`."""
    board = leaderboard(store, **filters)
    if not (rows := learning_curves(board.records)):
        raise InputError("no method has scores at two sizes; run with --sizes 20,50,100")
    return Curves(rows, board.notes)


def select(
    rows: list[Row],
    study: str,
    *,
    units: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> tuple[list[Row], list[str]]:
    """The rows of a study that pass the filters, and a note on the versions left out."""
    current = {id(row) for row in history.current(rows)}
    rows = matching([row for row in rows if row["study"] == study], "unit", units)
    if kind not in (None, "classification", "regression"):
        raise unknown("kind", str(kind), ["classification", "regression"])
    rows = [row for row in rows if kind in (None, row["kind"])]
    if run:
        rows = _only(rows, lambda row: run in row["run"], f"run {run!r}; see `polygon status`")
    if version and version != "all":
        rows = _only(
            rows,
            lambda row: any(row[f"{of}_version"].startswith(version) for of in ("method", "unit")),
            f"version {version!r}; see --version all",
        )
    if run or version:
        return rows, []
    shown = [row for row in rows if id(row) in current]
    notes = []
    if older := sorted({row["method"] for row in rows if id(row) not in current}):
        notes.append(
            f"Not shown: results for {', '.join(older)} from another version of the method, unit "
            "or base level than the one run last. --version all shows them."
        )
    return shown, notes


def _only(rows: list[Row], test: Callable[[Row], bool], what: str) -> list[Row]:
    if not (kept := list(filter(test, rows))):
        raise InputError(f"the store has no scores of {what}")
    return kept


def matching(rows: list[Row], what: str, specs: Specs) -> list[Row]:
    """The rows whose unit or method has a SPEC's name, and the settings that it gives."""
    if not (specs := as_list(specs)):
        return rows
    chosen = set()
    for spec in specs:
        name, changes = parse(spec)
        found = {
            index
            for index, row in enumerate(rows)
            if row[f"{what}_name"] == name and _has(row, what, changes)
        }
        if not found:
            raise unknown(f"stored {what}", spec, {row[what] for row in rows})
        chosen |= found
    return [rows[index] for index in sorted(chosen)]


def _has(row: Row, what: str, changes: dict[str, Any]) -> bool:
    if not changes:
        return True
    settings = row[f"{what}_settings"] | parse(row[what])[1] | {"base": row["base_level"]}
    return all(key in settings and settings[key] == value for key, value in changes.items())


def status(store: Location = DEFAULT_STORE) -> Status:
    """Each run: how many of its results are finished or failed, and the replicates it stored."""
    opened = Store(store)
    runs = read_runs(opened, without=("versions", "sources", "behaviour"))
    scores = grouped(opened.rows("scores", without=("profile",)), "run")
    paths, stored = opened.files("replicates"), Counter[str]()
    # Each file is read whole, so that a damaged one is named here and not in the night's run.
    for path, count in zip(
        paths, opened.map(lambda p: opened.open(p).metadata.num_rows, paths), strict=True
    ):
        stored[Path(path).name.rpartition("-")[0]] += count
    rows = []
    for run in runs:
        own = scores.get(run["run"], [])
        total = sum(row["status"] == "incomplete" for row in own)
        # A result is stored once more if its code proves not to be reproducible.
        results = grouped((row for row in own if row["status"] != "incomplete"), *ENTRY)
        ended = [copies[0] for copies in results.values()]
        failures = [row["failure"] for row in ended if row["failure"]]
        rows.append(
            {
                "run": run["run"],
                "started": f"{run['time']:%Y-%m-%d %H:%M:%S} UTC",
                "state": "finished" if ended and len(ended) == total else "unfinished",
                "finished": len(ended),
                "total": total,
                "failed": len(failures),
                "failures": failures,
                "replicates": stored[run["run"]],
                **{name: run["request"][name] for name in ("command", "units", "methods")},
            }
        )
    return Status(rows)


def sql(query: str, store: Location = DEFAULT_STORE) -> Results:
    """Run one SELECT over the views that docs/store.md describes."""
    from .results_store.views import select_rows

    return Results(select_rows(Store(store), query))
