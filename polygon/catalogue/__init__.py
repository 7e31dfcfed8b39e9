"""The built-in units. Each public module here registers its own with `built_in`."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from ..registry import UNITS
from ..signatures import defaults, explained, summarise
from ..tasks.distribution import NARROW, Distribution
from ..tasks.space import Domain, Integer
from ..tasks.unit import Unit

F = TypeVar("F", bound=Callable[..., Distribution])
_DIM = Integer(1, NARROW)  # Unless it says otherwise, a family may hold matrices of dim by dim.


def built_in(
    name: str,
    kind: str,
    space: Mapping[str, Domain],
    *,
    n: int = 100,
    scale: float | Callable[..., float] = 1.0,
    fixed_classes: int = 2,
    revision: int = 1,
    **domains: Domain,
) -> Callable[[F], F]:
    """Register a family. Its defaults are the settings; its docstring says what it exposes.

    Raise `revision` when its law changes, and only then: that sets its stored scores aside.
    """

    def add(family: F) -> F:
        settings = defaults(family)
        classes: int | str = "classes" if "classes" in settings else fixed_classes
        UNITS.built_in[name] = Unit(
            name=name,
            kind=kind,
            family=family,
            space=space,
            n=n,
            settings=settings,
            domains={"dim": _DIM, **domains} if "dim" in settings else domains,
            scale=scale,
            classes=classes if kind == "classification" else 0,
            revision=revision,
            exposes=summarise(family),
            meanings=explained(family),
        )
        return family

    return add
