"""Ordinary code through the command line: it gets a score, resumes and stays on the board."""

from pathlib import Path

import pytest
from command_line import rows_of, write
from users_code import bits

import polygon

pytestmark = pytest.mark.slow

FILES = Path(__file__).with_name("users_files")


def run(file, unit, *methods, store="polygon-results"):
    options = [word for method in methods for word in ("--method", method)]
    rows = rows_of(
        "run", "--load", file, "--unit", unit, *options, "--replicates", 3, "--store", store
    )
    assert sorted(row["method"] for row in rows if row["score"] is not None) == sorted(methods)
    return rows


def computed():
    """How many replicates each run has computed."""
    return [row["replicates"] for row in polygon.status().rows]


def test_code_with_global_generators_has_one_version_and_one_score():
    file = FILES / "global_generators.py"
    methods = "fisher", "ten-rows", "search"
    run(file, "probit:slope=2", *methods)
    run(file, "probit:slope=2", *reversed(methods), store="other")
    assert bits("other") == bits()
    run(file, "probit:slope=2", "majority")
    assert {row["method"] for row in rows_of("leaderboard")} == {"majority", *methods}
    run(file, "probit:slope=2", *methods)
    assert computed().count(0) == 1


@pytest.mark.parametrize(
    ("file", "unit", "method"),
    [
        ("ufunc.py", "logit", "fisher"),
        ("own_pool.py", "model-b:g=0.2", "pooled"),
        ("set_config.py", "model-b:g=0.2", "named"),
    ],
)
def test_it_gets_a_score_that_is_then_reused(file, unit, method):
    run(FILES / file, unit, method)
    run(FILES / file, unit, method, "majority")
    assert {row["method"] for row in rows_of("leaderboard")} == {method, "majority"}
    first, second = computed()
    assert first == second  # The second run computed the new method alone.


def test_a_generator_of_the_file_and_joblib_give_one_score_for_one_seed():
    write("sibling.py", "def middle(y): return y.mean()")
    write(
        "bagged.py",
        """
        import os, numpy as np, polygon
        from joblib import Parallel, delayed
        from sibling import middle

        rng = np.random.default_rng()

        @polygon.register("bagged", kind="regression")
        def bagged(X, y):
            levels = Parallel(2)(delayed(middle)(rng.choice(y, 5)) for _ in range(3))
            open(f"{os.getpid()}.pid", "w").close()
            return lambda new: np.full(len(new), np.mean(levels))
        """,
    )
    for store in ("one", "two"):
        run("bagged.py", "linear-dense:noise=0.5", "bagged", store=store)
    assert bits("one") == bits("two")
    children = [file.stem for file in Path().glob("*.pid")]
    assert children
    assert not [left for pid in children for left in Path("/dev/shm").glob(f"*[-_]{pid}[-_]*")]
