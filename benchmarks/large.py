"""A run of 100,000 blocks, and a store of 10 million replicates."""

from pathlib import Path

from .harness import POLYGON, show, timed

WIDE = """
import numpy as np
import polygon

@polygon.unit("wide", kind="classification", dim=1, n=20, space={"k": list(range(2000))})
def wide(X, k):
    return np.where(X[:, 0] < 0.5, k / 4000, 1)
"""


def stores():
    Path("wide.py").write_text(WIDE)
    runs = {
        "100,000 blocks": "--load wide.py --unit wide --replicates 2"
        + "".join(f" --method tree:leaves={k}" for k in range(1, 51)),
        "10 million replicates": "--unit cells --unit model-b --replicates 60000"
        " --method histogram --method tree --method fisher --method majority",
    }
    for index, (name, words) in enumerate(runs.items()):
        store = ["--store", f"store-{index}"]
        run = timed(POLYGON, "run", *words.split(), *store)
        yield {
            "run": name,
            "s": run.seconds,
            "client MB": run.megabytes,
            "files": len(list(Path(store[1]).rglob("*.parquet"))),
            **{f"{c} s": timed(POLYGON, c, *store).seconds for c in ("leaderboard", "report")},
        }


def main():
    show(list(stores()))
