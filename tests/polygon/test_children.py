"""Inside a worker: which children are kept, what they may take, and what they leave behind."""

import operator
import os
import shutil
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from centroid import UNIT, clean_risks, methods_file, risks, tallied
from command_line import write
from distributed import Client
from processes import Processes, all_end, until

import polygon
from polygon.workers import parent
from polygon.workers.cluster import Cluster
from polygon.workers.shipping import pack

slow = pytest.mark.slow
LOADED = "run", "--load", "methods.py", "--unit", UNIT


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """Two workers of two threads. Dask drops spare copies ten times a second."""
    hasty = {"DASK_DISTRIBUTED__SCHEDULER__ACTIVE_MEMORY_MANAGER__INTERVAL": "100ms"}
    impatient = "--preload", "import polygon.workers.runs as runs; runs._LOOK_SECONDS = 2.5"
    with Processes(tmp_path_factory.mktemp("cluster")) as processes:
        scheduler = processes.scheduler(env=hasty)
        for _ in range(2):
            processes.worker(scheduler, *impatient, threads=2)
        yield scheduler


@pytest.fixture
def processes(tmp_path):
    with Processes(tmp_path) as processes:
        yield processes


def cluster_at(scheduler):
    limits = {"timeout": 60, "memory": 10**9, "preload": ()}
    return closing(Cluster(workers=1, scheduler=scheduler.address, client=None, **limits))


def results_of(cluster, count, function, *shipments):
    """Make a call so many times at once."""
    for _ in range(count):
        cluster.submit(function, shipments)
    results = []
    while len(results) < count:
        results += [result for _, result in cluster.finished(1)]
    return results


@slow
def test_a_search_imports_once_for_each_thread_and_sends_data_once_to_each_worker(scheduler):
    write("slow_import.py", f"open({str(Path('imports').resolve())!r}, 'a').write('.')")
    file = methods_file("""
        WEIGHTS = np.ones(2_000_000)

        @method
        def importing(X, y):
            import slow_import
            tally("fits", os.getpid(), os.getppid(), len(WEIGHTS))
            time.sleep(0.005)
            return centroid(X, y)
    """)
    polygon.load(file)

    def transfers(dask_worker):
        return sum(log["total"] > 1e7 for log in dask_worker.transfer_incoming_log)

    with Client(scheduler.address, set_as_default=False) as client:
        assert not polygon.run("model-b", "importing", precision=0.01, client=client).failed
        assert sorted(client.run(transfers).values()) == [0, 1]  # One had it from the scheduler.
    children = set(tallied("fits"))
    assert len({parent for _, parent, _ in children}) == 2
    assert len(children) <= 4 + 2  # The check of reproducibility has a new child in each worker.
    assert len(Path("imports").read_text()) <= len(children) + 1  # And the client may import it.


@slow
def test_children_outlast_a_long_wait_for_work(scheduler):
    with cluster_at(scheduler) as cluster:
        before = set(results_of(cluster, 20, os.getpid))
        time.sleep(9)  # A worker that took the client for dead would end them within 7.5 s.
        assert before.intersection(results_of(cluster, 20, os.getpid))


def test_settings_share_children_and_methods_do_not():
    file = methods_file("""
        def tuned(X, y, level=0):
            tally("tuned", os.getpid())
            return lambda Z: Z[:, 0] > level / 100

        def other(X, y):
            tally("other", os.getpid())
            return centroid(X, y)

        method(tuned, grid={"level": list(range(100))})
        method(other)
    """)
    polygon.load(file)
    board = polygon.run(UNIT, ["tuned", "other"], replicates=2, workers=2)
    assert len(board) == 101 and not board.failed
    assert len(set(tallied("tuned"))) <= 2 + 2  # The check of reproducibility has its own.
    assert not set(tallied("tuned")) & set(tallied("other"))
    alone = polygon.run(UNIT, "tuned:level=57", replicates=2, store="alone")
    assert risks(alone[0]["method"]) == risks(alone[0]["method"], "alone")


@slow
def test_all_children_together_stay_within_threads_times_memory():
    file = methods_file("""
        HELD = []

        def holding(X, y):
            import psutil
            if not HELD:
                HELD.append(np.ones(25_000_000))
            time.sleep(0.02)
            total = 0
            for child in psutil.Process().parent().children():
                try:
                    total += child.memory_info().rss
                except psutil.NoSuchProcess:
                    pass
            tally("totals", total)
            return centroid(X, y)

        for number in range(6):
            polygon.register(f"holding{number}", holding, kind="classification")
    """)
    polygon.load(file)
    names = [f"holding{number}" for number in range(6)]
    assert not polygon.run(UNIT, names, replicates=3, workers=2, memory="500MB").failed
    totals = [int(total) for (total,) in tallied("totals")]
    assert 400e6 < max(totals) <= 2 * 500e6  # The six would hold over 1,500 MB.
    assert risks("holding5") == clean_risks(3)


def test_idle_children_end_before_another_needs_their_memory():
    """The second method is the first to take much, so nothing has shown that it would."""

    def holder(megabytes):
        def hold():
            child = psutil.Process()
            sys.held = b"x" * (megabytes * 10**6)
            return sum(one.memory_info().rss for one in child.parent().children())

        return pack(hold)

    parent.start([]).close()  # One that an earlier run left would add its imports to each child.
    limits = {"timeout": 60, "memory": 250 * 10**6, "preload": ()}
    with closing(Cluster(workers=1, scheduler=None, client=None, **limits)) as cluster:
        for megabytes in (100, 150):
            (total,) = results_of(cluster, 1, operator.call, holder(megabytes))
    assert total <= limits["memory"]


@slow
@pytest.mark.parametrize(("descriptors", "together"), [(1024, 128), (256, 60)])
def test_a_worker_of_128_threads_works_with_few_descriptors(processes, descriptors, together):
    present = Path("present").resolve()
    present.mkdir()

    def meet():
        (present / str(os.getpid())).touch()
        while len(os.listdir(present)) < together:
            time.sleep(0.5)

    limit = f"import resource; resource.setrlimit(resource.RLIMIT_NOFILE, [{descriptors}] * 2)"
    scheduler = processes.scheduler()
    processes.worker(scheduler, "--preload", limit, threads=128)
    with cluster_at(scheduler) as cluster:
        assert results_of(cluster, 128, operator.call, pack(meet)) == [None] * 128

    methods_file("""
        @method
        def sleeping(X, y):
            time.sleep(0.3)
            return centroid(X, y)
    """)
    words = *LOADED, "--method", "sleeping", "--replicates", 200
    run = processes.polygon(*words, "--scheduler", scheduler.address)
    assert run.rows()[0]["status"] == "ok" and "Set aside" not in run.stderr
    assert risks("sleeping") == clean_risks(200)


UNTIDY = """
    import multiprocessing, tempfile
    from joblib import Parallel, delayed

    KEPT = []

    @method
    def untidy(X, y):
        tempfile.mkdtemp()
        KEPT.append(multiprocessing.get_context("spawn").Lock())
        Parallel(2, max_nbytes=1)(delayed(np.sum)(X) for _ in range(2))
        tally("pids", os.getpid(), os.getppid())
        while (HERE / "hold").exists():
            time.sleep(0.05)
        return centroid(X, y)
"""


def shared_memory_of_fits():
    pids = {pid for pid, _ in tallied("pids")}
    return [path for pid in pids for path in Path("/dev/shm").glob(f"*[-_]{pid}[-_]*")]


@slow
@pytest.mark.parametrize("killed", ["nothing", "the client", "everything"])
def test_no_file_is_left_behind(processes, killed):
    methods_file(UNTIDY)
    temporary = Path("t").resolve()
    temporary.mkdir()
    env = {"TMPDIR": str(temporary)}
    Path("hold").touch()
    run = processes.polygon(*LOADED, "--method", "untidy", "--replicates", 2, env=env)
    run.meets(lambda: Path("pids").exists() and tallied("pids"))
    assert list(temporary.iterdir())
    assert shared_memory_of_fits() or not Path("/dev/shm").exists()
    family = run.family()
    if killed == "nothing":
        Path("hold").unlink()
        run.ends()
    elif killed == "the client":
        run.process.kill()
    else:
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for process in family:
                process.send_signal(number)
        assert all_end(family) and list(temporary.iterdir())
        words = "run", "--unit", UNIT, "--method", "fisher", "--replicates", 2
        processes.polygon(*words, env=env).ends()  # The next run on the machine tidies up.
    assert all_end(family)
    assert not list(temporary.iterdir()) and not shared_memory_of_fits()


@slow
@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_a_hung_r_leaves_no_folder_when_its_client_is_killed(processes):
    write("hangs.R", f"fit <- function(X, y) {{ file.create('{Path.cwd()}/held'); repeat {{}} }}")
    methods_file("polygon.register('r', polygon.RScript(HERE / 'hangs.R'), kind='classification')")
    temporary = Path("t").resolve()
    temporary.mkdir()
    run = processes.polygon(*LOADED, "--method", "r", env={"TMPDIR": str(temporary)})
    run.meets(Path("held").exists)
    assert list(temporary.rglob("Rtmp*"))
    family = run.family()
    run.process.kill()
    assert all_end(family)
    assert until(lambda: not list(temporary.iterdir()))
