"""What a careful user writes today: scikit-learn under joblib, and a labelled test set.

It shares no code with Polygon. Run as `baseline.py UNIT ESTIMATOR REPLICATES`.
"""

import json
import sys
import time
from importlib import import_module

import numpy as np

N = 100
TEST = 2000
GRIDS = {
    "model-a": [{"leg": 1, "t": k / 10} for k in range(10)]
    + [{"leg": 2, "t": k / 10} for k in range(11)],
    "model-b": [{"g": k / 40} for k in range(21)],
    "gaussians": [
        {"separation": 4 * i / 6, "difference": j / 2} for i in range(7) for j in range(3)
    ],
    "fried": [{"noise": k / 5} for k in range(21)],
}
ESTIMATORS = {  # Module, classifier, regressor and settings.
    "tree": ("tree", "DecisionTreeClassifier", "DecisionTreeRegressor", {"max_leaf_nodes": 8}),
    "k-NN": ("neighbors", "KNeighborsClassifier", "KNeighborsRegressor", {}),
    "SVM": ("svm", "SVC", "SVR", {}),
    "linear": ("linear_model", "LogisticRegression", "Ridge", {}),
    "forest": ("ensemble", "RandomForestClassifier", "RandomForestRegressor", {"n_estimators": 10}),
    "fisher": ("discriminant_analysis", "LinearDiscriminantAnalysis", None, {}),
    "quadratic": ("discriminant_analysis", "QuadraticDiscriminantAnalysis", None, {}),
    "ols": ("linear_model", None, "LinearRegression", {}),
}


def estimator(unit, name):
    module, classifier, regressor, settings = ESTIMATORS[name]
    chosen = regressor if unit == "fried" else classifier
    return getattr(import_module(f"sklearn.{module}"), chosen)(**settings)


def draw(unit, point, rows, rng):
    if unit == "fried":
        X = rng.random((rows, 10))
        f = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
        return X, f + 10 * X[:, 3] + 5 * X[:, 4] + point["noise"] * rng.standard_normal(rows)
    if unit == "gaussians":
        y = rng.integers(0, 2, rows)
        sd = np.sqrt(1 + point["difference"] * y)
        mean = (y - 0.5) * point["separation"] / 10**0.5
        return rng.standard_normal((rows, 10)) * sd[:, None] + mean[:, None], y
    if unit == "model-b":
        volume = 0.5
        inside = point["g"]
        outside = 1 - point["g"]
    elif point["leg"] == 1:
        volume = 0.83
        inside = point["t"] / 2
        outside = 1
    else:
        volume = point["t"]
        inside = 0.5
        outside = 1
    X = rng.random((rows, 2))
    p = np.where((X[:, 0] < volume**0.5) & (X[:, 1] < volume**0.5), inside, outside)
    return X, (rng.random(rows) < p).astype(int)


def test_error(unit, model, X, y):
    """Fit on the first N rows and test on the rest."""
    try:
        predicted = model.fit(X[:N], y[:N]).predict(X[N:])
    except (ValueError, np.linalg.LinAlgError):  # A class with too few rows.
        predicted = np.bincount(y[:N]).argmax()
    return np.mean((predicted - y[N:]) ** 2)


def errors(unit, name, point, replicates, seed):
    rng = np.random.default_rng(seed)
    model = estimator(unit, name)
    started = time.perf_counter()
    found = [test_error(unit, model, *draw(unit, point, N + TEST, rng)) for _ in range(replicates)]
    return found, time.perf_counter() - started


if __name__ == "__main__":
    from joblib import Parallel, cpu_count, delayed

    unit = sys.argv[1]
    name = sys.argv[2]
    replicates = int(sys.argv[3])
    jobs = (delayed(errors)(unit, name, p, replicates, i) for i, p in enumerate(GRIDS[unit]))
    found, seconds = zip(*Parallel(n_jobs=-1)(jobs), strict=True)
    moments = {"mean": np.mean(found, 1).tolist(), "sd": np.std(found, 1, ddof=1).tolist()}
    print(json.dumps(moments | {"loop": sum(seconds) / cpu_count()}))
