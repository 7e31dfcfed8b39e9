"""The order of a store's runs, and which versions are current, whatever the clocks said.

Each run records the runs that it `follows`: the latest that the store held when it started.
Runs of merged stores may not follow one another at all, and then neither replaces the other.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime

from .store import Row, grouped

# Each column that holds a version, and the columns that name what it is a version of.
_VERSIONED = {
    "unit_version": ("unit_name",),
    "method_code": ("method_name",),
    "base_version": ("unit_name", "base_level"),
    "subject_version": ("study", "subject"),
}


def recency(row: Row) -> tuple[int, str]:
    """A sort key that puts every run after those that it follows, and others by time."""
    return row["sequence"], row["run"]


class History:
    """Which runs follow which, from rows of `scores/` or `runs/`."""

    def __init__(self, rows: Iterable[Row]) -> None:
        runs = {row["run"]: row for row in rows}
        self._follows = {run: row["follows"] for run, row in runs.items()}
        self._sequence = max([0, *(row["sequence"] for row in runs.values())])

    def next_place(self, time: datetime) -> Row:
        """The columns that put a run which starts at this time after all of these."""
        sequence = max(self._sequence + 1, round(time.timestamp() * 1e6))
        return {"sequence": sequence, "follows": sorted(self._last(self._follows))}

    def latest(self, rows: Sequence[Row]) -> list[Row]:
        """The rows whose run no other of these rows follows."""
        last = self._last(row["run"] for row in rows)
        return [row for row in rows if row["run"] in last]

    def _last(self, runs: Iterable[str]) -> set[str]:
        given = set(runs)
        earlier: set[str] = set()
        pending = list(given)
        while pending:
            for run in self._follows.get(pending.pop(), ()):
                if run not in earlier:
                    earlier.add(run)
                    pending.append(run)
        return given - earlier


def current(rows: Sequence[Row]) -> list[Row]:
    """The rows of the versions that were run last."""
    history = History(rows)
    outdated = [*_of_older_versions(rows, history), *_of_older_grids(rows, history)]
    hidden = {id(row) for row in outdated}
    return [row for row in rows if id(row) not in hidden]


def _of_older_versions(rows: Sequence[Row], history: History) -> list[Row]:
    older = []
    for column, names in _VERSIONED.items():
        for group in grouped(rows, *names).values():
            if len({row[column] for row in group}) > 1:
                older += _replaced(group, column, history)
    return older


def _replaced(rows: list[Row], column: str, history: History) -> list[Row]:
    """The rows of one unit, method, base level or subject that a later version replaces."""
    undated = [row for row in rows if column in row.get("format_1_versions", ())]
    others = [row for row in rows if column not in row.get("format_1_versions", ())]
    replaced = []
    for comparable in (undated, others):
        versions = {row[column] for row in history.latest(comparable)}
        replaced += [row for row in comparable if row[column] not in versions]
    # Whether the code has changed since format 1 cannot be told, so only a rerun replaces a row.
    rerun = {_question(row) for row in others}
    return replaced + [row for row in undated if _question(row) in rerun]


def _question(row: Row) -> tuple[str, ...]:
    return row["study"], row["subject"], row["unit"], row["base_level"], row["method"]


def _of_older_grids(rows: Sequence[Row], history: History) -> list[Row]:
    """The rows that used an object of a method's grid which has since been edited or removed."""
    older = []
    for group in grouped(rows, "method_name").values():
        with_objects = [row for row in group if row["grid_used"]]
        if with_objects:
            offered = {digest for row in history.latest(group) for digest in row["grid_offered"]}
            older += [row for row in with_objects if not offered.issuperset(row["grid_used"])]
    return older
