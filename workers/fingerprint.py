"""A digest of the user's own code in an object, and the list of what it needs in order to run.

The walk follows what a function refers to, so the rest of its file does not count. The user's
functions count by their syntax, installed code by its name, and objects by the parts that the
pickler sends. The versions of libraries are left to `libraries`.
"""

import ast
import hashlib
import linecache
import os
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from . import configuration, essentials, libraries, reducers, syntax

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
        self.installed: set[str] = set()
        self.imported: dict[str, tuple[str, bytes]] = {}  # Local modules imported at call time.
        self.files: dict[str, list[str]] = {}  # For tracebacks on machines without them.
        self.definitions: list[str] = []
        self.particulars: set[str] = set()  # What may bear on results, but is left out of `code`.
        self._names = reducers.Names()
        self._open: dict[int, int] = {}
        self._done: dict[int, tuple[Any, bytes]] = {}

        digest = self._digest(value)
        self.configuration = configuration.changes(self.installed)
        whole = digest, self._imported_syntax(), libraries.own_sources(self.installed)
        self.code = self._digest((*whole, self.configuration)).hex()[:16]

    def _digest(self, value: Any) -> bytes:
        if type(value) in _PLAIN:
            return _hash(syntax.literal(value).encode())
        if type(value) in (bytes, bytearray):
            return _hash(b"bytes", value)
        if id(value) in self._open:  # A cycle: name how far up it leads.
            return _hash(b"up %d" % (len(self._open) - self._open[id(value)]))
        if id(value) not in self._done:
            self._open[id(value)] = len(self._open)
            self._done[id(value)] = value, _hash(*map(self._digest, self._parts(value)))
            del self._open[id(value)]
        return self._done[id(value)][1]

    def _digest_aside(self, value: Any) -> bytes:
        """A digest that has no effect on later ones.

        Within a cycle, a digest depends on where the walk came in. So it must not be remembered
        if the visit might have come at another time, or not at all.
        """
        known = len(self._done)
        digest = self._digest(value)
        while len(self._done) > known:
            self._done.popitem()
        return digest

    def _parts(self, value: Any) -> tuple[Any, ...]:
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
        self._meet(type(value).__module__)
        return essentials.describe(value) or self._object(value)

    def _meet(self, module: str | None) -> bool:
        """Record a module, and say whether it is local."""
        if not isinstance(module, str):
            return True
        if module not in self.local and module not in self.installed:
            (self.local if libraries.is_local(module) else self.installed).add(module)
        return module in self.local

    def _named(self, value: Any, module: str, name: str) -> tuple[str, str]:
        self._meet(module)
        return "installed", reducers.public_name(value, module, name)

    def _is_installed(self, value: Any) -> bool:
        """Whether a child can import this function, which a decorator may have made an object."""
        return reducers.is_importable(value) and not self._meet(value.__module__)

    def _object(self, value: Any) -> tuple[Any, ...]:
        reduced = reducers.reduce(value)
        if isinstance(reduced, str):
            module = getattr(value, "__module__", None) or type(value).__module__
            if self._meet(module):  # The user's own singleton.
                return type(value), reduced, getattr(value, "__dict__", None)
            return self._named(value, module, reduced)
        rebuild, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
        if isinstance(rebuild, FunctionType | BuiltinFunctionType) and not libraries.is_local(
            rebuild.__module__ or "builtins"
        ):
            rebuild = None  # A library's private business.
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
        if self._meet(kind.__module__):
            return "class", kind.__name__, type(kind), kind.__bases__, essentials.members(kind)
        for base in kind.__mro__:
            self._meet(base.__module__)
        return self._named(kind, kind.__module__, kind.__qualname__)

    def _module(self, module: ModuleType) -> tuple[Any, ...]:
        if not self._meet(module.__name__):
            return "module", module.__name__
        # A package gains an attribute when anyone imports a module of it. So that module
        # counts for the functions that name it, rather than for all that use the package.
        inner = _submodules(module)
        self.particulars.update(self._digest_aside(found).hex() for found in inner.values())
        members = [member for member in essentials.members(module) if member[0] not in inner]
        return "module", self._wherever(members, vars(module))

    def _function(self, function: FunctionType) -> tuple[Any, ...]:
        if self._is_installed(function):
            return self._named(function, function.__module__, function.__qualname__)
        if dispatching := reducers.beyond_cloudpickle(function):
            return "single dispatch", dispatching[2]
        code = function.__code__
        space = function.__globals__
        cells = []
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The cell is empty.
                cells.append((name, cell.cell_contents))
        defaults = function.__defaults__, function.__kwdefaults__

        # A decorator's wrapper claims the user's module, but has the library's globals.
        if not self._meet(space.get("__name__")):
            self.particulars.add(syntax.bytecode(code))
            package = space["__name__"].partition(".")[0]
            is_anonymous = code.co_name == "<lambda>" and package != libraries.OWN
            label = syntax.of_function(code) if is_anonymous else function.__name__
            return "closure", package, label, defaults, [contents for _, contents in cells]

        if node := syntax.definition(code):
            self.definitions.append(_text(node, code))
        self.files[code.co_filename] = linecache.getlines(code.co_filename)
        self._follow_imports(syntax.imported_names(code), space.get("__package__"))
        names = [name for name in syntax.global_names(code) if name not in ("__name__", "__doc__")]
        used = [(name, space[name]) for name in names if name in space] + cells
        reached = _reached([found for _, found in used], syntax.all_names(code))
        extra = essentials.attributes(function, vars(function))
        return syntax.of_function(code), defaults, extra, self._wherever(used, space), reached

    def _wherever(self, variables: list[tuple[str, Any]], space: dict[str, Any]) -> list[Any]:
        """Variables, with each path into their file's folder made relative, as folders move."""
        folder = os.path.dirname(space.get("__file__") or "")
        moved = []
        for name, value in variables:
            is_path = isinstance(value, str | PurePath)
            if folder and is_path and f"{value}{os.sep}".startswith(folder + os.sep):
                self.particulars.add(str(value))
                value = "beside the code", isinstance(value, str), str(value).removeprefix(folder)
            moved.append((name, value))
        return moved

    def _follow_imports(self, names: list[str], package: str | None) -> None:
        """Read from disk the local modules that these imports reach."""
        for name in names:
            with suppress(ImportError):
                parts = resolve_name(name, package).split(".")
                for depth in range(len(parts)):
                    self._read(".".join(parts[: depth + 1]))

    def _read(self, module: str) -> None:
        if module in self.imported or module == "__main__":
            return
        path = libraries.location(module)
        if not path or not self._meet(module):
            return
        file = path / "__init__.py" if path.is_dir() else path
        source = file.read_bytes() if file.exists() else b""
        self.imported[module] = str(file), source
        with suppress(SyntaxError):
            names = syntax.imported_names(syntax.compile_quietly(source))
            self.definitions.append(source.decode(errors="replace"))
            self._follow_imports(names, module if path.is_dir() else module.rpartition(".")[0])

    def _imported_syntax(self) -> list[tuple[str, str]]:
        return [(name, syntax.of_module(self.imported[name][1])) for name in sorted(self.imported)]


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
        if isinstance(value, ModuleType) and libraries.is_local(value.__name__):
            inner = [module for name, module in sorted(_submodules(value).items()) if name in names]
            found += inner + _reached(inner, names)
    return found


def _text(node: syntax.Definition, code: CodeType) -> str:
    """A function as the user wrote it, for the record."""
    lines = linecache.getlines(code.co_filename)
    return "".join(lines[syntax.first_line(node) - 1 : node.end_lineno]) or ast.unparse(node)


def _hash(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()
