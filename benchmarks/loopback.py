"""Real `dask scheduler` and `dask worker` processes on loopback, and a method that sleeps."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from distributed import Client

DASK = Path(sys.executable).with_name("dask")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
# Dask samples each thread's stack 100 times a second, which two cores cannot do for 256 threads.
NO_PROFILER = {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "false"}

# The nearest centroid. A worker's SLOWNESS multiplies its time, and changes no result.
SLEEPER = """
import os
import time

import numpy as np
import polygon

@polygon.register("sleeper", kind="classification")
def sleeper(X, y, seconds=1.0, shift=0.0):
    time.sleep(seconds * float(os.environ.get("SLOWNESS", 1)))
    classes = np.unique(y)
    centres = np.array([X[y == k].mean(0) for k in classes])
    offsets = (centres**2).sum(1) / 2 + shift * np.arange(len(classes))
    return lambda Z: classes[(Z @ centres.T - offsets).argmax(1)]
"""


class Running(NamedTuple):
    address: str
    scheduler: subprocess.Popen


@contextmanager
def dask_cluster(threads, slow_threads=0):
    """A worker for each number of `threads`, and one more with threads 25 times as slow."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(*words, **variables):
            process = subprocess.Popen(
                [DASK, *map(str, words), *LOOPBACK],
                cwd=folder,
                env=os.environ | NO_PROFILER | variables,
                stderr=subprocess.DEVNULL,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        file = folder / "scheduler.json"
        scheduler = start("scheduler", "--port", 0, "--scheduler-file", file)
        while not (file.exists() and file.read_text().endswith("}")):
            if scheduler.poll() is not None:
                raise RuntimeError("the scheduler did not start")
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]

        worker = "worker", address, "--no-nanny", "--local-directory", folder, "--nthreads"
        for count in threads:
            start(*worker, count)
        if slow_threads:
            start(*worker, slow_threads, SLOWNESS="25")
        with Client(address) as client:
            client.wait_for_workers(len(threads) + bool(slow_threads), timeout=300)
        yield Running(address, scheduler)


def sleeper_words(seconds, scores=1):
    """The words of a run of so many scores of the sleeping method."""
    Path("sleeper.py").write_text(SLEEPER)
    words = ["run", "--load", "sleeper.py", "--unit", "model-b"]
    for number in range(scores):
        words += ["--method", f"sleeper:seconds={seconds},shift={number / 10_000}"]
    return words
