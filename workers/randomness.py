"""Seeding the generators that a user's code may draw from without being handed one.

Loading a file needs this module, so it imports NumPy only within functions.
"""

import hashlib
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from types import ModuleType
from typing import Any

from .import_hooks import when_imported

# Libraries with a global generator. Each must be imported before it can be seeded.
LIBRARIES = ("numba", "torch")
_WITH_GLOBAL_STATE = ("random", "numpy.random", "torch")


@dataclass
class _Seeding:
    seed: int = 0  # The latest.
    processes: int = 0  # How many have been given a seed since then.
    generators: list[tuple[str, Any]] = field(default_factory=list)  # With their streams' names.


_now = _Seeding()


def seed_everything(seed: int) -> None:
    """Put every shared generator in a state that depends on `seed` alone.

    These are the global generators of `random`, NumPy, numba and torch, and those that came in
    shipments. Each has a stream of its own.
    """
    import numpy as np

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
    """Whether `value` is a random generator of Python, NumPy or torch."""
    if isinstance(value, random.Random):
        return True
    numpy = sys.modules.get("numpy.random")
    if numpy and isinstance(value, (numpy.Generator, numpy.BitGenerator, numpy.RandomState)):
        return True
    torch = sys.modules.get("torch")
    return torch is not None and type(value) is torch.Generator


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
    with ExitStack() as stack, when_imported(_WITH_GLOBAL_STATE, partial(_restore_later, stack)):
        yield


@contextmanager
def seeded_loading(name: str = "") -> Iterator[None]:
    """Start the global generators from a fixed state while a file runs, and then restore them.

    So what the file draws at its top level is the same in every process. The state depends on
    `name`, or else a method's file would draw the very numbers that a unit's file drew.
    """
    seed = _number(name) % 2**32
    with preserved(), when_imported(_WITH_GLOBAL_STATE, partial(_seed_global_state, seed)):
        yield


def _restore_later(stack: ExitStack, module: ModuleType) -> None:
    if module.__name__ == "torch":
        stack.callback(module.set_rng_state, module.get_rng_state())
    elif module.__name__ == "numpy.random":
        stack.callback(module.set_state, module.get_state(legacy=False))
    else:
        stack.callback(module.setstate, module.getstate())


def _seed_global_state(seed: int, module: ModuleType) -> None:
    if module.__name__ == "torch":
        module.default_generator.manual_seed(seed + 1)  # With `seed` it would repeat NumPy's bits.
    else:
        module.seed(seed)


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
    with seeded_loading(module.__name__):
        yield
    known = [generator for _, generator in _now.generators]
    for name, value in vars(module).items():
        if is_generator(value) and value not in known:
            adopt(value, f"{module.__name__}.{name}")


def _derive(stream: str) -> int:
    """The seed of a named stream, given the latest `seed_everything`."""
    return _number(f"{_now.seed} {stream}")


def _number(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def _seed(generator: Any, seed: int) -> None:
    import numpy as np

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
