"""Failures, grouped by cause, each group with the command that repeats one of them."""

import re
import shlex
from collections.abc import Sequence
from textwrap import indent

from ..results_store.store import Row
from ..specs import parse, spell
from .numbers import cell

_SHOWN = 8
_REPLAYED = ("risk", "estimator ")  # The measures that `polygon replay` can repeat.


def describe_marks(rows: Sequence[Row]) -> list[str]:
    """Notes on the results that could not be repeated."""
    notes = []
    for code in sorted({row["irreproducible"] for row in rows if row.get("irreproducible")}):
        notes.append(
            f"The {code} is not reproducible: one seed gives it different results. They are kept, "
            "but no rerun has their bits. Draw from the `rng` that a method is given, or from a "
            "generator that is made outside the function."
        )
    return notes


def describe_failures(failures: Sequence[Row]) -> list[str]:
    groups: dict[tuple[str, str], list[Row]] = {}
    for failure in failures:
        place = failure["traceback"].rpartition("  File")[2].partition("\n")[0]
        # One line of code may put a different number into its message each time.
        message = failure["message"]
        cause = re.sub(r"\d+", "", message) if failure["cause"] == "exception" else message
        groups.setdefault((cause, place), []).append(failure)
    return [_describe(group) for group in groups.values()]


def _describe(group: list[Row]) -> str:
    first = group[0]
    pairs = [*dict.fromkeys(f"{f['method'] or 'the base level'} on {f['unit']}" for f in group)]
    more = f" and {len(pairs) - _SHOWN} more" if len(pairs) > _SHOWN else ""
    counts = f", class counts {first['class_counts']}" if first["class_counts"] else ""
    lines = [
        f"failed: {', '.join(pairs[:_SHOWN])}{more}",
        f"at {cell(first['params']) or 'its one point'}, replicate {first['replicate']}{counts}",
        first["traceback"].rstrip(),
        f"repeat it: {replay_command(first)}" if _can_be_replayed(first) else "",
        f"try again under a larger --{first['cause']}" if first["limit"] else "",
    ]
    return f"{first['message']}\n" + indent("\n".join(filter(None, lines)), "  ")


def _can_be_replayed(failure: Row) -> bool:
    return failure["measure"].startswith(_REPLAYED) and failure.get("origin") != "unregistered"


def replay_command(failure: Row) -> str:
    """The command that repeats a failure; a Python call if its code lives in a notebook."""
    name, changes = parse(failure["unit"])
    unit = spell(name, changes | failure["params"])
    options = {"replicate": failure["replicate"], "seed": failure["seed"]}
    if failure["measure"].startswith("estimator "):
        options["estimator"] = failure["measure"].removeprefix("estimator ")
    if failure.get("origin") == "session":
        keywords = ", ".join(f"{key}={value!r}" for key, value in options.items())
        return f"polygon.replay({unit!r}, {failure['method']!r}, {keywords})"

    words = ["polygon", "replay"]
    for path in failure["load"]:
        words += ["--load", path]
    if "script" in failure:
        words += ["--script", shlex.join([failure["script"], *failure.get("arguments", ())])]
    words += ["--unit", unit, "--method", failure["method"]]
    for key, value in options.items():
        words += [f"--{key}", str(value)]
    return shlex.join(words)
