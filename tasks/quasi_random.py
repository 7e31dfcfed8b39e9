"""Sobol and Halton points.

They equal those of `scipy.stats.qmc`, whose import takes longer than a short run's fits.
"""

from functools import lru_cache
from itertools import count, islice
from pathlib import Path

import numpy as np

from .arrays import Array

BITS = 30  # Of each coordinate of a net, so that it fits a signed 32-bit integer.
SOBOL_WIDTH = 256  # The most coordinates of a net. It would gain nothing from further ones.

# Joe and Kuo's direction numbers (2008): `BITS` of them for each of `SOBOL_WIDTH` coordinates.
_DIRECTIONS = Path(__file__).with_name("sobol_directions.npy")


@lru_cache(maxsize=8)
def sobol(points: int, width: int) -> Array:
    """A Sobol net under one fixed scrambling, as whole numbers of `BITS` bits.

    The shape is (width, points).
    """
    rng = np.random.default_rng(0).spawn(1)[0]
    place_values = 2 ** np.arange(BITS)
    shift = rng.integers(2, size=(width, BITS), dtype=np.uint32) @ place_values
    mixers = np.tril(rng.integers(2, size=(width, BITS, BITS), dtype=np.uint32), -1)
    mixers += np.eye(BITS, dtype=np.uint32)

    # Each digit of a direction number has a random choice of the digits above it added to it.
    descending = place_values[::-1]
    digits = np.load(_DIRECTIONS)[:width, :, None] // descending % 2
    directions = (digits @ mixers.swapaxes(1, 2) % 2) @ descending

    # In the order of the Gray code, each doubling of a net is its reflection along one direction.
    net = shift[:, None]
    for direction in directions.T:
        if net.shape[1] >= points:
            break
        net = np.hstack([net, net[:, ::-1] ^ direction[:, None]])
    return np.ascontiguousarray(net[:, :points], dtype=np.int32)


def halton(points: int, width: int) -> Array:
    """The Halton points that follow the origin, with the shape (points, width)."""
    primes = (n for n in count(2) if all(n % divisor for divisor in range(2, n)))
    bases = np.array(list(islice(primes, width)))
    remaining = np.arange(1, points + 1)[:, None]
    place_value = 1 / bases
    positions = np.zeros((points, width))
    while remaining.any():
        remaining, digit = np.divmod(remaining, bases)
        positions += digit * place_value
        place_value /= bases
    return positions
