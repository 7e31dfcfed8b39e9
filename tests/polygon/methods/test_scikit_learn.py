"""Every classifier and regressor of scikit-learn predicts as it does in a plain loop."""

import inspect
import re
from dataclasses import replace

import numpy as np
import pytest
from drawing import draw, method
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import Ridge, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor
from sklearn.utils import all_estimators

import polygon
from polygon.methods.copying import copier

pytestmark = pytest.mark.filterwarnings("ignore")
CLASSES = dict(all_estimators())
# These are classifiers or regressors according to what they wrap.
WRAPPERS = ["GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV"]
WRAPPERS += ["Pipeline", "RFE", "RFECV"]
# These need several columns of y, and a unit has one.
SEVERAL_TARGETS = ("MultiTask", "MultiOutput", "ClassifierChain", "RegressorChain")
SMALL = {"n_estimators": 4, "max_iter": 20, "max_subpopulation": 50, "n_iter": 2, "cv": 2}


def cases():
    for kind in ("classifier", "regressor"):
        for name in [*dict(all_estimators(kind)), *WRAPPERS]:
            if not name.startswith(SEVERAL_TARGETS):
                yield pytest.param(name, kind, id=f"{name}-{kind}")


def build(name, kind):
    """Members are random, so that any seed which they came to share would show."""
    member = ExtraTreeClassifier if kind == "classifier" else ExtraTreeRegressor
    if name == "Pipeline":
        return make_pipeline(GaussianRandomProjection(2), member())
    parameters = inspect.signature(CLASSES[name]).parameters
    needed = {
        "estimator": member(min_samples_leaf=3),
        "regressor": member(),
        "estimators": [(f"member{i}", member()) for i in range(3)],
        "param_grid": {"max_depth": [2, 3, None]},
        "param_distributions": {"max_depth": [2, 3, None]},
        "radius": 3.0,
    }
    settings = {key: value for key, value in (needed | SMALL).items() if key in parameters}
    if name in ("CCA", "PLSCanonical"):
        settings["n_components"] = 1
    if name.startswith("OrthogonalMatchingPursuit"):
        settings.pop("max_iter", None)
    if name == "RANSACRegressor":
        settings["min_samples"] = 20
    if name == "OneVsOneClassifier":
        settings["estimator"] = SGDClassifier()
    if name == "TunedThresholdClassifierCV":  # It refuses a tree that has made no split.
        settings["estimator"] = ExtraTreeClassifier()
    return CLASSES[name](**settings)


def samples_for(name, unit):
    """Inputs and targets are made positive, as some estimators demand."""
    samples = draw(unit, 3).samples
    X = np.abs(samples.X[..., :1] if name == "IsotonicRegression" else samples.X[..., :5])
    if name == "CategoricalNB":
        X = X.round()
    return replace(samples, X=X, y=samples.y if samples.classes else np.abs(samples.y) + 1)


@pytest.mark.parametrize(("name", "kind"), list(cases()))
def test_predictions_equal_those_of_a_loop_that_seeds_the_global_generator(name, kind):
    estimator = build(name, kind)
    assert is_classifier(estimator) == (kind == "classifier")
    polygon.register("mine", estimator)
    mine = method("mine")
    units = ["fried:n=60"]
    if kind == "classifier":
        unit = "twonorm:n=60" if mine.too_many_classes(3) else "waveform:n=60"
        units = [unit, f"{unit},loss=brier"] if mine.gives_probabilities else [unit]
    for unit in units:
        samples = samples_for(name, unit)
        inputs = samples.X[:, ::-1]
        predicted = mine.fit(samples).predict(inputs)
        for index, seed in enumerate(samples.seeds):
            np.random.seed(seed)
            fitted = build(name, kind).fit(samples.X[index].copy(), samples.y[index])
            predict = fitted.predict_proba if samples.probabilities else fitted.predict
            own = predict(inputs[index].copy())
            # Probabilities are divided by their sum, which moves their last bits.
            tolerance = 1e-12 if samples.probabilities else 0
            np.testing.assert_allclose(predicted[index], own, rtol=tolerance)


@pytest.mark.parametrize("name", [name for name in CLASSES if name.startswith(SEVERAL_TARGETS)])
def test_those_that_need_several_targets_fail_as_in_a_loop(name):
    classifies = "Classifier" in name
    estimator = build(name, "classifier" if classifies else "regressor")
    polygon.register("mine", estimator)
    samples = samples_for(name, "twonorm:n=60" if classifies else "fried:n=60")
    with pytest.raises((ValueError, IndexError)) as own:
        estimator.fit(samples.X[0], samples.y[0])
    with pytest.raises(own.type, match=re.escape(str(own.value))):
        method("mine").fit(samples).predict(samples.X)


def test_no_fit_reaches_the_prototype_or_the_next_copy():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20, 2))
    for prototype in (Ridge(alpha=3), make_pipeline(Ridge(alpha=3))):
        new_copy = copier(prototype)
        fitted = new_copy().fit(X, X[:, 0])
        assert fitted.predict(X) == pytest.approx(Ridge(alpha=3).fit(X, X[:, 0]).predict(X))
        for unfitted in (prototype, new_copy()):
            with pytest.raises(NotFittedError):
                unfitted.predict(X)
