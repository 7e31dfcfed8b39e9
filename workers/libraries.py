"""Which modules are the user's own, and the versions of those that are installed."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import invalidate_caches, metadata
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from . import syntax

OWN = __name__.partition(".")[0]
PYTHON = "Python"
_SOURCE = "the source of "  # In `versions`, this precedes a module whose source is compared.
_SMALL = 200_000  # Bytes of source, up to which an installed package is read as well.


def is_users_module(module: str) -> bool:
    """Whether a module is plain Python that is edited in place, and so must be shipped."""
    top = module.partition(".")[0]
    if top == "__main__":
        return True
    if top == OWN:
        return False
    path = location(top)
    if path is None:  # It is built into Python, or was made at run time.
        return top not in sys.stdlib_module_names
    return not _is_installed(path)


def location(module: str) -> Path | None:
    """The file or folder of a module, found without running it."""
    top, *rest = module.split(".")
    loaded = sys.modules.get(top)
    spec = getattr(loaded, "__spec__", None) if loaded else find_spec(top)
    if spec is None or not (spec.has_location or spec.submodule_search_locations):
        return None
    roots = list(spec.submodule_search_locations or [str(spec.origin)])
    path = Path(roots[0], *rest)
    for candidate in (path, path.with_suffix(".py")):
        if candidate.exists():
            return candidate
    return None


@cache
def _is_installed(path: Path) -> bool:
    """Whether the top-level module at this path is installed, or holds compiled code."""
    if path.parent == Path(ast.__file__).parent:  # The standard library.
        return True
    if "site-packages" in path.parts or "dist-packages" in path.parts:
        return True
    if any(path.parent.glob("*.dist-info")):  # As after `pip install --target`.
        return True
    if (path / "__init__.py").exists():
        return any(path.rglob("*.so"))
    return path.suffix == ".so"


def is_library(module: str) -> bool:
    """Whether a module belongs to Python or to a large package: neither the user's nor ours."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names and not is_users_module(top):
        return True
    return top != OWN and not is_users_module(top) and not _counts_as_own(top)


def versions(modules: Iterable[str]) -> dict[str, str]:
    """What must be equal on every machine that runs these installed modules.

    That is the version of Python and of each required distribution, and a digest of the source
    of Polygon's modules and of packages that count as the user's own.
    """
    modules = list(modules)
    polygons = [module for module in modules if module.startswith(f"{OWN}.")]
    sources = [_SOURCE + module for module in [*polygons, *_own_packages(modules)]]
    names = {PYTHON, *requirements(modules), *sources}
    return {name: str(version(name)) for name in sorted(names)}


def own_sources(modules: Iterable[str]) -> dict[str, str | None]:
    """A digest of each installed package of these modules that counts as the user's own code."""
    return {top: version(_SOURCE + top) for top in _own_packages(modules)}


def requirements(modules: Iterable[str]) -> set[str]:
    """The distributions that provide these modules, and all that those require here."""
    pending = [name for top in _packages(modules) for name in _distributions(top)]
    names: set[str] = set()
    while pending:
        name = canonicalize_name(pending.pop())
        if name not in names and _metadata(name):
            names.add(name)
            pending += _required_by(name)
    return names


def _packages(modules: Iterable[str]) -> list[str]:
    """The top-level packages of these modules, other than Python's and ours."""
    tops = {module.partition(".")[0] for module in modules} - {OWN} - sys.stdlib_module_names
    return sorted(top for top in tops if location(top))


def _own_packages(modules: Iterable[str]) -> list[str]:
    return [top for top in _packages(modules) if _counts_as_own(top)]


def _counts_as_own(top: str) -> bool:
    """Whether an installed package may change with no version number to tell of it."""
    return _is_small(top) or not _distributions(top)


@cache
def _required_by(name: str) -> list[str]:
    """A distribution's requirements, less those of extras, other platforms and other Pythons."""
    found = _metadata(name)
    if found is None:
        return []
    needed = []
    for line in found.get_all("Requires-Dist", []):
        if re.search(r";.*\bextra\b", line):  # Most lines are such, and parsing them is slow.
            continue
        with suppress(InvalidRequirement):  # Old packages have malformed ones.
            requirement = Requirement(line)
            if requirement.marker is None or requirement.marker.evaluate():
                needed.append(requirement.name)
    return needed


@cache
def version(name: str) -> str | None:
    """This process's value for one of the keys of `versions`; None if it is not installed."""
    if name == PYTHON:
        return "{}.{}".format(*sys.version_info)
    if name.startswith(_SOURCE):
        return _source_digest(name.removeprefix(_SOURCE))
    found = _metadata(name)
    return found["Version"] if found else None


def refresh() -> None:
    """Forget what is known of packages, which may change between the runs of one process."""
    invalidate_caches()
    for cached in (version, _metadata, _distributions, _required_by, _is_small):
        cached.cache_clear()


@cache
def _metadata(name: str) -> metadata.PackageMetadata | None:
    found = next(iter(metadata.distributions(name=name)), None)
    return found.metadata if found else None


@cache
def _distributions(top: str) -> list[str]:
    """The names of the distributions that provide a top-level package."""
    likely_name = "scikit-learn" if top == "sklearn" else top
    if version(likely_name):
        return [likely_name]
    return list(metadata.packages_distributions().get(top, ()))  # This takes about a second.


def _files(module: str, pattern: str = "*.py") -> Iterable[Path]:
    path = location(module)
    if path and path.is_dir():
        return path.rglob(pattern)
    return [path] if path and path.match(pattern) else []


@cache
def _is_small(top: str) -> bool:
    """Whether a package has little source. It may be the user's, reinstalled under one number."""
    size = 0
    for file in _files(top):
        size += file.stat().st_size
        if size > _SMALL:
            return False
    return size > 0


def _source_digest(module: str) -> str | None:
    """A digest of a module's files: Polygon's by their bytes, and others by their syntax."""
    sources = [file.read_bytes() for file in sorted(_files(module))]
    if not module.startswith(f"{OWN}."):
        sources = [syntax.of_module(source).encode() for source in sources]
        if not _distributions(module):  # Built in place, so no version number tells of a change.
            sources += [file.read_bytes() for file in sorted(_files(module, "*.so"))]
    if not sources:
        return None
    return hashlib.sha256(b"\0".join(sources)).hexdigest()[:12]
