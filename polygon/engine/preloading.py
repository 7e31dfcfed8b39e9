"""What the children's parent imports for a run, and starting on that before the run needs it.

This module is imported before NumPy, so that the two processes do their imports side by side.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..workers.import_hooks import when_imported
from ..workers.parent import start_early

_ALWAYS = ("polygon.measures.task", "scipy.special")
# Importing any part of these starts no thread, and changes nothing for other code.
_SAFE_TO_FORK = ("sklearn.", "scipy.", "pandas.", "polygon.methods.")
_UNSAFE = "sklearn.experimental"
_SKLEARN = "sklearn.base"
_FIRST_OF_SKLEARN = "sklearn._config"  # The first module that its import finishes.


def modules_for(used: Iterable[str]) -> list[str]:
    """What a parent imports for code that refers to these installed modules."""
    modules = {module for module in used if not module.startswith(_UNSAFE)}
    safe = sorted(module for module in modules if f"{module}.".startswith(_SAFE_TO_FORK))
    if _SKLEARN in sys.modules and any(_may_need_sklearn(module) for module in modules):
        safe.append(_SKLEARN)
    return [*_ALWAYS, *safe]


def warm_up(used: Iterable[str] = ()) -> None:
    """Have the embedded cluster's parent begin the imports for these modules."""
    start_early(modules_for(used))


@contextmanager
def following_sklearn() -> Iterator[None]:
    """As soon as the block begins to import scikit-learn, have the parent do the same."""
    with when_imported([_FIRST_OF_SKLEARN], lambda _: warm_up([_SKLEARN])):
        yield


def _may_need_sklearn(module: str) -> bool:
    """Whether a module is of a library, such as LightGBM, that has classes of scikit-learn's."""
    base = sys.modules[_SKLEARN].BaseEstimator
    members = list(getattr(sys.modules.get(module), "__dict__", {}).values())
    return any(isinstance(member, type) and base in member.__mro__ for member in members)
