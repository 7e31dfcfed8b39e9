"""How users add a base level."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ..errors import InputError, public
from ..registry import BASE_LEVELS

F = TypeVar("F", bound=Callable[..., float])
BUILT_IN = {
    "bayes": "The least risk of any rule.",
    "linear": "The least risk of a linear rule.",
    "zero": "No level: the score is the worst risk itself.",
}
LINEAR_REVISION = 2


@dataclass(frozen=True)
class BaseFunction:
    """A base level that a user's function works out."""

    name: str
    function: Callable[..., float]

    def configure(self, changes: Mapping[str, Any]) -> "BaseFunction":
        if changes:
            raise InputError(f"the base level {self.name} has no settings")
        return self


@public
def base(name: str, *, replace: bool = False) -> Callable[[F], F]:
    """Decorate a function as a base level.

    It is passed whichever it names of the unit's parameters and settings, `n`, `bayes` (the
    Bayes risk) and `distribution`.

    Args:
        name: What `--base` and SPECs call it.
        replace: Allow a name that is already registered.
    """

    def add(function: F) -> F:
        if name in BUILT_IN and name != "zero":
            raise InputError(f"{name!r} is a built-in base level; choose another name")
        BASE_LEVELS.add(BaseFunction(name, function), replace=replace)
        return function

    return add
