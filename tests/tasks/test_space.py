import subprocess
import sys

import pytest

from polygon.registry import UNITS
from polygon.tasks import Choice, Integer, Real
from polygon.tasks.errors import UnitError
from polygon.tasks.space import check_space, checked, domain, grid


def test_one_parameter_has_21_points_with_the_values_that_people_type():
    assert [p["g"] for p in grid({"g": Real(0, 0.5)})] == [k / 40 for k in range(21)]


def test_whole_numbers_and_choices():
    points = grid({"k": Integer(2, 4), "shape": Choice(("a", "b"))})
    assert sorted(tuple(p.values()) for p in points) == [(k, s) for k in (2, 3, 4) for s in "ab"]


@pytest.mark.parametrize("axes", range(2, 7))
def test_a_design_holds_the_corners_and_fills_each_axis(axes):
    points = grid({f"x{i}": Real(0, 1) for i in range(axes)})
    assert sum(set(p.values()) <= {0, 1} for p in points) == 2**axes
    assert all(len({int(p[name] * 4.99) for p in points}) == 5 for name in points[0])


def test_how_users_describe_a_range():
    described = [(0, 1), range(2, 6), ["a", "b"], [1, 2]]
    expected = [Real(0, 1), Integer(2, 5), Choice(("a", "b")), Choice((1, 2))]
    assert list(map(domain, described)) == expected


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: domain((1, 0)), "low <= high"),
        (lambda: domain(0.5), "no range"),
        (lambda: grid({f"x{i}": Real(0, 1) for i in range(201)}), "limit is 200"),
        (lambda: grid({c: Choice(tuple(range(100))) for c in "abcdef"}), "limit is 2,000"),
        (lambda: UNITS.pick("model-b:n=1000000,dim=200"), "at most 20,000,000"),
        (lambda: UNITS.pick("model-b:n=2.5"), "whole number"),
        (lambda: UNITS.pick("model-b:g=nan"), "from 0 to 0.5"),
        (lambda: UNITS.pick("fried:loss=brier"), "squared, absolute"),
    ],
)
def test_limits_are_stated(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_a_checked_value_is_canonical_and_a_refusal_names_its_owner():
    assert repr(checked("k", Integer(0, 5), 3.0)) == "3"
    assert checked("literal", Choice((False, True)), False) is False
    with pytest.raises(UnitError, match=r"^k must be a whole number from 0 to 5, not 6$"):
        checked("k", Integer(0, 5), 6)
    with pytest.raises(UnitError, match=r"^unit u: g must be a number from 0 to 1, not 'x'$"):
        checked("g", Real(0, 1), "x", owner="unit u")


def test_the_inner_points_are_haltons_rounded_to_twentieths():
    points = grid({"x": Real(0, 1), "y": Real(0, 1)})
    # (1/2, 1/3), (1/4, 2/3), (3/4, 1/9) and (1/8, 4/9) follow the four corners.
    expected = [(0.5, 0.35), (0.25, 0.65), (0.75, 0.1), (0.1, 0.45)]
    assert [(point["x"], point["y"]) for point in points[4:8]] == expected


def test_the_limit_on_a_grid_counts_equal_points_once():
    choices = {"variant": Choice(tuple(range(500)))}
    assert len(grid({"a": Integer(0, 1), "b": Integer(0, 1), **choices})) == 2000
    with pytest.raises(UnitError, match="3,000 points"):
        check_space({"a": Integer(0, 1), "b": Integer(0, 2), **choices})


def test_only_a_grid_of_several_axes_imports_scipy_stats():
    code = """
import sys
from polygon.catalogue import UNITS
from polygon.tasks.space import check_space, grid
units = UNITS.all()
grid(units["model-a"].space)
grid(units["gaussians"].configure({"difference": 0}).space)
assert "scipy.stats" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
