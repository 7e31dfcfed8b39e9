"""`read_values` against the raw Parquet files and the means that the runs stored."""

import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import polygon
from polygon.analysis.replicates import Replicates, read_values
from polygon.errors import StoreError
from polygon.results_store.scores import read_scores
from polygon.results_store.store import Store

FORMAT_1 = Path(__file__).parents[2] / "results_store"


def values_of(metric, store="polygon-results"):
    store = Store(store)
    scores = [s for s in read_scores(store) if s.study == "score" and s.profile]
    replicates = Replicates(store, scores, [metric])
    return [(score, read_values(replicates, score, metric)) for score in scores]


def check_stored_means(store="polygon-results"):
    for metric, field in [("risk",) * 2, ("excess",) * 2, ("training-error", "empirical_risk")]:
        found = values_of(metric, store)
        assert found
        for score, points in found:
            for point, values in zip(score.profile, points.values(), strict=True):
                assert values.numbers.tolist() == list(range(point.replicates))
                assert values.values.mean() == pytest.approx(getattr(point, field), abs=1e-12)


def test_each_kind_of_base_level_gives_the_stored_means():
    for base in ("bayes", "linear", "tree:leaves=2", "tree", lambda bayes: 2 * bayes):
        polygon.run("model-b", ["tree", "tree:leaves=2"], replicates=5, base=base)
    polygon.run("model-b", "tree:leaves=8", precision=0.03, base="tree:leaves=2")
    check_stored_means()


@pytest.mark.parametrize("name", ["format-1", "format-1-built-in"])
def test_format_1_gives_its_stored_means(name):
    check_stored_means(FORMAT_1 / name)


def test_values_are_those_in_the_files():
    polygon.run("model-b", "tree", replicates=7)
    rows = pq.read_table("polygon-results/replicates").to_pylist()
    raw = {(row["params"], row["replicate"]): row["risk"] for row in rows}
    ((_, points),) = values_of("0-1")
    for values in points.values():
        key = json.dumps(values.params)
        np.testing.assert_array_equal(values.values, [raw[key, number] for number in range(7)])


def test_a_deleted_file_is_named_as_the_cause():
    polygon.run("model-b", "tree", replicates=3)
    for path in Path("polygon-results/replicates").iterdir():
        path.unlink()
    with pytest.raises(StoreError, match="lacks replicates of tree on model-b"):
        values_of("risk")
