"""What counts of an object whose pickled form also holds caches, addresses or a library's habits.

Everything else counts by the parts that are pickled. These functions say what the user chose,
so that neither using an object nor upgrading its library gives it a new version.
"""

import dataclasses
import inspect
import logging
import sys
import typing
from collections.abc import Mapping
from enum import Enum
from functools import cached_property, partial
from pathlib import PurePath
from types import (
    BuiltinMethodType,
    FunctionType,
    GenericAlias,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    UnionType,
    WrapperDescriptorType,
)
from typing import Any

import numpy as np

from . import libraries
from .randomness import is_generator
from .reducers import is_a

# What Python and libraries record about an object, as against what the user wrote in it.
_BOOKKEEPING = {
    *("__annotate__", "__annotate_func__", "__annotations__", "__doc__"),
    *("__module__", "__name__", "__orig_class__", "__qualname__", "__type_params__"),
    *("__weakref__", "_abc_impl", "_is_protocol", "_is_runtime_protocol"),
    *("_sklearn_auto_wrap_output_keys", "_sklearn_version"),
}
_BUILT_IN_METHODS = BuiltinMethodType, MethodDescriptorType, WrapperDescriptorType


def describe(value: Any) -> tuple[Any, ...] | None:
    """The parts of `value` that count, or None if it needs no special treatment."""
    for describer in (_standard, _array, _table, _distribution, _compiled):
        if parts := describer(value):
            return parts
    return None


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
    if isinstance(value, partial):  # Its pickle tells whether anyone has looked at its attributes.
        return type(value), value.func, value.args, value.keywords, attributes(value, vars(value))
    if isinstance(value, MemberDescriptorType):
        return "slot", value.__name__
    if isinstance(value, GenericAlias | UnionType) or type(value).__module__ == typing.__name__:
        origin = typing.get_origin(value)
        return "type hint", None if origin in (typing.Union, UnionType) else origin, _hinted(value)
    if isinstance(value, MethodType) and isinstance(value.__func__, FunctionType):
        return "method", value.__self__, value.__func__
    if isinstance(value, MethodType):  # Compiled, and a built-in method in some builds.
        return "method", value.__self__, value.__name__
    if isinstance(value, BuiltinMethodType) and is_generator(value.__self__):
        return "method", value.__self__, value.__name__
    return None


def _hinted(hint: Any) -> tuple[Any, ...]:
    """A hint's arguments. Those of a library's alias, such as `NDArray`, vary with its version."""
    origin = typing.get_origin(hint)
    is_foreign = str(getattr(origin, "__module__", "")).startswith("numpy")
    return () if is_foreign else typing.get_args(hint)


def _array(value: Any) -> tuple[Any, ...] | None:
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
    if is_a(value, "sklearn.neighbors", "KDTree") or is_a(value, "sklearn.neighbors", "BallTree"):
        # Its whole numbers follow from its arrays, or count the queries that it has answered.
        return type(value), [part for part in value.__getstate__() if not isinstance(part, int)]
    return None


def _table(value: Any) -> tuple[Any, ...] | None:
    if is_a(value, "pandas", "DataFrame"):
        columns = [column.array for _, column in value.items()]
        return type(value), value.columns, value.index, columns, value.attrs
    if is_a(value, "pandas", "Series"):
        return type(value), value.name, value.index, value.array
    if is_a(value, "pandas", "Index"):
        return "index", list(value.names), value.to_flat_index().array
    if is_a(value, "pandas", "Categorical"):
        return "categories", value.categories, value.ordered, value.codes
    if is_a(value, "pandas.api.extensions", "ExtensionArray"):
        if value.dtype.kind in "biufc":
            return "numbers", str(value.dtype), value.to_numpy()
        # How text and times are stored depends on the version of pandas.
        if value.dtype.kind in "mM":
            return "times", [str(time) for time in value]
        return "items", value.to_numpy(dtype=object, na_value=None).tolist()
    if is_a(value, "polars", "DataFrame"):
        return type(value), value.get_columns()
    if is_a(value, "polars", "Series"):
        return type(value), value.name, str(value.dtype), value.to_list()
    return None


def _distribution(value: Any) -> tuple[Any, ...] | None:
    """A frozen SciPy distribution, by its name and arguments."""
    if is_a(value, "scipy.stats.distributions", "rv_frozen"):
        named = getattr(sys.modules["scipy.stats"], str(value.dist.name), None)
        family = named if type(named) is type(value.dist) else value.dist
        return "frozen", family, value.args, sorted(value.kwds.items())
    if is_a(value, "scipy.stats._multivariate", "multi_rv_frozen"):
        ignored = ("seed", "maxpts", "abseps", "releps")
        names = [name for name in inspect.signature(type(value)).parameters if name not in ignored]
        if all(hasattr(value, name) for name in names):
            return type(value), [getattr(value, name) for name in names]
    return None


def _compiled(value: Any) -> tuple[Any, ...] | None:
    """A numba function, with the signatures that it was given but not those that it has met."""
    if is_a(value, "numba.core.types", "Type") or is_a(value, "numba.core.typing", "Signature"):
        return "numba type", str(value)
    if not is_a(value, "numba.core.serialize", "ReduceMixin"):
        return None
    states = value._reduce_states()
    states.pop("uuid", None)
    if not states.get("frozen", True):
        states.pop("siglist", None)
    if states.get("is_dynamic"):
        states.pop("typesigs", None)
    return type(value), sorted(states.items())


def attributes(value: Any, state: Mapping[Any, Any]) -> dict[Any, Any]:
    """An object's attributes, without those that it has only worked out and kept."""
    is_library = libraries.is_library(type(value).__module__)
    kept = {}
    for name, attribute in state.items():
        if isinstance(name, str):
            if name in _BOOKKEEPING:
                continue
            if isinstance(getattr(type(value), name, None), cached_property):
                continue
            if is_library and name.startswith("_") and name.endswith("_cache"):
                continue
        kept[name] = attribute
    return kept


def default_attributes(value: Any) -> dict[str, Any]:
    """The attributes that a library's estimator or data class has unless the user sets them."""
    installed = [base for base in type(value).__mro__ if not libraries.is_local(base.__module__)]
    kind: Any = next((base for base in installed if hasattr(base, "get_params")), installed[0])
    if dataclasses.is_dataclass(kind):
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
        name: member
        for name, member in vars(holder).items()
        if name not in (*_BOOKKEEPING, "__dict__") and not _is_generated(holder, name, member)
    }
    if isinstance(holder, type) and issubclass(holder, Enum):
        written = {name: m for name, m in written.items() if name not in holder.__members__}
        written["__members__"] = [(name, m.value) for name, m in holder.__members__.items()]
    if "__dataclass_fields__" in vars(holder):
        options = holder.__dataclass_params__
        written["__dataclass_params__"] = options.init, options.eq, options.order, options.frozen
        written["__dataclass_fields__"] = [
            (f.name, f.default, f.default_factory, f.init, f.compare, f.kw_only is True)
            for f in holder.__dataclass_fields__.values()
        ]
    return sorted(written.items())


def _is_generated(holder: Any, name: str, member: Any) -> bool:
    """Whether Python or scikit-learn added this member, as each version does in its own way."""
    if is_a(member, "sklearn.utils._metadata_requests", "RequestMethod"):
        return True
    is_special = name.startswith("__") and name.endswith("__")
    if isinstance(holder, type) and issubclass(holder, Enum):
        is_special = name.startswith("_") and name.endswith("_")
    if isinstance(holder, type) and issubclass(holder, tuple):
        is_special = is_special or name in ("_asdict", "_make", "_replace")
    if not is_special:
        return False
    member = inspect.unwrap(member)
    if isinstance(member, FunctionType):
        home = member.__globals__.get("__name__", "")
        by_data_class = member.__code__.co_qualname.startswith("__create_fn__")
        return by_data_class or home.startswith("namedtuple_") or home in sys.stdlib_module_names
    if isinstance(member, (type, *_BUILT_IN_METHODS)):
        return True
    return not (callable(member) or hasattr(member, "__get__"))
