"""The ranges of parameters and settings, and the grid of a class of distributions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from math import isfinite, log, prod
from numbers import Real as Number
from typing import Any, TypeAlias

import numpy as np

from .errors import UnitError
from .quasi_random import halton

GRID = 21  # Points along one axis: steps of a twentieth of its range, so round values are hit.
MAX_NUMERIC = 6  # The grid holds every corner, and their number doubles with each parameter.
MAX_CHOICES = 100_000  # Of one parameter, which a SPEC may yet pin.
MAX_GRID = 2000  # Every point costs replicates before the search can drop any.
MAX_WIDE = 200  # The parameters of a wide space, which no grid can cover.
_WIDE_POINTS = 32  # Those that stand in for the grid of a wide space.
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
class Shape(Real):
    """A range with a `plain` value, at which the parameter adds nothing to a distribution."""

    plain: float = field(kw_only=True)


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
            if len(described[: MAX_CHOICES + 1]) > MAX_CHOICES:
                raise UnitError(f"a parameter has over {MAX_CHOICES:,} choices; give (low, high)")
            return Choice(tuple(map(python_scalar, described)))
    raise UnitError(f"{described!r} is no range; give (low, high), a range or a list of choices")


def numeric(space: Space) -> dict[str, Real]:
    return {name: axis for name, axis in space.items() if isinstance(axis, Real)}


def free(space: Space) -> dict[str, Domain]:
    """The parameters that are not pinned to one value."""
    return {
        name: axis for name, axis in space.items() if isinstance(axis, Real) or len(axis.values) > 1
    }


def value_at(axis: Domain, position: float) -> Value:
    """The value at a position from 0 to 1. Choices divide that range equally."""
    if isinstance(axis, Real):
        return axis.at(position)
    return axis.values[min(int(position * len(axis.values)), len(axis.values) - 1)]


def position_of(axis: Domain, value: Value) -> float:
    """A position at which `value_at` gives the value."""
    if isinstance(axis, Real):
        return axis.position(float(value))
    return (axis.values.index(value) + 0.5) / len(axis.values)


def plain_value(axis: Domain) -> Value:
    """The declared one, or else 0 if the range holds it, its middle if not, or the first choice."""
    if isinstance(axis, Choice):
        return axis.values[0]
    plain = axis.accept(axis.plain if isinstance(axis, Shape) else 0)
    return axis.at(0.5) if plain is None else plain


def plain_point(space: Space) -> Point:
    return {name: plain_value(axis) for name, axis in space.items()}


def is_wide(space: Space) -> bool:
    """Whether it has more than six parameters, and no grid can cover them."""
    if len(numeric(space)) > MAX_NUMERIC:
        return True
    return len(free(space)) > MAX_NUMERIC and _oversize_grid(space) > 0


def check_space(space: Space) -> None:
    """Raise UnitError if the space has too many parameters, or few with too large a grid."""
    if (count := len(free(space))) > MAX_WIDE:
        raise UnitError(f"{count} parameters; the limit is {MAX_WIDE}, so pin some")
    if not is_wide(space) and (size := _oversize_grid(space)):
        raise UnitError(f"a grid of {size:,} points; the limit is {MAX_GRID:,}, so pin a parameter")


def _oversize_grid(space: Space) -> int:
    """The size of the grid if it is over the limit, and otherwise 0."""
    axes = numeric(space)
    combinations = prod(len(values) for values in _choices(space).values())
    if combinations * _position_count(len(axes)) <= MAX_GRID:
        return 0
    # Positions that round to the same values count once, so the grid may still be small enough.
    size = combinations * len(_numeric_values(axes))
    return size if size > MAX_GRID else 0


def grid(space: Space) -> list[Point]:
    """Where a search starts: a design on the numeric parameters, for every set of choices.

    A wide space has only a few scattered points.
    """
    check_space(space)
    if is_wide(space):
        return _scattered(space)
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


def _scattered(space: Space) -> list[Point]:
    """Points at random on the steps of a grid, the same ones each time."""
    positions = np.random.default_rng(0).random((_WIDE_POINTS, len(space)))
    rows = np.round(positions * (GRID - 1)) / (GRID - 1)
    return [
        dict(zip(space, map(value_at, space.values(), row), strict=True)) for row in rows.tolist()
    ]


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
    corners = list(product((0.0, 1.0), repeat=axes))
    inner = np.round(halton(_INNER_POINTS * axes, axes) * steps) / steps
    return corners + [tuple(row) for row in inner.tolist()]


def _position_count(axes: int) -> int:
    """The length of `_positions(axes)`, without building them."""
    if axes == 1:
        return GRID
    corners: int = 2**axes
    return corners + _INNER_POINTS * axes


def _is_number(value: Any) -> bool:
    return isinstance(value, Number) and not isinstance(value, bool) and isfinite(value)
