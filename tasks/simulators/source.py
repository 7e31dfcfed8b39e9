"""Calling a simulator's function, with all its randomness seeded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .output import Output, read_output
from .rng import Rng


class Call(Protocol):
    def __call__(self, rows: int, rng: Rng, law_seed: int, test: bool) -> Any:
        """The user's function at one point, whichever of these it takes."""


@dataclass(frozen=True)
class Source:
    """A function that draws rows, and what its signature says of it."""

    call: Call
    seed_shared: Callable[[int], None]  # Seeds the generators that it may use without being asked.
    names_test: bool
    names_law_rng: bool

    @property
    def sides(self) -> tuple[bool, ...]:
        """The values of `test` that make a difference."""
        return (False, True) if self.names_test else (False,)

    def start(self, seed: int) -> Rng:
        """Seed the shared generators, and make the one that is handed over."""
        self.seed_shared(seed % 2**32)
        return Rng(np.random.PCG64(seed))

    def draw(self, rows: int, rng: Rng, law_seed: int, test: bool) -> Output:
        return read_output(self.call(rows, rng, law_seed, test), rows)

    def once(self, rows: int, seed: int, test: bool) -> Output:
        """One call that depends on the seed alone."""
        return self.draw(rows, self.start(seed), seed, test)
