"""Sobol and Halton points, against SciPy's."""

import numpy as np
import pytest
from scipy.stats import qmc

from polygon.tasks.quasi_random import BITS, SOBOL_WIDTH, halton, sobol


@pytest.mark.filterwarnings("ignore:The balance properties")
@pytest.mark.parametrize("width", [1, 2, 11, SOBOL_WIDTH])
@pytest.mark.parametrize("points", [1, 2, 100, 8192])
def test_a_net_is_scipys(points, width):
    expected = qmc.Sobol(width, bits=BITS, rng=0).random(points)
    assert np.array_equal(sobol(points, width).T / 2**BITS, expected)


@pytest.mark.parametrize("width", [2, 3, 6, 40])
def test_halton_points_are_scipys(width):
    expected = qmc.Halton(width, scramble=False).fast_forward(1).random(12 * width)
    assert np.array_equal(halton(12 * width, width), expected)
