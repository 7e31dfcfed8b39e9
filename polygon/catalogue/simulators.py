"""How users add a unit that is an ordinary generator of data."""

import dis
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

from ..errors import InputError, as_polygon_errors, public
from ..registry import UNITS
from ..signatures import defaults, explained, summarise
from ..tasks.simulators.coding import MAX_CLASSES
from ..tasks.simulators.rng import Rng
from ..tasks.simulators.simulator import Simulator
from ..tasks.simulators.source import Source
from ..tasks.space import Anything, Integer, checked, domain, python_scalar
from ..tasks.unit import DIM, Unit, bind_known
from ..workers.findings import find_once
from ..workers.randomness import seed_everything
from .users import check_parameters

F = TypeVar("F", bound=Callable[..., Any])
_RNG_NAMES = ("rng", "random_state", "generator", "gen", "rs", "seed")


@public
def simulator(
    name: str,
    *,
    kind: str,
    n: int = 100,
    space: Mapping[str, Any] | None = None,
    classes: int | Iterable[Any] | None = None,
    base: str | Callable[..., float] | None = None,
    loss: str = "",
    scale: float | Callable[..., float] = 1.0,
    points: int = 0,
    test_rows: str | None = None,
    version: str = "",
    replace: bool = False,
) -> Callable[[F], F]:
    """Decorate a function `(n, rng, **parameters) -> X, y` as a unit.

    X is an array or a data frame. A third value is the truth: the posterior, or the mean of y.
    Parameters arrive by name, and those with defaults are settings. If it names `test`, that is
    true when test rows are drawn. If it names `law_rng`, that generator gives the same numbers in
    all the calls of one replicate.

    Args:
        name: What SPECs call it.
        kind: 'classification' or 'regression'.
        n: The rows in a sample.
        space: For each parameter, `(low, high)`, a `range`, or a list of choices.
        classes: The labels in order, or their number. Default: those that it is seen to give.
        base: The base level: 'zero', 'bayes', a method's SPEC or a function. Default: 'bayes' if
            the function ends in `return X, y, truth`, and otherwise 'zero'.
        loss: The name of a loss. Default: '0-1' or 'squared'.
        scale: The size of which a precision is a fraction; in regression, about the variance of y.
        points: The test rows of each replicate. Default: about 1,000, or n if that is more.
        test_rows: 'separate' if the law is fixed, so that further calls give the test rows, or
            'split' if each call draws its own law and its rows are independent given that law.
            Default: found from trial calls, and refused if they fit neither.
        version: Any text. Change it to make a new version of the unit.
        replace: Allow a name that is already registered.
    """
    UNITS.check_name(name)
    if test_rows not in (None, "separate", "split"):
        raise InputError(f"unit {name}: test_rows is 'separate' or 'split', not {test_rows!r}")

    @as_polygon_errors()
    def add(function: F) -> F:
        axes = {key: domain(described) for key, described in (space or {}).items()}
        settings = {key: python_scalar(value) for key, value in defaults(function).items()}
        rows_name, rng_name = _leading_names(name, function)
        given = {rows_name, "test", "law_rng"} | ({rng_name} if rng_name else set())
        if clash := given & axes.keys():
            raise InputError(f"unit {name}: Polygon gives {min(clash)!r}; take it out of space")
        check_parameters(name, function, axes, settings | dict.fromkeys(given), [], skip=0)

        settings = {key: value for key, value in settings.items() if key not in (*axes, *given)}
        declared = _declared_classes(name, kind, classes)
        entry = Unit(
            name=name,
            kind=kind,
            family=_Family(function, rows_name, rng_name, kind, declared, test_rows),
            space=axes,
            n=n,
            settings=settings,
            domains={k: DIM if k == "dim" else Anything(type(v)) for k, v in settings.items()},
            base=base or "",
            loss=loss,
            scale=scale,
            points=points,
            literal=True,
            classes=len(declared) if isinstance(declared, tuple) else declared,
            simulated=True,
            gives_truth=_returns_truth(function),
            exposes=summarise(function),
            meanings=explained(function),
            version=version,
        )
        UNITS.add(entry, replace=replace)
        return function

    return add


def _leading_names(name: str, function: Callable[..., Any]) -> tuple[str, str]:
    """The parameters that take the number of rows and the randomness; the second may be ''."""
    parameters = inspect.signature(function).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    if not names or ("n" not in names and names[0] in _RNG_NAMES):
        raise InputError(f"unit {name}: a simulator takes (n, rng, ...), where n counts the rows")
    rows_name = "n" if "n" in names else names[0]
    for rng_name in _RNG_NAMES:
        if rng_name in names:
            return rows_name, rng_name
    return rows_name, ""


def _declared_classes(name: str, kind: str, classes: Any) -> int | tuple[Any, ...]:
    """The labels or their number, or 0 if they are left to be found."""
    if classes is None:
        return 0
    if kind == "regression":
        raise InputError(f"unit {name}: classes are for classification")
    counts = Integer(2, MAX_CLASSES)
    if isinstance(classes, str) or not isinstance(classes, Iterable):
        return int(checked("classes", counts, classes, f"unit {name}"))
    labels = tuple(python_scalar(label) for label in classes)
    if len(set(labels)) < len(labels):
        raise InputError(f"unit {name}: classes names a label twice")
    checked("the number of classes", counts, len(labels), f"unit {name}")
    return labels


def _returns_truth(function: Callable[..., Any]) -> bool | None:
    """Whether it returns three values or two, if each of its `return` statements spells that out.

    The code is read and not run, since only workers run a user's code.
    """
    if not inspect.isfunction(function):
        return None
    lengths = set()
    for before, step in pairwise(dis.get_instructions(function)):
        if step.opname == "RETURN_VALUE":
            is_spelt_out = before.opname == "BUILD_TUPLE" and not step.is_jump_target
            lengths.add(before.arg if is_spelt_out else None)
    if lengths in ({2}, {3}):
        return lengths == {3}
    return None


@dataclass(frozen=True)
class _Family:
    """Builds a distribution from the user's function."""

    function: Callable[..., Any]
    rows_name: str
    rng_name: str
    kind: str
    classes: int | tuple[Any, ...]
    test_rows: str | None

    def __call__(self, unit_name: str, /, n: int, points: int, **values: Any) -> Simulator:
        names = inspect.signature(self.function).parameters
        call = partial(self._call, bind_known(self.function, values), frozenset(names))
        source = Source(call, seed_everything, "test" in names, "law_rng" in names, self.test_rows)
        question = repr(["design", unit_name, n, points, sorted(values.items())])
        return Simulator(source, self.kind, n, points, self.classes, partial(find_once, question))

    def _call(
        self,
        function: Callable[..., Any],
        names: frozenset[str],
        rows: int,
        rng: Rng,
        law_rng: Rng | None,
        test: bool,
    ) -> Any:
        arguments: dict[str, Any] = {self.rows_name: rows}
        if self.rng_name:
            arguments[self.rng_name] = int(rng.integers(2**32)) if self.rng_name == "seed" else rng
        if "test" in names:
            arguments["test"] = test
        if "law_rng" in names:
            arguments["law_rng"] = law_rng
        return function(**arguments)
