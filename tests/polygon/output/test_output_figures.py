import subprocess
import sys
from copy import copy
from itertools import combinations
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from command_line import polygon_cli, refusal
from matplotlib.colors import to_rgb

import polygon
from polygon.output.figures.heat_map import shade
from polygon.output.figures.looks import MOST_STYLES, style
from polygon.output.text_table import printable
from polygon.registry import UNITS
from polygon.studies.portraits import portrait_at

DRAWN = (
    *("leaderboard", "profile", "overall", "curves", "compare", "estimators", "nedelko"),
    *("taskin", "assess"),
)


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def rings(figure):
    lines = (line for axes in figure.axes for line in axes.lines if line.get_gid() == "rings")
    return sorted(tuple(point) for line in lines for point in line.get_xydata())


@pytest.mark.parametrize("name", DRAWN)
def test_every_result_is_drawn_within_its_figure(made, name):
    figure = made.results[name].plot("figure.png")
    assert Path("figure.png").read_bytes().startswith(b"\x89PNG") and figure.axes
    drawn, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert drawn.x0 >= 0 and drawn.y0 >= 0 and drawn.x1 <= width and drawn.y1 <= height
    for one, other in combinations([axes.get_tightbbox() for axes in figure.axes], 2):
        assert not one.overlaps(other)


@pytest.mark.parametrize("name", DRAWN)
def test_empty_results_are_drawn_as_such(made, name):
    empty = copy(made.results[name])
    empty.records = []
    figure = empty.plot("figure.svg")
    assert [text.get_text() for text in figure.texts] == ["Nothing to draw."]


def test_names_are_not_typeset_or_hidden(made):
    with matplotlib.rc_context({"text.usetex": True}):
        figure = made.results["profile"].plot("figure.pdf")
    assert {*made.names[:2], "worst point"} <= {n for axes in figure.axes for n in legend(axes)}
    ranking = made.results["run"].plot("figure.svg").axes[0]
    assert printable(made.names[2]) in [label.get_text() for label in ranking.get_yticklabels()]


def test_a_profile_rings_each_worst_point(made):
    board = polygon.leaderboard(made.store, units="model-b")
    worst = sorted((row["worst"]["g"], row["score"]) for row in board if row["rank"])
    assert rings(polygon.profile(made.store, unit="model-b").plot()) == worst


@pytest.mark.parametrize(
    ("points", "panels"),
    [
        ([{}], 1),
        ([{"a": word} for word in ("x", "$y_$", "z")], 1),
        ([{"a": word, "b": flag} for word in "xyz" for flag in (True, False)], 2),
        ([{"a": i / 9, "b": i * i, "c": "xy"[i % 2]} for i in range(9)], 2),
        ([{"a": i / 9, "b": i * i, "c": -i} for i in range(9)], 3),
        ([{"a": i / 9, "b": i * i % 11} for i in range(9)], 1),
        ([{"a": i, "b": word} for i in range(30) for word in "vwxyz"], 1),
        ([{"a": i * i % 31, "b": "vwxyz"[i % 5]} for i in range(15)], 1),
    ],
)
def test_profiles_over_any_parameters(store_of, points, panels):
    ends = {"excess": 0.1, "replicates": 2}
    ends |= {"risk": 0.2, "base": 0.1, "empirical_risk": 0.0, "se": 0.01}
    store = store_of({"profile": [{"params": p, **ends} for p in points], "worst": points[0]})
    assert len(polygon.profile(store, unit="model-b").plot("figure.png").axes) == panels


def test_a_point_without_a_mean_is_listed_and_crossed(store_of):
    means = {"risk": 0.2, "base": 0.1, "excess": 0.1, "se": 0.02}
    points = [{"params": {"g": g}, "replicates": 4, **means} for g in (0.1, 0.2)]
    points.append({"params": {"g": 0.3}, "replicates": 4, "failed": 1})
    profile = polygon.profile(store_of({"profile": points}), unit="model-b")
    assert "failed 1/4" in profile.format().splitlines()[-1]
    line, crosses = profile.plot().axes[0].lines[:2]
    np.testing.assert_array_equal(line.get_ydata(), [0.1, 0.1, np.nan])
    assert (crosses.get_gid(), list(crosses.get_xdata())) == ("crosses", [0.3])


def test_an_unbounded_method_does_not_crush_the_others(made):
    assert [row["upper"] for row in made.results["unbounded"]][-1] == np.inf
    assert made.results["unbounded"].plot().axes[0].get_xlim()[1] < 2
    assert polygon.profile(made.store, unit="linear-dense").plot().axes[0].get_ylim()[1] < 2


def test_curves_ring_their_crossing(made):
    (crossing,) = [at["n"] for row in made.results["curves"] for at in row["crossings"]]
    assert [n for n, _ in rings(made.results["curves"].plot())] == [crossing]


def test_a_crowd_has_its_best_named(crowd):
    (axes,) = polygon.profile(crowd, unit="model-b").plot().axes
    assert legend(axes) == [*(f"m{i}" for i in range(8)), "52 others", "worst point"]
    assert "m0 " in " ".join(legend(polygon.leaderboard(crowd).plot_time().axes[0]))


def test_the_picture_shows_the_law_and_a_sample_from_it(made):
    board = polygon.leaderboard(made.store, units="model-b", methods="fisher")
    (axes,), g = board.plot_worst("figure.png").axes, board[0]["worst"]["g"]
    law, edge = axes.collections[0].get_array(), 0.5**0.5
    assert (law[0, 0], law[-1, -1]) == pytest.approx((g, 1 - g))
    zeros, ones = (line.get_xydata() for line in axes.lines)
    agree = (zeros.max(axis=1) < edge).sum() + (ones.max(axis=1) > edge).sum()
    assert (
        len(zeros) + len(ones) == 100 and agree >= 100 * (1 - g) - 400 * (g * (1 - g) / 100) ** 0.5
    )


def test_a_picture_of_many_inputs_lies_along_the_line_between_the_means():
    portrait = portrait_at(UNITS.pick("twonorm").value, {"signal": 1.0}, seed=0)
    assert portrait.slice.directions[0] @ np.full(20, 20**-0.5) > 0.95
    assert portrait.slice.directions @ portrait.slice.directions.T == pytest.approx(np.eye(2))


def test_a_picture_of_many_inputs_finds_the_two_that_matter():
    portrait = portrait_at(UNITS.pick("checkerboard:dim=9").value, {"squares": 2}, seed=0)
    assert portrait.slice.names == ["x1", "x2"]
    corners = portrait.truth[[0, 0, -1, -1], [0, -1, 0, -1]]
    assert corners == pytest.approx([0.1, 0.9, 0.9, 0.1])


def test_the_picture_needs_the_very_unit_that_was_scored(made):
    board = polygon.leaderboard(made.store, units=made.unit, methods="fisher")
    assert not board.plot_worst().axes
    made.register()
    assert len(board.plot_worst().axes) == 1
    made.register(lambda X, width, side: X[:, 0] * width)
    assert not board.plot_worst().axes


def test_lines_and_shades_read_without_colour():
    assert len({style(index)["marker"] for index in range(MOST_STYLES)}) == MOST_STYLES

    def luminance(colour):  # As WCAG 2 defines it.
        rgb = np.array(to_rgb(colour))
        linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722]

    pairs = np.array([[*map(luminance, shade(gap))] for gap in np.linspace(0, 0.6, 200)])
    assert (np.diff(pairs[:, 0]) <= 0).all()
    assert ((pairs.max(axis=1) + 0.05) / (pairs.min(axis=1) + 0.05)).min() >= 4.5


def test_a_notebook_gets_an_image_without_pyplot(made):
    code = """
import sys, polygon
from IPython.core.formatters import DisplayFormatter
shown, _ = DisplayFormatter().format(polygon.curves(sys.argv[1]).plot())
print("image/png" in shown, "matplotlib.pyplot" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code, made.store]).split() == [
        b"True",
        b"False",
    ]


def test_the_command_line_draws_or_refuses_before_it_works(made):
    polygon_cli("overall", "--store", made.store, "--plot", "$_{.PDF")
    assert Path("$_{.PDF").read_bytes().startswith(b"%PDF")
    assert ".png, .svg or .pdf" in refusal("run", "--plot", "figure.jpg")
    assert "folder" in refusal("run", "--plot", "nowhere/figure.png")
    assert not Path("polygon-results").exists()
