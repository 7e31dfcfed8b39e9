"""One small store, and the results that filled it, for all the tests of output."""

from types import SimpleNamespace

import numpy as np
import pytest

import polygon
from polygon.registry import METHODS, UNITS
from polygon.results_store.store import Store

NAMES = (
    "_<img src=x onerror=alert(1)>",
    '=1+1;@a|b $\\oops{$ [l](u) *x* 5% "q" `#&~^',
    "</script>'\x1b[31m\nnext\u202e",
)
UNIT = "[<b>$u_1^$"
ERROR = "<script>alert(2)</script> $\\x$ \x1b[2J"


def stripe(X, width, side):
    return np.where((X[:, 0] < width) == (side == "left"), 0.9, 0.1)


def register_unit(function=stripe):
    space = {"width": (0.1, 0.5), "side": ["left", "$_right^$"]}
    polygon.unit(UNIT, kind="classification", dim=2, n=30, space=space, replace=True)(function)


def constant(X, y, rng):
    return lambda X: np.zeros(len(X), int)


def broken(X, y, rng):
    raise ValueError(ERROR)


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    store = tmp_path_factory.mktemp("output") / "store"
    options = {"store": store, "workers": 1, "progress": False}
    with pytest.MonkeyPatch.context() as patch:
        for shelf in (UNITS, METHODS):
            patch.setattr(shelf, "users", {})
        register_unit()
        for name, method in zip(NAMES, (constant, constant, broken), strict=True):
            polygon.register(name, kind="classification")(method)
        linear, rng = ["fisher", "quadratic"], np.random.default_rng(0)
        X = rng.normal(size=(40, 2))
        results = {
            "run": polygon.run(
                [UNIT, "model-b", "gaussians"], [*linear, *NAMES], replicates=8, **options
            ),
            "unbounded": polygon.run(
                "linear-dense:n=12", ["ols", "mean"], replicates=60, **options
            ),
            "sizes": polygon.run(
                "gaussians-unequal", linear, sizes=[24, 400], replicates=100, **options
            ),
            "compare": polygon.compare(*linear, "model-b", replicates=8, **options),
            "estimators": polygon.estimators(
                "model-b",
                "fisher",
                ["training", "binomial", "vapnik-chervonenkis"],
                replicates=8,
                **options,
            ),
            "nedelko": polygon.reproduce("nedelko", methods="fisher", replicates=8, **options),
            "taskin": polygon.reproduce(
                "taskin", data="fried", methods="ols", replicates=8, **options
            ),
            "assess": polygon.assess(X, X[:, 0] > 0, ["fisher", *NAMES], keep=1, **options),
            "list": polygon.registered(),
        }
    results |= {
        "leaderboard": polygon.leaderboard(store),
        "profile": polygon.profile(store, unit=UNIT),
        "overall": polygon.overall(store),
        "curves": polygon.curves(store),
        "status": polygon.status(store),
        "sql": polygon.sql("select * from leaderboard", store),
    }
    return SimpleNamespace(
        store=store, results=results, names=NAMES, unit=UNIT, error=ERROR, register=register_unit
    )


@pytest.fixture
def store_of(made, tmp_path):
    """A store of altered copies of one real score."""
    source = Store(made.store)
    model = next(
        row
        for row in source.rows("scores")
        if (row["study"], row["unit"], row["method"], row["status"])
        == ("score", "model-b", "fisher", "ok")
    )

    def build(*changes):
        store = Store(tmp_path / "copies", create=True)
        store.append("runs", model["run"], source.rows("runs"))
        rows = [model | {"method_name": c.get("method", "fisher")} | c for c in changes]
        store.append("scores", model["run"], rows)
        return store.url

    return build


@pytest.fixture
def crowd(store_of):
    """Sixty methods, m0 the best, and one that has not finished."""
    scores = [
        {"method": f"m{i}", "score": 0.01 * i, "lower": 0.01 * i - 0.002, "upper": 0.01 * i + 0.002}
        for i in range(60)
    ]
    blank = dict.fromkeys(("score", "lower", "upper", "worst", "profile", "seconds_per_fit"))
    return store_of(*scores, {"method": "late" * 40, "status": "incomplete", **blank})
