"""Changes that no fingerprint sees are found by repeating stored replicates."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from command_line import polygon_cli, rows_of, write

import polygon

pytestmark = pytest.mark.slow

# On `flat`, a method that always predicts c has the excess risk (c - height)^2, exactly.
CODE = """
    import os, time
    from pathlib import Path

    import numpy as np
    import polygon

    HERE = Path(os.getcwd())

    def read(name):
        return float((HERE / name).read_text())

    def predicting(level):
        return lambda new: np.full(len(new), level)

    @polygon.unit("flat", kind="regression", dim=1, space={"tilt": [0]})
    def flat(X, tilt, source="height"):
        return tilt * X[:, 0] + read(source)

    @polygon.unit("zero", kind="regression", dim=1)
    def zero(X):
        return 0 * X[:, 0]

    @polygon.register("from-file", kind="regression")
    def from_file(X, y):
        with open(HERE / "fits", "a") as fits:
            fits.write(".")
        return predicting(read("level"))

    @polygon.register("from-environment", kind="regression")
    def from_environment(X, y):
        return predicting(float(os.environ["LEVEL"]))

    @polygon.register("ten", kind="regression")
    def ten(X, y):
        return predicting(10.0)

    @polygon.register("unseeded", kind="regression")
    def unseeded(X, y):
        return predicting(read("level") + np.random.default_rng().normal(0, 0.01))

    @polygon.register("by-process", kind="regression")
    def by_process(X, y):
        return predicting(os.getpid() % 1000 / 1000)

    calls = []

    @polygon.register("remembers", kind="regression")
    def remembers(X, y):
        calls.append(1)
        return predicting(len(calls) % 1000 / 1000)

    @polygon.register("picky", kind="regression")
    def picky(X, y):
        return predicting(read("extra") if len(y) == 30 else 1.0)

    @polygon.base("from-file")
    def level_from_file(bayes):
        return bayes + read("base")
"""


@pytest.fixture(autouse=True)
def files(fresh_start):
    for name, value in {"height": 0, "level": 2, "base": 1}.items():
        write(name, str(value))
    polygon.load(write("mine.py", CODE))


def run(units, methods, **options):
    return polygon.run(units, methods, **{"replicates": 8, "progress": False} | options)


def found(board):
    return {(row["unit"], row["method"]): row["score"] for row in board}


def computed():
    return polygon.status()[-1]["replicates"]


def test_an_edited_data_file_is_a_new_version_and_undoing_it_costs_nothing():
    assert not run("zero", ["from-file", "ten"]).notes
    write("level", "3")
    board = run("zero", ["from-file", "ten"])
    assert "from-file" in board.notes[0] and "new version" in board.notes[0]
    assert computed() == 8
    expected = {("zero", "from-file"): 9, ("zero", "ten"): 100}
    assert found(board) == found(polygon.leaderboard()) == pytest.approx(expected)

    assert not run("zero", "from-file").notes and computed() == 0
    write("level", "2")
    assert run("zero", "from-file")[0]["score"] == pytest.approx(4) and computed() == 0
    assert found(polygon.leaderboard())["zero", "from-file"] == pytest.approx(4)


def test_unchanged_code_is_trusted_after_a_few_fits():
    run("zero", "from-file", replicates=200)
    before = len(Path("fits").read_text())
    run("zero", "from-file", replicates=200)
    assert 1 <= len(Path("fits").read_text()) - before <= 4 and computed() == 0


def test_an_environment_variable(monkeypatch):
    for level in (2, 5):
        monkeypatch.setenv("LEVEL", str(level))
        assert run("zero", "from-environment")[0]["score"] == pytest.approx(level**2)


@pytest.mark.parametrize("other", [{"units": "flat"}, {"units": "zero", "seed": 1}])
def test_a_change_is_seen_by_a_run_that_reuses_nothing(other):
    run("zero", "from-file", replicates=50)
    write("level", "3")
    run(methods="from-file", **other)
    assert [row["score"] for row in polygon.leaderboard()] == pytest.approx([9])


def test_a_unit_with_another_law_sets_all_its_scores_aside_and_blames_no_method():
    run(["flat", "zero"], ["ten", "from-file"])
    write("height", "1")
    (note,) = run("flat", "ten").notes
    assert "The unit flat" in note
    assert found(polygon.leaderboard()) == pytest.approx(
        {("flat", "ten"): 81, ("zero", "ten"): 100, ("zero", "from-file"): 4}
    )
    write("height", "0")
    run("flat", "ten")
    assert computed() == 0 and len(polygon.leaderboard()) == 4


def test_a_law_that_changes_under_one_setting_alone():
    for height in (1, 2):
        write("other", str(height))
        assert run("flat:source=other", "ten")[0]["score"] == pytest.approx((10 - height) ** 2)


def test_a_base_level_that_reads_a_file():
    run("zero", "ten")
    for level in (1, 30):
        write("base", str(level))
        assert run("zero", "ten", base="from-file")[0]["score"] == pytest.approx(100 - level)
    assert sorted(row["score"] for row in polygon.leaderboard()) == pytest.approx([70, 100])


def test_merged_stores_share_a_board_only_if_the_law_is_the_same():
    run("flat", "ten")
    run("flat", "from-file", store="same")
    write("height", "1")
    run("flat", "mean", store="other")
    for store in ("same", "other"):
        shutil.copytree(store, "polygon-results", dirs_exist_ok=True)
    versions = {row["method"]: row["unit_version"] for row in polygon.leaderboard()}
    assert versions["ten"] == versions["from-file"] != versions["mean"]


def test_rounding_is_no_change():
    run("zero", "from-file")
    write("level", repr(float(np.nextafter(np.float32(2), np.float32(3)))))
    board = run("zero", "from-file")
    assert not board.notes and computed() == 0 and not board[0]["irreproducible"]


CHAOTIC = """
    import os
    import numpy as np
    import polygon

    @polygon.register("chaotic", kind="regression")
    def chaotic(X, y, rng):
        # As if its last bits had sent an optimiser down another path.
        path = np.random.default_rng([rng.integers(2**32), len(os.environ["OPENBLAS_CORETYPE"])])
        level = float(os.environ["LEVEL"]) + 1e-4 * path.normal()
        return lambda new: np.full(len(new), level)
"""


def test_rounding_that_grows_is_no_change_on_another_processor_but_an_edit_is():
    def version(core, level):
        words = "--load", write("chaotic.py", CHAOTIC), "--method", "chaotic", "--replicates", 40
        env = os.environ | {"OPENBLAS_CORETYPE": core, "LEVEL": level}
        (row,) = rows_of("run", "--unit", "linear-dense:noise=0", *words, env=env)
        assert not row["irreproducible"]
        return row["method_version"]

    first = version("Haswell", "1")
    query = "select distinct processor from replicates"
    (processor,) = polygon.sql(query)
    assert version("Core2", "1") == first
    assert version("Core2", "2") != first
    if polygon.sql(query).rows == [processor]:
        pytest.skip("this BLAS has one kernel")


@pytest.mark.parametrize("method", ["unseeded", "by-process", "remembers"])
def test_a_method_that_is_not_reproducible_keeps_its_results_and_is_marked(method):
    first = run("zero", method, replicates=3)
    assert first[0]["irreproducible"] == f"method {method}" and "not reproducible" in repr(first)
    assert run("zero", method, replicates=3).rows == first.rows == polygon.leaderboard().rows
    assert [(row["state"], row["finished"]) for row in polygon.status()] == [("finished", 1)] * 2


def test_an_edit_is_seen_through_the_noise_of_such_a_method():
    run("zero", "unseeded")
    write("level", "3")
    assert run("zero", "unseeded")[0]["score"] == pytest.approx(9, abs=0.2)


def test_a_unit_that_draws_its_weights_at_random():
    from polygon.tasks import Regression

    class Drawn(Regression):
        dim = 1

        def __init__(self, seeded):
            self.level = np.random.randn() if seeded else np.random.default_rng().normal()

        def mean(self, X):
            return np.full(len(X), self.level)

    polygon.unit("global", kind="regression", space={"seeded": [True]})(Drawn)
    polygon.unit("entropy", kind="regression", space={"seeded": [False]})(Drawn)
    rows = {row["unit"]: row for row in run(["global", "entropy"], "ten")}
    assert rows["entropy"]["irreproducible"] == "unit entropy"
    assert rows["global"]["score"] == pytest.approx((10 - np.random.RandomState(0).randn()) ** 2)
    assert not rows["global"]["irreproducible"]
    assert polygon.sample("global").y.mean() == pytest.approx(1.764, abs=0.5)


def test_a_mended_failure_needs_no_force_and_costs_no_other_result():
    units = ["zero", "zero:n=30"]
    assert run(units, "picky").failed and run(units, "picky").failed
    write("extra", "3")
    assert not run(units, "picky", seed=1).failed
    expected = {("zero", "picky"): 1, ("zero:n=30", "picky"): 9}
    assert found(polygon.leaderboard()) == pytest.approx(expected)
    assert not run(units, "picky").failed and computed() == 8


def test_a_failure_stays_on_the_board_while_it_repeats():
    late = polygon.sample("zero", replicate=20).y.sum()

    @polygon.register("fails-late", kind="regression")
    def fails_late(X, y):
        assert y.sum() != late
        return lambda new: 0 * new[:, 0]

    assert run("zero", "fails-late", replicates=30).failed
    assert not run("zero", "fails-late").failed
    assert polygon.leaderboard()[0]["status"] == "failed"


def test_a_numba_signature():
    source = """
        import numba
        import numpy as np
        import polygon

        @numba.njit("{}(f8[:])")
        def centre(y):
            return 0 * y.mean() + 1.5

        @polygon.register("shifted", kind="regression")
        def shifted(X, y):
            level = centre(y)
            return lambda new: np.full(len(new), level)
    """
    for kind, level in (("i8", 1), ("f8", 1.5)):
        words = "--load", "mine.py", "--load", write("compiled.py", source.format(kind))
        polygon_cli("run", *words, "--unit", "zero", "--method", "shifted", "--replicates", 4)
        assert polygon.leaderboard()[0]["score"] == pytest.approx(level**2)


def test_a_law_is_compared_whichever_spec_holds_it():
    @polygon.unit("sites", kind="regression", dim=1, space={"site": list("abcdefg")})
    def sites(X, site):
        return 0 * X[:, 0] + (float(Path("height").read_text()) if site == "b" else 0)

    run("sites:site=b", "ten")
    write("height", "-10")
    assert run("sites", "ten")[0]["score"] == pytest.approx(400)
    write("height", "-20")
    run("sites:site=c,n=7", "ten")
    assert list(found(polygon.leaderboard())) == [("sites:site=c,n=7", "ten")]


def test_a_change_that_also_mends_a_failure():
    @polygon.register("both", kind="regression")
    def both(X, y):
        level = float(Path("level").read_text())
        assert len(y) == 100 or level > 2
        return lambda new: np.full(len(new), level)

    run(["zero", "zero:n=30"], "both")
    write("level", "3")
    run("zero:n=30", "both")
    assert found(polygon.leaderboard()) == pytest.approx({("zero:n=30", "both"): 9})


def test_a_file_that_is_missing_for_a_while_costs_nothing():
    before = found(run(["zero", "zero:n=30"], "from-file"))
    Path("level").rename("away")
    assert run("zero", "from-file").failed
    Path("away").rename("level")
    run("zero", "from-file")
    assert computed() == 0 and found(polygon.leaderboard()) == before


def test_a_colleagues_scores_from_other_data_are_found_out():
    run("zero", "from-file")
    write("level", "3")
    run("zero", "from-file", store="theirs", seed=1, replicates=30)
    write("level", "2")
    shutil.copytree("theirs", "polygon-results", dirs_exist_ok=True)
    run("zero", "from-file")
    assert found(polygon.leaderboard()) == pytest.approx({("zero", "from-file"): 4})


def test_a_copied_project_with_other_data():
    source = """
        from pathlib import Path
        import numpy as np, polygon

        @polygon.register("beside", kind="regression")
        def beside(X, y):
            level = float(Path(__file__).with_name("level").read_text())
            return lambda new: np.full(len(new), level)
    """
    for folder, level, units in (("old", 2, ["zero", "zero:n=30"]), ("new", 3, ["zero"])):
        write(f"{folder}/level", str(level))
        words = "--load", "mine.py", "--load", write(f"{folder}/beside.py", source)
        named = [f"--unit={unit}" for unit in units]
        polygon_cli("run", *words, *named, "--method", "beside", "--replicates", 4)
    assert found(polygon.leaderboard()) == pytest.approx({("zero", "beside"): 9})


def test_rerunning_never_redraws_the_failure_of_an_irreproducible_method():
    @polygon.register("flaky", kind="regression")
    def flaky(X, y):
        rng = np.random.default_rng()
        with open("fits", "a") as fits:
            fits.write(".")
            assert fits.tell() not in (5, 17, 18, 30)
        level = rng.normal(1, 0.01)
        return lambda new: np.full(len(new), level)

    boards = [run("zero", "flaky", workers=1) for _ in range(4)]
    assert all(board.failed and not board.notes for board in boards)
    assert len({board[0]["method_version"] for board in boards}) == 1


def test_a_method_that_is_given_a_seed_loses_its_mark(monkeypatch):
    @polygon.register("seedable", kind="regression")
    def seedable(X, y):
        level = np.random.default_rng(int(os.environ["SEED"]) or None).normal()
        return lambda new: np.full(len(new), level)

    for seed, mark in (("0", "method seedable"), ("1", None)):
        monkeypatch.setenv("SEED", seed)
        assert run("zero", "seedable")[0]["irreproducible"] == mark
