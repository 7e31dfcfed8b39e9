"""How users add a unit or a base level."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ..registry import UNITS
from ..errors import InputError, unknown
from ..specs import as_polygon_errors
from ..signatures import defaults, summarise
from ..tasks.distribution import Classification, Distribution, Regression
from ..tasks.errors import UnitError
from ..tasks.noise import Noise, Normal
from ..tasks.on_cube import ClassesOnCube, MeanOnCube
from ..tasks.space import Anything, Integer, domain, plain
from ..tasks.unit import DIM, Unit, bound_to

F = TypeVar("F", bound=Callable[..., Any])
_CLASSES = Integer(2, 100)
_FIELDS = {"base", "loss", "scale", "points", "version"}


def unit(
    name: str,
    *,
    kind: str,
    space: Mapping[str, Any] | None = None,
    dim: int | None = None,
    n: int = 100,
    classes: int = 2,
    noise: float | None = None,
    noise_law: Noise | None = None,
    literal: bool = True,
    replace: bool = False,
    **fields: Any,
) -> Callable[[F], F]:
    """Decorate a function, or a `Distribution` class, as a unit.

    A function whose first parameter is X gives P(y = 1 | x), a column for each class, or the
    mean of y, for x uniform on the cube of `dim` inputs. Anything else builds a `Distribution`.
    Parameters arrive by name, and those with defaults are settings. `fields` are base, loss,
    scale, points and version.
    """
    UNITS.check_name(name)
    for option in fields.keys() - _FIELDS:
        raise unknown("option", option, [*_FIELDS, *inspect.signature(unit).parameters])

    @as_polygon_errors()
    def add(function: F) -> F:
        axes = {key: domain(described) for key, described in (space or {}).items()}
        parameters = inspect.signature(function).parameters.values()
        named = [p for p in parameters if p.kind is not p.VAR_KEYWORD]
        settings = {key: plain(value) for key, value in defaults(function).items()}
        settings |= {} if dim is None else {"dim": plain(dim)}
        required = [p.name for p in named if p.name not in (*axes, *settings, "n", "dim")]
        on_cube = bool(required) and required[0] == named[0].name and not inspect.isclass(function)
        used = {p.name for p in named}
        if on_cube:
            required, used = [*required[1:], "dim"], used | {"dim"}
            if kind == "regression":
                settings["noise"] = settings.get("noise", 1.0) if noise is None else plain(noise)
                used |= {"noise"}
        if (noise is not None or noise_law) and not (on_cube and kind == "regression"):
            raise InputError(f"unit {name}: noise and noise_law are for a regression function of X")
        for key in sorted({*required} - {*axes, *settings}):
            raise InputError(f"unit {name}: {key} has no value; give it one, or a range in space")
        for key in sorted(axes.keys() - used) if len(named) == len(parameters) else ():
            raise InputError(f"unit {name}: space has {key!r}, but the function does not take it")
        if _CLASSES.accept(classes) is None:
            raise InputError(f"unit {name}: classes must be {_CLASSES}, not {classes!r}")
        settings = {key: value for key, value in settings.items() if key not in (*axes, "n")}
        entry = Unit(
            name=name,
            kind=kind,
            family=_Family(function, kind, on_cube, classes, noise_law or Normal()),
            space=axes,
            n=n,
            settings=settings,
            domains={k: DIM if k == "dim" else Anything(type(v)) for k, v in settings.items()},
            literal=literal,
            classes=_known_classes(function, kind, on_cube, classes),
            exposes=summarise(function),
            **fields,
        )
        UNITS.add(entry, replace=replace)
        return function

    return add


def _known_classes(function: Any, kind: str, on_cube: bool, given: int) -> int:
    """The number of classes as far as it is declared. The user's code is not run to find it."""
    if kind != "classification":
        return 0
    if on_cube or given > 2:
        return given
    # Two is what a subclass inherits, and its constructor may yet set another number.
    declared = getattr(function, "classes", 0)
    return declared if isinstance(declared, int) and declared > 2 else 0


@dataclass(frozen=True)
class _Family:
    function: Callable[..., Any]
    kind: str
    on_cube: bool
    classes: int
    noise: Noise

    def __call__(self, **values: Any) -> Distribution:
        if self.on_cube:
            function = bound_to(self.function, values)
            if self.kind == "classification":
                return ClassesOnCube(function, values["dim"], self.classes)
            return MeanOnCube(function, values["dim"], values["noise"], self.noise)
        built = bound_to(self.function, values)()
        wanted = Classification if self.kind == "classification" else Regression
        if not isinstance(built, wanted):
            raise UnitError(f"the unit gave a {type(built).__name__}, not a {wanted.__name__}")
        return built


def base(name: str, *, replace: bool = False) -> Callable[[F], F]:
    """Decorate a function as a base level.

    It is passed whichever it names of the unit's parameters and settings, `n`, `bayes` (the
    Bayes risk) and `distribution`.
    """
    from ..studies.base_levels import BASE_LEVELS, BaseFunction

    def add(function: F) -> F:
        if name in ("bayes", "linear"):
            raise InputError(f"{name!r} is a built-in base level; choose another name")
        BASE_LEVELS.add(BaseFunction(name, function), replace=replace)
        return function

    return add
