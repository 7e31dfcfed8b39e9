"""What the report's file holds, and what it must not. These tests need no browser."""

import base64
import csv
import html
import io
import re
import shlex
import zipfile
from pathlib import Path

import pytest
from command_line import polygon_cli

import polygon

MINE = '''
import numpy as np
from sklearn.svm import SVC

import polygon

polygon.register("my-svm", SVC(C=10))


@polygon.simulator("cohort", kind="classification", n=40, space={"gap": [0.5, 2.0]})
def cohort(n, rng, gap):
    """Cases and controls.

    Args:
        gap: How far the cases
            are shifted.
    """
    y = np.arange(n) % 2
    return rng.normal(size=(n, 4)) + gap * np.outer(y, [0, 0, 1, 1]), y
'''
UNPUBLISHED = """
import numpy as np
import polygon


@polygon.register("embargoed", kind="classification")
def embargoed(X, y):
    trade_secret = np.array([X[y == k].mean(0) for k in (0, 1)])
    return lambda new: ((new[:, None] - trade_secret) ** 2).sum(2).argmin(1)
"""
COMMANDS = [
    "run --unit cohort --method my-svm --method embargoed --method majority --metric accuracy "
    "--replicates 6 --seed 3",
    "run --unit model-b:n=30 --method tree:leaves=8 --method fisher --base majority "
    "--precision 0.05",
    "compare tree:leaves=8 fisher --unit cells --replicates 4",
    "estimators --unit model-b:g=0.2 --method fisher --estimator bootstrap --replicates 4",
    "discover quadratic --against fisher --family wide-mixture --budget 1200 --n 50",
    "run --unit cells --method tree --replicates 4",
]


def command(words, store):
    done = polygon_cli(*words, "--store", store, "--workers", "1")
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        Path("mine.py").write_text(MINE)
        Path("unpublished.py").write_text(UNPUBLISHED)
        for number, line in enumerate(COMMANDS):
            files = "--load mine.py --load unpublished.py" if number == 0 else ""
            command(f"{line} {files}".split(), "store")
    return folder


def report(store, **filters):
    """The page without the charting library, and the files in its archive."""
    page = polygon.report(store, **filters).read_text().rpartition("<script>")[0]
    (packed,) = re.findall(r'application/zip;base64,([^"]+)', page)
    archive = zipfile.ZipFile(io.BytesIO(base64.b64decode(packed)))
    return html.unescape(page), {name: archive.read(name).decode() for name in archive.namelist()}


def numbers(text):
    """A CSV's rows, in any order, without the versions, whose tags differ from store to store."""
    rows = csv.DictReader(io.StringIO(text))
    return sorted(str({k: v for k, v in row.items() if "version" not in k}) for row in rows)


@pytest.mark.slow
def test_its_commands_give_its_numbers_in_an_empty_store(folder, monkeypatch):
    monkeypatch.chdir(folder)
    _, files = report("store")
    for line in files.pop("commands.txt").splitlines():
        command(shlex.split(line)[1:], "again")
    _, again = report("again")
    assert {"metrics.csv", "comparisons.csv", "discoveries.csv", "estimators.csv"} <= files.keys()
    for name, text in files.items():
        assert numbers(again[name]) == numbers(text), name


@pytest.mark.slow
def test_nothing_is_told_of_a_method_that_is_left_out(folder):
    whole, _ = report(folder / "store")
    assert "trade_secret" in whole and "unpublished.py" in whole
    page, files = report(folder / "store", methods=["my-svm", "majority"])
    for text in (page, *files.values()):
        assert not re.search("trade_secret|embargoed|unpublished", text)
    assert "--load mine.py" in files["commands.txt"]


@pytest.mark.slow
def test_users_code_is_explained_without_being_loaded(folder):
    page, _ = report(folder / "store")
    for words in (
        "sklearn.svm._classes.SVC\nSVC(C=10)",
        "Cases and controls.",
        "cases are shifted.",
    ):
        assert words in page


@pytest.mark.slow
@pytest.mark.parametrize("method", ["tree", "fisher"])
def test_a_comparison_stays_whole_and_spells_a_method_one_way(folder, method):
    page, files = report(folder / "store", methods=method)
    rows = csv.DictReader(io.StringIO(files["comparisons.csv"]))
    pairs = sorted((row["a"], row["b"]) for row in rows)
    assert pairs == [("fisher", "tree"), ("tree", "fisher"), ("tree", "fisher")]
    assert "leaves=8" not in page


def around(score, half_width=0.01):
    return {"score": score, "lower": score - half_width, "upper": score + half_width}


def conclusions(store, **filters):
    page, _ = report(store, **filters)
    return re.sub("<[^>]+>", "", page.partition('id="conclusions"')[2].partition("</section>")[0])


def test_the_safest_method_has_the_least_worst_gap(store_of):
    other = {"unit": "other", "unit_name": "other"}
    scores = {"a": (0.1, 0.5), "b": (0.2, 0.25), "c": (0.45, 0.2)}
    rows = [{"method": name} | around(first) for name, (first, _) in scores.items()]
    rows += [{"method": name} | other | around(second) for name, (_, second) in scores.items()]
    store = store_of(*rows)
    text = conclusions(store)
    assert "b is the safest of the 3 methods" in text
    assert "at most 0.100 [0.080, 0.120] of the unit's scale, on model-b" in text
    assert "Next is a, which trails by 0.300 [0.280, 0.320] on other" in text
    assert "Clearly the best: a on model-b; c on other." in text
    assert "is the safest of the 2 shown" in conclusions(store, methods=["a", "c"])


def test_methods_that_the_intervals_do_not_part_are_tied(store_of):
    rows = [
        {"method": name} | around(score) for name, score in (("a", 0.1), ("b", 0.11), ("c", 0.3))
    ]
    text = conclusions(store_of(*rows))
    assert "a and b tie as the safest" in text and "None of them is clearly the best" in text


def test_an_unbounded_score_is_never_the_safest(store_of):
    unbounded = {"method": "a", **around(0.1), "upper": float("inf"), "status": "imprecise"}
    text = conclusions(store_of(unbounded, {"method": "b"} | around(0.3)))
    assert "safest" not in text.partition("Terms")[0]
    assert "Only b has a bounded score on every unit" in text
