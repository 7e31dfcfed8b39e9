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
_SOURCE = "the source of "
_SMALL = 200_000  # Bytes of source, up to which an installed package is read as well.


def is_local(module: str) -> bool:
    """Whether a module is plain Python that is edited in place, and so must be shipped."""
    top = module.partition(".")[0]
    if top == "__main__":
        return True
    if top == OWN or not (path := location(top)):
        return top != OWN and top not in sys.stdlib_module_names
    return not _is_installed(path)


def location(module: str) -> Path | None:
    """The file or folder of a module, found without running it."""
    top, *rest = module.split(".")
    loaded = sys.modules.get(top)
    spec = getattr(loaded, "__spec__", None) if loaded else find_spec(top)
    if spec is None or not (spec.has_location or spec.submodule_search_locations):
        return None
    path = Path(next(iter(spec.submodule_search_locations or [str(spec.origin)])), *rest)
    return next((p for p in (path, path.with_suffix(".py")) if p.exists()), None)


@cache
def _is_installed(path: Path) -> bool:
    return (
        path.parent == Path(ast.__file__).parent
        or bool({"site-packages", "dist-packages"} & set(path.parts))
        or any(path.parent.glob("*.dist-info"))
        or path.suffix == ".so"
        or ((path / "__init__.py").exists() and any(path.rglob("*.so")))
    )


def is_library(module: str) -> bool:
    """Whether a module belongs to Python or to a large package: neither the user's nor ours."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names and not is_local(top):
        return True
    return top != OWN and not is_local(top) and not _counts_as_own(top)


def versions(modules: Iterable[str]) -> dict[str, str]:
    """What must be equal wherever these installed modules run: versions, and some source."""
    modules = list(modules)
    read = [module for module in modules if module.startswith(f"{OWN}.")]
    read += filter(_counts_as_own, _packages(modules))
    names = {PYTHON, *requirements(modules), *(_SOURCE + module for module in read)}
    return {name: str(version(name)) for name in sorted(names)}


def own_sources(modules: Iterable[str]) -> dict[str, str | None]:
    """Digests of those installed packages, among these modules', that are the user's own code."""
    return {top: version(_SOURCE + top) for top in _packages(modules) if _counts_as_own(top)}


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


def _counts_as_own(top: str) -> bool:
    """Whether an installed package may change with no version number to tell of it."""
    return _is_small(top) or not _distributions(top)


@cache
def _required_by(name: str) -> list[str]:
    """A distribution's requirements, less those of extras, other platforms and other Pythons."""
    found = _metadata(name)
    needed = []
    for line in found.get_all("Requires-Dist", []) if found else []:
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
    """Look again: packages may have changed since the last run of a long-lived process."""
    invalidate_caches()
    for cached in (version, _metadata, _distributions, _required_by, _is_small):
        cached.cache_clear()


@cache
def _metadata(name: str) -> metadata.PackageMetadata | None:
    return next((found.metadata for found in metadata.distributions(name=name)), None)


@cache
def _distributions(top: str) -> list[str]:
    name = {"sklearn": "scikit-learn"}.get(top, top)  # The full index takes a second to build.
    return [name] if version(name) else list(metadata.packages_distributions().get(top, ()))


def _files(module: str, pattern: str = "*.py") -> Iterable[Path]:
    path = location(module)
    if path and path.is_dir():
        return path.rglob(pattern)
    return [path] if path and path.match(pattern) else []


@cache
def _is_small(top: str) -> bool:
    """A small package is likely a user's own, reinstalled under the same version number."""
    size = 0
    return all((size := size + file.stat().st_size) <= _SMALL for file in _files(top)) and size > 0


def _source_digest(module: str) -> str | None:
    sources = [file.read_bytes() for file in sorted(_files(module))]
    if not module.startswith(f"{OWN}."):
        sources = [syntax.of_module(source).encode() for source in sources]
        if not _distributions(module):  # Built in place, so no version number tells of a change.
            sources += [file.read_bytes() for file in sorted(_files(module, "*.so"))]
    return hashlib.sha256(b"\0".join(sources)).hexdigest()[:12] if sources else None
