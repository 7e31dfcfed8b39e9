"""The modules that a parent has imported, and whether a new process would import the same."""

import gc
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module, invalidate_caches

_OF_INSTALLERS = (".dist-info", ".egg-info", ".egg-link", ".pth")


class Preloaded:
    """Imports modules, and remembers the state of their files."""

    def __init__(self) -> None:
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._packages = self._list_packages()

    def add(self, modules: Iterable[str]) -> None:
        """Import modules, and hide them from the garbage collector.

        In each child, a collection would write to their pages and so make copies of them.
        """
        invalidate_caches()
        for module in modules:
            with suppress(Exception):  # A child that needs it reports the error.
                import_module(module)
        gc.freeze()
        for loaded in list(sys.modules.values()):
            # A lazy module would import itself if it were asked for an attribute.
            file = getattr(loaded, "__dict__", {}).get("__file__")
            if isinstance(file, str) and file not in self._stamps:
                self._stamps[file] = _stamp(file)

    def is_current(self) -> bool:
        """Whether no imported file has changed, and nothing has been installed or removed."""
        changed = self._packages ^ self._list_packages()
        for _, name in changed:
            # A new file may also hide a module of the same name further down the path.
            if name.endswith(_OF_INSTALLERS) or name.partition(".")[0] in sys.modules:
                return False
        return all(_stamp(file) == stamp for file, stamp in self._stamps.items())

    @staticmethod
    def _list_packages() -> set[tuple[str, str]]:
        """Each folder of the import path, with each name in it."""
        found: set[tuple[str, str]] = set()
        for folder in sys.path:
            with suppress(OSError):
                found.update((folder, name) for name in os.listdir(folder))
        return found


def _stamp(file: str) -> tuple[int, ...]:
    try:
        status = os.stat(file)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns
