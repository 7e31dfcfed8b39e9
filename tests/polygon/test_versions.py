"""What an edit recomputes, and which version the leaderboard shows."""

import json
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from command_line import refusal, rows_of, write
from nbclient import NotebookClient
from users_code import install

import polygon

pytestmark = pytest.mark.slow

# On this unit a method that always predicts c has the excess risk c^2, exactly.
ZERO = """
import polygon

@polygon.unit("zero", kind="regression", dim=1, replace=True)
def zero(X):
    return 0 * X[:, 0]
"""
MINE = f"""{ZERO}
from helper import constant

@polygon.register("helped", kind="regression")
def helped(X, y):
    return constant

@polygon.register("other", kind="regression")
def other(X, y):
    return lambda X: 0 * X[:, 0] + 5
"""
HELPER = "LEVEL = 2\ndef constant(X): return 0 * X[:, 0] + LEVEL\n"
RUN = "run", "--unit", "zero", "--replicates", 4


def found(rows):
    return {row["method"]: round(row["score"], 9) for row in rows}


def computed():
    return polygon.status()[-1]["replicates"]


def test_edits_recompute_what_they_touch_and_going_back_recomputes_nothing():
    def run(mine=MINE, helper=HELPER):
        write("mine.py", mine), write("helper.py", helper)
        rows = rows_of(*RUN, "--load", "mine.py", "--method", "helped", "--method", "other")
        assert found(rows) == found(polygon.leaderboard())
        return found(rows), computed()

    assert run() == ({"helped": 4, "other": 25}, 8)
    assert run(f"# Why.\n\n{MINE}", f"# How.\n{HELPER}") == ({"helped": 4, "other": 25}, 0)
    assert not polygon.leaderboard().notes
    assert run(helper=HELPER.replace("2", "3")) == ({"helped": 9, "other": 25}, 4)
    assert run(MINE.replace("+ 5", "+ 6")) == ({"helped": 4, "other": 36}, 4)
    assert "helped, other" in polygon.leaderboard().notes[0]
    assert sorted(round(r["score"]) for r in polygon.leaderboard(version="all")) == [4, 9, 25, 36]
    assert run(MINE.replace("return 0 * X[:, 0]", "return 0 * X[:, 0] + 1")) == (
        {"helped": 1, "other": 16},
        8,
    )


def test_force_and_version_each_make_a_new_version(tmp_path):
    exec(ZERO, {})
    level = tmp_path / "level"

    def reads(X, y):
        value = float(level.read_text())
        return lambda X: 0 * X[:, 0] + value

    def run(value, version="", **options):
        level.write_text(str(value))
        polygon.register("reads", reads, kind="regression", version=version, replace=True)
        board = polygon.run("zero", "reads", replicates=4, **options)
        assert found(board) == found(polygon.leaderboard())
        return found(board)["reads"]

    assert run(2) == 4
    assert run(2, force=True) == 4 and computed() == 4
    assert run(2) == 4 and computed() == 0
    assert run(4, version="2") == 16
    assert len({row["method_version"] for row in polygon.leaderboard(version="all")}) == 3
    assert polygon.sql("select count(*) as rows from replicates")[0]["rows"] == 4


def test_a_short_trial_never_displaces_a_precise_score():
    (precise,) = polygon.run("model-b", "majority", precision=0.02)
    (trial,) = polygon.run("model-b", "majority", replicates=10, seed=1)
    assert trial["upper"] - trial["lower"] > precise["upper"] - precise["lower"]
    assert polygon.leaderboard().rows == [precise]


def test_a_script_with_no_main_guard_beside_files_named_as_our_packages():
    for number, name in enumerate(["tasks", "workers", "results_store"]):
        write(f"{name}.py", f"LEVEL = {number}")
    script = f"""{ZERO}
import tasks, results_store

@polygon.register("mine", kind="regression")
def mine(X, y):
    import workers
    return lambda X: 0 * X[:, 0] + tasks.LEVEL + workers.LEVEL + results_store.LEVEL

print(polygon.run("zero", "mine", replicates=4).format("json"))
"""
    output = subprocess.check_output([sys.executable, write("script.py", script)])
    assert found(json.loads(output)) == {"mine": 9}


def test_a_loaded_file_that_its_sibling_imports_at_fit_time():
    write("helper.py", "def constant(X):\n    import mine\n    return 0 * X[:, 0] + mine.LEVEL")
    polygon.load(write("mine.py", f"{MINE}\nLEVEL = 3"))
    assert found(polygon.run("zero", "helped", replicates=4)) == {"helped": 9}


def test_loading_again_follows_an_edit_of_the_file_or_its_sibling():
    mine = MINE.replace('kind="regression")', 'kind="regression", replace=True)')
    write("helper.py", HELPER)
    for file, text, risk in [
        ("mine.py", mine, 4),
        ("helper.py", HELPER.replace("2", "10"), 100),
        ("mine.py", mine.replace("return constant", "return lambda X: constant(X) + 1"), 121),
    ]:
        write(file, text)
        polygon.load("mine.py")
        assert polygon.replay("zero", "helped")[0]["risk"] == pytest.approx(risk + 1)
    module = sys.modules["mine"]
    polygon.load("mine.py")
    assert sys.modules["mine"] is module


def test_a_package_in_a_folder_that_the_program_adds_to_its_path(tmp_path):
    install("site", "added_package", "1", "def fit(X, y): return lambda X: 0 * X[:, 0] + 2")
    sys.path.append(str(tmp_path / "site"))
    exec(ZERO, {})
    polygon.register("added", __import__("added_package").fit, kind="regression")
    assert found(polygon.run("zero", "added", replicates=4)) == {"added": 4}


def test_a_plugin_registers_through_its_entry_point(tmp_path):
    path = os.pathsep.join([str(tmp_path / "site"), *filter(None, [os.getenv("PYTHONPATH")])])
    words, env = (*RUN, "--method", "other"), os.environ | {"PYTHONPATH": path}
    source = MINE.replace("from helper import constant", "")
    for level in (5, 6):
        install("site", "a_plugin", "1", source.replace("5", str(level)), plugin=True)
        assert found(rows_of(*words, env=env | {"PYTHONDONTWRITEBYTECODE": "1"})) == {
            "other": level**2
        }
    install("site", "a_plugin", "1", "1 / 0", plugin=True)
    assert "the plugin 'a_plugin'" in refusal(*words, env=env)


def test_a_class_defined_in_a_notebook():
    cell = """
class Mine:
    def fit(self, X, y):
        return self

    def predict(self, X):
        return 0 * X[:, 0] + LEVEL

polygon.register("mine", Mine(), kind="regression")
boards.append(polygon.run("zero", "mine", replicates=4)[0])
"""
    cells = [
        f"{ZERO}\nboards, LEVEL = [], 2",
        cell,
        f"# The same again.\n{cell}",
        cell.replace("+ LEVEL", "+ 1 + LEVEL"),
        "LEVEL = 3\nboards.append(polygon.run('zero', 'mine', replicates=4)[0])",
        "import json, pathlib\npathlib.Path('boards').write_text(json.dumps(boards))",
    ]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    NotebookClient(notebook, kernel_name="python3", timeout=120).execute()
    assert [round(row["score"]) for row in json.loads(Path("boards").read_text())] == [4, 4, 9, 16]
    assert [run["replicates"] for run in polygon.status()] == [4, 0, 4, 4]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x = 1\n1 / 0", "bad.py, line 2: ZeroDivisionError"),
        ("def f(:", "SyntaxError"),
        ("raise SystemExit", "SystemExit"),
        ("import polygon\npolygon.run()", "__main__"),
    ],
)
def test_a_file_that_cannot_be_loaded_is_bad_input(text, words):
    with pytest.raises(polygon.InputError, match=words):
        polygon.load(write("bad.py", text))
