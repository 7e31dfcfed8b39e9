"""What a run imports, and when a process may reuse the parent of its last run's children."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from command_line import write
from processes import all_end
from users_code import install, scores

import polygon
from polygon.engine.preloading import modules_for
from polygon.workers import parent

UNIT = "model-b:g=0.2"


def surroundings_of_a_fit(seed):
    """Run a method, and return what it sees of its process."""
    file = Path("seen.json").resolve()

    def observer(X, y):
        seen = {
            "parent": os.getppid(),
            "folder": os.getcwd(),
            "variable": os.environ.get("MY_SETTING"),
            "patched": hasattr(json, "patched"),
            "library": getattr(sys.modules.get("sitecustomize"), "LEVEL", None),
        }
        if not file.exists():
            file.write_text(json.dumps(seen))
        json.patched = True
        return lambda Z: Z[:, 0] > 0.5

    polygon.register("observer", observer, kind="classification", replace=True)
    assert not polygon.run(UNIT, "observer", replicates=2, seed=seed, workers=1).failed
    seen = json.loads(file.read_text())
    file.unlink()
    return seen


def test_a_second_run_reuses_the_parent_and_none_of_the_first_runs_state(monkeypatch):
    first = surroundings_of_a_fit(1)
    assert psutil.Process(first["parent"]).children() == []
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert surroundings_of_a_fit(2) == first | {"folder": os.getcwd(), "patched": False}


@pytest.mark.slow
def test_a_parent_is_replaced_after_any_change_that_a_new_one_would_see(monkeypatch):
    write("site/sitecustomize.py", "LEVEL = 1")  # It stands for a library that a parent imports.
    path = [str(Path("site").resolve()), *filter(None, [os.getenv("PYTHONPATH")])]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(path))
    seen = [surroundings_of_a_fit(0)]
    changes = [
        lambda: monkeypatch.setenv("MY_SETTING", "on"),
        lambda: write("site/sitecustomize.py", "LEVEL = 22"),
        lambda: install("site", "new_package", "1.0", ""),
        lambda: os.kill(seen[-1]["parent"], 9),
    ]
    for change in changes:
        before = psutil.Process(seen[-1]["parent"])
        change()
        seen.append(surroundings_of_a_fit(len(seen)))
        assert all_end([before])
    assert [one["variable"] for one in seen] == [None, "on", "on", "on", "on"]
    assert [one["library"] for one in seen] == [1, 1, 22, 22, 22]


def test_a_reused_parent_gives_the_bits_of_a_new_one():
    parent.start([]).close()  # Whichever was waiting.
    alone = polygon.run(UNIT, "fisher", replicates=20, store="new")
    polygon.run(UNIT, "knn", replicates=2, store="other")
    assert scores(polygon.run(UNIT, "fisher", replicates=20, store="reused")) == scores(alone)


def test_only_modules_that_change_nothing_are_imported_before_forking():
    used = ["sklearn.svm._classes", "sklearn.experimental.enable_halving_search_cv", "torch.nn"]
    preloaded = set(modules_for([*used, "scipy.stats", "pandas", "scipyish"]))
    assert preloaded - {*modules_for([]), "sklearn.base"} == {used[0], "scipy.stats", "pandas"}


def test_scikit_learn_is_imported_once_for_a_library_that_builds_on_it():
    from lightgbm import LGBMClassifier

    assert "sklearn.base" in modules_for([LGBMClassifier.__module__])
    assert "sklearn.base" not in modules_for(["numpy", "json"])


def test_a_built_in_run_imports_nothing_slow_that_it_does_not_use():
    program = """
import atexit, sys
from polygon.cli import main

@atexit.register
def report():
    print(*sys.modules, file=sys.stderr)
    import pyarrow
    assert pyarrow.table({"a": [1]}).to_pandas().a[0] == 1

main()
"""
    words = "run", "--unit", "gaussians", "--method", "fisher", "--replicates", "2"
    done = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    imported = set(done.stderr.split())
    assert "distributed" in imported
    assert not imported & {"pandas", "pydantic", "scipy.stats", "sklearn", "numba"}
