"""The ranges of parameters and settings, and the grid of a class of distributions."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from math import isfinite, log, prod
from numbers import Real as Number
from typing import Any, TypeAlias

import numpy as np

from .errors import UnitError

GRID = 21  # Points along one axis: steps of a twentieth of its range, so round values are hit.
MAX_NUMERIC = 6  # The grid holds every corner, and their number doubles with each parameter.
MAX_GRID = 2000  # Every point costs replicates before the search can drop any.
_INNER_POINTS = 12  # Halton points for each numeric parameter, where there are several.

Value: TypeAlias = float | int | str | bool
Point: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Real:
    """Any number from `low` to `high`, spaced evenly or, with `log`, geometrically."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not (_is_number(self.low) and _is_number(self.high) and self.low <= self.high):
            raise UnitError(f"a range needs finite low <= high, not {self.low!r}, {self.high!r}")
        if self.log and self.low <= 0:
            raise UnitError("a geometric range must start above 0")

    def __str__(self) -> str:
        return f"a number from {self.low:g} to {self.high:g}"

    def accept(self, value: Any) -> Value | None:
        """The canonical form of a value, or None if it is not in the range."""
        if _is_number(value) and self.low <= value <= self.high:
            return self._round(value)
        return None

    def at(self, position: float) -> Value:
        """The value at a position from 0 to 1."""
        if self.log:
            return self._round(self.low * (self.high / self.low) ** position)
        return self._round(self.low * (1 - position) + self.high * position)

    def position(self, value: float) -> float:
        """Where a value lies, from 0 to 1: the inverse of `at`."""
        if self.low == self.high:
            return 0.0
        if self.log:
            return log(value / self.low) / log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def _round(self, value: float) -> Value:
        """Keep 12 digits and turn -0.0 into 0.0, so that a point has one spelling."""
        return float(f"{value:.12g}") + 0.0


@dataclass(frozen=True)
class Integer(Real):
    """Any whole number from `low` to `high`."""

    def __str__(self) -> str:
        return f"a whole number from {self.low:,} to {self.high:,}"

    def accept(self, value: Any) -> Value | None:
        if _is_number(value) and value == int(value):
            return super().accept(value)
        return None

    def _round(self, value: float) -> Value:
        return round(value)


@dataclass(frozen=True)
class Choice:
    """One of several values that have no order."""

    values: tuple[Value, ...]

    def __post_init__(self) -> None:
        if not self.values or not all(isinstance(v, Value) for v in self.values):
            raise UnitError("a choice needs one or more numbers or strings")

    def __str__(self) -> str:
        return "one of " + ", ".join(map(str, self.values))

    def accept(self, value: Any) -> Value | None:
        return next((v for v in self.values if v == value or v == str(value)), None)


@dataclass(frozen=True)
class Anything:
    """A user's setting, of which only the type of its default is known."""

    kind: type

    def __str__(self) -> str:
        return "a number" if self.kind in (int, float) else f"a {self.kind.__name__}"

    def accept(self, value: Any) -> Any:
        if self.kind in (int, float):
            if not _is_number(value):
                return None
            return float(value) if self.kind is float else value
        if self.kind is type(None) or isinstance(value, self.kind):
            return value
        return None


Domain: TypeAlias = Real | Choice
Space: TypeAlias = Mapping[str, Domain]


def checked(name: str, domain: Domain | Anything, value: Any, owner: str = "") -> Any:
    """Return the canonical form of `value`, or raise UnitError if it is not in `domain`.

    The error names the setting by `name`, and by `owner` (such as "unit cells") if one is given.
    """
    accepted = domain.accept(value)
    if accepted is None:
        prefix = f"{owner}: " if owner else ""
        raise UnitError(f"{prefix}{name} must be {domain}, not {value!r}")
    return accepted


def python_scalar(value: Any) -> Any:
    """Python's own scalar for one of NumPy's, so that both are spelt and hashed alike."""
    return value.item() if isinstance(value, np.generic) else value


def domain(described: Any) -> Domain:
    """Read (low, high) as real, a `range` as whole numbers and a list as choices."""
    match described:
        case Real() | Choice():
            return described
        case range(step=1):
            return Integer(described.start, described.stop - 1)
        case tuple((low, high)) if _is_number(low):
            return Real(low, high)
        case list() | tuple() | range() | np.ndarray():
            return Choice(tuple(map(python_scalar, described)))
    raise UnitError(f"{described!r} is no range; give (low, high), a range or a list of choices")


def numeric(space: Space) -> dict[str, Real]:
    return {name: axis for name, axis in space.items() if isinstance(axis, Real)}


def check_space(space: Space) -> None:
    """Raise UnitError if the space has too many numeric parameters or too large a grid."""
    axes = numeric(space)
    if len(axes) > MAX_NUMERIC:
        raise UnitError(f"{len(axes)} numeric parameters; the limit is {MAX_NUMERIC}, so pin some")
    combinations = prod(len(values) for values in _choices(space).values())
    if combinations * _position_count(len(axes)) <= MAX_GRID:
        return
    # Positions that round to the same values count once, so the grid may still be small enough.
    size = combinations * len(_numeric_values(axes))
    if size > MAX_GRID:
        raise UnitError(f"a grid of {size:,} points; the limit is {MAX_GRID:,}, so pin a parameter")


def grid(space: Space) -> list[Point]:
    """Where a search starts: a design on the numeric parameters, for every set of choices."""
    check_space(space)
    axes = numeric(space)
    choices = _choices(space)
    points = []
    for chosen, values in product(product(*choices.values()), _numeric_values(axes)):
        point = dict(zip([*choices, *axes], chosen + values, strict=True))
        points.append({name: point[name] for name in space})
    return points


def spread_points(space: Space, most: int) -> list[Point]:
    """Up to `most` points of the grid, evenly spread from its first to its last."""
    points = grid(space)
    positions = np.linspace(0, len(points) - 1, most).round().astype(int)
    return [points[position] for position in np.unique(positions)]


def _choices(space: Space) -> dict[str, tuple[Value, ...]]:
    return {name: axis.values for name, axis in space.items() if isinstance(axis, Choice)}


def _numeric_values(axes: Mapping[str, Real]) -> list[tuple[Value, ...]]:
    """The distinct values that the numeric parameters take together on the grid."""
    rows = [
        tuple(axis.at(position) for axis, position in zip(axes.values(), row, strict=True))
        for row in _positions(len(axes))
    ]
    return list(dict.fromkeys(rows))


def _positions(axes: int) -> list[tuple[float, ...]]:
    """Positions in the unit cube: even steps for one axis, else its corners and Halton points."""
    steps = GRID - 1
    if axes == 0:
        return [()]
    if axes == 1:
        return [(step / steps,) for step in range(GRID)]
    from scipy.stats import qmc  # Slow to import, so only a grid of several axes pays for it.

    corners = list(product((0.0, 1.0), repeat=axes))
    # The first Halton point is the origin, which is a corner.
    halton = qmc.Halton(axes, scramble=False).fast_forward(1).random(_INNER_POINTS * axes)
    inner = np.round(halton * steps) / steps
    return corners + [tuple(row) for row in inner.tolist()]


def _position_count(axes: int) -> int:
    """The length of `_positions(axes)`, without building them."""
    if axes == 1:
        return GRID
    corners: int = 2**axes
    return corners + _INNER_POINTS * axes


def _is_number(value: Any) -> bool:
    return isinstance(value, Number) and not isinstance(value, bool) and isfinite(value)
