"""How often the interval of `assess` holds the risk on new subjects or later rows."""

import numpy as np
from threadpoolctl import threadpool_limits

import polygon
from polygon.defaults import SEED
from polygon.errors import InputError
from polygon.measures import table_errors
from polygon.registry import METHODS
from polygon.studies.table_intervals import estimate
from polygon.tables import read_table
from polygon.tables.design import Design, settle
from polygon.tables.folds import folds_for
from polygon.tables.units import real_unit

from . import dependent_tables, unseen_tables
from .harness import show

TABLES = 40
DEPENDENT = dependent_tables.DEPENDENT | {
    f"{name} (unseen)": generate for name, generate in unseen_tables.DEPENDENT.items()
}
INDEPENDENT = dependent_tables.INDEPENDENT | {
    f"{name} (unseen)": generate for name, generate in unseen_tables.INDEPENDENT.items()
}
METHODS_OF = {"classification": ("fisher", "knn"), "regression": ("ridge", "knn-regressor")}


def draw_of(table, replicates):
    unit = real_unit(table).value
    return unit, unit.draw(unit.family(), {}, SEED, range(replicates))


def interval(table, design, method):
    """What `assess` gives by folds, without starting a cluster for each table."""
    folds = folds_for(table, design, SEED)
    unit, draw = draw_of(table, len(folds.splits) if folds else table_errors.FOLDS)
    return estimate((folds or table_errors.one_fold)(draw, method), unit, design)


def true_risk(table, new, method):
    """The loss on the new rows of the rule that is fitted on the whole table."""
    _, draw = draw_of(table, 1)
    X = np.column_stack([as_read(new[column.name], column.levels) for column in table.columns])
    predicted = method.fit(draw.samples).predict(X[None])
    return draw.loss.observed(predicted, as_read(new["y"], table.classes)[None]).mean()


def as_read(values, levels):
    if not levels:
        return values.to_numpy(float)
    return values.map({level: code for code, level in enumerate(levels)}).to_numpy()


def one_table(source, new):
    """For each method: whether the two intervals held the risk, and the first one's width."""
    read = read_table(source, "y")
    table, design = settle(read, independent=False)
    found = []
    for name in METHODS_OF[table.kind]:
        method = METHODS.pick(name).value
        risk = true_risk(table, new, method)
        own = interval(table, design, method)
        at_random = interval(table, Design(), method)
        held = [one.lower <= risk <= one.upper for one in (own, at_random)]
        found.append([*held, own.upper / max(own.lower, 1e-12)])
    return design.kind, found


def check_against_assess(source):
    """The shortcut of `interval` must give the public function's numbers."""
    table, design = settle(read_table(source, "y"), independent=False)
    name = METHODS_OF[table.kind][1]
    (row,) = polygon.assess(source, "y", name, progress=False, workers=1)
    own = interval(table, design, METHODS.pick(name).value)
    np.testing.assert_allclose([row["lower"], row["upper"]], [own.lower, own.upper])


def dependent_row(name, generate):
    kinds = []
    found = []
    for seed in range(TABLES):
        source, new = generate(np.random.default_rng(seed))
        try:
            kind, of_methods = one_table(source, new)
        except InputError:
            continue
        kinds.append(kind)
        found += of_methods
    row = {"tables": name, "stops": 1 - len(kinds) / TABLES}
    if not kinds:
        return row
    held, held_at_random, width = np.transpose(found)
    return row | {
        "missed": kinds.count("independent") / TABLES,
        "coverage": held.mean(),
        "with random folds": held_at_random.mean(),
        "upper / lower": np.median(width),
    }


def independent_row(name, generate, tables=100):
    """A table with no design and all its inputs gets the very numbers of `--independent`."""
    outcomes = []
    for seed in range(tables):
        read = read_table(generate(np.random.default_rng(seed))[0], "y")
        try:
            table, design = settle(read, independent=False)
        except InputError:
            outcomes.append("stops")
            continue
        is_same = design.kind == "independent" and table.columns == read.columns
        outcomes.append("same numbers" if is_same else "other folds")
    shares = {one: outcomes.count(one) / tables for one in ("same numbers", "other folds", "stops")}
    return {"tables": name, **shares}


def main():
    with threadpool_limits(1):
        for generate in (dependent_tables.patients, dependent_tables.random_walks):
            check_against_assess(generate(np.random.default_rng(0))[0])
        show([dependent_row(name, generate) for name, generate in DEPENDENT.items()])
        show([independent_row(name, generate) for name, generate in INDEPENDENT.items()])
