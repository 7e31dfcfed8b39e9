"""The global settings of libraries, which travel with the code that uses those libraries."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

from . import libraries

_FOR_DISPLAY = ("display", "print_changed_only")


def changes(modules: Iterable[str]) -> dict[str, Any]:
    """This process's settings that differ from the defaults and bear on code using `modules`."""
    changed: dict[str, Any] = {}
    if sklearn := sys.modules.get("sklearn"):
        defaults = sklearn._config._global_config
        settings = {
            name: value
            for name, value in sorted(sklearn.get_config().items())
            if value != defaults[name] and name not in _FOR_DISPLAY
        }
        if settings:
            changed["scikit-learn"] = settings
    torch = sys.modules.get("torch")
    if torch and torch.get_default_dtype() != torch.float32:
        changed["torch"] = str(torch.get_default_dtype()).removeprefix("torch.")
    used = libraries.requirements(modules) if changed else set()
    return {library: settings for library, settings in changed.items() if library in used}


def apply(changed: dict[str, Any]) -> None:
    """Make in this process the changes that `changes` found in another."""
    if "scikit-learn" in changed:
        import_module("sklearn").set_config(**changed["scikit-learn"])
    if "torch" in changed:
        torch = import_module("torch")
        torch.set_default_dtype(getattr(torch, changed["torch"]))


@contextmanager
def defaults() -> Iterator[None]:
    """Give the libraries that are in use their default settings for a while."""
    with ExitStack() as stack:
        if sklearn := sys.modules.get("sklearn"):
            stack.enter_context(sklearn.config_context(**sklearn._config._global_config))
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_default_dtype, torch.get_default_dtype())
            torch.set_default_dtype(torch.float32)
        yield
