"""How an object is taken apart. The pickler sends these parts, and the fingerprint digests them."""

import functools
import random
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from . import libraries

CACHED_FUNCTION = type(functools.lru_cache(len))
_DISPATCHER = functools.singledispatch(len).__code__  # type: ignore[attr-defined]


class Names:
    """Finds the objects that a library offers by name, such as `scipy.stats.norm`.

    A child has its own, which draw from its own global generators, so they are never copied.
    """

    def __init__(self) -> None:
        self._offered: dict[str, dict[int, str]] = {}

    def find(self, value: Any) -> tuple[str, str] | None:
        """The module and the name, if `value` is such an object."""
        if value is random.random.__self__:  # type: ignore[attr-defined]
            return "random", "random.__self__"
        if value is np.random.mtrand._rand:
            return "numpy.random.mtrand", "_rand"
        # A ufunc does not say where it lives, and pickle would settle for the user's own module.
        homes = _ufunc_homes() if isinstance(value, np.ufunc) else _homes(type(value).__module__)
        for module in homes:
            if name := self._names_in(module).get(id(value)):
                return module, name
        return None

    def _names_in(self, module: str) -> dict[int, str]:
        """A library module's public names, by the id of their objects."""
        if module not in self._offered:
            self._offered[module] = {}
            if module != "builtins" and module in sys.modules and libraries.is_library(module):
                members = dict(getattr(sys.modules[module], "__dict__", {}))
                public = sorted(name for name in members if not name.startswith("_"))
                self._offered[module] = {id(members[name]): name for name in public}
        return self._offered[module]


def _homes(module: str) -> Iterator[str]:
    """A module's packages, from the outermost, and then the module itself."""
    parts = str(module).split(".")
    return (".".join(parts[:depth]) for depth in range(1, len(parts) + 1))


def _ufunc_homes() -> Iterator[str]:
    yield from ("numpy", "scipy.special")
    yield from sorted(sys.modules)


def follow(holder: Any, name: str) -> Any:
    """The attribute of this dotted name, or None."""
    for part in name.split("."):
        holder = getattr(holder, part, None)
    return holder


def fetch(module: str, name: str) -> Any:
    """The object that `Names.find` found."""
    return functools.reduce(getattr, name.split("."), import_module(module))


def is_importable(value: Any) -> bool:
    """Whether a function or a class is found in its module under its own name."""
    module = sys.modules.get(getattr(value, "__module__", None) or "")
    return module is not None and follow(module, getattr(value, "__qualname__", "")) is value


def public_name(value: Any, module: str, name: str) -> str:
    """The name that users know, such as `scipy.linalg.norm`, which outlasts private modules."""
    top = module.partition(".")[0]
    if top != libraries.OWN:
        for home in _homes(module):
            if "._" not in home and follow(sys.modules.get(home), name) is value:
                return f"{home.lstrip('_')}.{name}"
    return f"{top.lstrip('_')}.{name}"


def is_a(value: Any, module: str, name: str) -> bool:
    """`isinstance` for a class of a library that is not worth importing just to ask."""
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and isinstance(value, kind)


def reduce(value: Any) -> Any:
    """What the pickler makes of an object that is not a function, a class or a module."""
    if reduced := beyond_cloudpickle(value):
        return reduced
    reducer = cloudpickle.Pickler.dispatch_table.get(type(value))
    return reducer(value) if reducer else value.__reduce_ex__(4)


def beyond_cloudpickle(value: Any) -> tuple[Any, ...] | None:
    """Pickle's recipe for an object that cloudpickle refuses, alters or sends by name."""
    if isinstance(value, type | ModuleType):
        return None
    if isinstance(value, FunctionType):
        if value.__code__ is not _DISPATCHER or not _must_travel(value):
            return None
        registry = dict(value.registry)  # type: ignore[attr-defined]
        return functools.singledispatch, (registry[object],), registry, None, None, _register
    if isinstance(value, CACHED_FUNCTION) and _must_travel(value):
        parameters = value.cache_parameters()
        return _cached, (value.__wrapped__, parameters["maxsize"], parameters["typed"])
    if isinstance(value, functools.cached_property):
        return functools.cached_property, (value.func,), {"attrname": value.attrname}
    if isinstance(value, np.vectorize):  # Once called, it holds a ufunc that has no name.
        return object.__new__, (type(value),), vars(value) | {"_ufunc": {}}
    if is_a(value, "scipy.stats", "Normal"):  # Pickle would make it a standard normal.
        return object.__new__, (type(value),), vars(value)
    if is_a(value, "numba.core.serialize", "ReduceMixin"):  # Its own pickler knows less than ours.
        return _compiled, (value._reduce_class(), value._reduce_states())
    return None


def _must_travel(function: Any) -> bool:
    return libraries.is_users_module(function.__module__ or "__main__") or not is_importable(
        function
    )


def _register(function: Any, registry: dict[type, Callable[..., Any]]) -> None:
    for kind, implementation in registry.items():
        function.register(kind, implementation)


def _cached(function: Callable[..., Any], maxsize: int | None, typed: bool) -> Any:
    return functools.lru_cache(maxsize, typed)(function)


def _compiled(kind: Any, states: dict[str, Any]) -> Any:
    return kind._rebuild(**states)
