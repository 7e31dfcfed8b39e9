"""What a row is about outlives upgrades, clocks and merges, and follows every edit."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from command_line import polygon_cli, rows_of, write
from users_code import install

import polygon
from polygon.engine import run as run_module

pytestmark = pytest.mark.slow

# On this unit a method that always predicts c has the excess risk c^2, exactly.
ZERO = """
import numpy as np
import polygon

@polygon.unit("zero", kind="regression", dim=1, replace=True)
def zero(X):
    return 0 * X[:, 0]
"""
RUN = "run", "--load", "mine.py", "--replicates", 4


def found(rows=None):
    rows = polygon.leaderboard() if rows is None else rows
    return {row["method"]: row["score"] and round(row["score"], 9) for row in rows}


def register_constant(level, name="mine"):
    def constant(X, y):
        return lambda new: np.full(len(new), level)

    polygon.load(write("zero.py", ZERO))
    polygon.register(name, constant, kind="regression", replace=True)


def test_an_edit_of_polygon_itself_hides_no_score(tmp_path):
    shutil.copytree(Path(polygon.__file__).parent, "upgraded/polygon")
    for name in ("methods/pca.py", "tasks/risk.py"):
        with open(f"upgraded/polygon/{name}", "a") as file:
            file.write("# A comment.\nADDED = 1\n")
    write("mine.py", ZERO + "polygon.register('mine', lambda X, y: np.ravel, kind='regression')")
    units = "--unit", "zero", "--unit", "linear-dense:dim=1,noise=0"
    before = rows_of(*RUN, *units, "--method", "mine", "--method", "mean", "--method", "pca")
    upgraded = os.environ | {"PYTHONPATH": str(tmp_path / "upgraded")}
    rows_of(*RUN, "--unit", "zero", "--method", "mine", "--method", "pca", env=upgraded)
    assert polygon.status()[-1]["replicates"] == 8
    board = polygon.leaderboard()
    assert not board.notes
    assert rows_of("leaderboard") == before
    assert polygon.sql("select count(*) as rows from replicates")[0]["rows"] == 24


def test_an_upgraded_library_recomputes_and_hides_nothing_unless_it_changes_a_method(tmp_path):
    source = f"""{ZERO}
import big_library

@polygon.unit("lifted", kind="regression", dim=1)
def lifted(X):
    return 0 * X[:, 0] + big_library.one()

@polygon.register("mine", kind="regression")
def mine(X, y):
    return lambda new: np.full(len(new), big_library.level())
"""
    write("mine.py", source)
    path = os.pathsep.join([str(tmp_path / "site"), *filter(None, [os.getenv("PYTHONPATH")])])
    env = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}

    def run(version, level, *words):
        code = f"def one(): return 1\ndef level(): return {level}\n" + "# Padding.\n" * 30_000
        install("site", "big_library", version, code)
        rows_of(*RUN, *words, env=env)
        return {(row["unit"], row["method"]): row["score"] for row in polygon.leaderboard()}

    both = "--unit", "zero", "--unit", "lifted"
    first = run("1", 3, *both, "--method", "mine", "--method", "mean")
    assert len(first) == 4
    assert run("2", 3, "--unit", "lifted", "--method", "mine") == first
    assert polygon.status()[-1]["replicates"] == 4
    changed = run("3", 2, "--unit", "lifted", "--method", "mine")
    del first["zero", "mine"]  # The method is no longer the one that got this score.
    assert changed == pytest.approx(first | {("lifted", "mine"): 1})


def test_a_clock_that_runs_ahead_pins_nothing(monkeypatch):
    class Ahead(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(hours=2)

    with monkeypatch.context() as patch:
        patch.setattr(run_module, "datetime", Ahead)
        register_constant(2)
        polygon.run("zero", "mine", replicates=4)
    register_constant(3)
    polygon.run("zero", "mine", replicates=4)
    assert found() == {"mine": 9}
    assert [row["started"] for row in polygon.status()] != sorted(
        row["started"] for row in polygon.status()
    )


def test_colleagues_stores_merge_into_one_board_and_no_version_replaces_one_it_never_saw():
    for level, store in ((1, "polygon-results"), (2, "polygon-results"), (3, "theirs")):
        register_constant(level)
        polygon.run("zero", "mine", replicates=4, store=store)
    register_constant(30, "rival")
    polygon.run("zero", "rival", replicates=4, store="theirs")
    shutil.copytree("theirs", "polygon-results", dirs_exist_ok=True)
    board = polygon.leaderboard()
    assert [round(row["score"]) for row in board] == [4, 9, 900]
    assert len(board.text_tables()) == 1 and board[2]["rank"] == 3
    register_constant(2)
    polygon.run("zero", "mine", replicates=4)
    assert found() == {"mine": 4, "rival": 900}


GRID = f"""{ZERO}
def middle(y):
    return 1

def average(y):
    return 2

@polygon.register("constant", kind="regression", grid={{"statistic": [middle, average]}})
def constant(X, y, statistic=None):
    return lambda new: np.full(len(new), statistic(y))
"""


def test_functions_in_a_grid_have_names_and_versions_of_their_own():
    def run(source, method="constant"):
        write("mine.py", source)
        rows_of(*RUN, "--unit", "zero", "--method", method)
        names = {name.partition("=")[2]: score for name, score in found().items()}
        return names, polygon.status()[-1]["replicates"]

    assert run(GRID) == ({"middle": 1, "average": 4}, 8)
    assert run(GRID) == ({"middle": 1, "average": 4}, 0)
    assert run(GRID.replace("return 1", "return 3")) == ({"middle": 9, "average": 4}, 4)
    edited = GRID.replace("return 1", "return 5")
    assert run(edited, "constant:statistic=average") == ({"average": 4}, 0)
    lambdas = GRID.replace("[middle, average]", "[lambda y: 6, lambda y: 7]")
    assert run(lambdas, "constant:statistic=<lambda>#2") == ({"<lambda>#2": 49}, 4)


PIPELINE = f"""{ZERO}
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline

class Lift(TransformerMixin, BaseEstimator):
    def __init__(self, by=0, then=0):
        self.by, self.then = by, then

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return BODY

class First(Ridge):
    def predict(self, X):
        return X[:, 0]

steps = [("prepare", "passthrough"), ("first", First())]
polygon.register("pipe", Pipeline(steps), grid={{"prepare": [Lift(by=1, then=2)]}})
"""


def test_an_edited_transformer_in_a_grid_leaves_no_old_score_or_failure():
    label = "pipe:prepare=Lift(by=1, then=2)"
    for body, score in (("1 / 0", None), ("0 * X + self.by", 1), ("0 * X + self.then", 4)):
        write("mine.py", PIPELINE.replace("BODY", body))
        polygon_cli(*RUN, "--unit", "zero", "--method", label, code=int(score is None))
        assert found() == {label: score}


def test_an_edit_outdates_the_settings_that_were_not_run_again():
    def register(power):
        @polygon.register("mine", kind="regression", replace=True)
        def mine(X, y, level=1):
            return lambda new: np.full(len(new), level**power)

    polygon.load(write("zero.py", ZERO))
    register(1)
    polygon.run("zero", ["mine", "mine:level=2"], replicates=4)
    polygon.run("zero", "mine:level=1", replicates=4)
    assert found() == {"mine:level=1": 1, "mine:level=2": 4}
    register(2)
    polygon.run("zero", "mine:level=3", replicates=4)
    assert found() == {"mine:level=3": 81}


SCRIPT = """
    import sys
    import polygon

    def main(message):
        polygon.run("model-b:g=0.2", "majority", replicates=2)

        @polygon.register("broken", kind="classification")
        def broken(X, y):
            raise LookupError(f"{message} {X.sum()!r}")

        try:
            print(polygon.run("model-b:g=0.2", "broken", replicates=2))
        except Exception:
            pass
        open("ended", "a").write(".")

    if __name__ == "__main__":
        main(sys.argv[1])
"""


def test_the_printed_command_replays_what_a_script_registered():
    words = sys.executable, write("my study.py", SCRIPT), "two words"
    printed = subprocess.check_output(words, text=True)
    (command,) = re.findall(r"repeat it: polygon (.*)", printed)
    again = polygon_cli(*shlex.split(command), code=1)
    assert polygon.leaderboard(methods="broken")[0]["failure"]["message"] in again.stderr
    assert Path("ended").read_text() == "."
    assert "two words" not in polygon.leaderboard().remarks()[0].partition("repeat it")[2]


def test_a_notebook_is_given_a_python_call(monkeypatch):
    monkeypatch.delattr(sys.modules["__main__"], "__file__", raising=False)
    polygon.register("broken", lambda X, y: 1 / 0, kind="classification")
    (call,) = re.findall("repeat it: (.*)", repr(polygon.run("cells", "broken", replicates=2)))
    state = np.random.get_state()[1].copy()
    with pytest.raises(ZeroDivisionError):
        eval(call)
    assert np.array_equal(np.random.get_state()[1], state)


def test_an_edited_base_level_outdates_its_boards_on_every_unit():
    def register(level):
        polygon.base("level", replace=True)(lambda: level)
        register_constant(level)

    register(1)
    for base in ("level", "mine"):
        polygon.run(["zero", "zero:n=50"], "mean", base=base, replicates=4)
    register(2)
    polygon.run("linear-dense:noise=1", "mean", base="level", replicates=4)
    polygon.run("linear-dense:noise=1", "mine", replicates=4)
    assert {row["unit"] for row in polygon.leaderboard()} == {"linear-dense:noise=1"}


def test_force_renews_no_base_level():
    polygon.run("cells:p=0", ["tree", "fisher"], base="majority", replicates=4)
    polygon.run("cells:p=0", "tree", base="majority", replicates=4, force=True)
    assert set(found()) == {"tree", "fisher"}


def test_a_short_trial_on_an_uneven_grid_displaces_nothing():
    polygon.unit("uneven", kind="classification", dim=1, n=10, space={"k": range(1, 31)})(
        lambda X, k: 0.4 + 0 * X[:, 0]
    )
    (precise,) = polygon.run("uneven", "majority", replicates=500)
    for seed in range(1, 6):
        polygon.run("uneven", "majority", replicates=4, seed=seed)
    assert polygon.leaderboard().rows == [precise]
