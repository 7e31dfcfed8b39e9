"""The words that tables, figures and the report share."""

from collections import Counter
from collections.abc import Sequence
from math import inf

from ..results_store.queries import grouped
from ..results_store.store import Row
from .numbers import cell


def board_title(row: Row) -> str:
    base = f", base {row['base_level']}" if row["base_level"] else ""
    return f"{row['unit']} (n = {row['n']:,}, {row['loss']} loss{base})"


def told_apart(rows: Sequence[Row], *columns: str) -> list[Row]:
    """The rows, with the version added to each method or unit of which they hold several."""
    named = list(rows)
    for column in columns:
        version = f"{column}_version"
        groups = grouped(named, column)
        several = {name for name, own in groups.items() if len(grouped(own, version)) > 1}
        named = [
            row | {column: f"{row[column]} ({row[version]})"} if row[column] in several else row
            for row in named
        ]
    return named


def versions_apart(rows: Sequence[Row]) -> list[Row]:
    """`told_apart` for methods and units, and for the base levels of each unit."""
    named = told_apart(rows, "method", "unit")
    groups = grouped(named, "unit_name", "base_level")
    several = {key for key, own in groups.items() if len(grouped(own, "base_version")) > 1}
    return [
        row | {"base_level": f"{row['base_level']} ({row['base_version']})"}
        if (row["unit_name"], row["base_level"]) in several
        else row
        for row in named
    ]


def places(board: Sequence[Row]) -> list[str]:
    """Each row's rank, with = after a shared one."""
    counts = Counter(row["rank"] for row in board if row["rank"])
    return [cell(row["rank"]) + "=" * (counts[row["rank"]] > 1) for row in board]


def standing(row: Row) -> str:
    """A row's status, or what matters more."""
    if (share := row.get("informative", 1)) < 1:
        return f"not informative on {1 - share:.1%}" if share >= 0.5 else "not informative"
    return "unbounded" if row["upper"] == inf else str(row["status"])


def gap_text(entry: Row | None) -> str:
    """A cell of the overall table."""
    if entry is None:
        return "-"
    if entry["gap"] is None:
        return standing(entry)
    return f"{entry['gap']:.3f}" if entry["gap"] < 100 else cell(entry["gap"])


def provenance(rows: Sequence[Row]) -> str:
    """What it takes to repeat the results of one unit."""
    seeds = ", ".join(map(str, sorted({row["seed"] for row in rows})))
    settings = {k: v for k, v in rows[0]["unit_settings"].items() if (k, v) != ("points", 0)}
    return f"Settings: {cell(settings)}. Seed {seeds}."
