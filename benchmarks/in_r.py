"""`MASS::lda` through Polygon, against a plain R loop on the same work."""

from pathlib import Path

from .harness import fresh, show, timed

SCRIPT = """
fit <- function(X, y) {
  model <- MASS::lda(X, y)
  function(new) predict(model, new)$class
}
"""
REGISTER = """
import numpy as np
import polygon

polygon.register("lda", polygon.RScript("lda.R"), kind="classification")

@polygon.unit("shifted", kind="classification")
def shifted(dim=2):
    return polygon.tasks.GaussianMixture([np.zeros(dim), np.full(dim, 2 / np.sqrt(dim))])
"""
# As Polygon does, it draws a sample and test rows, fits once and predicts both in one call.
LOOP = """
source("lda.R")
sizes <- as.integer(commandArgs(trailingOnly = TRUE))
n <- sizes[1]
dim <- sizes[2]
rows <- n + sizes[3]
errors <- numeric(sizes[4])
for (replicate in seq_along(errors)) {
  y <- rbinom(rows, 1, 0.5)
  X <- matrix(rnorm(rows * dim), rows) + y * 2 / sqrt(dim)
  rule <- fit(X[1:n, ], y[1:n])
  errors[replicate] <- mean((rule(X) != y)[-(1:n)])
}
cat(mean(errors))
"""
# The rows of a sample, its inputs, the test rows and the replicates.
CASES = [(20, 2, 128, 20_000), (100, 10, 256, 10_000), (1000, 50, 2048, 500)]


def main():
    for name, text in {"lda.R": SCRIPT, "lda.py": REGISTER, "loop.R": LOOP}.items():
        Path(name).write_text(text)
    rows = []
    for n, dim, points, replicates in CASES:
        loop = timed(
            "env", "OPENBLAS_NUM_THREADS=1", "Rscript", "loop.R", n, dim, points, replicates
        )
        unit = f"shifted:n={n},dim={dim},points={points}"
        words = "--load", "lda.py", "--unit", unit, "--method", "lda", "--replicates", replicates
        ours = fresh("run", *words, "--workers", 1)
        times = {"R loop s": loop.seconds, "Polygon s": ours.seconds}
        ratio = ours.seconds / loop.seconds
        rows.append({"n": n, "dim": dim, "fits": replicates, **times, "Polygon / loop": ratio})
    show(rows)
