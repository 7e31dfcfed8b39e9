"""An estimator keeps all its settings and none of its earlier fit."""

import threading
from pathlib import Path

import numpy as np
import pytest
import sklearn
from command_line import rows_of, write
from drawing import draw, measure, method
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier, StackingClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import polygon
from polygon.registry import METHODS
from polygon.studies.selection import pick_methods

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
SAMPLES = draw("twonorm:n=60,loss=brier", 3).samples
OTHER = draw("twonorm:n=60", 1, seed=1).samples
EARLIER = OTHER.X[0], OTHER.y[0]


def assert_same_as_a_loop(registered, build):
    polygon.register("mine", registered, kind="classification")
    own = []
    for X, y, seed in zip(SAMPLES.X, SAMPLES.y, SAMPLES.seeds, strict=True):
        np.random.seed(seed)
        own.append(build().fit(X, y).predict_proba(X))
    assert method("mine").fit(SAMPLES).predict(SAMPLES.X) == pytest.approx(np.array(own), abs=1e-6)


class Level(RegressorMixin, BaseEstimator):
    def __init__(self, **settings):
        self._settings = settings

    def fit(self, X, y):
        if not hasattr(self, "shift"):
            self.shift = 0
        self.level_ = self._settings.get("level", 0) + getattr(self, "lambda_", 0) + self.shift
        return self

    def predict(self, X):
        return np.full(len(X), self.level_)


def with_attributes(estimator, **attributes):
    vars(estimator).update(attributes)
    return estimator


@pytest.mark.parametrize(
    "estimator",
    [
        Level(level=7),
        Level(level=7).fit(*EARLIER),
        with_attributes(Level(), shift=7),
        with_attributes(Level(), lambda_=7),
        with_attributes(Level(), lambda_=7).fit(*EARLIER),
        make_pipeline(StandardScaler(), Level(level=7)).fit(*EARLIER),
    ],
)
def test_settings_that_get_params_does_not_report_are_kept(estimator):
    polygon.register("mine", estimator)
    samples = draw("fried", 2).samples
    assert set(method("mine").fit(samples).predict(samples.X).flat) == {7}


def test_a_run_tells_keyword_settings_apart():
    source = """
        import numpy as np, polygon
        from sklearn.base import BaseEstimator, RegressorMixin

        class Level(RegressorMixin, BaseEstimator):
            def __init__(self, **settings):
                self.settings = settings

            def fit(self, X, y):
                return self

            def predict(self, X):
                return np.full(len(X), self.settings.get("level", 0))

        polygon.register("zero", Level())
        polygon.register("seven", Level(level=7))
    """
    rows = rows_of(
        *("run", "--load", write("mine.py", source), "--unit", "linear-dense:noise=0.5"),
        *("--method", "zero", "--method", "seven", "--replicates", 8),
    )
    scores = {row["method"]: row["score"] for row in rows}
    assert scores["seven"] - scores["zero"] == pytest.approx(49, abs=0.5)


def by_name():
    scaler = StandardScaler().set_output(transform="pandas")
    first = make_column_transformer(("passthrough", ["x0"]))
    return make_pipeline(scaler, first, LogisticRegression())


class Descent:
    """A plain class that goes on from where it stopped."""

    def __init__(self, rate=0.1):
        self.rate = rate
        self.weights = None
        self.steps = 0

    def fit(self, X, y):
        if self.weights is None:
            self.weights = np.zeros(X.shape[1])
        self.step(X, y)
        return self

    def step(self, X, y):
        self.steps += 1
        error = y - self.predict_proba(X)[:, 1]
        self.weights += self.rate / self.steps * error @ X / len(y)

    def predict_proba(self, X):
        chance = 1 / (1 + np.exp(-X @ self.weights))
        return np.column_stack([1 - chance, chance])

    def predict(self, X):
        return X @ self.weights > 0


class Wrapper:
    def __init__(self):
        self.model = RandomForestClassifier(3, warm_start=True)

    def fit(self, X, y):
        self.model.fit(X, y)
        return self

    def predict_proba(self, X):
        return self.model.predict_proba(X)

    predict = predict_proba


@pytest.mark.parametrize(
    "build",
    [
        lambda: RandomForestClassifier(3, warm_start=True),
        lambda: GradientBoostingClassifier(n_estimators=3, warm_start=True),
        lambda: MLPClassifier(3, max_iter=3, warm_start=True),
        lambda: make_pipeline(StandardScaler(), SGDClassifier("log_loss", warm_start=True)),
        lambda: LGBMClassifier(n_estimators=3, max_bin=4, verbose=-1, n_jobs=1),
        lambda: XGBClassifier(n_estimators=3, n_jobs=1),
        by_name,
        Descent,
        Wrapper,
    ],
)
def test_an_earlier_fit_is_forgotten(build):
    fitted = build().fit(*EARLIER)
    before = fitted.predict_proba(EARLIER[0])
    assert_same_as_a_loop(fitted, build)
    assert np.array_equal(fitted.predict_proba(EARLIER[0]), before)


class Student(BaseEstimator):
    def __init__(self, teacher):
        self.teacher = teacher

    def fit(self, X, y):
        self.model_ = LogisticRegression().fit(X, self.teacher.predict(X))
        return self

    def predict_proba(self, X):
        return self.model_.predict_proba(X)

    predict = predict_proba


@pytest.mark.parametrize(
    "wrap",
    [
        FrozenEstimator,
        Student,
        lambda fitted: Student(fitted).fit(*EARLIER),
        lambda fitted: CalibratedClassifierCV(FrozenEstimator(fitted)),
        lambda fitted: StackingClassifier([("old", fitted)], LogisticRegression(), cv="prefit"),
        lambda fitted: make_pipeline(SelectFromModel(fitted, prefit=True), LogisticRegression()),
    ],
)
def test_a_fit_that_is_meant_to_stay_does(wrap):
    fitted = LogisticRegression().fit(*EARLIER)
    assert_same_as_a_loop(wrap(fitted), lambda: wrap(fitted))


def test_requests_for_metadata_are_kept():
    with sklearn.config_context(enable_metadata_routing=True):
        polygon.register("mine", Ridge().set_fit_request(sample_weight="w").fit(*EARLIER))
        routing = method("mine:alpha=2").learner.prototype.get_metadata_routing()
    assert routing.fit.requests == {"sample_weight": "w"}


def test_an_estimator_in_a_grid_is_neither_altered_nor_left_fitted():
    forest = RandomForestClassifier(3, warm_start=True).fit(*EARLIER)
    pipeline = make_pipeline(RandomForestClassifier())
    grid = {"randomforestclassifier": [forest], "randomforestclassifier__max_depth": [1, 2]}
    polygon.register("mine", pipeline, grid=grid)
    steps = [pick.value.learner.prototype[0] for pick in pick_methods("mine")]
    assert [step.max_depth for step in (*steps, forest)] == [1, 2, None]
    assert not any(hasattr(step, "estimators_") for step in steps)


class Opaque:
    def __init__(self, level):
        self.level = level

    def __repr__(self):
        return "Opaque"

    def sum(self):
        return self.level


@pytest.mark.parametrize(
    ("default", "other"),
    [(np.zeros(2000), 7.0 * (np.arange(2000) == 1000)), (Opaque(0), Opaque(7))],
)
def test_settings_that_print_alike_are_told_apart(default, other):
    @polygon.register("mine", kind="regression")
    def mine(X, y, weights=default, sizes=(1, 2.0)):
        return lambda new: np.full(len(new), weights.sum())

    samples = draw("fried", 1).samples
    changed = METHODS.pick("mine").changed(weights=other).value
    assert set(changed.fit(samples).predict(samples.X).flat) == {7}
    assert method("mine:sizes=(1, 2.0)").learner.changes == {}


def test_an_invalid_candidate_of_a_search_is_passed_over_in_every_fit():
    search = GridSearchCV(DecisionTreeClassifier(), {"min_samples_split": [1, 60]}, cv=2)
    with pytest.warns(Warning):
        assert_same_as_a_loop(search, lambda: clone(search))


def test_a_setting_worked_out_from_the_sample_is_checked_in_every_fit():
    penalties = iter([1, -0.1])
    polygon.register("mine", lambda X, y: Ridge(next(penalties)).fit(X, y), kind="regression")
    with pytest.raises(ValueError, match="'alpha' parameter"):
        measure("fried", "mine", 2)


def test_a_sample_of_one_class_does_not_stand_for_the_check_of_settings():
    polygon.register("mine", DecisionTreeClassifier(min_samples_split=1))
    samples = draw("model-b:n=2", 40).samples
    samples = samples.pick(np.argsort(np.ptp(samples.y, axis=1)))
    assert not np.ptp(samples.y[0])
    with pytest.raises(ValueError, match="'min_samples_split' parameter"):
        method("mine").fit(samples).predict(samples.X)


def test_an_estimator_that_cannot_be_copied_is_refused():
    with pytest.raises(polygon.InputError, match="cannot be copied"):
        polygon.register("mine", with_attributes(Level(), lock=threading.Lock()))


def test_catboost_as_it_comes():
    pytest.importorskip("catboost")
    source = """
        import polygon
        from catboost import CatBoostClassifier
        from sklearn.pipeline import make_pipeline

        def cat(**settings):
            return CatBoostClassifier(iterations=10, verbose=0, **settings)

        polygon.register("depths", cat(), grid={"depth": [2, 4]})
        polygon.register("weighted", cat(class_weights=[1, 2]))
        polygon.register("piped", make_pipeline(cat()), grid={"catboostclassifier__depth": [2]})
    """
    rows = rows_of("check", write("mine.py", source))
    assert {row["status"] for row in rows} == {"ok"}
    assert len({row["name"] for row in rows}) == 4
    assert [path.name for path in Path().iterdir()] == ["mine.py"]


def test_catboost_predicts_as_on_its_own_even_if_it_was_fitted():
    catboost = pytest.importorskip("catboost")

    def build():
        return catboost.CatBoostClassifier(iterations=5, verbose=0, class_weights=[1, 2])

    assert_same_as_a_loop(build().fit(*EARLIER), build)
    assert method("mine:depth=2").learner.settings()["class_weights"] == [1, 2]
