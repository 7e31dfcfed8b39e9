"""The true excess risk of the method that a table's stand-ins pick, against cross-validation's."""

import numpy as np

import polygon

from .harness import show

UNITS = [
    *("model-b:g=0.15", "random-tree:noise=0.3", "gaussians-equal:separation=2"),
    *(
        "gaussians-unequal:separation=1,ratio=2",
        "smooth-boundary:frequency=0.75",
        "threenorm:signal=1,dim=8",
    ),
]
METHODS = ["tree", "fisher", "quadratic", "histogram", "knn", "naive-bayes"]
SIZES = (50, 200, 1000)
TABLES = 8


def one_table(spec, replicate):
    """Each choice's excess risk when fitted on this very table, and whether intervals held it."""
    known = {m: polygon.replay(spec, m, replicate=replicate)[0] for m in METHODS}
    excess = {m: row["risk"] - row["bayes_risk"] for m, row in known.items()}
    store = f"store-{spec}-{replicate}".replace(":", "-")
    X, y = polygon.sample(spec, replicate=replicate)
    rows = polygon.assess(X, y, METHODS, stand_in=True, store=store, progress=False).rows
    by_cv = min(rows, key=lambda row: row["cv_error"])["method"]
    by_stand_in = min(rows, key=lambda row: row["stand_in"][0]["score"])["method"]
    held = [row["lower"] <= known[row["method"]]["risk"] <= row["upper"] for row in rows]
    return excess[by_cv], excess[by_stand_in], min(excess.values()), np.mean(held)


def main():
    rows = []
    for n in SIZES:
        specs = [f"{unit},n={n},points=16384" for unit in UNITS]
        found = [one_table(spec, replicate) for spec in specs for replicate in range(TABLES)]
        cv, stand_in, best, held = np.transpose(found)
        means = {"cross-validation": cv, "stand-ins": stand_in, "best possible": best}
        rows.append(
            {"n": n, **{name: values.mean() for name, values in means.items()}}
            | {"se of the difference": (cv - stand_in).std(ddof=1) / len(cv) ** 0.5}
            | {"coverage of the CV interval": held.mean()}
        )
    show(rows)
