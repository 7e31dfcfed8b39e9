"""What counts of an object whose pickled form also holds caches, addresses or random states.

These functions keep what the user chose, so that an object has one digest in every process and
after it has been used.
"""

import dataclasses
import inspect
import logging
import sys
import typing
from collections.abc import Mapping
from enum import Enum, EnumType
from functools import cached_property, partial
from pathlib import PurePath
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

import numpy as np

from . import libraries
from .randomness import is_generator
from .reducers import is_a

# What Python and scikit-learn add to classes and objects, as against what the user wrote.
_BOOKKEEPING = {
    *("__annotate__", "__annotate_func__", "__annotations__", "__doc__", "__module__"),
    *("__name__", "__orig_class__", "__qualname__", "__type_params__"),
    *("_abc_impl", "_is_protocol", "_is_runtime_protocol", "_asdict", "_make", "_replace"),
    *("_sklearn_auto_wrap_output_keys", "_sklearn_version"),
}


def describe(value: Any) -> tuple[Any, ...] | None:
    """The parts of `value` that count, or None if all that is pickled of it counts."""
    return _standard(value) or _data(value) or _scientific(value)


def _standard(value: Any) -> tuple[Any, ...] | None:
    if is_generator(value):  # It is seeded before each use.
        return "generator", type(getattr(value, "bit_generator", value))
    if isinstance(value, Enum):
        return type(value), value.name, value.value
    if isinstance(value, PurePath):
        return "path", str(value)
    if isinstance(value, logging.Logger):
        return ("logger",)
    if isinstance(value, property):
        return type(value), value.fget, value.fset, value.fdel
    if isinstance(value, partial):
        return type(value), value.func, value.args, value.keywords, attributes(value, vars(value))
    if type(value).__module__ == "typing":
        return "type hint", typing.get_origin(value), typing.get_args(value)
    if isinstance(value, MethodType) and isinstance(value.__func__, FunctionType):
        return "method", value.__self__, value.__func__
    if isinstance(value, MethodType | BuiltinMethodType) and is_generator(value.__self__):
        return "method", value.__self__, value.__name__
    return None


def _data(value: Any) -> tuple[Any, ...] | None:
    """An array or a table by its values, however they are laid out in memory."""
    if isinstance(value, np.dtype):
        return "dtype", str(value)
    if type(value) in (np.ndarray, np.memmap) or isinstance(value, np.generic):
        if value.dtype.names:  # The padding between fields holds whatever was in memory.
            return "records", [(name, value[name]) for name in value.dtype.names]
        items = value.tolist() if value.dtype.hasobject else value.tobytes()
        return "array", value.dtype, value.shape, items
    if is_a(value, "torch", "Tensor"):
        numbers = value.detach().cpu().to_dense().resolve_conj().flatten().contiguous()
        raw = numbers.view(sys.modules["torch"].uint8).numpy()
        return type(value), str(value.dtype), tuple(value.shape), value.requires_grad, raw
    if is_a(value, "scipy.sparse", "sparray") or is_a(value, "scipy.sparse", "spmatrix"):
        entries = value.tocoo(copy=True)
        entries.sum_duplicates()
        return type(value), value.shape, np.array(entries.coords, np.int64), entries.data
    if is_a(value, "pandas", "DataFrame"):
        columns = [(column.dtype, column.to_numpy()) for _, column in value.items()]
        return type(value), value.columns, value.index, columns, value.attrs
    if is_a(value, "pandas", "Series"):
        return type(value), value.name, value.dtype, value.index, value.to_numpy()
    if is_a(value, "pandas", "Index"):
        return "index", list(value.names), value.to_numpy()
    if is_a(value, "polars", "DataFrame"):
        return type(value), value.get_columns()
    if is_a(value, "polars", "Series"):
        return type(value), value.name, str(value.dtype), value.to_list()
    return None


def _scientific(value: Any) -> tuple[Any, ...] | None:
    """A frozen distribution by its arguments, and numba's objects by their definitions."""
    if is_a(value, "scipy.stats.distributions", "rv_frozen"):
        named = getattr(sys.modules["scipy.stats"], str(value.dist.name), None)
        family = named if type(named) is type(value.dist) else value.dist
        return "frozen", family, value.args, sorted(value.kwds.items())
    if is_a(value, "scipy.stats._multivariate", "multi_rv_frozen"):
        ignored = ("seed", "maxpts", "abseps", "releps")
        names = [name for name in inspect.signature(type(value)).parameters if name not in ignored]
        if all(hasattr(value, name) for name in names):
            return type(value), [getattr(value, name) for name in names]
    if is_a(value, "numba.core.serialize", "ReduceMixin"):
        return type(value), _numba_definition(value)
    if is_a(value, "numba.core.types", "Type") or is_a(value, "numba.core.typing", "Signature"):
        return "numba type", str(value)
    if is_a(value, "sklearn.neighbors", "KDTree") or is_a(value, "sklearn.neighbors", "BallTree"):
        # Its integers follow from its arrays, or count the queries that it has answered.
        return type(value), [part for part in value.__getstate__() if not isinstance(part, int)]
    return None


def _numba_definition(function: Any) -> list[tuple[str, Any]]:
    """A function with the signatures that it was given, but not those that calls have added."""
    states = function._reduce_states()
    states.pop("uuid", None)
    if not states.get("frozen", True):
        states.pop("siglist", None)
    if states.get("is_dynamic"):
        states.pop("typesigs", None)
    return sorted(states.items())


def attributes(value: Any, state: Mapping[Any, Any]) -> dict[Any, Any]:
    """An object's attributes, without bookkeeping and caches."""
    is_library = libraries.is_library(type(value).__module__)
    kept = {}
    for key, attribute in state.items():
        name = str(key)
        if name in _BOOKKEEPING or isinstance(getattr(type(value), name, None), cached_property):
            continue
        if is_library and name.startswith("_") and name.endswith("_cache"):
            continue
        kept[key] = attribute
    return kept


def default_attributes(value: Any) -> dict[str, Any]:
    """The attributes of a library's estimator or data class when it is built with its defaults."""
    installed = [
        base for base in type(value).__mro__ if not libraries.is_users_module(base.__module__)
    ]
    kind: Any = next((base for base in installed if hasattr(base, "get_params")), installed[0])
    if dataclasses.is_dataclass(kind):  # Building one would slow down the start of every run.
        return {field.name: _default(field) for field in dataclasses.fields(kind)}
    if not (hasattr(kind, "get_params") or kind.__module__.startswith("sklearn.")):
        return {}
    try:
        required = {
            name: getattr(value, name)
            for name, parameter in inspect.signature(kind).parameters.items()
            if parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD
        }
        built = vars(kind(**required))
    except Exception:  # It cannot be built from its attributes, so all of them count.
        return {}
    return {name: default for name, default in built.items() if name not in required}


def _default(field: Any) -> Any:
    return field.default_factory() if field.default_factory in (dict, list) else field.default


def members(holder: Any) -> list[tuple[str, Any]]:
    """What the user wrote in a class or a module, by name."""
    written = {
        name: member for name, member in vars(holder).items() if _is_written(holder, name, member)
    }
    if isinstance(holder, EnumType):  # Pythons differ in how they keep these.
        written.update(holder.__members__)
        written["__members__"] = list(holder.__members__)
    if "__dataclass_fields__" in vars(holder):
        options = holder.__dataclass_params__
        written["__dataclass_params__"] = options.init, options.eq, options.order, options.frozen
        written["__dataclass_fields__"] = [
            (f.name, f.default, f.default_factory, f.init, f.compare, f.kw_only is True)
            for f in holder.__dataclass_fields__.values()
        ]
    return sorted(written.items())


def _is_written(holder: Any, name: str, member: Any) -> bool:
    """Whether the user wrote this member. Under a special name, only their code counts."""
    if name in _BOOKKEEPING or is_a(member, "sklearn.utils._metadata_requests", "RequestMethod"):
        return False
    mark = "_" if isinstance(holder, EnumType) else "__"
    if not (name.startswith(mark) and name.endswith(mark)):
        return True
    function = inspect.unwrap(member)
    if not isinstance(function, FunctionType):
        is_pythons = isinstance(function, type) or type(function).__module__ == "builtins"
        return not is_pythons and (callable(function) or hasattr(function, "__get__"))
    home = function.__globals__.get("__name__", "")
    by_data_class = function.__code__.co_qualname.startswith("__create_fn__")
    return not (by_data_class or home.startswith("namedtuple_") or home in sys.stdlib_module_names)
