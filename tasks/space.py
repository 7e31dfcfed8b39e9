"""The ranges of parameters and settings, and the grid of a class of distributions."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from math import isfinite, log, prod
from numbers import Real as Number
from typing import Any, TypeAlias

import numpy as np

from .errors import UnitError

GRID = 21
MAX_NUMERIC = 6
MAX_GRID = 2000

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
        return self._round(value) if _is_number(value) and self.low <= value <= self.high else None

    def at(self, position: float) -> Value:
        """The value at a position from 0 to 1."""
        if self.log:
            return self._round(self.low * (self.high / self.low) ** position)
        return self._round(self.low * (1 - position) + self.high * position)

    def position(self, value: float) -> float:
        if self.low == self.high:
            return 0.0
        if self.log:
            return log(value / self.low) / log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def _round(self, value: float) -> Value:
        return float(f"{value:.12g}") + 0.0


@dataclass(frozen=True)
class Integer(Real):
    """Any whole number from `low` to `high`."""

    def __str__(self) -> str:
        return f"a whole number from {self.low:,} to {self.high:,}"

    def accept(self, value: Any) -> Value | None:
        return super().accept(value) if _is_number(value) and value == int(value) else None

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
            return None if not _is_number(value) else float(value) if self.kind is float else value
        return value if self.kind is type(None) or isinstance(value, self.kind) else None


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


def plain(value: Any) -> Any:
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
            return Choice(tuple(map(plain, described)))
    raise UnitError(f"{described!r} is no range; give (low, high), a range or a list of choices")


def numeric(space: Space) -> dict[str, Real]:
    return {name: axis for name, axis in space.items() if isinstance(axis, Real)}


def grid(space: Space) -> list[Point]:
    """Where a search starts: a design on the numeric parameters, for every set of choices."""
    axes = numeric(space)
    if len(axes) > MAX_NUMERIC:
        raise UnitError(f"{len(axes)} numeric parameters; the limit is {MAX_NUMERIC}, so pin some")
    choices = {name: axis.values for name, axis in space.items() if isinstance(axis, Choice)}
    design = dict.fromkeys(
        tuple(axis.at(t) for axis, t in zip(axes.values(), row, strict=True))
        for row in _design(len(axes))
    )
    if (size := len(design) * prod(map(len, choices.values()))) > MAX_GRID:
        raise UnitError(f"a grid of {size:,} points; the limit is {MAX_GRID:,}, so pin a parameter")
    points = (
        dict(zip([*choices, *axes], chosen + values, strict=True))
        for chosen in product(*choices.values())
        for values in design
    )
    return [{name: point[name] for name in space} for point in points]


def spread_points(space: Space, most: int) -> list[Point]:
    """Up to `most` points of the grid, evenly spread from its first to its last."""
    points = grid(space)
    positions = np.linspace(0, len(points) - 1, most).round().astype(int)
    return [points[position] for position in np.unique(positions)]


def _design(axes: int) -> list[tuple[float, ...]]:
    """Positions in the unit cube: even for one axis, else its corners and Halton points."""
    if axes <= 1:
        return [(step / (GRID - 1),) * axes for step in range(GRID)]
    inner = [
        tuple(round(_halton(i, base) * (GRID - 1)) / (GRID - 1) for base in (2, 3, 5, 7, 11, 13))
        for i in range(1, 12 * axes + 1)
    ]
    return [*product((0.0, 1.0), repeat=axes), *(row[:axes] for row in inner)]


def _halton(index: int, base: int) -> float:
    return (index % base + _halton(index // base, base)) / base if index else 0.0


def _is_number(value: Any) -> bool:
    return isinstance(value, Number) and not isinstance(value, bool) and isfinite(value)
