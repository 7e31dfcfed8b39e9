"""Calling a simulator's function, with all its randomness seeded."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, Protocol

import numpy as np

from .output import Output, read_output
from .rng import Rng


class Call(Protocol):
    def __call__(self, rows: int, rng: Rng, law_rng: Rng | None, test: bool) -> Any:
        """The user's function at one point, whichever of these it takes."""


@dataclass(frozen=True)
class Source:
    """A function that draws rows, and what its signature says of it."""

    call: Call
    seed_shared: Callable[[int], None]  # Seeds the generators that it may use without being asked.
    names_test: bool
    names_law_rng: bool
    test_rows: str | None  # "separate" or "split", if the user has said which.

    @property
    def sides(self) -> tuple[bool, ...]:
        """The values of `test` that make a difference."""
        return (False, True) if self.names_test else (False,)

    def start(self, seed: int) -> Rng:
        """Seed the shared generators, and make the one that is handed over."""
        self.seed_shared(seed % 2**32)
        return Rng(np.random.PCG64(seed))

    def draw(self, rows: int, rng: Rng, law_seed: int, test: bool) -> Output:
        law_rng = _law_rng(law_seed) if self.names_law_rng else None
        return read_output(self.call(rows, rng, law_rng, test), rows)

    def uses_law_rng(self, rows: int) -> bool:
        """Whether any of a few calls draws from `law_rng`, or spawns a generator from it."""
        if not self.names_law_rng:
            return False
        for seed, test in product(range(8), self.sides):
            law_rng = _law_rng(seed)
            bits: Any = law_rng.bit_generator
            before = bits.state
            self.call(rows, self.start(seed), law_rng, test)
            if bits.state != before or bits.seed_seq.n_children_spawned:
                return True
        return False

    def once(self, rows: int, seed: int, test: bool) -> Output:
        """One call that depends on the seed alone."""
        return self.draw(rows, self.start(seed), seed, test)


def _law_rng(seed: int) -> Rng:
    return Rng(np.random.PCG64([seed, 2]))
