"""A registry: the things of one kind, by name."""

import pkgutil
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module, metadata
from typing import Any, Generic

from ..errors import InputError, unknown
from ..specs import Configured, T, parse

being_loaded: list[str] = []  # The files and plugins whose code is running just now.

_loading_plugins: list[str] = []


class Registry(Generic[T]):
    """Built-in entries come from the public modules of `package`, and others from users.

    `prepare` makes an entry ready for use when it is picked.
    """

    def __init__(
        self, what: str, package: str | None = None, prepare: Callable[[T], T] = lambda entry: entry
    ) -> None:
        self.what = what
        self.built_in: dict[str, T] = {}
        self.unlisted: dict[str, T] = {}  # Built in too, but used only where they are named.
        self.users: dict[str, T] = {}
        # For each of the users' entries, the loaded file or plugin that registered it, if any.
        self.loaded_by: dict[str, str | None] = {}
        self._package = package
        self._prepare = prepare

    def add(self, entry: T, *, replace: bool = False) -> None:
        """Register a user's entry."""
        name = entry.name
        self.check_name(name)
        self._import_built_in()
        if name in self.built_in or name in self.unlisted:
            raise InputError(f"{name!r} is a built-in {self.what}; choose another name")
        interactive = hasattr(sys, "ps1")  # Running a notebook's cell again is no mistake.
        if name in self.users and not (replace or interactive):
            raise InputError(
                f"a {self.what} named {name!r} is already registered; "
                "choose another name, or pass replace=True"
            )
        self.users[name] = entry
        self.loaded_by[name] = being_loaded[0] if being_loaded else None

    def check_name(self, name: Any) -> None:
        """Refuse a name that a SPEC could not hold."""
        if not isinstance(name, str) or not name or name != name.strip() or ":" in name:
            raise InputError(
                f"a {self.what} needs a name first: text without ':' or outer spaces, not {name!r}"
            )

    def all(self) -> dict[str, T]:
        """Every entry, those of plugins included."""
        self._import_built_in()
        if not _loading_plugins:  # A plugin may itself name an entry.
            _load_plugins()
        return self.built_in | self.users

    def pick(self, spec: str) -> Configured[T]:
        """The entry that a SPEC names, with the SPEC's settings."""
        name, changes = parse(spec)
        entries = self.all() | self.unlisted
        if name not in entries:
            raise unknown(self.what, name, entries)
        return Configured.unchanged(self._prepare(entries[name])).changed(**changes)

    def _import_built_in(self) -> None:
        if self._package:
            _import_public_modules(self._package)


@cache
def _import_public_modules(package: str) -> None:
    for module in pkgutil.iter_modules(import_module(package).__path__):
        if not module.name.startswith("_"):
            import_module(f"{package}.{module.name}")


@cache
def _load_plugins() -> None:
    for plugin in metadata.entry_points(group="polygon"):
        being_loaded.append(plugin.value)
        _loading_plugins.append(plugin.value)
        try:
            loaded = plugin.load()
            if plugin.attr and callable(loaded):
                loaded()
        except Exception as error:
            raise InputError(
                f"the plugin {plugin.name!r} ({plugin.value}) raised {error!r}; fix or uninstall it"
            ) from error
        finally:
            being_loaded.pop()
            _loading_plugins.pop()
