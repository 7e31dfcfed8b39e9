"""`polygon check` finds each kind of mistake, and passes what is right."""

import pytest
from command_line import refusal, rows_of, write

import polygon

FILE = """
    import threading, time

    import numpy as np
    import polygon
    from sklearn.naive_bayes import GaussianNB

    LOCK = threading.Lock()

    def method(name, fit, kind="classification"):
        polygon.register(name, fit, kind=kind)

    def unit(name, function, **options):
        polygon.unit(name, kind="classification", dim=2, **options)(function)

    class Overconfident(GaussianNB):
        def predict_proba(self, X):
            return 2 * super().predict_proba(X)

    def sorts(X, y):
        X.sort(axis=0)
        return lambda Z: Z[:, 0] > 0

    def overwrites(X):
        X[:, 0] = 0.5
        return X[:, 0]

    def flat(level):
        return polygon.tasks.on_cube.ClassesOnCube(lambda X: 0 * X[:, 0] + level, 2, 2)

    method("estimator", GaussianNB())
    method("seeded", lambda X, y, rng: lambda Z: rng.integers(2, size=len(Z)))
    method("slow", lambda X, y: time.sleep(0.02) or (lambda Z: Z[:, 0]), "regression")
    method("shape", lambda X, y: lambda Z: np.zeros((len(Z), 2)), "regression")
    method("labels", lambda X, y: lambda Z: np.full(len(Z), -1))
    method("unseeded", lambda X, y: lambda Z: np.random.default_rng().integers(2, size=len(Z)))
    method("sorts", sorts)
    method("pools", lambda X, y: lambda Z: Z[:, 0] > np.median(Z[:, 0]))
    method("one-column", lambda X, y: lambda Z: Z[:, :1], "regression")
    method("chance-of-one", lambda X, y: lambda Z: 0 * Z[:, 0] + (y == 1).mean())
    polygon.register("two", lambda X, y: lambda Z: (Z[:, 0] > 0.5) * (1 / (y.max() == 1)),
                     kind="classification", binary=True)
    method("locked", lambda X, y: LOCK)
    method("overconfident", Overconfident())
    unit("stripe", lambda X, width: 0.1 + 0.8 * (X[:, 0] < width), space={"width": (0.1, 0.5)})
    unit("range", lambda X, top: top * X[:, 0], space={"top": (0.5, 1.5)})
    unit("unit-shape", lambda X: X[:3, 0])
    unit("noisy", lambda X: np.random.random(len(X)))
    unit("redrawn", lambda: flat(np.random.random()))
    unit("overwrites", overwrites)
"""


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check")
    rows = rows_of("check", write(folder / "mine.py", FILE), cwd=folder, code=1)
    assert [path.name for path in folder.iterdir()] == ["mine.py"]  # It leaves no store.
    return lambda name: [row for row in rows if row["name"] == name]


@pytest.mark.parametrize("name", ["estimator", "seeded", "slow", "stripe", "one-column", "two"])
def test_what_is_right_passes(checked, name):
    assert {(row["status"], *row["problems"]) for row in checked(name)} == {("ok",)}


def test_a_method_for_two_classes_is_not_held_to_three(checked):
    assert [row["tried"] for row in checked("two")] == ["two on model-b:g=0.2"]
    on_two, on_three = checked("chance-of-one")
    assert (on_two["status"], on_two["problems"]) == ("ok", [])
    assert on_three["status"] == "ok" and "binary=True" in on_three["problems"][0]


def test_the_cost_of_a_fit_is_given(checked):
    assert checked("slow")[0]["ms_per_fit"] >= 20


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("shape", "wrong shape"),
        ("labels", "unknown label -1"),
        ("unseeded", "different results"),
        ("sorts", "changes the arrays"),
        ("pools", "depends on the other rows"),
        ("locked", "cannot be sent to workers"),
        ("overconfident", "probabilities must lie in [0, 1]"),
        ("range", "[0, 1]"),
        ("unit-shape", "shape"),
        ("noisy", "different results"),
        ("redrawn", "different results"),
        ("overwrites", "changes the arrays"),
    ],
)
def test_a_mistake_is_named(checked, name, words):
    failed = [row for row in checked(name) if row["status"] == "failed"]
    assert failed and all(words in " ".join(row["problems"]) for row in failed)


def test_a_file_with_nothing_to_check_is_refused():
    assert "registers no method" in refusal("check", write("empty.py", ""))
    with pytest.raises(polygon.InputError, match="no such file"):
        polygon.check("missing.py")
