"""The whole catalogue on 2,000 simulated threads, driven by the real schedule.

Everything that the client does is real, and its CPU time passes on the simulated clock: searching,
scheduling, reading results and writing the store. So does what a task costs Dask's client and
scheduler, which is measured on a real cluster first.

Each method that fits sample by sample is given the same time for a fit, and those that fit whole
blocks stay quick. The values are resampled from real ones of a quick method.
"""

import time

import psutil
import pyarrow.compute as pc
import pyarrow.parquet as pq
from threadpoolctl import threadpool_limits

import polygon
from polygon.engine.options import Options
from polygon.engine.run import Run
from polygon.measures.blocks import Span
from polygon.measures.task import run_task
from polygon.registry import METHODS
from polygon.studies.selection import misfit, pairs
from polygon.workers.cluster import Cluster

from .harness import show
from .loopback import dask_cluster
from .simulated import Machine, ResampledValues, simulated

THREADS = 2000
TASKS = 2000  # To measure the cost of one.
CHEAP = 1e-4  # Seconds for a replicate of a method that fits whole blocks.
STAND_INS = ("tree:leaves=6", "fisher", "ols", "majority", "mean")


def task_costs():
    """The CPU seconds of the client and of the scheduler for each task."""
    ((unit, method),) = pairs("model-b", "majority")
    series = Run("run", Options()).plan.add(unit, method)
    arguments = series.shipments, 0, [Span('{"g": 0.2}', 0, 4)], 1.0, False, {}
    with dask_cluster([8]) as real:
        limits = {"timeout": 60, "memory": 10**9, "preload": ["polygon.measures.task"]}
        cluster = Cluster(workers=1, scheduler=real.address, client=None, **limits)
        scheduler = psutil.Process(real.scheduler.pid)
        before = time.process_time(), sum(scheduler.cpu_times()[:2])
        sent = 0
        done = 0
        while done < TASKS:
            while sent < min(done + 200, TASKS):
                cluster.submit(run_task, *arguments)
                sent += 1
            done += len(list(cluster.finished(0.2)))
        after = time.process_time(), sum(scheduler.cpu_times()[:2])
        cluster.close()
    return [(end - start) / TASKS for start, end in zip(before, after, strict=True)]


def stand_in(series):
    """A quick method, whose values take the place of the series' own."""
    if series.method is None:
        return None
    picks = map(METHODS.pick, STAND_INS)
    return next((pick for pick in picks if not misfit(series.unit.value, pick.value)), None)


def simulate(fit, client_cost, scheduler_cost, values, units=None):
    def seconds(series):
        is_slow = series.method and not series.method.value.learner.fits_blocks
        return fit if is_slow else CHEAP

    machine = Machine(
        THREADS,
        fit=seconds,
        client_cost=client_cost,
        scheduler_cost=scheduler_cost,
        counts_client=True,
    )
    store = f"store-{fit}"
    with simulated(machine, values) as tally:
        scores = polygon.run(units, store=store, scheduler="simulated", progress=False)
    used = pq.read_table(f"{store}/replicates", columns=["seconds"])["seconds"]
    available = THREADS * tally.seconds
    return {
        "a fit, s": fit,
        "scores": len(scores),
        "replicates": len(used),
        "tasks": tally.tasks,
        "took, s": tally.seconds,
        "busy": pc.sum(used).as_py() / available,
        "with guesses": tally.busy_seconds / available,
        "client busy": tally.client_seconds / tally.seconds,
    }


def main():
    client_cost, scheduler_cost = task_costs()
    show([{"client ms a task": 1000 * client_cost, "scheduler ms a task": 1000 * scheduler_cost}])
    values = ResampledValues(stand_in)
    with threadpool_limits(1):
        show([simulate(fit, client_cost, scheduler_cost, values) for fit in (1.0, 0.3)])
