"""What a reader must be told about results that are unbounded, patched or not reproducible."""

from collections.abc import Iterable, Sequence

from ..records import Json, Score
from .numbers import cell

_MOST_LISTED = 8
_HEAVY = (
    "No upper bound, as rare huge losses suggest that the mean does not exist. More replicates are "
    "unlikely to help; a larger n or a steadier method may."
)
_OPEN = (
    "No upper bound yet, as the replicates are too few to rule out rare losses so large that the "
    "mean does not exist. To settle it, raise --replicates or --budget, or use --precision."
)
_LOWER_BOUND = (
    "The score is a lower bound, and has no rank. Its unit has too many parameters to be searched "
    "whole, so a worse distribution may exist."
)
BY_STANDARD_ERROR = (
    "A finding by Monte Carlo SE rests on the samples seen, paired where both methods share them. "
    "A score's interval also allows for a collapse too rare to have been seen, and needs more "
    "replicates to show the same."
)


def describe_tails(scores: Sequence[Score]) -> list[str]:
    """A remark for each reason why a score has no upper bound, with the scores it applies to."""
    cases: dict[str, list[str]] = {}
    for score in scores:
        if score.details.get("lower_bound"):
            cases.setdefault(_LOWER_BOUND, []).append(f"{score.method} on {score.unit}")
        elif tail := score.details.get("tail"):
            reason = _HEAVY if tail["heavy"] else _OPEN
            cases.setdefault(reason, []).append(_describe_tail(score, tail))
    return _listed(cases)


def describe_incidents(scores: Sequence[Score]) -> list[str]:
    """A remark for each cause of fallbacks, of warnings and of undefined metrics."""
    cases: dict[str, list[str]] = {}
    for score in scores:
        tallies = {
            "A fallback stood in, most often after": score.details.get("fallbacks"),
            "Fits gave warnings, most often": score.details.get("warnings"),
        }
        undefined = score.details.get("undefined", {})
        for tally in undefined.values():
            names = [name for name, other in undefined.items() if other == tally]
            tallies[f"No value (NaN) for {', '.join(names)}, as"] = tally
        for start, tally in tallies.items():
            if tally:
                count = tally["replicates"]
                share = f"{count:,} of {score.replicates:,}" if count else "all"
                case = f"{score.method} on {score.unit}, in {share} replicates"
                cases.setdefault(f"{start} {tally['message']}", []).append(case)
    return _listed(cases)


def _listed(cases: dict[str, list[str]]) -> list[str]:
    """Each reason with its cases below it."""
    remarks = []
    for reason, own in cases.items():
        lines = [reason, *own[:_MOST_LISTED]]
        if len(own) > _MOST_LISTED:
            lines.append(f"and {len(own) - _MOST_LISTED} more")
        remarks.append("\n  ".join(lines))
    return remarks


def _describe_tail(score: Score, tail: Json) -> str:
    what = score.method
    if score.subject:
        what += f" ({score.study}: {score.subject})"
    where = f" at {cell(tail['params'])}" if tail["params"] else ""
    return f"{what} on {score.unit}{where}, after {tail['replicates']:,} replicates"


def describe_irreproducible(marks: Iterable[str | None]) -> list[str]:
    """A remark for each piece of code that the scores' `irreproducible` fields name."""
    return [
        f"The {code} is not reproducible: one seed gives it different results. They are kept, "
        "but no rerun has their bits. Draw from the `rng` that a method is given, or from a "
        "generator that is made outside the function."
        for code in sorted({mark for mark in marks if mark})
    ]
