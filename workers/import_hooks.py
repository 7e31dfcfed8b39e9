"""Acting on a module once it is imported, without being the one who imports it."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Action = Callable[[ModuleType], None]


@contextmanager
def when_imported(names: Collection[str], action: Action) -> Iterator[None]:
    """Call `action` on each named module: now if it is imported, or else when the block does so."""
    for name in names:
        if module := sys.modules.get(name):
            action(module)
    finder = _Finder(names, action)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


@contextmanager
def hidden(name: str) -> Iterator[None]:
    """Within the block, a module that has not been imported yet seems not to be installed."""
    finder = _Refuser(name)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


class _Refuser(MetaPathFinder):
    def __init__(self, name: str) -> None:
        self._name = name

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> None:
        if fullname == self._name:
            raise ModuleNotFoundError(f"No module named {fullname!r}", name=fullname)


class _Finder(MetaPathFinder):
    """Lets the other finders find a module, and has its loader call the action afterwards."""

    def __init__(self, names: Collection[str], action: Action) -> None:
        self._names = names
        self._action = action

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if fullname not in self._names:
            return None
        later_finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        for finder in later_finders:
            spec = finder.find_spec(fullname, path, target)
            if spec and spec.loader:
                self._extend(spec.loader)
                return spec
        return None

    def _extend(self, loader: Any) -> None:
        execute = loader.exec_module

        def execute_and_act(module: ModuleType) -> None:
            execute(module)
            if self in sys.meta_path:  # A lazy import may run after the block has ended.
                self._action(module)

        loader.exec_module = execute_and_act
