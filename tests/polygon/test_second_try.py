"""A fault is a method's only if it meets it alone, in a new child, on a worker that is sound."""

import os
import re
from itertools import count
from pathlib import Path

import psutil
import pytest
from centroid import UNIT, clean_risks, methods_file, risks, tallied
from command_line import write
from processes import Processes, is_alive, until

import polygon
from polygon.workers import parent, shortages
from polygon.workers.errors import ClusterError

slow = pytest.mark.slow
LOADED = "run", "--load", "methods.py", "--unit", UNIT

WEARING = """
    import resource

    KEPT = []

    @method
    def leaks_memory(X, y):
        KEPT.append(np.ones(3_000_000))
        return centroid(X, y)

    @method
    def leaks_files(X, y):
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        KEPT.extend(open(os.devnull) for _ in range(20))
        return centroid(X, y)

    @method
    def tires(X, y):
        KEPT.append(None)
        time.sleep(600 if len(KEPT) > 25 else 0)
        return centroid(X, y)
"""


@slow
@pytest.mark.parametrize("workers", [1, 4])
def test_code_that_wears_out_its_child_passes_with_any_number_of_workers(workers):
    polygon.load(methods_file(WEARING))
    names = "leaks_memory", "leaks_files", "tires"
    board = polygon.run(UNIT, names, replicates=40, workers=workers, memory="500MB", timeout=3)
    assert not board.failed
    assert [risks(name) for name in names] == [clean_risks(40)] * 3


def test_a_temporary_folder_that_is_cleared_during_a_fit_fails_no_method():
    file = methods_file("""
        import shutil, tempfile

        @method
        def writing(X, y):
            if first_time("cleared"):
                shutil.rmtree(Path(tempfile.gettempdir()).parents[1])
            tempfile.TemporaryFile().close()
            return centroid(X, y)
    """)
    polygon.load(file)
    assert not polygon.run(UNIT, "writing", replicates=4, workers=1).failed
    assert risks("writing") == clean_risks(4)


@slow
def test_a_parent_that_hangs_is_replaced(monkeypatch):
    monkeypatch.setattr(parent, "_ANSWER_SECONDS", 2)
    file = methods_file("""
        @method
        def stalled(X, y):
            if first_time("stopped"):
                tally("pids", os.getpid(), os.getppid())
                os.kill(os.getppid(), signal.SIGSTOP)
            return centroid(X, y)
    """)
    polygon.load(file)
    assert not polygon.run(UNIT, "stalled", replicates=4, workers=1).failed
    assert risks("stalled") == clean_risks(4)
    assert until(lambda: not any(map(is_running, tallied("pids")[0])))


def is_running(pid):
    return psutil.pid_exists(int(pid)) and is_alive(psutil.Process(int(pid)))


@slow
def test_a_sample_that_needs_too_much_is_named_whatever_ran_before_it():
    greedy_sum = polygon.sample(UNIT, replicate=17).X.sum()
    file = methods_file(f"""
        KEPT = []

        @method
        def greedy(X, y):
            KEPT.append(np.ones(3_000_000))
            if X.sum() == {float(greedy_sum)!r}:
                np.ones(70_000_000)
            return centroid(X, y)
    """)
    polygon.load(file)
    for workers in (1, 4):
        options = {"workers": workers, "store": f"store{workers}", "memory": "500MB"}
        (failure,) = polygon.run(UNIT, "greedy", replicates=30, **options).failures
        assert (failure["cause"], failure["replicate"]) == ("memory", 17)


def test_a_passing_kill_or_shortage_costs_nothing():
    file = methods_file("""
        import errno

        KEPT = []

        @method
        def unlucky(X, y):
            KEPT.append(None)
            if len(KEPT) > 2 and first_time("killed"):
                os.kill(os.getpid(), signal.SIGKILL)
            if len(KEPT) > 2 and first_time("killed again"):
                os.kill(os.getpid(), signal.SIGTERM)
            if len(KEPT) > 2 and first_time("parent killed"):
                os.kill(os.getppid(), signal.SIGKILL)
            return centroid(X, y)

        def refused(X, y):
            if first_time("refused"):
                raise OSError(errno.EAGAIN, "Resource temporarily unavailable")
            return centroid(X, y)

        method(refused, fallback="majority")
    """)
    polygon.load(file)
    assert not polygon.run(UNIT, ["unlucky", "refused"], replicates=20, workers=2).failed
    assert Path("parent killed").exists() and Path("refused").exists()
    assert risks("unlucky") == risks("refused") == clean_risks(20)


def test_asking_for_the_impossible_is_the_methods_own_failure():
    file = methods_file("""
        @method
        def huge(X, y):
            np.ones(2**58)

        @method
        def hoards(X, y):
            import resource
            resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
            [open(os.devnull) for _ in range(300)]
    """)
    polygon.load(file)
    failures = polygon.run(UNIT, ["huge", "hoards"], replicates=2, memory="1GB").failures
    messages = {failure["method"]: failure["message"] for failure in failures}
    assert "MemoryError" in messages["huge"] and "Too many open files" in messages["hoards"]


def test_a_kill_for_want_of_memory_is_the_machines_fault(monkeypatch):
    monkeypatch.setattr(shortages, "kills_for_memory", count().__next__)
    polygon.register("modest", lambda X, y: os.kill(os.getpid(), 9), kind="classification")
    with pytest.raises(ClusterError, match="is short of memory"):
        polygon.run(UNIT, "modest", replicates=2)
    assert not polygon.leaderboard().failed


# Each is the `sitecustomize` of a worker. Limits on processes do not bind root, so that is a mock.
SHORT_OF = {
    "processes": """
        import errno, os

        def fork():
            raise BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")

        os.fork = fork
    """,
    "memory": """
        import resource, sys

        if "fork_server" in " ".join(sys.orig_argv):
            resource.setrlimit(resource.RLIMIT_AS, [3 * 10**9] * 2)
    """,
    "file descriptors": """
        import resource

        resource.setrlimit(resource.RLIMIT_NOFILE, [64] * 2)
    """,
}


@slow
def test_workers_that_are_short_of_something_are_named_and_blame_no_method(tmp_path):
    methods_file("""
        @method
        def modest(X, y):
            tally("fits", os.getppid())
            np.empty(3 * 10**9, np.uint8)  # It touches none of it.
            [open(os.devnull) for _ in range(100)]
            return centroid(X, y)
    """)
    with Processes(tmp_path) as processes:
        scheduler = processes.scheduler()
        for number, program in enumerate(SHORT_OF.values()):
            site = write(tmp_path / f"site{number}" / "sitecustomize.py", program).parent
            path = os.pathsep.join([str(site), *filter(None, [os.getenv("PYTHONPATH")])])
            processes.worker(scheduler, threads=2, env={"PYTHONPATH": path})
        words = *LOADED, "--method", "modest", "--replicates", 20, "--scheduler", scheduler.address
        stopped = processes.polygon(*words)
        stopped.ends(2)
        assert set(re.findall(r"is short of ([a-z ]+);", stopped.stderr)) == set(SHORT_OF)
        assert tallied("fits") and not polygon.leaderboard().failed

        processes.worker(scheduler)
        assert processes.polygon(*words).rows()[0]["status"] == "ok"
    assert risks("modest") == clean_risks(20)
