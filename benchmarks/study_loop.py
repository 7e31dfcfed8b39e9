"""examples/study.py as a careful user writes it with joblib. It shares no code with Polygon.

Run as `study_loop.py REPLICATES TEST_ROWS [truth]`. With `truth`, test rows are weighted by their
true risk and not labelled, which takes the noise of labels out of the metrics.
"""

import json
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from lightgbm import LGBMClassifier
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

N = 200
SCENARIOS = list(product([-2.0, -1.0, 0.0], [5, 10, 20]))
METHODS = ["shrunk", "lightgbm", "lda"]
# One R process for each scenario reads all of its samples, so R starts only nine times.
LDA = """
sizes <- as.integer(commandArgs(TRUE)); n <- sizes[1]; rows <- sizes[2]; p <- sizes[3]
input <- file("samples", "rb"); output <- file("answers", "wb")
for (replicate in seq_len(sizes[4])) {
  X <- matrix(readBin(input, "double", rows * p), rows, p, byrow = TRUE)
  y <- readBin(input, "double", n)
  model <- MASS::lda(X[1:n, ], factor(y))
  writeBin(as.double(predict(model, X[-(1:n), ])$posterior[, 2]), output)
}
close(output)
"""


def cohort(n, rng, intercept, p):
    X = np.sqrt(0.7) * rng.normal(size=(n, p)) + np.sqrt(0.3) * rng.normal(size=(n, 1))
    risk = special.expit(intercept + 0.4 * X[:, :4].sum(1) + 0.5 * X[:, 0] * X[:, 1])
    return X, rng.binomial(1, risk), risk


def shrunk(X, y, new):
    means = np.array([X[y == k].mean(0) for k in (0, 1)])
    pooled = np.cov((X - means[y]).T)
    covariance = 0.5 * pooled + 0.5 * np.diag(np.diag(pooled))
    weights = np.linalg.solve(covariance, means[1] - means[0])
    return special.expit(
        new @ weights + np.log(y.mean() / (1 - y.mean())) - weights @ means.mean(0)
    )


def lightgbm(X, y, new):
    return LGBMClassifier(verbose=-1, n_jobs=1).fit(X, y).predict_proba(new)[:, 1]


def lda_in_r(samples):
    rows, p = samples[0][0].shape
    with tempfile.TemporaryDirectory() as folder:
        with open(Path(folder, "samples"), "wb") as file:
            for X, y, _ in samples:
                file.write(X.tobytes() + y[:N].astype(float).tobytes())
        Path(folder, "lda.R").write_text(LDA)
        sizes = map(str, (N, rows, p, len(samples)))
        subprocess.run(["Rscript", "lda.R", *sizes], cwd=folder, check=True)
        return np.fromfile(Path(folder, "answers")).reshape(len(samples), -1)


def auc_and_slope(probabilities, y, risk, truth):
    odds = special.logit(np.clip(probabilities, 1e-15, 1 - 1e-15))
    weights = None
    if truth:
        odds = np.tile(odds, 2)
        y = np.repeat([0, 1], len(risk))
        weights = np.concatenate([1 - risk, risk])
    model = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(odds[:, None], y, weights)
    return roc_auc_score(y, odds, sample_weight=weights), model.coef_[0, 0]


def scenario(number, replicates, test_rows, truth):
    """The metrics, by replicate, method and metric."""
    rng = np.random.default_rng(number)
    samples = [cohort(N + test_rows, rng, *SCENARIOS[number]) for _ in range(replicates)]
    found = []
    for (X, y, risk), from_r in zip(samples, lda_in_r(samples), strict=True):
        answers = [method(X[:N], y[:N], X[N:]) for method in (shrunk, lightgbm)] + [from_r]
        found.append([auc_and_slope(answer, y[N:], risk[N:], truth) for answer in answers])
    return found


def write_table_and_figure(means, errors):
    from matplotlib.figure import Figure

    lines = []
    for (intercept, p), mean, error in zip(SCENARIOS, means, errors, strict=True):
        cells = [f"{m:.3f} ({e:.3f})" for m, e in zip(mean[:, 0], error[:, 0], strict=True)]
        lines.append(" & ".join([str(intercept), str(p), *cells]) + r" \\")
    Path("auc.tex").write_text("\n".join(lines))
    figure = Figure(layout="constrained")
    for index, axes in enumerate(figure.subplots(1, len(METHODS))):
        figure.colorbar(axes.imshow(means[:, index, 1].reshape(3, 3)))
        axes.set_title(METHODS[index])
    figure.savefig("calibration.pdf")


if __name__ == "__main__":
    from joblib import Parallel, delayed

    replicates = int(sys.argv[1])
    options = replicates, int(sys.argv[2]), "truth" in sys.argv
    # The dearest scenarios go first, so that no core idles long at the end.
    order = sorted(range(len(SCENARIOS)), key=lambda number: -SCENARIOS[number][1])
    results = Parallel(n_jobs=-1)(delayed(scenario)(number, *options) for number in order)
    values = np.array(results)[np.argsort(order)]
    means = values.mean(1)
    errors = values.std(1, ddof=1) / np.sqrt(replicates)
    write_table_and_figure(means, errors)
    print(json.dumps({"mean": means.tolist(), "se": errors.tolist()}))
