"""The default of every option. The Python functions and the command line both take them here."""

from .results_store import DEFAULT_STORE

STORE = DEFAULT_STORE
SEED = 0
PRECISION = 0.005
STAND_IN_PRECISION = 0.02
BUDGET = 1_000_000
DISCOVER_BUDGET = 30_000  # Fits of the method and its rivals together.
RIVALS = {
    "classification": ("tree", "fisher", "quadratic", "histogram", "knn"),
    "regression": ("ols", "ridge", "tree-regressor", "knn-regressor", "svm-regressor"),
}
TIMEOUT = 120.0
CHECK_TIMEOUT = 10.0
MEMORY_BYTES = 4 * 10**9
MEMORY = f"{MEMORY_BYTES // 10**9}GB"
TOLERANCE = 0.05
REPORT = "polygon-report.html"
SMALL_RATIO = 1.10  # Taskin's limit for leave-one-out error over training error.
