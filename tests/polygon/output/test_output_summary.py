"""Summaries as LaTeX and as figures."""

import shutil
import subprocess
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import polygon
from polygon.output.numbers import format_means

pytestmark = pytest.mark.slow

LEAVES = [2, 4, 8, 16, 32, 64]


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    store = tmp_path_factory.mktemp("trees") / "store"
    options = {"replicates": 10, "store": store, "workers": 1, "progress": False}
    polygon.run("model-b", [f"tree:leaves={leaves}" for leaves in LEAVES], **options)
    pinned = [f"cells:p={p}" for p in (0.1, 0.2, 0.3)]
    polygon.run(pinned, ["histogram", "majority"], sizes=[10, 40], **options)
    return store


@pytest.mark.parametrize(
    ("mean", "se", "text"),
    [
        (0.010712, 0.00031, "0.01071 (0.00031)"),
        (0.23456, 0.0071, "0.235 (0.007)"),
        (-0.0004, 0.02, "0.000 (0.020)"),
        (123456.7, 812.0, "123500 (800)"),
        (0.25, 1e-18, "0.25 (0)"),
        (0.25, None, "0.25 (?)"),
    ],
)
def test_a_mean_has_the_digits_that_its_error_supports(mean, se, text):
    assert format_means([(mean, se)]) == [text]


def test_no_error_is_rounded_to_zero():
    errors = 10 ** np.random.default_rng(0).uniform(-5, -1, 200)
    for se, text in zip(errors, format_means((1.0, se) for se in errors), strict=True):
        assert 0.6 < float(text.split()[1].strip("()")) / se < 1.7


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="TeX is not installed")
def test_latex_compiles_with_no_package_and_fits_the_page(made, trees):
    summaries = [
        polygon.summary(made.store, metric=["risk", "excess"]),
        polygon.summary(made.store, against="fisher"),
        polygon.summary(trees),
        polygon.summary(trees, units="model-b", against="tree:leaves=8"),
    ]
    tables = "\n\\clearpage\n".join(summary.format("latex") for summary in summaries)
    Path("paper.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}\n{tables}\n\\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout and "too large" not in done.stdout, done.stdout


def test_lines_have_the_means_and_bands_of_the_rows(trees):
    summary = polygon.summary(trees, units="model-b", methods="tree:leaves=4")
    (axes,) = summary.plot().axes
    means, errors = (np.array([row[name] for row in summary]) for name in ("mean", "se"))
    np.testing.assert_allclose(axes.lines[0].get_ydata(), means)
    edge = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert set(edge.round(12)) == set(np.r_[means - 1.96 * errors, means + 1.96 * errors].round(12))
    assert "Mean ± 1.96 Monte Carlo SE; 10 repetitions" in axes.texts[0].get_text()


def test_a_profiles_interval_is_the_mean_give_or_take_196_errors(trees):
    profile = polygon.profile(trees, unit="model-b")
    for row in [*profile, *polygon.sql("from profiles", trees)]:
        margin = 1.96 * row["se"]
        assert (row["lower"], row["upper"]) == (row["excess"] - margin, row["excess"] + margin)
    assert "mean ± 1.96 SE" in profile.format()


def test_a_heading_says_when_the_score_is_over_the_grid(trees):
    assert "score over the grid" in polygon.leaderboard(trees, units="model-b").format()
    assert "grid" not in polygon.leaderboard(trees, units="cells").format()
    assert "grid" not in polygon.run("cells", "majority", precision=0.1).format()


def test_a_grids_heat_map_writes_each_mean_in_its_cell(trees):
    summary = polygon.summary(trees, units="cells", against="majority")
    (axes,) = summary.plot("figure.pdf").axes
    assert "histogram - majority" in axes.get_title("left")
    written = {text.get_position(): text.get_text() for text in axes.texts[:6]}
    for row in summary:
        place = [0.1, 0.2, 0.3].index(row["params"]["p"]), [10, 40].index(row["n"])
        assert float(written[place].split()[0]) == pytest.approx(row["mean"], abs=row["se"])


def test_each_scattered_scenario_has_its_own_colour_about_it(made):
    summary = polygon.summary(made.store, units="gaussians", methods="quadratic", against="fisher")
    (axes,) = summary.plot("figure.svg").axes
    image = axes.images[0].get_array()
    left, right, bottom, top = axes.images[0].get_extent()
    for row in summary:
        x = (row["params"][axes.get_xlabel()] - left) / (right - left)
        y = (row["params"][axes.get_ylabel()] - bottom) / (top - bottom)
        red, _, blue, _ = image[int(y * len(image)), int(x * len(image))]
        assert abs(row["mean"]) < 0.01 or (red > blue) == (row["mean"] > 0)


def test_results_against_a_methods_setting(trees):
    board = polygon.leaderboard(trees, units="model-b")
    scores = {row["method"]: row["score"] for row in board}
    averages = {row["method"]: row["average"] for row in polygon.summary(trees, units="model-b")}
    for figure, values in [
        (board.plot(), scores),
        (board.plot_settings(), scores),
        (polygon.summary(trees, units="model-b").plot(), averages),
    ]:
        axes = figure.axes[-1]
        assert (axes.get_xlabel(), axes.get_xscale()) == ("leaves", "log")
        expected = [[leaves, values[f"tree:leaves={leaves}"]] for leaves in LEAVES]
        np.testing.assert_allclose(axes.lines[0].get_xydata(), expected)


@pytest.mark.parametrize("against", [None, "fisher"])
def test_panels_stay_apart_and_within_the_figure(made, against):
    figure = polygon.summary(made.store, against=against).plot("figure.png")
    drawn = figure.get_tightbbox()
    assert drawn.x0 >= 0 and drawn.y0 >= 0 and (drawn.max <= figure.get_size_inches()).all()
    for one, other in combinations([axes.get_tightbbox() for axes in figure.axes], 2):
        assert not one.overlaps(other)
