"""Checking that a user's unit has the law that it had when its scores were stored.

A law is summed up in a few numbers at each of some points. They make the tag of the unit's
version, so that two stores give one law the same version, and two laws different ones.
"""

import hashlib
import json
from collections.abc import Sequence
from math import isclose

from ..errors import InputError
from ..records import Json
from ..results_store.replicates import Block
from ..search.source import point_key
from ..specs import Configured, parse, spell
from ..tasks.space import spread_points
from ..tasks.unit import Unit
from .plan import Plan
from .repeats import Address, Repeats
from .series import Series
from .versions import Code

_TAG_POINTS = 3
_MOST_POINTS = 64  # For each SPEC of the unit.
_SECONDS = 2.0
_ROUNDING = 1e-7
_NOT_REPRODUCIBLE = "random"


def check_law(code: Code, used: Sequence[Configured[Unit]], plan: Plan, repeats: Repeats) -> None:
    """Set the unit's tag, from its law as registered, as the run uses it, and as last recorded."""
    registered = Configured.unchanged(used[0].registered)
    anchors = _spread(plan.law_of(registered), _TAG_POINTS)
    seconds = max(_seconds(block) for block in repeats.once(anchors))
    affordable = max(int(_SECONDS / max(seconds, 1e-6)), 1)

    units = {unit.label: unit for unit in used}.values()
    points = min(max(affordable // len(units), 1), _MOST_POINTS)
    others = [address for unit in units for address in _spread(plan.law_of(unit), points)]
    _require_memory(others, repeats)
    covered = {_place(address) for address in (*anchors, *others)}
    recorded = [place for place in code.stored.get(code.tag, ()) if place not in covered]
    others += _addresses_at(recorded[-min(affordable, _MOST_POINTS) :], registered, plan)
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
    if code.tag in code.stored:  # The change is slight, or shows only at other places.
        code.tag = _tag(code.law, digits=12)


def _require_memory(addresses: Sequence[Address], repeats: Repeats) -> None:
    """No method runs in this check, so none may be blamed for the memory that it takes."""
    for address, block in zip(addresses, repeats.once(addresses), strict=True):
        if block.failure and block.failure.cause == "memory":
            raise InputError(
                f"drawing the rows of {address.series.unit.label} {block.failure.message}, "
                "before any method was fitted; give a larger --memory, or fewer rows or inputs"
            )


def _spread(series: Series, most: int) -> list[Address]:
    points = spread_points(series.unit.value.space, most)
    return [Address(series, point_key(point), 0) for point in points]


def _place(address: Address) -> str:
    """A name for the distribution, the same under every SPEC that holds it."""
    unit = address.series.unit
    usual = dict(unit.registered.settings) | {"n": unit.registered.n}
    actual = dict(unit.value.settings) | {"n": unit.value.n}
    changed = sorted(key for key in unit.changes if key in usual and actual[key] != usual[key])
    spec = spell(unit.value.name, {key: actual[key] for key in changed})
    return f"{spec}\n{address.point}"


def _addresses_at(places: Sequence[str], registered: Configured[Unit], plan: Plan) -> list[Address]:
    pairs = [place.rpartition("\n")[::2] for place in places]
    specs = {spec for spec, _ in pairs}
    laws = {spec: plan.law_of(registered.changed(**parse(spec)[1])) for spec in specs}
    return [Address(laws[spec], point, 0) for spec, point in pairs]


def _summary(addresses: Sequence[Address], repeats: Repeats) -> Json:
    """The numbers at each place where the unit does not fail."""
    return {
        _place(address): _numbers(block)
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
