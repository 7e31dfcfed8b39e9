"""Naming one distribution of a wide space in few characters.

Each parameter has a plain value, and a lattice of 41 values along its range. The setting `at`
of a SPEC pins every parameter that the SPEC does not name. It is `plain`, or a code: "p", and
then in the order of the space a letter for each value on the lattice, and a number for each run
of plain values.
"""

import re
from itertools import groupby
from string import ascii_letters
from typing import Any

from .errors import UnitError
from .space import Choice, Domain, Point, Space, Value, plain_point, plain_value, value_at

STEPS = 40  # So that round shares of a range are on the lattice.
PLAIN = "plain"
_LETTERS = ascii_letters[: STEPS + 1]
_CODE = re.compile(rf"p([{_LETTERS}]|\d{{1,3}})+")
_MOST_NAMED = 8  # With more parameters that are not plain, a code is shorter than their names.


def settings_for(space: Space, point: Point) -> dict[str, Any]:
    """The settings by which a SPEC pins this point, as few and as short as may be."""
    marked = {name: point[name] for name in space if point[name] != plain_value(space[name])}
    if len(space) <= _MOST_NAMED or "at" in space:
        return {name: point[name] for name in space}
    if len(marked) <= _MOST_NAMED:
        return {"at": PLAIN, **marked}
    letters = {name: _letter(space[name], value) for name, value in marked.items()}
    code = "p"
    for is_coded, run in groupby((letters.get(name, "") for name in space), key=bool):
        members = list(run)
        code += "".join(members) if is_coded else str(len(members))
    off_lattice = {name: value for name, value in marked.items() if not letters[name]}
    return {"at": code, **off_lattice}


def point_at(space: Space, code: Any) -> Point:
    """The point that a value of the setting `at` stands for."""
    point = plain_point(space)
    if code == PLAIN:
        return point
    steps: list[int | None] = []
    if isinstance(code, str) and _CODE.fullmatch(code):
        for run, letter in re.findall(r"(\d+)|(\D)", code[1:]):
            steps += [None] * int(run) if run else [_LETTERS.index(letter)]
    if not steps or len(steps) != len(space):
        raise UnitError(
            f"at must be {PLAIN!r} or a code for {len(space)} parameters, as `polygon discover` "
            f"prints it, not {code!r}"
        )
    for (name, axis), step in zip(space.items(), steps, strict=True):
        if step is not None:
            point[name] = value_at(axis, step / STEPS)
    return point


def _letter(axis: Domain, value: Value) -> str:
    """The letter of a value, or "" if it is not on the lattice."""
    if isinstance(axis, Choice):
        steps = range(STEPS + 1)
    else:
        nearest = round(axis.position(float(value)) * STEPS)
        steps = range(nearest, nearest + 1)
    return next((_LETTERS[step] for step in steps if value_at(axis, step / STEPS) == value), "")
