"""Why a result has no upper bound, and what would give it one."""

from collections.abc import Sequence

from ..results_store.store import Row
from .numbers import cell

_SHOWN = 8
_HEAVY = (
    "No upper bound, as rare huge losses suggest that the mean does not exist. More replicates are "
    "unlikely to help; a larger n or a steadier method may."
)
_OPEN = (
    "No upper bound yet, as the replicates are too few to rule out rare losses so large that the "
    "mean does not exist. To settle it, raise --replicates or --budget, or use --precision."
)


def describe_tails(rows: Sequence[Row]) -> list[str]:
    """A remark for each of the two reasons, with the results that it applies to."""
    places: dict[str, list[str]] = {}
    for row in rows:
        details = row.get("details")
        if isinstance(details, dict) and (tail := details.get("tail")):
            places.setdefault(_HEAVY if tail["heavy"] else _OPEN, []).append(_place(row, tail))
    remarks = []
    for reason, own in places.items():
        lines = [reason, *own[:_SHOWN]]
        if len(own) > _SHOWN:
            lines.append(f"and {len(own) - _SHOWN} more")
        remarks.append("\n  ".join(lines))
    return remarks


def _place(row: Row, tail: Row) -> str:
    what = row["method"]
    if row["subject"]:
        what += f" ({row['study']}: {row['subject']})"
    where = f" at {cell(tail['params'])}" if tail["params"] else ""
    return f"{what} on {row['unit']}{where}, after {tail['replicates']:,} replicates"
