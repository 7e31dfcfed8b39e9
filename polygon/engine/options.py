"""The options that every command which computes has in common."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .. import defaults
from ..errors import InputError
from ..records import Json
from ..tasks.space import Integer, Real, checked

MAX_FITS = 100_000_000  # For one score.
SEED = Integer(-(2**53), 2**53)
_WORKERS_PER_CORE = 4
_WORKERS_ON_ANY_MACHINE = 32  # For methods that mostly wait.
_BYTES = Real(1e6, 1e18)
_RANGES = {
    "precision": Real(1e-5, 1),
    "replicates": Integer(2, MAX_FITS),
    "seed": SEED,
    "budget": Integer(2, MAX_FITS),
    "workers": Integer(1, 1_000_000),
    "timeout": Real(0.001, 1e9),
}
_EXCLUSIVE = (("precision", "replicates"), ("workers", "scheduler", "client"))


@dataclass(frozen=True, kw_only=True)
class Options:
    """docs/running.md explains each. None means that the user left it out."""

    precision: float | None = None
    replicates: int | None = None
    seed: int = defaults.SEED
    budget: int | None = None
    store: str | os.PathLike[str] = defaults.STORE
    workers: int | None = None
    scheduler: str | None = None
    client: Any = None
    timeout: float = defaults.TIMEOUT
    memory: int | str = defaults.MEMORY
    force: bool = False
    progress: bool = True

    def __post_init__(self) -> None:
        for name, domain in _RANGES.items():
            value = getattr(self, name)
            if value is not getattr(Options, name):  # The class holds the default.
                object.__setattr__(self, name, checked(name, domain, value))
        for names in _EXCLUSIVE:
            given = [name for name in names if getattr(self, name) is not None]
            if len(given) > 1:
                raise InputError(f"give either {given[0]} or {given[1]}, not both")
        if self.workers:
            _check_embedded_size(self.workers)
        object.__setattr__(self, "memory", _bytes(self.memory))

    @property
    def threads(self) -> int:
        """The size of the embedded cluster."""
        return self.workers or _cores()

    @property
    def search_precision(self) -> float | None:
        """The precision to search to; None if a fixed number of replicates was asked for."""
        if self.replicates:
            return None
        return self.precision or defaults.PRECISION

    def recorded(self) -> Json:
        """Those that bear on results. Addresses stay out of the store, as they may hold secrets."""
        names = "precision", "replicates", "seed", "budget", "timeout", "memory", "force"
        recorded = {name: getattr(self, name) for name in names}
        if not self.replicates:
            recorded["budget"] = self.budget or defaults.BUDGET
        return recorded


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _check_embedded_size(workers: int) -> None:
    """Each is a process. Too many exhaust the memory, and slow fits until they time out."""
    cores = _cores()
    most = max(_WORKERS_PER_CORE * cores, _WORKERS_ON_ANY_MACHINE)
    if workers > most:
        raise InputError(
            f"workers must be at most {most} on this machine, whose cores number {cores}, not "
            f"{workers:,}; for more, start a Dask cluster and give its scheduler"
        )


def _bytes(size: int | str) -> int:
    if size == defaults.MEMORY:  # Importing Dask can wait until the children have been started.
        return defaults.MEMORY_BYTES
    number: Any = size
    if isinstance(size, str):
        from dask.utils import parse_bytes

        with suppress(ValueError):
            number = parse_bytes(size)
    if _BYTES.accept(number) is None:
        raise InputError(f"memory must be a size of at least 1MB, such as 2GB, not {size!r}")
    return int(number)
