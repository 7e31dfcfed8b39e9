"""The wide families against independent oracles, and the SPECs that pin their points."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from drawing import agree, draw, measure
from scipy import stats

import polygon
from polygon.registry import UNITS
from polygon.specs import spell
from polygon.studies.selection import pick_units
from polygon.tasks import Choice, Integer, Real
from polygon.tasks.arrays import decide
from polygon.tasks.lattice import point_at, settings_for
from polygon.tasks.risk import bayes_risk, evaluate_rule
from polygon.tasks.space import grid, is_wide, plain_point

CLASSES = ["wide-mixture", "wide-tree", "wide-boundary"]
MEANS = ["wide-clusters", "wide-steps", "wide-surface"]
every_family = pytest.mark.parametrize("name", CLASSES + MEANS)


def rows(block, n=40_000):
    X, y = block.distribution.draw(block.stream, n)
    return X[0], y[0]


def truth_at(block, X):
    truth = block.distribution.truth(X[None])
    return truth[0, :, 1] if block.distribution.classes else truth.mean[0]


def gaussians(point, dim, active):
    """Each cluster as SciPy's Gaussian, from the description in docs/discover.md."""
    plane = np.zeros((2, dim))
    plane[0, 0:active:2] = 1
    plane[1, 1:active:2] = 1
    plane = plane[: min(active, 2)]
    plane /= np.linalg.norm(plane, axis=1, keepdims=True)
    is_active = np.diag(np.arange(dim) < active).astype(float)
    laws = []
    for k in range(1, 7):
        angle = np.radians(point[f"angle{k}"])
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        sds = 2.0 ** (point[f"size{k}"] + np.array([1, -1]) * point[f"stretch{k}"])
        within = (turn @ np.diag(sds**2) @ turn.T)[: len(plane), : len(plane)]
        across = 4.0 ** point[f"depth{k}"] * (is_active - plane.T @ plane)
        covariance = plane.T @ within @ plane + across + np.eye(dim) - is_active
        mean = np.array([point[f"x{k}"], point[f"y{k}"]])[: len(plane)] @ plane
        laws.append(stats.multivariate_normal(mean, covariance))
    return laws, np.array([point.get(f"weight{k}", 1.0) for k in range(1, 7)]), plane


@pytest.mark.parametrize(("dim", "idle", "active"), [(1, 0, 1), (2, 0, 2), (3, 1, 1), (7, 0.35, 5)])
def test_the_mixture_is_scipys(dim, idle, active):
    spec = f"wide-mixture:dim={dim},idle={idle}"
    for point in grid(UNITS.pick(spec).value.space)[:3]:
        block = draw(spec, point=point)
        laws, weights, _ = gaussians(point, dim, active)
        share = 0.5 + 0.4 * point["imbalance"]
        weights[0::2] *= share / weights[0::2].sum()
        weights[1::2] *= (1 - share) / weights[1::2].sum()
        X, _ = rows(block)
        joint = weights * np.column_stack([law.pdf(X[:500]) for law in laws])
        clean = joint[:, 1::2].sum(1) / joint.sum(1)
        expected = clean * (1 - point["noise"]) + (1 - clean) * point["noise"]
        assert truth_at(block, X[:500]) == pytest.approx(expected, abs=1e-9)

        direction = np.random.default_rng(dim).normal(size=dim)
        means = [law.mean @ direction for law in laws]
        sds = [np.sqrt(direction @ law.cov @ direction) for law in laws]
        uniforms = stats.norm.cdf((X @ direction)[:, None], means, sds) @ weights
        assert stats.kstest(uniforms, "uniform").pvalue > 1e-5


def assert_is_affine_in(mean, shape):
    slope, offset = np.polyfit(shape, mean, 1)
    assert slope > 0
    assert mean == pytest.approx(slope * shape + offset, abs=1e-8)


def test_the_clusters_mean_is_a_trend_plus_levels():
    spec = "wide-clusters:dim=5,idle=0,imbalance=0"
    block = draw(spec)
    point = block.parameters
    laws, weights, plane = gaussians(point, 5, 5)
    X, _ = rows(block, 500)
    joint = weights * np.column_stack([law.pdf(X) for law in laws])
    levels = joint @ [4 * point[f"level{k}"] for k in range(1, 7)] / joint.sum(1)
    assert_is_affine_in(
        truth_at(block, X), levels + X @ plane.T @ [point["slope_x"], point["slope_y"]]
    )


def level_by_descent(x, point):
    low, high = np.zeros(len(x)), np.ones(len(x))
    node, level = 1, 0.0
    for depth in range(4):
        axis = (depth + round(point[f"input{node}"] * (len(x) + 1) / 2)) % len(x)
        cut = np.interp(point[f"cut{node}"], [0, 1], [low[axis], high[axis]])
        is_above = x[axis] >= cut
        (low if is_above else high)[axis] = cut
        level += point[f"step{node}"] * (1 if is_above else -1)
        node = 2 * node + is_above
    return level


def test_the_trees_agree_with_a_descent_row_by_row():
    for point in grid(UNITS.pick("wide-tree:idle=0,imbalance=0").value.space)[:4]:
        block = draw("wide-tree:dim=3", point=point)
        X, _ = rows(block, 300)
        levels = np.array([level_by_descent(x, point) for x in X])
        clean = np.clip(0.5 + levels, 0, 1)
        assert truth_at(block, X) == pytest.approx(clean + point["noise"] * (1 - 2 * clean))
        assert_is_affine_in(truth_at(draw("wide-steps:dim=3", point=point), X), levels)


def test_a_surface_is_its_formula():
    shape = "at=plain,dim=4,slope=0.5,angle=30,bowl=1,height2=0.5,cycles2=2,angle2=90,phase2=0.25"
    block = draw(f"wide-surface:{shape}")
    X, _ = rows(block, 2000)
    a, b, c, d = (X - 0.5).T
    slope = 6**0.5 * (3**0.5 / 2 * (a + c) + (b + d) / 2)
    surface = slope / 2 + 45**0.5 * (a * a + b * b + c * c + d * d) + 0.75 * np.cos(4 * np.pi * d)
    assert_is_affine_in(truth_at(block, X), surface)
    side = truth_at(draw(f"wide-boundary:{shape}"), X)
    assert surface[side == 0].max() < surface[side == 1].min()


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("wide-mixture:at=plain,dim=6", stats.norm.cdf(-1)),
        ("wide-mixture:at=plain,noise=0.1", 0.1 + 0.8 * stats.norm.cdf(-1)),
        ("wide-tree:at=plain,noise=0.2", 0.2),
        ("wide-tree:at=plain,step1=0.3", 0.2),
        ("wide-boundary:at=plain,noise=0.3,height1=1", 0.3),
        *((f"{name}:at=plain,noise=0.4", 0.4) for name in MEANS),
    ],
)
def test_bayes_risks_in_closed_form(spec, expected):
    block = draw(spec)
    assert bayes_risk(block.distribution, block.loss) == pytest.approx(expected, abs=1e-3)


@every_family
def test_the_bayes_rule_attains_the_bayes_risk_and_y_has_variance_one(name):
    for dim, point in zip((1, 2, 9), grid(UNITS.pick(name).value.space), strict=False):
        block = draw(f"{name}:dim={dim}", point=point)
        X, y = rows(block)
        best = truth_at(block, X)
        observed = block.loss.observed(best > 0.5 if name in CLASSES else best, y)
        assert agree(observed, bayes_risk(block.distribution, block.loss), 1e-4)
        if name in MEANS:
            assert agree(y**2, 1, 0.12)
        assert block.distribution.sentence().endswith(".")


@every_family
def test_idle_inputs_bear_on_nothing(name):
    block = draw(f"{name}:dim=5,idle=0.5")
    X, _ = rows(block, 200)
    shuffled = np.column_stack([X[:, :3], X[::-1, 3:]])
    assert truth_at(block, shuffled) == pytest.approx(truth_at(block, X))


@every_family
@pytest.mark.parametrize("shape", ["idle=0.5", "at=plain,idle=0.25"])
def test_the_sentence_counts_the_inputs_that_the_truth_ignores(name, shape):
    if name in ("wide-mixture", "wide-clusters") and "plain" in shape:
        shape += ",depth1=-1" + (",level1=1" if name in MEANS else "")
    block = draw(f"{name}:dim=5,{shape}")
    X, _ = rows(block, 2000)
    idle = 0
    for axis in range(5):
        moved = X.copy()
        moved[:, axis] = X[::-1, axis]
        idle += np.allclose(truth_at(block, moved), truth_at(block, X))
    assert f"{idle} of 5 inputs idle" in block.distribution.sentence()


@pytest.mark.parametrize(
    ("spec", "sentence"),
    [
        ("wide-steps:at=plain,step1=0", "Y is always 0."),
        ("wide-surface:at=plain,slope=0,noise=0.4", "Y is pure noise about 0."),
        ("wide-boundary:at=plain,slope=0,blur=0.5", "Y does not depend on x; no flipped labels."),
        # On a line, a wave at -45 degrees is flat.
        (
            "wide-surface:at=plain,dim=1,height1=1,cycles1=4,angle1=-45",
            "A smooth surface made of a slope along one input; no noise.",
        ),
        # Of three inputs, the even ones are just the second.
        (
            "wide-surface:at=plain,dim=3,angle=90",
            "A smooth surface made of a slope along one input; no noise; 2 of 3 inputs idle.",
        ),
        # The two clusters coincide, so their levels average to a constant.
        (
            "wide-clusters:at=plain,dim=1,x1=1,level1=1",
            "A linear trend, on Gaussian inputs in 2 clusters; no noise.",
        ),
        (
            "wide-tree:at=plain,dim=1,step1=0.4",
            "2 boxes, cut along 1 input; the classes mix in 100% of the volume; no flipped labels.",
        ),
    ],
)
def test_sentences_on_degenerate_shapes(spec, sentence):
    assert draw(spec).distribution.sentence() == sentence


def test_the_cycles_of_a_wave_on_a_line_are_those_of_its_spectrum():
    block = draw(f"wide-surface:at=plain,dim=1,slope=0,height1=1,cycles1={8**0.5},angle1=45")
    mean = truth_at(block, np.arange(256)[:, None] / 256)
    assert f"of {np.abs(np.fft.rfft(mean)).argmax():.1f} cycles" in block.distribution.sentence()


@pytest.mark.parametrize(
    "spec",
    [
        "wide-steps:at=plain,imbalance=1",
        "wide-steps:at=plain,cut1=0.1",
        "wide-steps:at=plain,cut1=0.1,noise=0.4",
        "wide-surface:at=plain,imbalance=1,noise=0.8",
        "wide-clusters:at=plain,imbalance=1",
    ],
)
def test_the_words_for_skewness_follow_that_of_a_large_sample(spec):
    block = draw(spec)
    skewness = abs(stats.skew(rows(block)[1]))
    sentence = block.distribution.sentence()
    assert ("rare extremes" in sentence) == (skewness >= 2)
    assert ("y is skewed" in sentence) == (0.75 <= skewness < 2)


@pytest.mark.parametrize("name", ["wide-clusters", "wide-surface"])
@pytest.mark.parametrize("imbalance", [0, 0.5])
def test_a_trend_is_called_bent_if_least_squares_cannot_fit_it(name, imbalance):
    block = draw(f"{name}:at=plain,dim=1,imbalance={imbalance}")
    X, y = rows(block)
    is_linear = stats.linregress(X[:, 0], y).rvalue ** 2 > 0.97
    assert ("bent" in block.distribution.sentence()) != is_linear


@every_family
def test_imbalance_makes_one_class_or_the_high_values_rare(name):
    more = ",step2=0.3,step3=0.3,step7=0.3" if name == "wide-steps" else ""
    _, even = rows(draw(f"{name}:at=plain{more}"))
    _, uneven = rows(draw(f"{name}:at=plain,imbalance=1{more}"))
    assert abs(stats.skew(even)) < 0.7
    assert stats.skew(uneven) > 1


@every_family
def test_no_rule_that_ignores_its_sample_comes_near_the_bayes_risk(name):
    block = draw(f"{name}:at=plain", 100)
    law = block.distribution
    rule = SimpleNamespace(
        predict=lambda X: decide(law.truth(X)) if law.classes else law.truth(X).mean
    )
    literal = evaluate_rule(replace(block, literal=True), rule).risks[0]
    assert literal == pytest.approx(bayes_risk(law, block.loss))
    assert (evaluate_rule(block, rule).risks[0] - literal).mean() > 0.15


@every_family
def test_a_replicate_has_the_same_bits_in_any_block(name):
    learner = "fisher" if name in CLASSES else "ols"
    spec = f"{name}:dim=21,idle=0.1"
    together = measure(spec, learner, 3)["risk"]
    assert together[2] == measure(spec, learner, 1, first=2)["risk"][0]


def test_the_families_stay_out_of_default_runs_but_can_be_named():
    assert not any(is_wide(unit.value.space) for unit in pick_units(None))
    assert polygon.sample("wide-mixture:at=plain,dim=500,n=7").X.shape == (7, 500)
    with pytest.raises(polygon.InputError, match="built-in unit"):
        polygon.unit("wide-tree", kind="classification", dim=1)(lambda X: X[:, 0])


@every_family
def test_a_short_spec_pins_any_point_of_the_lattice(name):
    space = UNITS.pick(name).value.space
    for point in [*grid(space)[:5], plain_point(space), plain_point(space) | {"noise": 0.123}]:
        spec = spell(name, settings_for(space, point))
        assert len(spec) < 80
        assert grid(UNITS.pick(spec).value.space) == [point]


def test_a_code_names_what_is_off_the_lattice():
    axes = [Real(1, 100, log=True), Integer(-3, 500), Choice(tuple(range(90))), Choice(("a", "b"))]
    space = {f"p{i}": axes[i % 4] for i in range(200)}
    for point in grid(space)[:3]:
        point |= {"p0": 1.2345, "p2": 1}
        settings = settings_for(space, point)
        assert point_at(space, settings.pop("at")) | settings == point
        assert settings == {"p0": 1.2345, "p2": 1}


@pytest.mark.parametrize("code", ["pab", "p49", "q48", "p47Z", "3", "p"])
def test_a_wrong_code_is_refused(code):
    with pytest.raises(polygon.InputError, match="a code for 48 parameters"):
        UNITS.pick(f"wide-tree:at={code}")
