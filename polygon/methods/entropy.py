"""Seeding a method whose seed parameter is None, without changing its distribution.

No number is put in the parameter's place. Members of an ensemble that are cloned from one
estimator, or handed their owner's seed, would share that number, where None keeps them
independent. None is left to mean what the method's own code takes it to mean:

- The global generator, as in scikit-learn. That is seeded before each fit.
- A fixed seed, as in LightGBM, XGBoost and CatBoost. That needs nothing.
- Fresh entropy, as in `default_rng(None)`. Here each such request gets a seed of its own.
"""

import hashlib
import random
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np

SEED_NAMES = ("seed", "random_seed", "random_state")


def is_seed_name(name: object) -> bool:
    return isinstance(name, str) and (name in (*SEED_NAMES, "rng") or name.endswith("_seed"))


class Entropy:
    """Stands in for the operating system's, and depends on the replicate's seed alone."""

    def __init__(self) -> None:
        self._seed = 0
        self._requests: Counter[str] = Counter()

    def restart(self, seed: int) -> None:
        self._seed = seed
        self._requests.clear()

    def bits(self, count: int) -> int:
        # Each function's requests are counted apart. A library that asks only while it is being
        # imported would otherwise make the first fit of a process differ from a later one.
        caller = _caller(sys._getframe(1))
        self._requests[caller] += 1
        address = f"{self._seed} {caller} {self._requests[caller]}"
        digest = hashlib.shake_256(address.encode()).digest(count // 8 + 1)
        return int.from_bytes(digest) % (1 << count)

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Answer the requests of NumPy's generators and of Python's."""
        seed_python = random.Random.seed

        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            seed_python(generator, self.bits(128) if a is None else a, version)

        def seed_global(a: Any = None, version: int = 2) -> None:
            seed(vars(random)["_inst"], a, version)

        with (
            _replaced(np.random.bit_generator, "randbits", self.bits),
            _replaced(random.Random, "seed", seed),
            _replaced(random, "seed", seed_global),
        ):
            yield


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def _caller(frame: FrameType) -> str:
    while frame.f_back and frame.f_globals.get("__name__") in (__name__, "random"):
        frame = frame.f_back
    return frame.f_code.co_qualname
