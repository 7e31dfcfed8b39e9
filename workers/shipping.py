"""Shipments: an object with the code it needs, for a process that shares no files with us."""

import hashlib
import io
import json
import linecache
import multiprocessing
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from types import ModuleType
from typing import Any

import cloudpickle

from . import configuration, libraries, pickler, randomness, syntax
from .errors import ShippingError
from .fingerprint import Walk


@dataclass(frozen=True, eq=False)
class Shipment:
    """A pickled object, with its digests and what a worker needs in order to run it."""

    code: str  # The digest of the user's own code and state.
    fingerprint: str  # That, and all else that must be equal for results to be reused.
    versions: dict[str, str]  # What a worker must have installed.
    modules: frozenset[str]  # The installed modules that the object refers to.
    has_user_code: bool  # Whether it holds code that is not ours, and so gets its own child.
    source: str = field(repr=False)  # The local code as text, for the record.
    payload: bytes = field(repr=False)
    family: str = ""  # Shipments of one family, such as a method's settings, may share a child.


def isolation_key(shipments: Iterable[Shipment]) -> tuple[str, ...]:
    """Calls share a child process only if this is equal for their shipments."""
    return tuple(one.family or one.fingerprint for one in shipments if one.has_user_code)


@dataclass(frozen=True)
class _Contents:
    """What a payload holds."""

    code: str
    pickled: bytes
    sources: dict[str, tuple[str, bytes]]  # Local modules that are imported at call time.
    files: dict[str, list[str]]  # For tracebacks.
    folders: list[str]  # Where the installed modules are.
    seeded: list[str]  # Libraries whose global generators the code may use.
    configuration: dict[str, Any]


def pack(value: Any, uses: Iterable[str] = ()) -> Shipment:
    """Fingerprint and serialise `value`. `uses` names modules whose versions also count."""
    try:
        walk = Walk(value)
        pickled = pickler.dumps(value)
    except Exception as error:
        raise ShippingError(f"{type(error).__name__}: {error}") from error
    others = {module for module in walk.installed if module.partition(".")[0] != libraries.OWN}
    packages = sorted({module.partition(".")[0] for module in others} - sys.stdlib_module_names)
    versions = libraries.versions([*walk.installed - {libraries.OWN}, *uses])
    identity = json.dumps([walk.code, sorted(walk.reuse_conditions), sys.flags.optimize, versions])
    required = libraries.requirements(packages)
    texts = [*map(syntax.text, walk.functions), *walk.imports.texts()]
    filenames = {code.co_filename for code in walk.functions}
    contents = _Contents(
        code=walk.code,
        pickled=pickled,
        sources=walk.imports.sources,
        files={name: linecache.getlines(name) for name in sorted(filenames)},
        # An extension built in place, or a folder added to `sys.path`, is on no child's path.
        folders=[str(place.parent) for place in map(libraries.location, packages) if place],
        seeded=[library for library in randomness.LIBRARIES if library in required],
        configuration=walk.configuration,
    )
    return Shipment(
        code=walk.code,
        fingerprint=hashlib.sha256(identity.encode()).hexdigest()[:16],
        versions=versions,
        modules=frozenset([*others, *uses]),
        has_user_code=bool(walk.local or packages),
        source="\n".join(dict.fromkeys(text for text in texts if text)),
        payload=pickle.dumps(contents),
    )


def unpack(payload: bytes) -> Any:
    """Return the object in a payload, and set this process up to run it.

    The changes to the process are permanent. `unpacked` undoes them afterwards.
    """
    contents: _Contents = pickle.loads(payload)
    sys.path += [folder for folder in contents.folders if folder not in sys.path]
    _bundle.modules.update(contents.sources)
    if _bundle not in sys.meta_path:
        sys.meta_path.insert(0, _bundle)
    for name, lines in contents.files.items():
        linecache.cache[name] = (0, None, lines, name)
    for library in contents.seeded:
        import_module(library)
    configuration.apply(contents.configuration)

    unpickler = pickle.Unpickler(io.BytesIO(contents.pickled))
    value = unpickler.load()
    generators, definitions = unpickler.load()
    for index, generator in enumerate(generators):
        randomness.adopt(generator, f"{contents.code} {index}")
    for definition in definitions:
        _publish(definition, contents.code)
    if definitions or contents.sources or contents.configuration:
        _inheritance.payloads.append(payload)
        _process_settings()[__name__] = _inheritance
    return value


@contextmanager
def unpacked(*shipments: Shipment) -> Iterator[list[Any]]:
    """The shipments' objects as a child would have them, in a process that goes on afterwards.

    That process gets back its modules, import path, generators and libraries' settings.
    """
    all_contents: list[_Contents] = [pickle.loads(shipment.payload) for shipment in shipments]
    with ExitStack() as stack:
        for items in (sys.path, sys.meta_path, _inheritance.payloads):
            stack.callback(_restore_list, items, list(items))
        for table in (_bundle.modules, pickler.classes, linecache.cache, _process_settings()):
            stack.callback(_restore, table, dict(table))
        pickler.classes.clear()
        bundled = {name for contents in all_contents for name in contents.sources}
        hidden = {name: sys.modules.pop(name) for name in bundled if name in sys.modules}
        stack.callback(sys.modules.update, hidden)
        stack.callback(_forget_modules, bundled, dict(_published))
        stack.enter_context(configuration.defaults())
        stack.enter_context(randomness.preserved())
        stack.enter_context(randomness.adopting_for_a_while())
        yield [unpack(shipment.payload) for shipment in shipments]


def _restore_list(items: Any, saved: list[Any]) -> None:
    items[:] = saved


def _restore(table: dict[Any, Any], saved: dict[Any, Any]) -> None:
    table.clear()
    table.update(saved)


def _forget_modules(bundled: set[str], published: dict[str, ModuleType]) -> None:
    for name in bundled | (_published.keys() - published.keys()):
        sys.modules.pop(name, None)
    _restore(_published, published)


def _publish(definition: Any, code: str) -> None:
    """Let plain pickle find a shipped function or class by name, as process pools need.

    It moves to a module of its shipment's own, since another shipment may hold another copy.
    """
    origin = definition.__module__
    name = f"{origin.replace('.', '_')}_{code[:8]}"
    if name not in _published:
        _published[name] = ModuleType(name)
        sys.modules[name] = _published[name]
        if origin == "__main__":  # joblib sends these with the present values of their globals.
            cloudpickle.register_pickle_by_value(_published[name])
    definition.__module__ = name
    if "." not in definition.__qualname__:
        setattr(_published[name], definition.__qualname__, definition)


def _process_settings() -> dict[str, Any]:
    """What `multiprocessing` and joblib hand to each process that they start."""
    settings: dict[str, Any] = multiprocessing.current_process()._config  # type: ignore[attr-defined]
    return settings


@dataclass
class _Inheritance:
    """Carries our payloads into each process that the user's code spawns.

    `multiprocessing` pickles it with its own settings, and unpickling it unpacks the payloads.
    """

    payloads: list[bytes] = field(default_factory=list)

    def __reduce__(self) -> tuple[Any, ...]:
        return _inherit, (self.payloads, randomness.seed_for_process())


def _inherit(payloads: list[bytes], seed: int) -> _Inheritance:
    for payload in payloads:
        unpack(payload)
    randomness.seed_everything(seed)
    return _inheritance


class _Bundle(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """Imports the modules that travelled as source."""

    def __init__(self) -> None:
        self.modules: dict[str, tuple[str, bytes]] = {}

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return spec_from_loader(fullname, self) if fullname in self.modules else None

    def get_filename(self, fullname: str) -> str:
        return self.modules[fullname][0]

    def get_data(self, path: str) -> bytes:
        return dict(self.modules.values())[path]

    def exec_module(self, module: ModuleType) -> None:
        """Run a module without drawing from the generators of the fit that first imports it."""
        with randomness.importing(module):
            super().exec_module(module)


_bundle = _Bundle()
_inheritance = _Inheritance()
_published: dict[str, ModuleType] = {}
