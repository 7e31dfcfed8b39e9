"""A method that handles two classes only is kept from the units with more."""

import numpy as np
import pytest
from drawing import measure
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline

import polygon
from polygon.registry import UNITS
from polygon.studies.selection import pairs
from polygon.tasks.distribution import Classification
from polygon.tasks.space import grid


@pytest.fixture(params=["option", "tag", "tag in a pipeline"])
def two(request):
    tagged = FixedThresholdClassifier(LogisticRegression())
    if request.param == "option":
        polygon.register("two", kind="classification", binary=True)(lambda X, y: tagged.fit(X, y))
    else:
        polygon.register("two", tagged if request.param == "tag" else make_pipeline(tagged))


class Three(Classification):
    dim = 1

    def __init__(self):
        self.classes = 3

    def posterior(self, X):
        return np.full((len(X), 3), 1 / 3)


def test_every_built_in_unit_knows_its_classes():
    for spec in [*UNITS.all(), "spheres:classes=4", "random-tree:classes=3"]:
        unit = UNITS.pick(spec).value
        assert unit.known_classes == unit.distribution(grid(unit.space)[0]).classes, spec


def test_all_units_means_those_with_two_classes(two):
    @polygon.unit("faulty", kind="classification", dim=1, classes=3)
    def faulty(X):
        raise AssertionError("choosing pairs must not run a unit's code")

    polygon.unit("declared", kind="classification", classes=3)(Three)
    every = {unit.label for unit, _ in pairs(None, "logistic")}
    suitable = {unit.label for unit, _ in pairs(None, "two")}
    assert every - suitable == {"waveform", "faulty", "declared"}


@pytest.mark.parametrize("unit", ["waveform", "spheres:classes=3"])
def test_naming_a_unit_with_more_is_refused(two, unit):
    with pytest.raises(polygon.InputError, match=r"two handles two classes only, but unit .* 3"):
        polygon.run(unit, "two")


def test_a_unit_that_does_not_declare_its_classes_fails_plainly(two):
    polygon.unit("three", kind="classification")(Three)
    with pytest.raises(ValueError, match="handles two classes only, but the unit has 3"):
        measure("three", "two", 1)


def test_the_option_is_for_classification():
    with pytest.raises(polygon.InputError, match="is for classification"):
        polygon.register("mine", lambda X, y: None, kind="regression", binary=True)
