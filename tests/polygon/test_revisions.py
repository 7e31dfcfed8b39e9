"""What is built in keeps its seeded output for as long as it keeps its revision.

If one of these fails because a law or a rule has changed on purpose, raise its `revision`, and add
the line that the failure shows to revisions.json. Never change a line that is there.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from polygon.measures.law import law_summary
from polygon.registry import METHODS, UNITS
from polygon.tasks.samples import Samples
from polygon.tasks.space import grid

RECORDED = json.loads(Path(__file__).with_name("revisions.json").read_text())


def unit_output(unit):
    points = grid(unit.space)
    numbers = [unit.n, unit.loss_scale, len(points)]
    for point in (points[0], points[len(points) // 3], points[-1]):
        draw = unit.draw(unit.distribution(point), point, 0, range(1))
        numbers.append(sum(law_summary(draw, None).values()))
    return numbers


def method_output(method):
    """Weighted means of its predictions, on data that owes nothing to Polygon's own streams."""
    state = np.random.RandomState(0)
    X, new = state.uniform(size=(2, 3, 60, 3))
    y = np.sin(4 * X[..., 0]) + X[..., 1] * X[..., 2] + state.normal(0, 0.2, (3, 60))
    classes = 2 if method.kind == "classification" else 0
    labels = (y > 0.7).astype(np.intp) if classes else y
    samples = Samples(X, labels, classes, 0, False, np.arange(3), np.arange(3))
    return (method.fit(samples).predict(new) @ state.uniform(size=60) / 60).tolist()


@pytest.mark.parametrize("name", sorted(UNITS.all() | UNITS.unlisted))
def test_a_unit_keeps_its_law(name):
    unit = UNITS.pick(name).registered
    key = f"unit {name} r{unit.revision}"
    output = unit_output(unit)
    assert output == pytest.approx(RECORDED.get(key), rel=1e-9), json.dumps({key: output})


@pytest.mark.parametrize("name", sorted(METHODS.all()))
def test_a_method_keeps_its_rules(name):
    method = METHODS.all()[name]
    key = f"method {name} r{method.revision}"
    output = method_output(method)
    # Fifty steps of L-BFGS amplify the last bits of BLAS.
    tolerance = 0.03 if name.startswith("mlp") else 1e-6
    assert output == pytest.approx(RECORDED.get(key), rel=tolerance), json.dumps({key: output})
