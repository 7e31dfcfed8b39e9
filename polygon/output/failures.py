"""Failures, grouped by cause, each group with the command that repeats one of them."""

import re
import shlex
from collections.abc import Iterable
from textwrap import indent

from ..records import Failure, Json
from ..results_store.grouping import group_by
from ..specs import parse, spell
from .numbers import cell

_MOST_LISTED = 8
_REPLAYABLE = ("risk", "estimator ")  # The measures that `polygon replay` can repeat.


def describe_failures(failures: Iterable[Failure]) -> list[str]:
    return [_describe(group) for group in group_by(failures, _message_and_line).values()]


def _message_and_line(failure: Failure) -> tuple[str, str]:
    last_frame = failure.traceback.rpartition("  File")[2].partition("\n")[0]
    if failure.cause == "exception":
        # One line of code may put a different number into its message each time.
        return re.sub(r"\d+", "", failure.message), last_frame
    return failure.message, last_frame


def _describe(group: list[Failure]) -> str:
    first = group[0]
    pairs = list(dict.fromkeys(f"{f.method or 'the base level'} on {f.unit}" for f in group))
    more = f" and {len(pairs) - _MOST_LISTED} more" if len(pairs) > _MOST_LISTED else ""
    counts = f", class counts {first.class_counts}" if first.class_counts else ""
    lines = [
        f"failed: {', '.join(pairs[:_MOST_LISTED])}{more}",
        f"at {cell(first.params) or 'its one point'}, replicate {first.replicate}{counts}",
    ]
    if first.traceback.strip():
        lines.append(first.traceback.rstrip())
    if first.measure.startswith(_REPLAYABLE) and first.origin != "unregistered":
        lines.append(f"repeat it: {replay_command(first)}")
    if first.limit:
        lines.append(f"try again under a larger --{first.cause}")
    return f"{first.message}\n" + indent("\n".join(lines), "  ")


def replay_command(failure: Failure) -> str:
    """The command that repeats a failure; a Python call if its code lives in a notebook."""
    name, changes = parse(failure.unit)
    unit = spell(name, changes | failure.params)
    options: Json = {"replicate": failure.replicate, "seed": failure.seed}
    if failure.measure.startswith("estimator "):
        options["estimator"] = failure.measure.removeprefix("estimator ")
    if failure.origin == "session":
        keywords = ", ".join(f"{key}={value!r}" for key, value in options.items())
        return f"polygon.replay({unit!r}, {failure.method!r}, {keywords})"

    words = ["polygon", "replay"]
    for path in failure.load:
        words += ["--load", path]
    if failure.script:
        words += ["--script", shlex.join([failure.script, *failure.arguments])]
    words += ["--unit", unit, "--method", str(failure.method)]
    for key, value in options.items():
        words += [f"--{key}", str(value)]
    return shlex.join(words)
