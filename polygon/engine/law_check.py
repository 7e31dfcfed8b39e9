"""Checking that a user's unit has the law that it had when its scores were stored.

A law is summed up in a few numbers at each of some points. They make the tag of the unit's
version, so that two stores give one law the same version, and two laws different ones.
"""

import hashlib
import json
from collections.abc import Sequence
from math import isclose

from ..records import Json
from ..results_store.replicates import Block
from ..search.refine import point_key
from ..tasks.space import spread_points
from .repeats import Address, Repeats
from .series import Series
from .versions import Code

_TAG_POINTS = 3
_MOST_POINTS = 64  # For each SPEC of the unit.
_SECONDS = 2.0
_ROUNDING = 1e-7
_NOT_REPRODUCIBLE = "random"


def check_law(code: Code, registered: Series, used: Sequence[Series], repeats: Repeats) -> None:
    """Set the unit's tag. The series measure its law as registered, and as the run uses it."""
    anchors = _addresses(registered, _TAG_POINTS)
    seconds = max(_seconds(block) for block in repeats.once(anchors))
    affordable = int(_SECONDS / len(used) / max(seconds, 1e-6))
    points = min(max(affordable, 1), _MOST_POINTS)
    others = [address for series in used for address in _addresses(series, points)]
    code.law = _summary([*anchors, *others], repeats)

    for tag, law in code.stored.items():
        if tag != _NOT_REPRODUCIBLE and _same_law(law, code.law):
            code.tag = tag
            return
    if not repeats.is_reproducible([*anchors, *others[:1]], _same_block):
        code.reproducible = False
        code.tag = _NOT_REPRODUCIBLE
        return
    code.tag = _tag(_summary(anchors, repeats), digits=5)
    if code.tag in code.stored:  # The change is slight, or shows only under other settings.
        code.tag = _tag(code.law, digits=12)


def _addresses(series: Series, most: int) -> list[Address]:
    points = spread_points(series.unit.value.space, most)
    return [Address(series, point_key(point), 0) for point in points]


def _summary(addresses: Sequence[Address], repeats: Repeats) -> Json:
    """The numbers at each point where the unit does not fail."""
    return {
        f"{address.series.unit.label} {address.point}": _numbers(block)
        for address, block in zip(addresses, repeats.once(addresses), strict=True)
        if not block.failure
    }


def _numbers(block: Block) -> list[float]:
    return [float(block.measurements[name][0]) for name in ("x", "y", "truth") if not block.failure]


def _seconds(block: Block) -> float:
    return 0.0 if block.failure else float(block.measurements["seconds"][0])


def _same_law(one: Json, other: Json) -> bool:
    places = one.keys() & other.keys()
    return bool(places) and all(_same_numbers(one[place], other[place]) for place in places)


def _same_block(one: Block, other: Block) -> bool:
    return _same_numbers(_numbers(one), _numbers(other))


def _same_numbers(one: list[float], other: list[float]) -> bool:
    return all(isclose(a, b, rel_tol=_ROUNDING) for a, b in zip(one, other, strict=False))


def _tag(law: Json, digits: int) -> str:
    rounded = [f"{number:.{digits}g}" for numbers in law.values() for number in numbers]
    return hashlib.sha256(json.dumps(rounded).encode()).hexdigest()[:6]
