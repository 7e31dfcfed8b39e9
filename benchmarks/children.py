"""What a worker's children cost: forks, imports, transfers and memory.

The methods sleep, and run on real `dask worker` processes. Each row has a new cluster and store.
"""

import os
import threading
from contextlib import suppress
from pathlib import Path

import psutil
from distributed import Client

from .harness import fresh, show
from .loopback import dask_cluster

THREADS = (16, 16)
IMPORT_SECONDS = 5
HOLDERS = 8
LIMIT_MB = 400

METHODS = f"""
import os
import time
from pathlib import Path

import numpy as np
import polygon

HERE = Path(__file__).parent
WEIGHTS = np.ones(2_000_000)
HELD = []

def plain(X, y, seconds=0.2, shift=0.0):
    with open(HERE / "fits", "a") as fits:
        fits.write(f"{{os.getpid()}}\\n")
    time.sleep(seconds)
    centres = np.array([X[y == k].mean(0) for k in (0, 1)]) + shift
    return lambda Z: np.linalg.norm(Z[:, None] - centres, axis=2).argmin(1)

def importing(X, y):
    import slow_library
    return plain(X, y)

def large(X, y):
    return plain(X * WEIGHTS[0], y)

def holding(X, y):
    if not HELD:
        HELD.append(np.ones(25_000_000))
    return plain(X, y, 0.05)

for function in (plain, importing, large):
    polygon.register(function.__name__, function, kind="classification")
shifts = [number / 1000 for number in range(100)]
polygon.register("grid", plain, kind="classification", grid={{"shift": shifts}})
for number in range({HOLDERS}):
    polygon.register(f"holding{{number}}", holding, kind="classification")
"""
ONE_POINT = "--unit", "model-b:g=0.2", "--replicates", 20
SEARCH = "--unit", "model-b"


def run(cluster, *words):
    """A run, and the pid of each of its fits."""
    Path("fits").write_text("")
    ran = fresh("run", "--load", "methods.py", *words, "--scheduler", cluster.address)
    return ran, Path("fits").read_text().split()


def forks():
    with dask_cluster(THREADS) as cluster:
        ran, pids = run(cluster, *ONE_POINT, "--method", "grid")
    used = sum(row["replicates"] for row in ran.rows)
    return {"settings": len(ran.rows), "replicates": used, "children": len(set(pids))}


def imports():
    with dask_cluster(THREADS) as cluster:
        without, _ = run(cluster, *SEARCH, "--method", "plain")
    with dask_cluster(THREADS) as cluster:
        with_import, pids = run(cluster, *SEARCH, "--method", "importing")
    return {
        "no import, s": without.seconds,
        f"a {IMPORT_SECONDS} s import, s": with_import.seconds,
        "ratio": with_import.seconds / without.seconds,
        "imports a thread": len(set(pids)) / sum(THREADS),
    }


def transfers():
    """One worker has the parcel from the scheduler, and the others from a worker."""

    def received(dask_worker):
        return sum(log["total"] > 1e7 for log in dask_worker.transfer_incoming_log)

    threads = [8] * 4
    with dask_cluster(threads) as cluster, Client(cluster.address) as client:
        ran, _ = run(cluster, *SEARCH, "--method", "large")
        arrivals = 1 + sum(client.run(received).values())
    return {"workers": len(threads), "s": ran.seconds, "arrivals of 16 MB": arrivals}


def memory():
    """Methods that each hold 200 MB. Their children are added up 100 times a second."""
    threads = 2
    totals = []
    done = threading.Event()

    def watch(worker):
        while not done.wait(0.01):
            with suppress(psutil.NoSuchProcess):
                children = [child for parent in worker.children() for child in parent.children()]
                totals.append(sum(child.memory_info().rss for child in children))

    methods = [word for number in range(HOLDERS) for word in ("--method", f"holding{number}")]
    with dask_cluster([threads]) as cluster, Client(cluster.address) as client:
        (pid,) = client.run(os.getpid).values()
        threading.Thread(target=watch, args=[psutil.Process(pid)], daemon=True).start()
        run(cluster, *ONE_POINT, *methods, "--memory", f"{LIMIT_MB}MB")
        done.set()
    allowed = threads * LIMIT_MB
    peak = max(totals) / 1e6
    return {"methods": HOLDERS, "allowed, MB": allowed, "peak, MB": peak, "ratio": peak / allowed}


def main():
    Path("methods.py").write_text(METHODS)
    Path("slow_library.py").write_text(f"import time\ntime.sleep({IMPORT_SECONDS})\n")
    for row in (forks, imports, transfers, memory):
        show([row()])
