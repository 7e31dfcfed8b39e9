"""Runs on dask-jobqueue's Slurm cluster, which `slurm-up.sh` must have brought up.

`python slurm_runs.py SCENARIO` works in the current folder, where `slowed.py` registers a method.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from dask_jobqueue import SLURMCluster
from distributed import Client
from processes import until

import polygon
from polygon.workers import roster

REQUEST = {"units": "model-b", "methods": "slowed", "replicates": 100}


@contextmanager
def slurm_cluster():
    """The recipe of docs/clusters.md, but small, on loopback and with Slurm's least walltime."""
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with SLURMCluster(
        cores=1,
        processes=1,
        memory="2GB",
        walltime="00:01:00",
        nanny=False,
        scheduler_options=loopback,
        worker_extra_args=["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"],
    ) as cluster:
        yield cluster


def states():
    """The state of each job so far, by its id."""
    words = "squeue", "--noheader", "--states", "all", "--format", "%i %T"
    lines = subprocess.run(words, capture_output=True, text=True, check=True).stdout.splitlines()
    return {int(job): state for job, state in map(str.split, lines)}


def at_work():
    """The jobs that have made a fit."""
    return {int(path.stem) for path in Path().glob("*.job")}


def cancel(job):
    subprocess.run(["scancel", str(job)], check=True)


def run_beside(accidents, cluster):
    """Run with slow fits while `accidents` happen, and return what that returns."""
    Path("slow").touch()
    with Client(cluster) as client, ThreadPoolExecutor() as threads:
        happened = threads.submit(accidents)
        polygon.run(**REQUEST, client=client)
        return happened.result()


def adapting():
    def accidents():
        until(lambda: len(at_work()) >= 3)
        first = sorted(at_work())[:3]
        cancel(first[2])
        until(lambda: [states()[job] for job in first[:2]] == ["TIMEOUT"] * 2, seconds=150)
        newest = max(states())
        until(lambda: max(at_work()) > newest)
        os.remove("slow")
        return [states()[job] for job in first]

    with slurm_cluster() as cluster:
        cluster.adapt(maximum_jobs=3)
        print(json.dumps(run_beside(accidents, cluster)))


def fixed():
    roster.ENDED_SECONDS = 2
    with slurm_cluster() as cluster:
        cluster.scale(jobs=1)
        try:
            run_beside(lambda: cancel(*until(at_work)), cluster)
        except polygon.ClusterError as error:
            print(error)


if __name__ == "__main__":
    polygon.load("slowed.py")
    {"adapting": adapting, "fixed": fixed}[sys.argv[1]]()
