"""Users' losses, against exact sums, closed forms and scipy's quadrature."""

from itertools import product

import numpy as np
import pytest
from scipy import integrate, optimize, stats
from sklearn.metrics import log_loss, mean_pinball_loss

import polygon
from polygon.registry import METHODS, UNITS
from polygon.tasks.best_linear import best_linear_rule
from polygon.tasks.losses import Log
from polygon.tasks.risk import bayes_risk, evaluate_rule, has_bayes_risk, worst_risk
from polygon.tasks.rules import Affine, Hyperplanes
from polygon.tasks.space import grid

COSTS = np.array([[0, 1], [5, 0]])


def draw_of(spec, replicates=4):
    unit = UNITS.pick(spec).value
    (point,) = grid(unit.space)
    return unit.draw(unit.distribution(point), point, 0, range(replicates))


def bayes_of(spec):
    draw = draw_of(spec)
    return bayes_risk(draw.distribution, draw.loss)


def for_one_row(y, predicted):
    if y == predicted:
        return 0
    return 5 if y == 1 else 1


def for_arrays(y, predicted):
    cost = np.zeros(len(y))
    cost[(y == 1) & (predicted == 0)] = 5
    cost[(y == 0) & (predicted == 1)] = 1
    return cost


def pinball(y, predicted):
    return np.maximum(0.9 * (y - predicted), -0.1 * (y - predicted))


def huber(y, predicted):
    error = abs(y - predicted)
    return error**2 / 2 if error < 1 else error - 0.5


@pytest.mark.parametrize(
    "definition",
    [COSTS, for_one_row, for_arrays, lambda y, p: COSTS[y, p], lambda y, p: np.mean(COSTS[y, p])],
)
def test_costs_on_cells_are_an_exact_sum(definition):
    polygon.loss("costly", definition, kind="classification")
    masses, p = np.array([0.2, 0.3, 0.5]), np.array([0.1, 0.3, 0.8])
    polygon.unit("three", kind="classification", n=9, loss="costly", literal=False)(
        lambda: polygon.tasks.Cells(masses, p)
    )
    draw = draw_of("three", 20)
    rule = METHODS.pick("histogram").value.fit(draw.samples)
    labels = rule.predict(np.tile(np.arange(3.0)[:, None], (20, 1, 1)))
    exact = np.where(labels == 1, 1 - p, 5 * p) @ masses
    assert evaluate_rule(draw, rule).risks[0] == pytest.approx(exact)
    assert bayes_of("three") == pytest.approx(np.minimum(1 - p, 5 * p) @ masses)
    assert worst_risk(draw.distribution, draw.loss) == UNITS.pick("three").value.loss_scale == 5


def test_half_spaces_bayes_risk_and_best_linear_rule_on_two_normal_classes():
    polygon.loss("costly", COSTS)
    polygon.unit("two", kind="classification", loss="costly", points=4096)(
        lambda: polygon.tasks.GaussianMixture([[-1.0], [1.0]])
    )

    def risk(cut):
        return (stats.norm.sf(cut + 1) + 5 * stats.norm.cdf(cut - 1)) / 2

    draw = draw_of("two")
    rule = Hyperplanes(np.tile([[0.0], [1.0]], (4, 1, 1)), np.zeros((4, 2)), False)
    assert evaluate_rule(draw, rule).risks[0] == pytest.approx(risk(0), abs=3e-3)
    least = risk(-np.log(5) / 2)
    assert bayes_of("two") == pytest.approx(least, abs=2e-4)
    assert evaluate_rule(draw, best_linear_rule(draw)).risks[0] == pytest.approx(least, abs=3e-4)


def test_the_best_linear_rule_on_cells_is_the_best_cut():
    polygon.loss("costly", COSTS)
    p = np.array([0.3, 0.05, 0.1, 0.4, 0.1, 0.9])
    polygon.unit("six", kind="classification", loss="costly")(
        lambda: polygon.tasks.Cells(np.full(6, 1 / 6), p)
    )
    cuts = [(np.arange(6) >= cut) == side for cut, side in product(range(7), (True, False))]
    least = min(np.where(ones, 1 - p, 5 * p).mean() for ones in cuts)
    draw = draw_of("six")
    assert evaluate_rule(draw, best_linear_rule(draw)).risks[0] == pytest.approx(least)


def test_a_closed_form_that_treats_classes_alike_is_not_used():
    polygon.loss("costly", COSTS)
    # Half of x has P(y = 1) = 0.1, where 0 costs 0.5, and half has 0.9, where 1 costs 0.1.
    assert bayes_of("spheres:noise=0.1,loss=costly") == pytest.approx(0.3, abs=1e-3)


def test_boxes_under_costs_agree_with_the_integral():
    polygon.loss("steps", lambda y, p: abs(y - p), kind="classification")
    draw = draw_of("random-tree:classes=3,noise=0.3,loss=steps,points=65536")
    boxes = METHODS.pick("tree").value.fit(draw.samples)
    shapeless = type("Rule", (), {"predict": staticmethod(boxes.predict)})
    exact = evaluate_rule(draw, boxes).risks
    assert evaluate_rule(draw, shapeless).risks == pytest.approx(exact, abs=3e-3)


def test_labels_are_rotated_only_if_the_costs_allow_it():
    polygon.loss("costly", COSTS)
    polygon.loss("doubled", [[0, 2], [2, 0]])
    plain, doubled, costly, literal = (
        draw_of(f"model-b:g=0.2,{more}", 30).samples
        for more in ("loss=0-1", "loss=doubled", "loss=costly", "literal=true")
    )
    assert np.array_equal(doubled.y, plain.y) and not np.array_equal(plain.y, literal.y)
    assert np.array_equal(costly.y, literal.y) and np.array_equal(costly.X, plain.X)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_proper_loss_on_probabilities_is_the_built_in_one(classes):
    @polygon.loss("own", kind="classification", probabilities=True)
    def own(y, predicted):
        return ((predicted - np.eye(classes)[y]) ** 2).sum(-1) / 2

    spec = f"random-tree:classes={classes},noise=0.3,literal=true,loss="
    risks = []
    for draw in map(draw_of, (spec + "own", spec + "brier")):
        risks.append(evaluate_rule(draw, METHODS.pick("fisher").value.fit(draw.samples)).risks)
    assert risks[0] == pytest.approx(risks[1])
    assert bayes_of(spec + "own") == pytest.approx(bayes_of(spec + "brier"))


def test_a_loss_on_probabilities_that_is_not_proper():
    @polygon.loss("weighted", kind="classification", probabilities=True)
    def weighted(y, predicted):
        return (5 if y == 1 else 1) * (1 - predicted[y]) ** 2

    polygon.unit("flat", kind="classification", loss="weighted")(
        lambda: polygon.tasks.Cells([1.0], [0.237])
    )
    a, b = 5 * 0.237, 1 - 0.237
    assert bayes_of("flat") == pytest.approx(a * b / (a + b), abs=1e-6)
    with pytest.raises(polygon.InputError, match="choose a method or a function as the base"):
        polygon.run("random-tree:classes=3,loss=weighted", "fisher")


def test_the_bayes_risk_in_regression_against_closed_forms():
    polygon.loss("pinball", pinball, kind="regression")
    polygon.loss("huber", huber, kind="regression")
    at_quantile = stats.norm.pdf(stats.norm.ppf(0.9))
    assert bayes_of("fried:noise=1,loss=pinball") == pytest.approx(at_quantile, rel=1e-6)
    assert bayes_of("linear-dense:noise=0,loss=pinball") == 0
    # Noise uniform on +-w has the least pinball loss 0.09 w, and here w is 0.2 sum(x).
    assert bayes_of("hyperplane:spread=0.2,loss=pinball") == pytest.approx(0.09, rel=1e-5)
    student = stats.t(5, scale=0.6**0.5)
    exact = 2 * sum(
        integrate.quad(lambda y: huber(y, 0) * student.pdf(y), *ends)[0]
        for ends in ((0, 1), (1, np.inf))
    )
    assert bayes_of("heavy-tails:df=5,loss=huber") == pytest.approx(exact, rel=1e-5)


def test_the_bayes_risk_where_the_best_offset_bends_with_the_spread():
    @polygon.loss("linex", kind="regression")
    def linex(y, predicted):
        return np.exp(y - predicted) - (y - predicted) - 1

    @polygon.unit("fan", kind="regression", loss="linex")
    class Fan(polygon.tasks.Regression):
        dim = 1

        def mean(self, X):
            return X[:, 0]

        def spread(self, X):
            return X[:, 0]

    assert bayes_of("fan") == pytest.approx(1 / 6, rel=1e-5)  # The mean of spread^2 / 2.


@pytest.mark.parametrize("name", ["pinball", "missed", "relative"])
def test_the_risk_in_regression_is_unbiased(name):
    losses = {
        "pinball": pinball,
        "missed": lambda y, predicted: np.abs(y - predicted) > 0.77,
        "relative": lambda y, predicted: np.abs(y - predicted) / (1 + np.abs(y)),
    }
    loss = polygon.loss(name, losses[name], kind="regression")
    polygon.unit("flat", kind="regression", dim=1, loss=name, points=16)(lambda X: 0 * X[:, 0] + 1)
    draw = draw_of("flat", 4000)
    risks = evaluate_rule(draw, Affine(np.zeros((4000, 1)), np.full(4000, 0.6))).risks[0]
    kinks = [-0.17, 0, 0.6, 1.37]
    exact = integrate.quad(lambda y: loss(y, 0.6) * stats.norm.pdf(y - 1), -9, 11, points=kinks)[0]
    assert abs(risks.mean() - exact) < 4.5 * stats.sem(risks) < 2e-3
    assert has_bayes_risk(draw.distribution, draw.loss) == (name != "relative")


def test_a_loss_with_no_finite_mean_has_no_bayes_risk():
    polygon.loss("steep", lambda y, predicted: (y - predicted) ** 6, kind="regression")
    draw = draw_of("heavy-tails:df=5,loss=steep")
    assert not has_bayes_risk(draw.distribution, draw.loss)
    least = optimize.minimize_scalar(lambda a: stats.norm(a).moment(6)).fun
    assert bayes_of("fried:noise=1,loss=steep") == pytest.approx(least, rel=1e-5)


@pytest.mark.parametrize(
    ("definition", "options", "message"),
    [
        (np.ones((3, 3)), {}, "costs for 3 classes, but the unit has 2"),
        ([[0, 1, 2], [1, 0, 2]], {}, "square matrix"),
        ([[0, np.nan], [1, 0]], {}, "must be finite"),
        ([[0, -1], [1, 0]], {}, "0 or more"),
        (lambda y, p: y / p * 0, {}, "gave nan for y = 0, predicted = 0"),
        (lambda y, p: [y, p], {}, "one loss for each row"),
        (lambda y: y, {}, "raised TypeError"),
        (lambda y, p: (y != p) * (1 + y.mean()), {}, "alone than among others"),
        (lambda y, p: np.random.rand(), {}, "each time"),
        (lambda y, p: -np.log(p[y]), {"probabilities": True}, "gave inf"),
        (lambda y, p: (y - p) ** 2, {"probabilities": True}, "one loss for each row"),
        (mean_pinball_loss, {"kind": "regression"}, "one number for 24 rows"),
        (lambda y, p: np.mean((y - p) ** 2) ** 0.5, {"kind": "regression"}, "one number for 24"),
    ],
)
def test_a_bad_loss_is_one_message(definition, options, message):
    options = {"kind": "classification"} | options
    with pytest.raises(polygon.InputError, match=message):
        polygon.loss("bad", definition, **options)
        UNITS.pick("fried:loss=bad" if options["kind"] == "regression" else "model-b:loss=bad")


def test_the_clip_of_the_log_loss():
    predicted, y = np.array([[1.0, 0.0], [0.3, 0.7]]), np.array([1, 0])
    tiny = Log(np.finfo(float).eps)
    assert tiny.observed(predicted, y).mean() == pytest.approx(log_loss(y, predicted))
    for clip in (1e-30, 1e-15, 1e-3, 0.01):
        worst = Log(clip).observed(np.eye(100)[:1], np.array([1]))[0]
        assert -np.log(clip) <= worst * (1 + 1e-12) and worst <= Log(clip).ceiling
    assert Log().ceiling == np.log(1001) + 0.1

    default, other = (draw_of(f"model-b:g=0.2,loss=log{more}") for more in ("", ",clip=1e-15"))
    assert other.loss == Log(1e-15) and np.array_equal(default.samples.X, other.samples.X)
    with pytest.raises(polygon.InputError, match="add loss=log"):
        UNITS.pick("model-b:clip=1e-15")
