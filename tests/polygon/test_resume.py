"""A run that loses its client, a worker or its scheduler ends with the bits of one that did not."""

import os
import resource
import shutil
import signal
from pathlib import Path

import psutil
import pytest
from command_line import polygon_cli, rows_of, write
from distributed import Client
from processes import Processes, all_end
from users_code import GATED, GATED_RUN, bits, fits, scores

import polygon

pytestmark = pytest.mark.slow

TOTAL = 21 * 8  # Fits of one method.


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    write(folder / "gated.py", GATED)
    rows = rows_of(*GATED_RUN, "--workers", 1, cwd=folder)
    return scores(rows), bits(folder / "polygon-results")


@pytest.fixture
def processes(tmp_path):
    write("gated.py", GATED)
    with Processes(tmp_path) as processes:
        yield processes


def held_run(processes, *words):
    """A run that is stuck inside a fit."""
    Path("hold").touch()
    run = processes.polygon(*GATED_RUN, *words)
    run.meets(Path("held").exists)
    return run


def stored():
    return sum(run["replicates"] for run in polygon.status())


def finish(processes, *words):
    Path("hold").unlink(missing_ok=True)
    return scores(processes.polygon(*GATED_RUN, *words).rows()), bits()


def test_ctrl_c_keeps_what_was_done(processes, clean):
    run = held_run(processes, "--workers", 1)
    family = run.family()
    run.process.send_signal(signal.SIGINT)
    assert run.ends(130) == ""
    assert "resumes" in run.stderr and "Traceback" not in run.stderr
    assert all_end(family) and stored() > 0
    assert finish(processes) == clean
    assert stored() == 3 * TOTAL


def test_kill_9_of_the_client_and_what_a_reader_sees_meanwhile(processes, clean):
    polygon.run("model-b", ["majority", "fisher"], replicates=8)
    run = held_run(processes, "--workers", 3)
    run.meets(lambda: polygon.status()[1]["replicates"])
    state, board = polygon.status()[1], polygon.leaderboard()
    assert (state["state"], state["finished"], state["total"]) == ("running", 2, 3)
    assert scores(board.rows[:2]).items() < clean[0].items()
    assert [board[2][key] for key in ("method", "status", "rank")] == ["gated", "incomplete", None]

    family = run.family()
    listening = [c for p in family for c in p.net_connections() if c.status != psutil.CONN_CLOSE]
    assert listening and {connection.laddr.ip for connection in listening} == {"127.0.0.1"}

    run.process.kill()
    assert len(family) > 2 and all_end(family)
    assert finish(processes) == clean
    assert stored() == 3 * TOTAL
    assert [run["state"] for run in polygon.status()] == ["finished", "stopped", "finished"]


def test_workers_come_late_and_are_killed_and_see_no_file_of_the_client(processes, clean):
    scheduler = processes.scheduler()
    Path("hold").touch()
    run = processes.polygon(*GATED_RUN, "--scheduler", scheduler.address)
    run.meets(lambda: "no workers yet" in run.stderr)
    os.remove("gated.py")

    for how in (signal.SIGKILL, signal.SIGTERM):
        worker = processes.worker(scheduler, threads=2)
        run.meets(Path("held").exists)
        family = worker.family()
        worker.process.send_signal(how)
        assert len(family) > 2 and all_end(family)
        os.remove("held")

    # A nanny starts another worker in place of a killed one.
    nanny = processes.worker(scheduler, nanny=True)
    run.meets(Path("held").exists)
    (worker,) = (process for process in nanny.process.children() if process.children())
    family = worker.children(recursive=True)
    worker.kill()
    assert all_end(family)
    os.remove("hold")
    assert (scores(run.rows()), bits()) == clean


def test_kill_9_of_the_client_and_then_of_the_scheduler_of_a_real_cluster(processes, clean):
    scheduler = processes.scheduler()
    worker = processes.worker(scheduler)

    run = held_run(processes, "--scheduler", scheduler.address)
    with Client(scheduler.address, set_as_default=False) as client:  # One runs, and one waits.
        assert run.meets(
            lambda: client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)) <= 2
        )
    children = worker.family()[1:]
    run.process.kill()
    assert all_end(children[1:])  # Though one is stuck, and far from its timeout.
    os.remove("held")

    run = held_run(processes, "--scheduler", scheduler.address)
    children += worker.family()[1:]
    scheduler.process.kill()
    run.ends(2)
    assert "scheduler was lost" in run.stderr and "Traceback" not in run.stderr
    assert all_end(children) and stored() > 0

    scheduler = processes.scheduler()
    processes.worker(scheduler)
    assert finish(processes, "--scheduler", scheduler.address) == clean


def test_two_runs_write_one_store_at_once(processes, clean):
    Path("hold").touch()
    runs = [processes.polygon(*GATED_RUN, "--workers", 1) for _ in range(2)]
    runs[0].meets(lambda: len(list(Path("polygon-results/runs").glob("*.parquet"))) == 2)
    os.remove("hold")
    assert [scores(run.rows()) for run in runs] == [clean[0]] * 2
    assert (scores(polygon.leaderboard()), bits()) == clean
    assert stored() > 3 * TOTAL


def test_a_full_disk_is_named_and_the_next_run_finishes(processes, clean):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    done = polygon_cli(*GATED_RUN, code=2, preexec_fn=small_files)
    assert "cannot write to the store polygon-results: File too large" in done.stderr
    assert "Traceback" not in done.stderr and not list(Path().rglob("*.tmp"))
    assert fits() > 0 and polygon.status()[0]["state"] == "stopped"
    assert finish(processes) == clean


def test_stores_merge_by_copying_and_then_nothing_is_missing(processes, clean):
    polygon.load("gated.py")
    polygon.run("model-b", ["majority", "gated"], replicates=3, store="theirs")
    polygon.run("model-b", ["majority", "fisher"], replicates=8)
    shutil.copytree("theirs", "polygon-results", dirs_exist_ok=True)
    assert len(polygon.leaderboard()) == 3 and len(polygon.status()) == 2
    assert finish(processes) == clean
    # Two fits show that it is reproducible, and four that it can be trusted. Each child, of
    # which a run has at most four, also repeats its first fit for the time.
    assert TOTAL + 2 + 4 <= fits() <= TOTAL + 2 + 4 + 8
