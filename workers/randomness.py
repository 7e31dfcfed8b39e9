"""Seeding the generators that a user's code may draw from without being handed one."""

import hashlib
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

import numpy as np

# Libraries with a global generator. Each must be imported before it can be seeded.
LIBRARIES = ("numba", "torch")
_GENERATORS = np.random.Generator, np.random.BitGenerator, np.random.RandomState, random.Random


@dataclass
class _Seeding:
    seed: int = 0  # The latest.
    processes: int = 0  # How many have been given a seed since then.
    generators: list[tuple[str, Any]] = field(default_factory=list)  # With their streams' names.


_now = _Seeding()


def seed_everything(seed: int) -> None:
    """Put every shared generator in a state that depends on `seed` alone.

    These are the global generators of `random`, NumPy, numba and torch, and those that came in
    parcels. Each has a stream of its own.
    """
    _now.seed = seed
    _now.processes = 0
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(_derive("torch"))
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed_all(_derive("cuda"))
    if numba := sys.modules.get("numba._helperlib"):  # The public way needs a compilation.
        numba.rnd_seed(numba.rnd_get_np_state_ptr(), _derive("numba numpy") % 2**32)
        numba.rnd_seed(numba.rnd_get_py_state_ptr(), _derive("numba random") % 2**32)
    for stream, generator in _now.generators:
        _seed(generator, _derive(stream))


def is_generator(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return isinstance(value, _GENERATORS) or (torch is not None and type(value) is torch.Generator)


def adopt(generator: Any, stream: str) -> None:
    """Seed this generator now and at each `seed_everything`, from the stream of this name."""
    _now.generators.append((stream, generator))
    _seed(generator, _derive(stream))


def seed_for_process() -> int:
    """A seed for the next process that the user's code starts."""
    _now.processes += 1
    return _derive(f"process {_now.processes}") % 2**32


@contextmanager
def preserved() -> Iterator[None]:
    """Afterwards, put the global generators of `random`, NumPy and torch back as they were."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state(legacy=False))
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
        yield


@contextmanager
def adopting_for_a_while() -> Iterator[None]:
    """Afterwards, forget the generators that were adopted meanwhile."""
    known = len(_now.generators)
    try:
        yield
    finally:
        del _now.generators[known:]


@contextmanager
def importing(module: ModuleType) -> Iterator[None]:
    """Run a module's top level on a fixed stream of its own, and adopt the generators it makes."""
    seed = _number(module.__name__) % 2**32
    with preserved():
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            torch.default_generator.manual_seed(seed + 1)
        yield
    known = [generator for _, generator in _now.generators]
    for name, value in vars(module).items():
        if is_generator(value) and value not in known:
            adopt(value, f"{module.__name__}.{name}")


def _derive(stream: str) -> int:
    return _number(f"{_now.seed} {stream}")


def _number(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def _seed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator = generator.bit_generator
    if isinstance(generator, np.random.BitGenerator):
        # Unlike `state`, this also renews the sequence from which it spawns others.
        generator.__setstate__(type(generator)(seed).__getstate__())  # type: ignore[attr-defined]
    elif isinstance(generator, np.random.RandomState):
        bits = generator._bit_generator
        if isinstance(bits, np.random.MT19937):
            generator.seed(seed % 2**32)
        else:
            generator.set_state(np.random.RandomState(type(bits)(seed)).get_state(legacy=False))
    elif isinstance(generator, random.Random):
        generator.seed(seed)
    else:
        generator.manual_seed(seed)
