"""The chance that a quadratic form is positive, against distributions that are known."""

import numpy as np
import pytest
from drawing import agree, draw, method
from scipy import stats

from polygon.tasks import Regression
from polygon.tasks.quadratic_forms import QuadraticForm, chance_positive
from polygon.tasks.risk import exact_risk
from polygon.tasks.streams import Stream
from polygon.tasks.symmetry import Symmetry

LEVELS = np.array([1e-9, 1e-3, 0.05, 0.3, 0.5, 0.7, 0.95, 0.999, 1 - 1e-9])


def chances(square, linear, constants):
    square, linear = np.broadcast_arrays(square, linear, constants[:, None])[:2]
    return chance_positive(QuadraticForm(square, linear, constants))


@pytest.mark.parametrize(("dim", "error"), [(2, 2e-4), (4, 2e-5), (10, 1e-6), (100, 1e-6)])
@pytest.mark.parametrize("shift", [0.0, 0.5, 10.0])
@pytest.mark.parametrize("scale", [1e-8, -1.0, 1e8])
def test_a_ball_has_the_mass_of_a_non_central_chi_square(dim, error, shift, scale):
    radii = stats.ncx2.isf(LEVELS, dim, dim * shift**2)
    found = chances(np.full(dim, scale), 2 * shift * scale, scale * (dim * shift**2 - radii))
    assert found == pytest.approx(LEVELS if scale > 0 else 1 - LEVELS, abs=error)


def test_a_cone_has_the_mass_of_an_f_ratio():
    for level in LEVELS:
        ratio = stats.f.isf(level, 2, 5)
        square = np.array([1 / 2] * 2 + [-ratio / 5] * 5)
        assert chances(square, 0.0, np.zeros(1)) == pytest.approx(level, abs=2e-5)


def test_a_flat_form_is_normal_and_a_constant_one_is_certain():
    found = chances(np.zeros(4), 0.5, stats.norm.ppf(LEVELS))
    assert found == pytest.approx(LEVELS, abs=1e-7)
    assert chances(np.zeros(4), 0.0, np.array([-1.0, 0.0, 2.0])).tolist() == [0, 0, 1]
    assert chances(np.ones(4), 1.0, np.array([-1e30, 1e30])).tolist() == [0, 1]


def test_a_quadratic_function_keeps_its_values_when_the_symmetry_is_undone():
    class OnCube(Regression):
        dim = 4

        def mean(self, X):
            return X[:, 0]

    def values(X, matrix, weights, bias):
        return ((X @ matrix + weights[:, None]) * X).sum(2) + bias[:, None]

    rng = np.random.default_rng(0)
    symmetry = Symmetry.draw(OnCube(), Stream("any", 0, 20), literal=False)
    half = rng.normal(size=(20, 4, 4))
    shown = half + half.swapaxes(1, 2), rng.normal(size=(20, 4)), rng.normal(size=20)
    X = rng.random((20, 7, 4))
    own = values(X, *symmetry.undo_quadratic(*shown))
    assert own == pytest.approx(values(symmetry.show_inputs(X), *shown))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "spec",
    [
        "gaussians:separation=1,difference=1,n=22",
        "gaussians:separation=1,difference=1,n=2",  # Half of the samples lack a class.
        "imbalance:minority=0.03",
    ],
)
def test_the_quadratic_rule_on_few_rows_of_a_class_against_labelled_rows(spec):
    block = draw(spec, 100)
    rule = method("quadratic").fit(block.samples)
    X, y = block.distribution.draw(Stream("fresh", 0, 100), 4000)
    predicted = rule.predict(block.symmetry.show_inputs(X))
    tested = (predicted != block.symmetry.show_labels(y, X)).mean(1)
    assert agree(tested - exact_risk(block, rule), 0)
    assert np.abs(tested - exact_risk(block, rule)).max() < 0.04
