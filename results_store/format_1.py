"""Rows that were written in store format 1, as format 2 would hold them.

The files stay as they are. Format 1 named everything by a fingerprint that covered Polygon's own
code and its libraries, and ordered runs by their clocks.
"""

from collections.abc import Sequence

from .grouping import group_by
from .records import Json

# What was built in. No user could take these names.
_UNITS = """
    cells checkerboard fried friedman-2 friedman-3 gaussians gaussians-equal gaussians-unequal
    heavy-tails histogram-worst hyperplane imbalance linear-collinear linear-dense linear-sparse
    low-rank model-a model-b piecewise random-tree ringnorm smooth-boundary sparse-signal spheres
    threenorm twonorm waveform
""".split()  # noqa: SIM905
_METHODS = """
    boosting boosting-regressor fisher forest forest-regressor histogram knn knn-regressor lasso
    logistic majority mean mlp mlp-regressor naive-bayes ols pca quadratic ridge svm svm-regressor
    tree tree-regressor
""".split()  # noqa: SIM905
_ESTIMATORS = """
    .632 .632+ binomial bootstrap cv-interval empirical holdout k-fold leave-one-out nedelko
    repeated-k-fold training vapnik-chervonenkis
""".split()  # noqa: SIM905
_FIRST_REVISION = "r1"
_LOG_CLIP = 0.001  # Of every score under the log loss that names none.
_ON_CELLS = ("cells", "histogram-worst")


def upgrade_runs(rows: Sequence[Json]) -> None:
    """Order the runs of format 1 by their clocks, and put them before all others."""
    old = [row for row in rows if row["sequence"] is None]
    runs = [run for _, run in sorted({(row["time"], row["run"]) for row in old})]
    position = {run: index for index, run in enumerate(runs)}
    for row in old:
        index = position[row["run"]]
        row["sequence"] = index - len(runs)
        row["follows"] = [runs[index - 1]] if index else []


def upgrade_scores(rows: Sequence[Json]) -> None:
    """Fill the columns that rows of format 1 lack, and give what is built in its revision."""
    old = [row for row in rows if row["sequence"] is None]
    for of_unit in group_by(old, lambda row: (row["run"], row["unit"])).values():
        # Only a row with a score names the unit's parameters, and the others must share its board.
        parameters = {name for row in of_unit for name in row["worst"] or ()}
        for row in of_unit:
            _upgrade_score(row, parameters)
    for row in rows:
        if row["loss"] == "log":
            row["unit_settings"].setdefault("clip", _LOG_CLIP)
    upgrade_runs(rows)


def _upgrade_score(row: Json, parameters: set[str]) -> None:
    row["build"] = f"{row['unit_version']}-{row['method_version']}"
    row |= {"grid_used": [], "grid_offered": [], "mended": False}
    if row["unit_name"] in _UNITS:
        row["unit_version"] = _FIRST_REVISION
    if row["method_name"] in _METHODS:
        row["method_version"] = _FIRST_REVISION
    row["method_code"] = row["method_version"]

    if row["base_level"] == "linear":
        row["base_version"] = "r2" if _linear_level_was_right(row, parameters) else "format 1"
    elif _name(row["base_level"]) in _METHODS and row["base_version"]:
        row["base_version"] = _FIRST_REVISION
    if _name(row["subject"]) in (_ESTIMATORS if row["study"] == "estimator" else _METHODS):
        row["subject_version"] = _FIRST_REVISION

    # The fingerprints that remain cannot be compared with today's versions.
    columns = ("method_code", "base_version", "subject_version")
    row["format_1_versions"] = [name for name in columns if row[name] not in ("", "r1", "r2")]


def _linear_level_was_right(row: Json, parameters: set[str]) -> bool:
    """Whether revision 2 of the base level `linear` is known to give the same b as the first."""
    if row["kind"] == "regression":
        return True
    if row["unit_name"] not in _UNITS or row["unit_name"] in _ON_CELLS:
        return False
    changed = {part.partition("=")[0] for part in row["unit"].partition(":")[2].split(",")}
    return changed <= {"", "n", *parameters}


def _name(spec: str) -> str:
    return spec.partition(":")[0]
