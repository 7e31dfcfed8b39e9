"""A digest of the user's own code in an object, and the list of what it needs in order to run.

The walk follows what the object refers to, by four rules:

1. A function of the user's counts by its syntax and by the variables that it reads.
2. A class or module of the user's counts by its members.
3. What is installed counts by its public name. Its version is left to `libraries`.
4. Any other object counts by what is pickled of it, less its defaults and caches (`essentials`).
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from . import configuration, essentials, libraries, reducers, syntax
from .late_imports import LateImports

_PLAIN = type(None), bool, int, float, complex, str, type(...)


def code_digest(value: Any) -> str:
    """A digest of the user's own code in `value`, and of the state that it refers to.

    It is the same in every process, folder and Python, and with any version of a large library.
    """
    return Walk(value).code


class Walk:
    """Visits an object; the digest and what was met on the way are then its attributes."""

    def __init__(self, value: Any) -> None:
        self.local: set[str] = set()  # The user's modules.
        self.installed: set[str] = set()  # All other modules.
        self.imports = LateImports(self._record)
        self.functions: list[CodeType] = []  # The user's.
        self.reuse_conditions: set[str] = set()  # What may bear on results, but makes no version.
        self._names = reducers.Names()
        self._depths: dict[int, int] = {}  # Of the objects that are being visited, by id.
        self._digests: dict[int, tuple[Any, bytes]] = {}  # Holding an object keeps its id unique.

        digest = self._digest(value)
        self.configuration = configuration.changes(self.installed)
        packages = libraries.own_sources(self.installed)
        whole = digest, self.imports.syntax(), packages, self.configuration
        self.code = self._digest(whole).hex()[:16]

    def _digest(self, value: Any) -> bytes:
        if type(value) in _PLAIN:
            return _hash(syntax.literal(value).encode())
        if type(value) in (bytes, bytearray):
            return _hash(b"bytes", value)
        if id(value) in self._depths:  # A cycle: name how far up it leads.
            return _hash(b"up %d" % (len(self._depths) - self._depths[id(value)]))
        if id(value) not in self._digests:
            self._depths[id(value)] = len(self._depths)
            self._digests[id(value)] = value, _hash(*map(self._digest, self._parts(value)))
            del self._depths[id(value)]
        return self._digests[id(value)][1]

    def _digest_aside(self, value: Any) -> bytes:
        """A digest that has no effect on later ones.

        Within a cycle, a digest depends on where the walk came in. So it must not be remembered
        if the visit might have come at another time, or not at all.
        """
        known = len(self._digests)
        digest = self._digest(value)
        while len(self._digests) > known:
            self._digests.popitem()
        return digest

    def _parts(self, value: Any) -> tuple[Any, ...]:
        """The values whose digests make up that of `value`."""
        if type(value) in (tuple, list):
            return type(value).__name__, *value
        if type(value) is dict:
            return "dict", *value.items()
        if type(value) in (set, frozenset):
            return type(value).__name__, *sorted(map(self._digest_aside, value))
        if isinstance(value, CodeType):
            return "code", syntax.bytecode(value)
        if isinstance(value, ModuleType):
            return self._module(value)
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, FunctionType):
            return self._function(value)
        if place := self._names.find(value):
            return self._named(value, *place)
        self._record(type(value).__module__)
        return essentials.describe(value) or self._object(value)

    def _record(self, module: str | None) -> bool:
        """Record a module, and say whether it is local."""
        if not isinstance(module, str):
            return True
        if module not in self.local and module not in self.installed:
            (self.local if libraries.is_users_module(module) else self.installed).add(module)
        return module in self.local

    def _named(self, value: Any, module: str, name: str) -> tuple[str, str]:
        self._record(module)
        return "installed", reducers.public_name(value, module, name)

    def _object(self, value: Any) -> tuple[Any, ...]:
        reduced = reducers.reduce(value)
        if isinstance(reduced, str):
            module = getattr(value, "__module__", None) or type(value).__module__
            if self._record(module):  # The user's own singleton.
                return type(value), reduced, getattr(value, "__dict__", None)
            return self._named(value, module, reduced)
        rebuild, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
        is_function = isinstance(rebuild, FunctionType | BuiltinFunctionType)
        if is_function and not libraries.is_users_module(rebuild.__module__ or "builtins"):
            rebuild = None  # A library may rename its helpers for pickling.
        if type(state) is dict:
            state = self._settings(value, state)
        contents = [list(part) if isinstance(part, Iterator) else part for part in (items, pairs)]
        return "object", type(value), rebuild, arguments, state or None, contents

    def _settings(self, value: Any, state: dict[Any, Any]) -> Any:
        """An object's attributes, less the defaults, of which an upgrade may bring more."""
        attributes = essentials.attributes(value, state)
        defaults = essentials.default_attributes(value)
        if not defaults:
            return attributes
        return [
            (name, attribute)
            for name, attribute in sorted(attributes.items())
            if not (name in defaults and self._same(attribute, defaults[name]))
        ]

    def _same(self, one: Any, other: Any) -> bool:
        return type(one) is type(other) and self._digest_aside(one) == self._digest_aside(other)

    def _class(self, kind: type) -> tuple[Any, ...]:
        if self._record(kind.__module__):
            return "class", kind.__name__, type(kind), kind.__bases__, essentials.members(kind)
        for base in kind.__mro__:
            self._record(base.__module__)
        return self._named(kind, kind.__module__, kind.__qualname__)

    def _module(self, module: ModuleType) -> tuple[Any, ...]:
        if not self._record(module.__name__):
            return "module", module.__name__
        # A package gains an attribute when anyone imports a module of it. So that module
        # counts for the functions that name it, rather than for all that use the package.
        inner = _submodules(module)
        self.reuse_conditions.update(self._digest_aside(found).hex() for found in inner.values())
        members = [member for member in essentials.members(module) if member[0] not in inner]
        return "module", self._with_relative_paths(members, vars(module))

    def _function(self, function: FunctionType) -> tuple[Any, ...]:
        if reducers.is_importable(function) and not self._record(function.__module__):
            return self._named(function, function.__module__, function.__qualname__)
        if dispatching := reducers.beyond_cloudpickle(function):
            return "single dispatch", dispatching[2]
        if self._record(function.__globals__.get("__name__")):
            return self._own_function(function)
        return self._library_closure(function)

    def _library_closure(self, function: FunctionType) -> tuple[Any, ...]:
        """A function that a library made, such as a decorator's wrapper, by what it was given."""
        code = function.__code__
        self.reuse_conditions.add(syntax.bytecode(code))
        package = function.__globals__["__name__"].partition(".")[0]
        is_anonymous = code.co_name == "<lambda>" and package != libraries.OWN
        label = syntax.of_function(code) if is_anonymous else function.__name__
        contents = [value for _, value in _cells(function)]
        return "closure", package, label, _defaults(function), contents

    def _own_function(self, function: FunctionType) -> tuple[Any, ...]:
        code = function.__code__
        space = function.__globals__
        self.functions.append(code)
        self.imports.follow(code, space.get("__package__"))
        names = [name for name in syntax.global_names(code) if name not in ("__name__", "__doc__")]
        used = [(name, space[name]) for name in names if name in space] + _cells(function)
        reached = _reached([found for _, found in used], syntax.all_names(code))
        extra = essentials.attributes(function, vars(function))
        variables = self._with_relative_paths(used, space)
        return syntax.of_function(code), _defaults(function), extra, variables, reached

    def _with_relative_paths(
        self, variables: list[tuple[str, Any]], space: dict[str, Any]
    ) -> list[Any]:
        """Variables, with each path into their file's folder made relative, as folders move."""
        folder = os.path.dirname(space.get("__file__") or "")
        moved = []
        for name, value in variables:
            is_path = isinstance(value, str | PurePath)
            if folder and is_path and f"{value}{os.sep}".startswith(folder + os.sep):
                self.reuse_conditions.add(str(value))
                value = "beside the code", isinstance(value, str), str(value).removeprefix(folder)
            moved.append((name, value))
        return moved


def _defaults(function: FunctionType) -> tuple[Any, Any]:
    return function.__defaults__, function.__kwdefaults__


def _cells(function: FunctionType) -> list[tuple[str, Any]]:
    """The variables of enclosing functions that this one reads, with their values."""
    cells = []
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The cell is empty.
            cells.append((name, cell.cell_contents))
    return cells


def _submodules(package: ModuleType) -> dict[str, ModuleType]:
    return {
        name: member
        for name, member in vars(package).items()
        if isinstance(member, ModuleType) and member.__name__ == f"{package.__name__}.{name}"
    }


def _reached(values: list[Any], names: set[str]) -> list[ModuleType]:
    """The modules, within any of the user's packages among `values`, that these names lead to."""
    found = []
    for value in values:
        if isinstance(value, ModuleType) and libraries.is_users_module(value.__name__):
            inner = [module for name, module in sorted(_submodules(value).items()) if name in names]
            found += inner + _reached(inner, names)
    return found


def _hash(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()
