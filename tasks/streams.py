"""Random numbers addressed by replicate, and quasi-random points."""

import hashlib
import json
from dataclasses import dataclass
from math import prod

import numpy as np

from .arrays import Array
from .quasi_random import BITS, SOBOL_WIDTH, sobol


@dataclass(frozen=True)
class Stream:
    """The randomness of consecutive replicates. Each gets the same numbers in any block.

    A stream that is `shared` serves several distributions, which may ask for different shapes.
    Each shape then has its own numbers, so that no replicate gets those of another.
    """

    key: str
    first: int
    count: int
    shared: bool = False

    def uniforms(self, purpose: str, *shape: int) -> Array:
        """Uniforms on (0, 1) of shape (count, *shape), independent for each purpose."""
        size = int(prod(shape))
        address = [self.key, purpose, size] if self.shared else [self.key, purpose]
        seed = hashlib.sha256(json.dumps(address).encode()).digest()
        bits = np.random.PCG64(int.from_bytes(seed)).advance(self.first * size)
        uniforms = np.random.Generator(bits).random((self.count, *shape))
        return np.maximum(uniforms, 2.0**-54, out=uniforms)  # Quantiles at 0 are infinite.

    def seeds(self, purpose: str) -> Array:
        """One 32-bit seed for each replicate."""
        return (self.uniforms(purpose) * 2**32).astype(np.int64)

    def net(self, purpose: str, points: int, width: int) -> Array:
        """A Sobol net under a fresh digital shift per replicate, so each point is uniform."""
        if width > SOBOL_WIDTH:  # Further coordinates are plainly random.
            further = self.uniforms(f"{purpose}, further", points, width - SOBOL_WIDTH)
            return np.concatenate([self.net(purpose, points, SOBOL_WIDTH), further], 2)
        shift = (self.uniforms(purpose, width, 1) * 2**BITS).astype(np.int32)
        return np.asarray(((sobol(points, width) ^ shift) + 0.5) / 2**BITS).swapaxes(1, 2)
