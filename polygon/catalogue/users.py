"""How users add a unit."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ..errors import InputError, as_polygon_errors, public
from ..registry import UNITS
from ..signatures import defaults, explained, summarise
from ..tasks.distribution import Classification, Distribution, Regression
from ..tasks.errors import UnitError
from ..tasks.noise import Noise, Normal
from ..tasks.on_cube import ClassesOnCube, MeanOnCube
from ..tasks.space import Anything, Integer, Space, checked, domain, python_scalar
from ..tasks.unit import DIM, Unit, bind_known

F = TypeVar("F", bound=Callable[..., Any])
_CLASSES = Integer(2, 100)


@public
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
    base: str | Callable[..., float] = "bayes",
    loss: str = "",
    scale: float | Callable[..., float] = 1.0,
    points: int = 0,
    literal: bool = True,
    version: str = "",
    replace: bool = False,
) -> Callable[[F], F]:
    """Decorate a function, or a `Distribution` class, as a unit.

    A function whose first parameter is X gives P(y = 1 | x), a column for each class, or the
    mean of y, for x uniform on the cube of `dim` inputs. Anything else builds a `Distribution`.
    Parameters arrive by name, and those with defaults are settings.

    Args:
        name: What SPECs call it.
        kind: 'classification' or 'regression'.
        space: For each parameter, `(low, high)`, a `range`, or a list of choices.
        dim: The number of inputs.
        n: The rows in a sample.
        classes: The number of classes.
        noise: For a regression function of X, the standard deviation of y. Default: 1.
        noise_law: `Normal()`, `Uniform()` or `Student(df)` from `polygon.tasks`.
        base: The base level: 'bayes', 'linear', a method's SPEC or a function.
        loss: The name of a loss. Default: '0-1' or 'squared'.
        scale: The size of which a precision is a fraction; in regression, about the variance of y.
        points: Quasi-random points for each risk. Default: chosen from n and dim.
        literal: False gives each replicate a random symmetry.
        version: Any text. Change it to make a new version of the unit.
        replace: Allow a name that is already registered.
    """
    UNITS.check_name(name)

    @as_polygon_errors()
    def add(function: F) -> F:
        axes = {key: domain(described) for key, described in (space or {}).items()}
        settings = {key: python_scalar(value) for key, value in defaults(function).items()}
        if dim is not None:
            settings["dim"] = python_scalar(dim)
        on_cube = _takes_inputs(function, [*axes, *settings, "n", "dim"])
        supplied = ["dim"] if on_cube else []  # What the family needs, if not the function.
        if on_cube and kind == "regression":
            settings["noise"] = (
                settings.get("noise", 1.0) if noise is None else python_scalar(noise)
            )
            supplied.append("noise")
        elif noise is not None or noise_law:
            raise InputError(f"unit {name}: noise and noise_law are for a regression function of X")
        check_parameters(name, function, axes, settings, supplied, skip=int(on_cube))
        checked("classes", _CLASSES, classes, f"unit {name}")

        settings = {key: value for key, value in settings.items() if key not in (*axes, "n")}
        entry = Unit(
            name=name,
            kind=kind,
            family=_Family(function, kind, on_cube, classes, noise_law or Normal()),
            space=axes,
            n=n,
            settings=settings,
            domains={k: DIM if k == "dim" else Anything(type(v)) for k, v in settings.items()},
            base=base,
            loss=loss,
            scale=scale,
            points=points,
            literal=literal,
            classes=_known_classes(function, kind, on_cube, classes),
            exposes=summarise(function),
            meanings=explained(function),
            version=version,
        )
        UNITS.add(entry, replace=replace)
        return function

    return add


def _takes_inputs(function: Callable[..., Any], valued: list[str]) -> bool:
    """Whether the function's first parameter is X, as it has no value from anywhere else."""
    parameters = list(inspect.signature(function).parameters.values())
    if inspect.isclass(function) or not parameters:
        return False
    first = parameters[0]
    return first.kind is not first.VAR_KEYWORD and first.name not in valued


def check_parameters(
    name: str,
    function: Callable[..., Any],
    axes: Space,
    settings: Mapping[str, Any],
    supplied: list[str],
    skip: int,
) -> None:
    """Refuse a parameter with no value, or a range with no parameter. The first `skip` have one."""
    parameters = inspect.signature(function).parameters.values()
    named = [p.name for p in parameters if p.kind is not p.VAR_KEYWORD]
    needed = {*named[skip:], *supplied} - {"n"}
    if "dim" not in supplied:
        needed.discard("dim")
    if lacking := needed - {*axes, *settings}:
        raise InputError(
            f"unit {name}: {min(lacking)} has no value; give it one, or a range in space"
        )
    takes_any = len(named) < len(parameters)
    unused = axes.keys() - {*named, *supplied}
    if unused and not takes_any:
        raise InputError(
            f"unit {name}: space has {min(unused)!r}, but the function does not take it"
        )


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
    """Builds a distribution from the user's function or class."""

    function: Callable[..., Any]
    kind: str
    on_cube: bool
    classes: int
    noise: Noise

    def __call__(self, **values: Any) -> Distribution:
        if self.on_cube:
            function = bind_known(self.function, values)
            if self.kind == "classification":
                return ClassesOnCube(function, values["dim"], self.classes)
            return MeanOnCube(function, values["dim"], values["noise"], self.noise)
        built = bind_known(self.function, values)()
        wanted = Classification if self.kind == "classification" else Regression
        if not isinstance(built, wanted):
            raise UnitError(f"the unit gave a {type(built).__name__}, not a {wanted.__name__}")
        return built
