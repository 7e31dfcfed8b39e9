"""The simulation section of a paper on a new classifier. It needs LightGBM, and R with MASS.

It writes the table auc.tex and the heat map calibration.pdf.
"""

from pathlib import Path

import numpy as np
from lightgbm import LGBMClassifier
from scipy.special import expit

import polygon

SCENARIOS = {"intercept": [-2.0, -1.0, 0.0], "p": [5, 10, 20]}


@polygon.simulator("cohort", kind="classification", n=200, space=SCENARIOS)
def cohort(n, rng, intercept, p):
    """Correlated risk factors, of which four matter and two interact."""
    X = np.sqrt(0.7) * rng.normal(size=(n, p)) + np.sqrt(0.3) * rng.normal(size=(n, 1))
    risk = expit(intercept + 0.4 * X[:, :4].sum(1) + 0.5 * X[:, 0] * X[:, 1])
    return X, rng.binomial(1, risk), risk


@polygon.register("shrunk", kind="classification")
def shrunk(X, y, shrinkage=0.5):
    """The new method: a linear discriminant whose covariance is shrunk to its diagonal."""
    means = np.array([X[y == k].mean(0) for k in (0, 1)])
    pooled = np.cov((X - means[y]).T)
    covariance = (1 - shrinkage) * pooled + shrinkage * np.diag(np.diag(pooled))
    weights = np.linalg.solve(covariance, means[1] - means[0])
    offset = np.log(y.mean() / (1 - y.mean())) - weights @ means.mean(0)
    return lambda new: expit(new @ weights + offset)


polygon.register("lightgbm", LGBMClassifier(verbose=-1))
polygon.register("lda", polygon.RScript(Path(__file__).with_name("lda.R")), kind="classification")

if __name__ == "__main__":
    methods = ["shrunk", "lightgbm", "lda"]
    polygon.run("cohort", methods, metrics=["auc", "calibration-slope"], replicates=100)

    auc = polygon.summary(metric="auc")
    print(auc)
    Path("auc.tex").write_text(auc.format("latex"))
    print(polygon.summary(metric="auc", against="lda"))
    polygon.summary(metric="calibration-slope").plot("calibration.pdf")
