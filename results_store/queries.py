"""Which of a store's scores are current, and how they rank."""

import json
from collections import defaultdict
from collections.abc import Iterable
from math import inf
from typing import Any

from .format_1 import upgrade_runs, upgrade_scores
from .history import recency
from .store import Row, Store
from .store import grouped as grouped

# A board is one version of one unit under one base level. Ranks hold within a board.
BOARD = ("unit", "unit_version", "base_level", "base_version")
ENTRY = (*BOARD, "study", "subject", "subject_version", "method", "method_version")


def read_scores(store: Store, *, profiles: bool = True) -> list[Row]:
    """Every row of `scores/`, in today's format and with equal SPECs spelt alike."""
    rows = store.rows("scores", without=() if profiles else ("profile",))
    upgrade_scores(rows)
    return unified(rows)


def read_runs(store: Store, *, without: tuple[str, ...] = ()) -> list[Row]:
    """Every row of `runs/`, the latest last."""
    rows = store.rows("runs", without=without)
    upgrade_runs(rows)
    return sorted(rows, key=recency)


def unified(rows: Iterable[Row]) -> list[Row]:
    """The rows, with SPECs that spell the same settings all named as in the latest of them."""
    named = [dict(row) for row in rows]
    for what in ("unit", "method"):
        same = defaultdict(list)
        for row in named:
            settings = json.dumps(row[f"{what}_settings"], sort_keys=True)
            same[row[f"{what}_name"], row[f"{what}_version"], settings].append(row)
        for group in same.values():
            label = max(group, key=recency)[what]
            for row in group:
                row[what] = label
    return named


def resolve(rows: Iterable[Row]) -> list[Row]:
    """One row for each version of each method on each board."""
    resolved = []
    for group in grouped(rows, *ENTRY).values():
        marked = next(filter(None, (row["irreproducible"] for row in group)), None)
        resolved.append(_most_telling(_still_valid(group)) | {"irreproducible": marked})
    return resolved


def unmended(rows: Iterable[Row]) -> list[Row]:
    """One entry's rows, the latest first, without the failures that have since passed a retry."""
    kept = []
    mended = False
    for row in sorted(rows, key=recency, reverse=True):
        if not (mended and row["failure"] and is_final(row["failure"])):
            kept.append(row)
        mended = mended or row["mended"]
    return kept


def _still_valid(rows: list[Row]) -> list[Row]:
    """One entry's rows, the latest first, without those that a later run has overtaken.

    A score from before an upgrade stays while it rests on more replicates than the latest score,
    and agrees with it.
    """
    rows = unmended(rows)
    latest = next((row for row in rows if row["score"] is not None), None)
    if latest is None:
        return rows

    def stays(row: Row) -> bool:
        if row["build"] == latest["build"] or row["score"] is None:
            return True
        agrees = row["lower"] <= latest["upper"] and latest["lower"] <= row["upper"]
        return bool(agrees and row["replicates"] > latest["replicates"])

    return [row for row in rows if stays(row)]


def of_shown_builds(rows: Iterable[Row]) -> list[Row]:
    """The rows that were computed with the same libraries as their entry's row in `resolve`."""
    kept = []
    for group in grouped(rows, *ENTRY).values():
        (shown,) = resolve(group)
        kept += [row for row in group if row["build"] == shown["build"]]
    return kept


def _most_telling(rows: list[Row]) -> Row:
    """The most precise score, unless a run that looked further found that it does not hold."""
    for row in rows:
        if row["status"] == "failed" and is_final(row["failure"]):
            return row
    scored = [row for row in rows if is_ranked(row)]
    seen = max((row["replicates"] for row in scored), default=-1)
    for row in rows:  # Timeouts and unbounded tails.
        reach = row["failure"]["planned"] if row["failure"] else row["replicates"]
        # A tail that only lacks replicates is no evidence against a score that has cleared it.
        tail = (row.get("details") or {}).get("tail")
        if tail and not tail["heavy"] and scored:
            continue
        if row["status"] != "incomplete" and not is_ranked(row) and reach > seen:
            return row
    scored = [row for row in scored if not any(_overlooked(row, other) for other in scored)]
    # A few replicates may give a narrow interval by luck, so a fixed number must also be the most.
    seen = max((row["replicates"] for row in scored), default=-1)
    rivals = [row for row in scored if row["precision"] or row["replicates"] == seen]
    return min(rivals, key=lambda row: row["upper"] - row["lower"], default=rows[0])


def _overlooked(row: Row, other: Row) -> bool:
    """Whether another run has found a worse case, as a search does between the grid's points."""
    closer = not row["precision"] and (other["resolution"] or 0) < (row["resolution"] or 0)
    return bool(row["upper"] < other["score" if closer else "lower"])


def is_final(failure: Row) -> bool:
    """Whether the code alone is at fault, so that no other limit or machine would mend it."""
    return failure["cause"] in ("exception", "exit", "crash")


def is_ranked(row: Row) -> bool:
    return row["status"] in ("ok", "imprecise") and row["upper"] not in (None, inf)


def ranked(rows: Iterable[Row]) -> list[Row]:
    """Rows in order, each ranked 1 plus the number of methods whose interval lies wholly below."""
    ordered = []
    for board in grouped(rows, *BOARD).values():
        uppers = [row["upper"] for row in board if is_ranked(row)]
        for row in board:
            rank = 1 + sum(u < row["lower"] for u in uppers) if is_ranked(row) else None
            ordered.append({**row, "rank": rank})
    return sorted(ordered, key=_place)


def _place(row: Row) -> tuple[Any, ...]:
    standing = (0, row["rank"], row["score"]) if row["rank"] else (1, 0, 0)
    return row["unit_name"], row["n"], *(row[column] for column in BOARD), *standing, row["method"]


def profile_rows(scores: list[Row]) -> list[Row]:
    """Each point as it was seen by the run that spent most replicates on it."""
    rows = []
    for group in grouped(scores, *ENTRY).values():
        (shown,) = resolve(group)
        alike = [row for row in group if row["build"] == shown["build"]]
        points = [point for row in alike for point in row["profile"] or ()]
        points.sort(key=lambda point: point["replicates"])
        for point in {json.dumps(point["params"]): point for point in points}.values():
            rows.append({**shown, **point, "profile": None, "failure": None})
    return sorted(rows, key=_profile_order)


def _profile_order(row: Row) -> tuple[Any, ...]:
    params = [(isinstance(value, str), value) for value in row["params"].values()]
    return *(row[column] for column in BOARD), params, row["method"]
