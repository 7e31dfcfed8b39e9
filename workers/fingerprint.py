"""A digest of an object's code and state, and the list of what it needs in order to run.

The walk follows what a function refers to, so the rest of its file, its comments and its
line numbers do not count. Installed code is named here and versioned by `libraries`.
"""

import ast
import copyreg
import dis
import hashlib
import inspect
import linecache
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib.util import resolve_name
from types import CodeType, FunctionType, MappingProxyType, MemberDescriptorType, ModuleType
from typing import Any

from . import libraries

CACHED_FUNCTION = type(lru_cache(len))
# What Python records about a module or class, as against what the user wrote in it.
_BOOKKEEPING = {
    *("__builtins__", "__cached__", "__file__", "__loader__", "__name__", "__package__"),
    *("__path__", "__spec__", "__warningregistry__", "__annotations__", "__annotate_func__"),
    *("__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__"),
    *("__dataclass_fields__", "__dataclass_params__", "__orig_bases__", "_abc_impl"),
}


def code_digest(value: Any) -> str:
    """A digest of the user's own code in `value`, and of the state that it refers to."""
    return Walk().digest(value).hex()[:16]


class Walk:
    """Visit an object; then read off the digest and what was met on the way."""

    def __init__(self) -> None:
        self.local: set[str] = set()  # Modules whose objects must travel by value.
        self.installed: set[str] = set()
        self.imported: dict[str, tuple[str, bytes]] = {}  # Local modules imported at call time.
        self.files: dict[str, list[str]] = {}  # For tracebacks on machines without them.
        self.definitions: list[str] = []
        self._open: dict[int, int] = {}
        self._done: dict[int, tuple[Any, bytes]] = {}

    def digest(self, value: Any) -> bytes:
        if type(value) in (type(None), bool, int, float, complex, str, type(...)):
            return _hash(repr(value).encode(errors="backslashreplace"))
        if type(value) in (bytes, bytearray):
            return _hash(b"bytes", value)
        if id(value) in self._open:  # A cycle: name how far up it leads.
            return _hash(b"up %d" % (len(self._open) - self._open[id(value)]))
        if id(value) not in self._done:
            self._open[id(value)] = len(self._open)
            self._done[id(value)] = value, self._combine(value)
            del self._open[id(value)]
        return self._done[id(value)][1]

    def _combine(self, value: Any) -> bytes:
        if type(value) in (set, frozenset):
            return _hash(b"set", *sorted(map(self.digest, value)))
        return _hash(type(value).__name__.encode(), *map(self.digest, self._parts(value)))

    def _parts(self, value: Any) -> Any:
        if type(value) in (tuple, list):
            return value
        if type(value) in (dict, MappingProxyType):
            return list(value.items())
        if isinstance(value, ModuleType):
            return self._namespace(value) if self._meet(value.__name__) else [value.__name__]
        if isinstance(value, CodeType):
            shape = value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_varnames
            return value.co_code, value.co_consts, value.co_names, value.co_exceptiontable, shape
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, type):
            if not self._meet(value.__module__):
                return value.__module__, value.__qualname__
            return value.__name__, value.__bases__, self._namespace(value)
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, staticmethod | classmethod | CACHED_FUNCTION):
            return [value.__wrapped__]
        if hasattr(type(value), "get_call_template"):  # A numba function pickles a random id.
            return type(value), value.py_func, value.targetoptions
        if isinstance(value, MemberDescriptorType):  # A slot.
            return [value.__name__]
        reducer = copyreg.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(reduced, str):
            self._meet(getattr(value, "__module__", None) or type(value).__module__)
            return getattr(value, "__module__", None), reduced
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _meet(self, module: str | None) -> bool:
        """Record a module, and say whether it is local."""
        if module is None:
            return True
        if module not in self.local | self.installed:
            (self.local if libraries.is_local(module) else self.installed).add(module)
        return module in self.local

    def _namespace(self, holder: Any) -> list[tuple[str, Any]]:
        return sorted(item for item in vars(holder).items() if item[0] not in _BOOKKEEPING)

    def _function(self, function: FunctionType) -> Any:
        cells = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The cell is empty.
                cells.append(cell.cell_contents)
        code, space = function.__code__, function.__globals__
        state = function.__defaults__, function.__kwdefaults__, cells
        self._meet(function.__module__)
        # A decorator's wrapper claims the user's module, but has the library's globals.
        if not self._meet(space.get("__name__")):
            found = getattr(sys.modules.get(function.__module__), function.__name__, None)
            by_name = found is function and function.__module__ in self.installed
            return function.__module__, function.__qualname__, None if by_name else state
        self.files[code.co_filename] = linecache.getlines(code.co_filename)
        with suppress(OSError, SyntaxError):
            self.definitions.append(inspect.getsource(code))
        steps = list(_instructions(code))
        names = sorted({s.argval for s in steps if s.opname in ("LOAD_GLOBAL", "LOAD_NAME")})
        used = [(name, space[name]) for name in names if name in space]
        imports = self._imports(_imported_by(steps), space.get("__package__"))
        return code, state, vars(function), used, imports

    def _imports(self, names: list[str], package: str | None) -> list[str]:
        """The syntax of the local modules that these imports reach, which are read from disk."""
        found = []
        for name in names:
            with suppress(ImportError):
                parts = resolve_name(name, package).split(".")
                for depth in range(len(parts)):
                    found += self._module(".".join(parts[: depth + 1]))
        return found

    def _module(self, name: str) -> list[str]:
        if name in self.imported or name == "__main__" or not (path := libraries.location(name)):
            return []
        if not self._meet(name):
            return []
        file = path / "__init__.py" if path.is_dir() else path
        source = file.read_bytes() if file.exists() else b""
        self.imported[name] = str(file), source
        package, inner = name if path.is_dir() else name.rpartition(".")[0], []
        with suppress(SyntaxError):
            self.definitions.append(ast.unparse(ast.parse(source)))
            inner = _imported_by(list(_instructions(compile(source, file, "exec"))))
        return [name, libraries.syntax(source), *self._imports(inner, package)]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _imported_by(steps: list[dis.Instruction]) -> list[str]:
    """Every name that might be a module which this code imports."""
    names = []
    for at, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            module = "." * steps[at - 2].argval + step.argval
            joint = "." if step.argval else ""
            names += [module, *(module + joint + part for part in steps[at - 1].argval or ())]
        elif step.argval in ("import_module", "__import__"):
            literals = (s.argval for s in steps[at : at + 3] if s.opname == "LOAD_CONST")
            names += [name for name in literals if isinstance(name, str) and name]
    return names


def _hash(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()
