"""Runs on real workers that freeze or are broken end with the bits of a clean run."""

import os
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from command_line import rows_of, write
from distributed import Client
from processes import Processes, until
from users_code import GATED, GATED_RUN, bits, install, scores

import polygon
from polygon.workers import survey
from polygon.workers.fetching import Fetcher

pytestmark = pytest.mark.slow

# It notes the folder of each worker that fits it, and holds an array too large to go with a task.
HEAVY = """
    import os, time
    from pathlib import Path

    import numpy as np
    import polygon

    HERE = Path(__file__).parent
    WEIGHTS = np.linspace(0.4, 0.6, 100_000)

    @polygon.register("heavy", kind="classification")
    def heavy(X, y):
        (HERE / f"{Path.cwd().name}.used").touch()
        while (HERE / "hold").exists():
            time.sleep(0.02)
        time.sleep(0.01)
        return lambda Z: Z[:, 0] > WEIGHTS[int(y.sum())]
"""


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    write(folder / "gated.py", GATED)
    return scores(rows_of(*GATED_RUN, cwd=folder)), bits(folder / "polygon-results")


@pytest.fixture
def processes(tmp_path):
    write("gated.py", GATED)
    with Processes(tmp_path) as processes:
        yield processes


def address(worker):
    return re.search(r"Start worker at: +(\S+)", worker.stderr)[1]


def folder(worker):
    return Path(worker.process.cwd())


def named(stderr):
    return set(re.findall(r"Set aside: the worker at (\S+)", stderr))


def test_a_frozen_worker_stops_no_run_nor_ctrl_c_nor_a_cached_run(processes, clean):
    scheduler = processes.scheduler()
    frozen = processes.worker(scheduler, threads=2)
    words = *GATED_RUN, "--scheduler", scheduler.address
    Path("hold").touch()
    run = processes.polygon(*words)
    run.meets(Path("held").exists)
    interrupted = processes.polygon(*words, "--store", "other")
    interrupted.meets(Path("other/scores").exists)
    frozen.process.suspend()
    interrupted.process.send_signal(signal.SIGINT)
    interrupted.ends(130)

    processes.worker(scheduler)
    os.remove("hold")
    assert (scores(run.rows()), bits()) == clean
    assert f"the worker at {address(frozen)} has stopped responding" in run.stderr
    assert named(run.stderr) == {address(frozen)}

    cached = processes.polygon(*words)
    assert (scores(cached.rows()), bits()) == clean
    with Client(scheduler.address, set_as_default=False) as client:
        assert address(frozen) in client.nthreads()  # So no run has waited for Dask to drop it.


def test_a_large_shipment_and_a_thawed_worker(processes, monkeypatch, capsys):
    """The frozen worker holds the only copy of the method. Later it is the only worker left."""
    monkeypatch.setattr(survey, "FROZEN_SECONDS", 5)
    write("heavy.py", HEAVY)
    polygon.load("heavy.py")
    request = {"units": "model-b", "methods": "heavy", "replicates": 20}
    expected = scores(polygon.run(**request, store="clean"))
    scheduler = processes.scheduler()
    first = processes.worker(scheduler)

    def accidents():
        until(Path(f"{folder(first).name}.used").exists)
        first.process.suspend()
        second = processes.worker(scheduler)
        until(Path(f"{folder(second).name}.used").exists)
        second.kill()
        first.process.resume()
        os.remove("hold")

    Path("hold").touch()
    with ThreadPoolExecutor() as threads:
        happened = threads.submit(accidents)
        found = polygon.run(**request, scheduler=scheduler.address)
        happened.result()
    assert (scores(found), bits()) == (expected, bits("clean"))
    assert f"The worker at {address(first)} responds again" in capsys.readouterr().err


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """A scheduler with two workers, each with a folder of libraries of its own."""
    root = tmp_path_factory.mktemp("pair")
    with Processes(root) as processes:
        scheduler = processes.scheduler()
        scheduler.workers = []
        for name in ("a", "b"):
            (root / name).mkdir()
            path = os.pathsep.join([str(root / name), *filter(None, [os.getenv("PYTHONPATH")])])
            worker = processes.worker(scheduler, env={"PYTHONPATH": path})
            worker.site = root / name
            scheduler.workers.append(worker)
        yield scheduler


def test_a_long_fit_that_holds_the_gil_is_no_freeze(pair, monkeypatch, capsys):
    monkeypatch.setattr(survey, "FROZEN_SECONDS", 4)
    mark = Path("slept").resolve()

    @polygon.register("long", kind="classification")
    def long(X, y):
        import ctypes

        if not mark.exists():
            mark.touch()
            ctypes.PyDLL(None).sleep(8)
        return lambda Z: Z[:, 0] > 0.5

    assert not polygon.run("model-b:g=0.2", "long", replicates=2, scheduler=pair.address).failed
    assert not named(capsys.readouterr().err)


def test_a_stalled_scheduler_is_told_of_and_freezes_no_worker(pair, monkeypatch, capsys, clean):
    monkeypatch.setattr(survey, "FROZEN_SECONDS", 5)
    monkeypatch.setattr(survey, "SILENT_SCHEDULER_SECONDS", 2)
    polygon.load(write("gated.py", GATED))

    def stall():
        until(Path("held").exists)
        pair.process.suspend()
        time.sleep(6)
        pair.process.resume()
        os.remove("hold")

    Path("hold").touch()
    with ThreadPoolExecutor() as threads:
        threads.submit(stall)
        methods = ["majority", "fisher", "gated"]
        found = polygon.run("model-b", methods, replicates=8, scheduler=pair.address)
    assert (scores(found), bits()) == clean
    said = capsys.readouterr().err
    assert "The scheduler has stopped responding" in said and not named(said)


def test_a_short_run_names_a_worker_that_froze_just_before_it(pair, capsys):
    frozen = pair.workers[1]
    request = {"units": "model-b", "methods": "fisher", "replicates": 8}
    expected = scores(polygon.run(**request))
    frozen.process.suspend()
    try:
        found = polygon.run(**request, scheduler=pair.address)
    finally:
        frozen.process.resume()
    assert scores(found) == expected
    assert named(capsys.readouterr().err) == {address(frozen)}


def test_replies_that_a_frozen_worker_holds_delay_no_others_for_good(pair):
    well, frozen = pair.workers
    with Client(pair.address, set_as_default=False) as client:
        futures = [
            client.submit(abs, -number, workers=[address(worker)], key=f"{name}-{number}")
            for number in range(8)
            for name, worker in (("well", well), ("frozen", frozen))
        ]
        client.gather(futures)
        fetcher = Fetcher(client)
        frozen.process.suspend()
        try:
            for first in range(0, len(futures), 2):  # More batches than there are slots.
                for future in futures[first : first + 2]:
                    client.loop.add_callback(fetcher.watch, future)
                time.sleep(0.05)
            replies = dict(fetcher.replies.get(timeout=60) for _ in range(8))
        finally:
            client.loop.add_callback(fetcher.stop)
            frozen.process.resume()
    assert replies == {f"well-{number}": number for number in range(8)}


SOURCE = """
    import time

    def fit(X, y):
        time.sleep(0.005)
        return lambda Z: Z[:, 0] > X[y == 1, 0].min(initial=1)
"""


@pytest.mark.parametrize(
    ("library", "version", "problem"),
    [
        ("absent", None, "lacks absent, but this client has 2.0"),
        ("older", "1.0", "has older at 1.0, but this client has 2.0"),
        ("unlinked", "2.0", "ImportError: libgomp.so.1: cannot open"),
    ],
)
def test_a_worker_with_a_wrong_library_is_left_out(pair, capsys, library, version, problem):
    well, sick = pair.workers
    # The third has the right files and version, but needs something that its machine lacks.
    source = f"""
    import os
    if {str(folder(sick))!r} == os.getcwd():
        raise ImportError("libgomp.so.1: cannot open shared object file")
    {SOURCE}"""
    install("site", library, "2.0", source)
    install(well.site, library, "2.0", source)
    if version:
        install(sick.site, library, version, source)
    sys.path.insert(0, str(Path("site").resolve()))
    polygon.register("mine", __import__(library).fit, kind="classification")
    request = {"units": "model-b", "methods": "mine", "replicates": 8}

    found = polygon.run(**request, scheduler=pair.address)
    said = capsys.readouterr().err
    assert named(said) == {address(sick)} and said.count(problem) == 1
    assert scores(found) == scores(polygon.run(**request, store="clean"))
    assert bits() == bits("clean") and not found.failed


@pytest.mark.parametrize(
    ("name", "fault", "options"),
    [
        ("raising", "raise ValueError('numpy.dtype size changed')", {}),
        ("crashing", "os.abort()", {}),
        ("replaced", "raise ImportError('libgomp.so.1')", {"fallback": "majority"}),
    ],
)
def test_an_import_within_a_fit_that_breaks_on_one_worker(
    pair, capsys, monkeypatch, name, fault, options
):
    _, sick = pair.workers
    source = f"import os\nif os.getcwd() == {str(folder(sick))!r}:\n    {fault}\n"
    for site in ("site", *(worker.site for worker in pair.workers)):
        install(site, name, "1.0", source)
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()), prepend=os.pathsep)

    def importing(X, y):
        __import__(name)
        time.sleep(0.02)
        return lambda Z: Z[:, 0] > X[y == 1, 0].min(initial=1)

    polygon.register("mine", importing, kind="classification", **options)
    request = {"units": "model-b", "methods": "mine", "replicates": 8}
    found = polygon.run(**request, scheduler=pair.address)
    assert named(capsys.readouterr().err) == {address(sick)} and not found.failed
    assert scores(found) == scores(polygon.run(**request, store="clean"))
    assert bits() == bits("clean")


def test_a_file_that_one_worker_lacks_is_its_fault_and_one_that_all_lack_is_the_methods(
    pair, capsys
):
    well, sick = pair.workers
    for place in (Path(), folder(well)):
        (place / "cut.txt").write_text("0.5")

    def reads(X, y, name="cut.txt"):
        import time

        time.sleep(0.005)
        cut = float(Path(name).read_text())
        return lambda Z: Z[:, 0] > cut

    polygon.register("reads", reads, kind="classification")
    found = polygon.run("model-b", "reads", replicates=8, scheduler=pair.address)
    said = capsys.readouterr().err
    assert named(said) == {address(sick)} and "FileNotFoundError" in said
    assert scores(found) == scores(polygon.run("model-b", "reads", replicates=8, store="clean"))
    assert bits() == bits("clean")

    mistyped = {"units": "model-b", "methods": "reads:name=typo.txt", "store": "other"}
    found = polygon.run(**mistyped, scheduler=pair.address)
    assert "typo.txt" in found.failures[0]["message"]
    assert not named(capsys.readouterr().err)


def test_broken_folders_early_and_late_and_a_cluster_with_nothing_else(processes, clean):
    scheduler = processes.scheduler()
    words = *GATED_RUN, "--scheduler", scheduler.address

    def broken_worker():
        """Its working folder goes just as it joins."""
        here = processes.folder / f"gone-{len(processes.started)}"
        here.mkdir()
        preload = f"import os; os.chdir('{here}'); dask_setup = lambda worker: os.rmdir('{here}')"
        return processes.worker(scheduler, "--preload", preload)

    early = broken_worker()
    hopeless = processes.polygon(*words, "--store", "other")
    hopeless.ends(2)
    error = hopeless.stderr.splitlines()[-1]
    assert f"no worker can do the work: the worker at {address(early)} cannot " in error
    assert "folder" in error and "Traceback" not in hopeless.stderr
    assert {row["status"] for row in polygon.leaderboard(store="other")} == {"incomplete"}

    processes.worker(scheduler)
    Path("hold").touch()
    run = processes.polygon(*words)
    run.meets(Path("held").exists)
    late = broken_worker()
    run.meets(lambda: address(late) in run.stderr)
    os.remove("hold")
    assert (scores(run.rows()), bits()) == clean
    assert named(run.stderr) == {address(early), address(late)}
