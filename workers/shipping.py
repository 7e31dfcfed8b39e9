"""Parcels: an object with the code it needs, for a process that shares no files with us."""

import hashlib
import io
import json
import linecache
import marshal
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from types import CodeType
from typing import Any

import cloudpickle

from . import libraries
from .errors import ShippingError
from .fingerprint import CACHED_FUNCTION, Walk


@dataclass(frozen=True, eq=False)
class Parcel:
    code: str  # The digest of the user's own code and state.
    fingerprint: str  # That, and all else that must be equal for results to be reused.
    versions: dict[str, str]  # What a worker must have installed.
    modules: frozenset[str]  # The installed modules that the object refers to.
    foreign: bool  # Whether it holds code that is not ours, and so gets its own child.
    source: str = field(repr=False)  # The local code as text, for the record.
    payload: bytes = field(repr=False)


def pack(value: Any, uses: Iterable[str] = ()) -> Parcel:
    """Fingerprint and serialise `value`. `uses` names modules whose versions also count."""
    walk, stream = Walk(), io.BytesIO()
    try:
        digest = walk.digest(value)
        _dump(value, walk.local, stream)
    except Exception as error:
        raise ShippingError(f"{type(error).__name__}: {error}") from error
    others = {module for module in walk.installed if module.partition(".")[0] != libraries.OWN}
    versions = libraries.versions([*walk.installed - {libraries.OWN}, *uses])
    # An extension built in place, or a folder added to `sys.path`, is on no child's path.
    places = (libraries.location(module.partition(".")[0]) for module in sorted(others))
    folders = [str(place.parent) for place in places if place]
    return Parcel(
        code=digest.hex()[:16],
        fingerprint=hashlib.sha256(digest + json.dumps(versions).encode()).hexdigest()[:16],
        versions=versions,
        modules=frozenset([*others, *uses]),
        foreign=bool(walk.local or {m.partition(".")[0] for m in others} - sys.stdlib_module_names),
        source="\n".join(dict.fromkeys(walk.definitions)),
        payload=pickle.dumps((walk.imported, walk.files, folders, stream.getvalue())),
    )


def unpack(payload: bytes) -> Any:
    imported, files, folders, pickled = pickle.loads(payload)
    sys.path += [folder for folder in folders if folder not in sys.path]
    sys.meta_path.insert(0, _Bundle(imported))
    for name, lines in files.items():
        linecache.cache[name] = (0, None, lines, name)
    return pickle.loads(pickled)


@contextmanager
def unpacked(*parcels: Parcel) -> Iterator[list[Any]]:
    """The parcels' objects as a child would have them, in a process that goes on afterwards."""
    finders = list(sys.meta_path)
    try:
        yield [unpack(parcel.payload) for parcel in parcels]
    finally:
        sys.meta_path[:] = finders


def _dump(value: Any, local: set[str], stream: io.BytesIO) -> None:
    loaded = (local & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
    for name in loaded:
        cloudpickle.register_pickle_by_value(sys.modules[name])
    try:
        _Pickler(stream).dump(value)
    finally:
        for name in loaded:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Also sends what cloudpickle does not: two decorators of `functools`, and names of files."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, CACHED_FUNCTION) and libraries.is_local(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, cached_property):
            return cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


@dataclass
class _Bundle(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """Imports the modules that travelled as source."""

    modules: dict[str, tuple[str, bytes]]

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return spec_from_loader(fullname, self) if fullname in self.modules else None

    def get_filename(self, fullname: str) -> str:
        return self.modules[fullname][0]

    def get_data(self, path: str) -> bytes:
        return dict(self.modules.values())[path]
