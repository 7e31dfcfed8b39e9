"""The best linear rule and the range of the risk, against oracles that share no code with them."""

from dataclasses import replace
from itertools import combinations_with_replacement, permutations
from types import SimpleNamespace

import numpy as np
import pytest
from drawing import draw, method
from scipy.optimize import minimize
from sklearn.linear_model import LinearRegression, LogisticRegression

import polygon
from polygon.registry import UNITS
from polygon.tasks import Classification, Regression, best_linear
from polygon.tasks.best_linear import best_linear_rule
from polygon.tasks.losses import LOSSES, LOSSES_OF
from polygon.tasks.risk import bayes_risk, evaluate_rule, worst_risk

pytestmark = pytest.mark.slow

SPECS = [
    *(name for name in UNITS.all() if name != "mixed-inputs"),
    "cells:literal=true",
    "model-b:literal=true",
    "piecewise:literal=true",
    "random-tree:classes=3",
    "gaussians-equal:classes=4,dim=3",
]


def linear_risks(block):
    return evaluate_rule(block, best_linear_rule(block)).risks[0]


@pytest.mark.parametrize("spec", ["mixed-inputs", "linear-sparse:dim=201"])
def test_no_best_linear_rule_is_claimed_for_categories_or_very_many_inputs(spec):
    with pytest.raises(ValueError, match="take a linear method"):
        best_linear_rule(draw(spec))


def learnt_by_scikit_learn(block):
    """For each replicate, a linear rule fitted to many rows as its symmetry shows them."""
    X, y = block.distribution.draw(replace(block.stream, key="fresh"), 4000)
    shown = zip(block.symmetry.show_inputs(X), block.symmetry.show_labels(y, X), strict=True)
    model = LogisticRegression if block.distribution.classes else LinearRegression
    name = "predict_proba" if block.loss.probabilities else "predict"
    rules = [getattr(model().fit(*sample), name) for sample in shown]
    return SimpleNamespace(
        predict=lambda X: np.array([rule(rows) for rule, rows in zip(rules, X, strict=True)])
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("spec", SPECS)
def test_every_unit_and_loss_has_its_levels_in_order(spec, monkeypatch):
    monkeypatch.setattr(best_linear, "_POINTS", 2**13)
    kind = UNITS.pick(spec).value.kind
    for loss in LOSSES_OF[kind]:
        pick = UNITS.pick(spec).changed(loss=loss, points=8192)
        block, slack = draw(pick.label, 2), 0.004 * pick.value.loss_scale
        least, most = (limit(block.distribution, block.loss) for limit in (bayes_risk, worst_risk))
        linear = linear_risks(block)
        assert (least - 1e-9 <= linear).all(), loss
        assert (
            linear <= evaluate_rule(block, learnt_by_scikit_learn(block)).risks[0] + slack
        ).all(), loss
        fitted = method("tree" if kind == "classification" else "ols").fit(block.samples)
        risks = evaluate_rule(block, fitted).risks[0]
        assert (least - 1e-9 <= risks).all() and (risks <= most).all(), loss


@pytest.mark.parametrize(
    ("loss", "level"), [("0-1", 0.1), ("brier", 0.09), ("log", -0.1 * np.log(0.1 * 0.9**9))]
)
def test_two_cells_are_told_apart_by_a_line(loss, level):
    polygon.run(f"cells:p=0.1,k=2,base=linear,loss={loss}", "histogram", replicates=20)
    assert polygon.profile(unit="cells")[0]["base"] == pytest.approx(level, abs=1e-6)


def shown_cells(block):
    """Each replicate's law of y in each cell, and the cells' masses."""
    X, masses = block.distribution.nodes(block.stream, "net", 4096)
    return block.symmetry.show_truth(block.distribution.truth(X), X), masses


class Shelves(Classification):
    dim, classes, cells = 1, 3, 6
    table = np.random.default_rng(0).dirichlet(np.ones(3), 6)
    masses = np.array([0.3, 0.1, 0.05, 0.25, 0.2, 0.1])

    def posterior(self, X):
        return self.table[X[:, 0].astype(int)]

    def nodes(self, stream, purpose, points):
        return np.tile(np.arange(6.0)[:, None], (stream.count, 1, 1)), self.masses

    def inputs(self, u):
        return self.masses.cumsum().searchsorted(u)


@pytest.mark.parametrize("spec", ["cells:k=7", "histogram-worst:k=12", "three classes"])
def test_cells_against_every_way_to_cut_the_line(spec):
    if spec == "three classes":
        block = replace(draw("cells", 20), distribution=Shelves())
    else:
        block = draw(spec, 20)
    truth, masses = shown_cells(block)
    cells, classes = truth.shape[1:]
    risks = [
        1 - truth[:, range(cells), np.take(order, np.digitize(range(cells), cuts))] @ masses
        for order in permutations(range(classes))
        for cuts in combinations_with_replacement(range(cells + 1), classes - 1)
    ]
    assert linear_risks(block) == pytest.approx(np.min(risks, 0))


@pytest.mark.parametrize("loss", ["brier", "log"])
@pytest.mark.parametrize("p", [0, 0.1, 0.3])
def test_cells_against_a_grid_of_logistic_curves(loss, p):
    block = draw(f"cells:k=8,loss={loss}", 30, point={"p": p})
    truth, masses = shown_cells(block)
    slopes = np.geomspace(0.01, 40, 60)
    scores = np.multiply.outer([*slopes, *-slopes], np.arange(8) - np.arange(-20, 28, 0.1)[:, None])
    ones = (1 + np.tanh(scores.reshape(-1, 8) / 2)) / 2
    curves = np.stack([1 - ones, ones], -1)
    least = np.array([(LOSSES[loss].expected(curves, law) @ masses).min() for law in truth])
    assert (linear_risks(block) <= least + 1e-4).all()


@pytest.mark.parametrize(
    "spec",
    ["checkerboard:squares=2", "checkerboard:squares=5", "smooth-boundary:frequency=2", "model-a"],
)
def test_the_best_line_in_a_square_against_every_angle_and_cut(spec):
    block = draw(f"{spec}{',' if ':' in spec else ':'}points=16384", 4)
    X = np.random.default_rng(0).uniform(size=(300**2, 2)) / 300
    X += np.indices((300, 300)).reshape(2, -1).T / 300
    ones, least = block.distribution.truth(X[None])[0, :, 1], 1.0
    for angle in np.linspace(0, np.pi, 72, endpoint=False):
        ordered = ones[np.argsort(X @ [np.cos(angle), np.sin(angle)])]
        risks = 1 - ones.mean() + (2 * ordered - 1).cumsum() / len(X)
        least = min(least, risks.min(), 1 - risks.max())
    assert linear_risks(block).mean() == pytest.approx(least, abs=0.002)


class Steps(Regression):
    dim, cells, sd = 1, 6, 0.5
    masses, nodes, inputs = Shelves.masses, Shelves.nodes, Shelves.inputs

    def mean(self, X):
        return 1 + X[:, 0] ** 2


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_a_users_regression_on_unequal_cells_against_a_simplex_search(loss):
    block = replace(draw(f"piecewise:loss={loss}", 5), distribution=Steps())
    truth, masses = shown_cells(block)
    for mean, found in zip(truth.mean, linear_risks(block), strict=True):
        law = truth._replace(mean=mean, spread=truth.spread[0])

        def risk(line, law=law):
            return LOSSES[loss].expected(line[0] + line[1] * np.arange(6), law) @ masses

        assert found == pytest.approx(minimize(risk, [1, 1], method="Nelder-Mead").fun, rel=1e-4)
