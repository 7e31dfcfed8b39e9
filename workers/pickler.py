"""A pickler that sends the user's own functions, classes and modules by value."""

import io
import marshal
import sys
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from . import libraries, reducers
from .randomness import is_generator

# The classes that have been unpickled here, by the client's token for each.
classes: dict[str, type] = {}
_unfinished: set[int] = set()


def dumps(value: Any) -> bytes:
    """Two pickles with one memo: `value`, and then the generators and the definitions in it."""
    stream = io.BytesIO()
    pickler = _Pickler(stream)
    try:
        pickler.dump(value)
        pickler.dump((list(pickler.generators.values()), list(pickler.definitions.values())))
    finally:
        for module in pickler.by_value:
            cloudpickle.unregister_pickle_by_value(module)
    return stream.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.generators: dict[int, Any] = {}  # By the id of whatever holds the state.
        self.definitions: dict[int, Any] = {}  # Those that plain pickle would send by name.
        self.by_value: list[ModuleType] = []
        self._names = reducers.Names()
        self._is_local: dict[str, bool] = {}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle would drop the name of its file.
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, ModuleType):
            self._register(value.__name__)
        elif isinstance(value, type | FunctionType | reducers.CACHED_FUNCTION):
            if self._register(value.__module__) and reducers.is_importable(value):
                self.definitions[id(value)] = value
        elif place := self._names.find(value) or _home_of_sentinel(value):
            return reducers.fetch, place
        elif is_generator(value):
            self.generators.setdefault(id(_state_holder(value)), value)
        if isinstance(value, type):
            return _keeping_existing_class(super().reducer_override(value))
        if reduced := reducers.beyond_cloudpickle(value):
            return reduced
        if isinstance(value, FunctionType):
            return _with_own_globals(value, self._reduce_function(value))
        return NotImplemented

    def _reduce_function(self, function: Any) -> Any:
        try:
            return super().reducer_override(function)
        except NameError:  # Since Python 3.14, an annotation may name what does not exist.
            annotate = function.__annotate__
            function.__annotate__ = None
            try:
                return super().reducer_override(function)
            finally:
                function.__annotate__ = annotate

    def _register(self, name: str | None) -> bool:
        """Have cloudpickle send a module by value if it is the user's. Return whether it is."""
        if name not in sys.modules:
            return False
        if name not in self._is_local:
            self._is_local[name] = libraries.is_users_module(name)
            if self._is_local[name] and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(sys.modules[name])
                self.by_value.append(sys.modules[name])
        return self._is_local[name]


def _home_of_sentinel(value: Any) -> tuple[str, str] | None:
    """Where a library keeps this object, if it has no state: a copy would not be recognised."""
    if type(value) is object:
        modules = sorted(sys.modules)
    elif type(value).__bases__ == (object,) and getattr(value, "__dict__", None) == {}:
        modules = [type(value).__module__]
    else:
        return None
    for module in modules:
        for name, member in list(getattr(sys.modules.get(module), "__dict__", {}).items()):
            if member is value and libraries.is_library(module):
                return module, name
    return None


def _state_holder(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator | np.random.RandomState):
        return generator._bit_generator  # type: ignore[union-attr]
    return generator


def _with_own_globals(function: FunctionType, reduced: Any) -> Any:
    """Change cloudpickle's recipe for a library's closure, so that its globals are not copied.

    A decorator such as `np.errstate` needs the state of the library where it runs.
    """
    module = sys.modules.get(function.__globals__.get("__name__", ""))
    if reduced is NotImplemented or module is None or vars(module) is not function.__globals__:
        return reduced
    if not libraries.is_library(module.__name__):
        return reduced
    _, arguments, (attributes, slots), *rest = reduced
    code, *_, cells = arguments
    state = attributes, slots | {"__globals__": {}}
    return _make_closure, (code, module, cells), state, *rest


def _make_closure(code: CodeType, module: ModuleType, cells: Any) -> FunctionType:
    return FunctionType(code, vars(module), closure=cells)


def _keeping_existing_class(reduced: Any) -> Any:
    """Change cloudpickle's recipe for a class, so that it never alters a class that exists.

    Two shipments that hold one class must agree on it, for `isinstance`. cloudpickle sees to that
    by overwriting the methods of the first with those of the second, even in the client.
    """
    if reduced is NotImplemented or len(reduced) < 6:
        return reduced
    make, arguments, state, _, _, fill = reduced
    *definition, token, extra = arguments
    untracked = (*definition, None, extra)  # Without its token, cloudpickle makes a new class.
    return _make_class, (token, make, untracked), (fill, state), None, None, _fill


def _make_class(token: str, make: Callable[..., type], arguments: tuple[Any, ...]) -> type:
    if token not in classes:
        classes[token] = make(*arguments)
        _unfinished.add(id(classes[token]))
    return classes[token]


def _fill(kind: type, recipe: tuple[Callable[[type, Any], Any], Any]) -> None:
    if id(kind) in _unfinished:
        _unfinished.remove(id(kind))
        fill, state = recipe
        fill(kind, state)
