"""Methods from scikit-learn, which go through the same door as a user's estimator.

Settings not named here are scikit-learn's defaults. Ensembles and networks are kept small, as
a score takes thousands of fits.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from ..tasks.space import Choice, Integer, Real
from .adapters import LibraryLearner
from .method import F, built_in

_COUNT = Integer(1, 10_000)
_POSITIVE = Real(1e-12, 1e12)
_KERNEL = Choice(("rbf", "linear", "poly", "sigmoid"))


def _library(name: str, module: str, *home: str, **options: Any) -> Callable[[F], F]:
    regression = name.endswith("-regressor") or name in ("ridge", "lasso")
    kind = "regression" if regression else "classification"
    return built_in(
        name, kind, home=home, uses=(f"sklearn.{module}",), learner=LibraryLearner, **options
    )


def _new(path: str, *arguments: Any, **settings: Any) -> Any:
    module, _, name = path.partition(".")
    return getattr(import_module(f"sklearn.{module}"), name)(*arguments, **settings)


def _network(name: str, hidden: int, alpha: float, max_iter: int) -> Any:
    settings = {"solver": "lbfgs", "alpha": alpha, "max_iter": max_iter}
    return _new(f"neural_network.{name}", hidden_layer_sizes=(hidden,), **settings)


def _scale_inputs(estimator: Any) -> Any:
    return _new("pipeline.make_pipeline", _new("preprocessing.StandardScaler"), estimator)


def _scale_both(estimator: Any) -> Any:
    scaler = _new("preprocessing.StandardScaler")
    inner = _scale_inputs(estimator)
    return _new(
        "compose.TransformedTargetRegressor", inner, transformer=scaler, check_inverse=False
    )


@_library("knn", "neighbors", "smooth-boundary", "checkerboard", n_neighbors=_COUNT)
def knn(n: int, n_neighbors: int = 5) -> Any:
    """k nearest neighbours."""
    return _new("neighbors.KNeighborsClassifier", min(n_neighbors, n))


@_library("svm", "svm", "spheres", "threenorm", probabilities=False, C=_POSITIVE, kernel=_KERNEL)
def svm(n: int, C: float = 1.0, kernel: str = "rbf") -> Any:
    """A support vector machine."""
    return _new("svm.SVC", C=C, kernel=kernel)


@_library("logistic", "linear_model", "sparse-signal", "gaussians-equal", C=_POSITIVE)
def logistic(n: int, C: float = 1.0) -> Any:
    """Logistic regression with an L2 penalty."""
    return _new("linear_model.LogisticRegression", C=C)


@_library("naive-bayes", "naive_bayes", "twonorm", "ringnorm")
def naive_bayes(n: int) -> Any:
    """Gaussian naive Bayes."""
    return _new("naive_bayes.GaussianNB")


@_library("forest", "ensemble", "random-tree", "waveform", n_estimators=_COUNT)
def forest(n: int, n_estimators: int = 10) -> Any:
    """A random forest."""
    return _new("ensemble.RandomForestClassifier", n_estimators)


@_library("boosting", "ensemble", "spheres", n_estimators=_COUNT, learning_rate=_POSITIVE)
def boosting(n: int, n_estimators: int = 20, learning_rate: float = 0.3) -> Any:
    """Gradient boosting of trees of depth 3."""
    settings = {"n_estimators": n_estimators, "learning_rate": learning_rate}
    return _new("ensemble.GradientBoostingClassifier", **settings)


@_library(
    "mlp", "neural_network", "smooth-boundary", hidden=_COUNT, alpha=_POSITIVE, max_iter=_COUNT
)
def mlp(n: int, hidden: int = 16, alpha: float = 1.0, max_iter: int = 50) -> Any:
    """A network with one hidden layer, trained by L-BFGS on standardised inputs."""
    return _scale_inputs(_network("MLPClassifier", hidden, alpha, max_iter))


@_library("ridge", "linear_model", "linear-collinear", alpha=_POSITIVE)
def ridge(n: int, alpha: float = 1.0) -> Any:
    """Ridge regression."""
    return _new("linear_model.Ridge", alpha)


@_library("lasso", "linear_model", "linear-sparse", alpha=_POSITIVE)
def lasso(n: int, alpha: float = 0.05) -> Any:
    """The lasso, on standardised x and y."""
    return _scale_both(_new("linear_model.Lasso", alpha))


@_library("tree-regressor", "tree", "piecewise", leaves=Integer(2, 10_000))
def tree_regressor(n: int, leaves: int = 8) -> Any:
    """A greedy regression tree."""
    return _new("tree.DecisionTreeRegressor", max_leaf_nodes=leaves)


@_library("knn-regressor", "neighbors", "friedman-3", n_neighbors=_COUNT)
def knn_regressor(n: int, n_neighbors: int = 5) -> Any:
    """The mean of the k nearest neighbours, on standardised inputs."""
    return _scale_inputs(_new("neighbors.KNeighborsRegressor", min(n_neighbors, n)))


@_library("svm-regressor", "svm", "fried", "heavy-tails", C=_POSITIVE, kernel=_KERNEL)
def svm_regressor(n: int, C: float = 1.0, kernel: str = "rbf") -> Any:
    """Support vector regression, on standardised x and y."""
    return _scale_both(_new("svm.SVR", C=C, kernel=kernel))


@_library("forest-regressor", "ensemble", "piecewise", "friedman-3", n_estimators=_COUNT)
def forest_regressor(n: int, n_estimators: int = 10) -> Any:
    """A random forest for regression."""
    return _new("ensemble.RandomForestRegressor", n_estimators)


@_library("boosting-regressor", "ensemble", "fried", n_estimators=_COUNT, learning_rate=_POSITIVE)
def boosting_regressor(n: int, n_estimators: int = 20, learning_rate: float = 0.3) -> Any:
    """Gradient boosting of regression trees of depth 3."""
    settings = {"n_estimators": n_estimators, "learning_rate": learning_rate}
    return _new("ensemble.GradientBoostingRegressor", **settings)


@_library(
    "mlp-regressor", "neural_network", "friedman-2", hidden=_COUNT, alpha=_POSITIVE, max_iter=_COUNT
)
def mlp_regressor(n: int, hidden: int = 16, alpha: float = 1.0, max_iter: int = 50) -> Any:
    """A network with one hidden layer, trained by L-BFGS on standardised x and y."""
    return _scale_both(_network("MLPRegressor", hidden, alpha, max_iter))
