"""Fitting the stand-ins to a table."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from threadpoolctl import threadpool_limits

from ..catalogue.stand_in import Kernel, Smoothed, StandIns, Trees, bumps
from ..errors import InputError
from ..methods.encoding import Encoder
from ..tasks import Choice, Unit
from ..tasks.arrays import Array
from ..tasks.distribution import NARROW
from .table import Table
from .units import layout_of

MAX_DEFAULT_N = 2000
_ROWS = 5000  # The most that the models are fitted on.
_CENTRES = 60
_TREES = 5
_DEPTH = 6


def stand_in_unit(name: str, table: Table) -> Unit:
    """A unit that resembles the table, and whose truth is known."""
    layout = layout_of(table)
    if layout.encoded_width > NARROW:
        raise InputError(
            f"a stand-in may have {NARROW} inputs, counting each level, and this table has "
            f"{layout.encoded_width}; --drop some columns"
        )
    # One thread and one seed, so that a table always gives the same unit, to the bit.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        order = np.random.default_rng(0).permutation(len(table.y))
        # Each class's first row is kept too, so that none is lost.
        firsts = np.unique(table.y, return_index=True)[1] if table.classes else order[:0]
        kept = np.concatenate([order[:_ROWS], np.setdiff1d(firsts, order[:_ROWS])])
        raw = table.X[None, kept]
        encoded = Encoder(raw, layout.indicators, standardise=True)(raw)[0]
        family = _fit(encoded, table.y[kept], len(table.classes))
    return Unit(
        name=name,
        kind=table.kind,
        family=family,
        space={"labels": Choice(tuple(family.teachers)), "noise": Choice((0.5, 1.0, 2.0))},
        n=min(len(table.y), MAX_DEFAULT_N),
        scale=1.0 if table.classes else float(table.y.var()),
        literal=True,
        classes=len(table.classes),
        exposes=f"Stand-ins for the table {table.name}.",
    )


def _fit(X: Array, y: Array, classes: int) -> StandIns:
    rows, dim = X.shape
    factor = np.linalg.cholesky(X.T @ X / rows + 1e-6 * np.eye(dim))
    bandwidth = (4 / (dim + 2) / rows) ** (1 / (dim + 4))  # Silverman's rule.
    teachers: dict[str, Callable[[Array], Array]] = {
        "linear": _kernel(X, y, classes, None),
        "trees": _trees(X, y, classes),
        "smooth": _kernel(X, y, classes, X[:_CENTRES].copy()),
    }
    residuals = {name: float((teacher(X)[:, 0] - y).std()) for name, teacher in teachers.items()}
    return StandIns(Smoothed(X, factor, bandwidth), teachers, residuals, classes)


def _kernel(X: Array, y: Array, classes: int, centres: Array | None) -> Kernel:
    if classes:
        model = LogisticRegression(C=1.0 if centres is None else 10.0, max_iter=300)
    else:
        model = RidgeCV(np.logspace(-3, 3, 13))
    model.fit(bumps(X, centres), y)
    weights = np.atleast_2d(model.coef_).T
    bias = np.atleast_1d(model.intercept_)
    if classes == 2:  # scikit-learn keeps only the second class's score.
        weights = weights * [0, 1]
        bias = bias * [0, 1]
    return Kernel(np.ascontiguousarray(weights), bias, centres)


def _trees(X: Array, y: Array, classes: int) -> Trees:
    forest = RandomForestClassifier if classes else RandomForestRegressor
    model = forest(_TREES, max_depth=_DEPTH, min_samples_leaf=5, max_features=0.7, random_state=0)
    trees = []
    for tree in (fitted.tree_ for fitted in model.fit(X, y).estimators_):
        children = np.column_stack([tree.children_left, tree.children_right])
        children = np.where(children < 0, np.arange(len(children))[:, None], children).ravel()
        trees.append(
            (tree.feature.clip(0), tree.threshold.copy(), children, tree.value[:, 0].copy())
        )
    return Trees(tuple(trees), _DEPTH, log=bool(classes))
