"""Seeding makes a method reproducible, and leaves its distribution as in the user's own loop."""

import copy
import random

import numpy as np
import pytest
from command_line import rows_of, write
from drawing import draw, measure, method
from lightgbm import LGBMRegressor
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor, VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.tree import ExtraTreeRegressor
from xgboost import XGBRegressor

import polygon

MEMBERS = 16
SOURCES = {
    "default_rng": lambda seed: np.random.default_rng(seed).normal(),
    "RandomState": lambda seed: np.random.RandomState(seed).normal(),
    "np.random.seed": lambda seed: np.random.seed(seed) or np.random.normal(),
    "Random": lambda seed: random.Random(seed).gauss(),
    "random.seed": lambda seed: random.seed(seed) or random.gauss(),
    "global": lambda seed: np.random.normal(),
}


class Level(RegressorMixin, BaseEstimator):
    """Predicts one standard normal number."""

    def __init__(self, source="default_rng", random_seed=None):
        self.source = source
        self.random_seed = random_seed

    def fit(self, X, y):
        self.level_ = SOURCES[self.source](self.random_seed)
        return self

    def predict(self, X):
        return np.full(len(X), self.level_)


class Average:
    """A plain class: the mean of members, made in one of the ways that people make them."""

    def __init__(self, base, how, seed=None):
        self.base = base
        self.how = how
        self._given = seed

    def member(self):
        if self.how == "handed the seed":
            return Level(self.base.source, self._given)
        return {"clone": clone, "deepcopy": copy.deepcopy, "copy": copy.copy}[self.how](self.base)

    def fit(self, X, y):
        self.members = [self.member().fit(X, y) for _ in range(MEMBERS)]

    def predict(self, X):
        return np.mean([member.predict(X) for member in self.members], axis=0)


def predictions(count, first=0):
    samples = draw("fried:n=30", count, first).samples
    return method("mine").fit(samples).predict(samples.X)


def assert_mean_of_independent_members():
    levels = predictions(200)[:, 0]
    # The variance is 1 / MEMBERS, with a relative standard error of 0.1. Equal members give 1.
    assert levels.var() * MEMBERS == pytest.approx(1, abs=0.45)
    assert np.array_equal(predictions(3, first=7)[:, 0], levels[7:10])


@pytest.mark.parametrize("how", ["clone", "deepcopy", "copy", "handed the seed"])
def test_members_of_a_users_ensemble_are_independent(how):
    polygon.register("mine", Average(Level(), how), kind="regression")
    assert_mean_of_independent_members()


@pytest.mark.parametrize("source", SOURCES)
def test_a_function_may_hand_its_unset_seed_to_every_member(source):
    @polygon.register("mine", kind="regression")
    def mine(X, y, seed=None):
        level = np.mean([SOURCES[source](seed) for _ in range(MEMBERS)])
        return lambda new: np.full(len(new), level)

    assert_mean_of_independent_members()


def test_one_estimator_listed_many_times_gives_independent_members():
    level = Level()
    polygon.register("mine", VotingRegressor([(f"m{i}", level) for i in range(MEMBERS)]))
    assert_mean_of_independent_members()


def test_a_seed_that_is_set_is_kept():
    polygon.register("mine", Level(random_seed=5))
    assert set(predictions(3).flat) == {np.random.default_rng(5).normal()}


def test_a_required_seed_is_a_whole_number():
    def mine(X, y, seed):
        return ExtraTreeRegressor(max_depth=2, random_state=seed).fit(X, y)

    polygon.register("mine", mine, kind="regression")
    samples = draw("fried:n=30", 3).samples
    fits = zip(samples.X, samples.y, samples.seeds, strict=True)
    assert np.array_equal(predictions(3), [mine(X, y, seed).predict(X) for X, y, seed in fits])


class Shuffled:
    def __init__(self, random_state=None):
        self.random_state = random_state

    def get_n_splits(self, *arguments, **named):
        return 1

    def split(self, X, y=None, groups=None):
        yield np.split(np.random.default_rng(self.random_state).permutation(len(X)), 2)


@pytest.mark.parametrize(
    "estimator",
    [
        TransformedTargetRegressor(Level()),
        GridSearchCV(Pipeline([("last", Ridge())]), {"last": [Level(), Level("Random")]}, cv=2),
        GridSearchCV(Ridge(), {"alpha": np.geomspace(0.01, 10, 8)}, cv=Shuffled()),
        GridSearchCV(RandomForestRegressor(2), {"max_depth": [2, 3, 4]}, cv=2, n_jobs=2),
    ],
)
def test_randomness_at_any_depth_is_fixed_by_the_replicate(estimator):
    polygon.register("mine", estimator)
    assert np.array_equal(predictions(6)[2:], predictions(4, first=2))


def test_a_request_made_in_the_first_fit_alone_shifts_no_other():
    imported = []

    def load_library():
        imported.append(np.random.default_rng())

    @polygon.register("mine", kind="regression")
    def mine(X, y, seed=None):
        if not imported:
            load_library()
        return Level().fit(X, y)

    assert np.array_equal(predictions(1), predictions(1))


def test_entropy_is_fresh_again_after_a_fit_even_one_that_fails():
    polygon.register("mine", lambda X, y, seed=None: 1 / 0, kind="regression")
    drawn = set()
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            measure("fried", "mine", 1)
        drawn |= {np.random.default_rng().random(), random.Random().random()}
    assert len(drawn) == 4


@pytest.mark.parametrize(
    "booster",
    [
        LGBMRegressor(n_estimators=3, colsample_bytree=0.3, min_child_samples=3, verbose=-1),
        XGBRegressor(n_estimators=3, subsample=0.5),
    ],
)
def test_where_none_means_a_fixed_seed_it_still_does(booster):
    booster.set_params(n_jobs=1)
    polygon.register("mine", booster)
    samples = draw("fried:n=30", 3).samples
    own = [clone(booster).fit(X, y).predict(X) for X, y in zip(samples.X, samples.y, strict=True)]
    assert np.array_equal(predictions(3), own)


ENSEMBLE = """
    import polygon
    from sklearn.ensemble import VotingClassifier
    from sklearn.tree import ExtraTreeClassifier

    def build():
        members = [(f"t{i}", ExtraTreeClassifier()) for i in range(15)]
        return VotingClassifier(members, voting="soft")

    polygon.register("vote", build())
    polygon.register("vote-function", lambda X, y: build().fit(X, y), kind="classification")
"""
SEED_NAME = """
    import numpy as np, polygon
    from sklearn.base import BaseEstimator, ClassifierMixin

    class Cut(ClassifierMixin, BaseEstimator):
        def __init__(self, seed=None):
            self.seed = seed

        def fit(self, X, y):
            self.at_ = np.random.default_rng(self.seed).random()
            return self

        def predict(self, X):
            return X[:, 0] > self.at_

    polygon.register("mine", Cut())
"""
TORCH = """
    import polygon, torch

    @polygon.register("mine", kind="classification")
    def layer(X, y, rng):
        net = torch.nn.Linear(X.shape[1], 2).double()
        return lambda new: net(torch.from_numpy(new - 0.5)).argmax(1)
"""


def test_an_ensemble_scores_as_the_function_that_builds_it():
    first, second = rows_of(
        *("run", "--load", write("mine.py", ENSEMBLE), "--unit", "twonorm:signal=1,n=100"),
        *("--method", "vote", "--method", "vote-function", "--replicates", 10),
    )
    assert first["score"] == second["score"] == pytest.approx(0.06, abs=0.03)


@pytest.mark.parametrize(("library", "source"), [("sklearn", SEED_NAME), ("torch", TORCH)])
def test_one_seed_gives_one_score(library, source):
    pytest.importorskip(library)
    run = ("run", "--load", write("mine.py", source), "--unit", "model-b:g=0.2", "--method", "mine")
    first, second = (rows_of(*run, "--replicates", 6, "--store", store)[0] for store in "ab")
    assert first["score"] == second["score"] is not None
