"""What ends a run, what must not, and what `status` then says."""

import io
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from command_line import POLYGON, rows_of, write
from processes import Processes, all_end, until
from users_code import GATED, GATED_RUN, bits, scores

import polygon
from polygon.engine.recorder import Recorder
from polygon.engine.signals import Terminated, unwinding_on_signals
from polygon.results_store.replicates import ReplicateLog

SCRIPT = """
    import signal
    import polygon

    polygon.load("gated.py")
    try:
        polygon.run("model-b", ["majority", "fisher", "gated"], replicates=8, workers=1)
    except Exception:
        print("swallowed")
    finally:
        print(signal.getsignal(signal.SIGHUP) == signal.getsignal(signal.SIGTERM) == signal.SIG_DFL)
"""
SMALL = {"units": "model-b:g=0.2", "methods": "majority", "replicates": 2, "workers": 1}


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


@pytest.mark.slow
def test_sigterm_and_sighup_keep_what_was_done(processes, clean):
    Path("hold").touch()
    script = processes.start(sys.executable, write("script.py", SCRIPT))
    script.meets(Path("held").exists)
    family = script.family()
    script.process.send_signal(signal.SIGHUP)
    assert script.ends(129) == "True\n" and "Traceback" not in script.stderr
    assert all_end(family) and polygon.status()[0]["replicates"] > 0

    os.remove("held")
    os.remove("fits")
    scheduler = processes.scheduler()
    processes.worker(scheduler)
    words = *GATED_RUN, "--scheduler", scheduler.address
    run = processes.polygon(*words)
    run.meets(Path("held").exists)
    assert [state["state"] for state in polygon.status()] == ["stopped", "running"]
    run.process.send_signal(signal.SIGTERM)
    assert run.ends(143) == ""
    assert "ended by SIGTERM" in run.stderr and "Traceback" not in run.stderr
    assert polygon.status()[1]["replicates"] > 0

    os.remove("hold")
    assert (scores(processes.polygon(*words).rows()), bits()) == clean
    assert sum(state["replicates"] for state in polygon.status()) == len(clean[1])


def test_a_second_signal_does_not_cut_the_saving_short():
    saved = []
    with pytest.raises(Terminated), unwinding_on_signals():
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            signal.raise_signal(signal.SIGTERM)
            saved.append(True)
    assert saved


def test_a_signal_during_the_last_saving_loses_nothing(monkeypatch):
    flush = ReplicateLog.flush
    signals = [signal.SIGTERM]

    def interrupted_flush(log):
        if signals:
            signal.raise_signal(signals.pop())
        flush(log)

    monkeypatch.setattr(ReplicateLog, "flush", interrupted_flush)
    monkeypatch.setattr(Recorder, "save_if_due", lambda recorder: None)
    with pytest.raises(Terminated):
        polygon.run("model-b:g=0.2", "fisher", replicates=5)
    assert [(row["status"], row["replicates"]) for row in polygon.leaderboard()] == [("ok", 5)]
    assert polygon.status()[0]["replicates"] == 5


@pytest.mark.parametrize(
    ("number", "error"), [(signal.SIGTERM, Terminated), (signal.SIGINT, KeyboardInterrupt)]
)
def test_a_signal_that_arrives_within_a_destructor_is_not_lost(number, error):
    class Future:
        def __del__(self):
            signal.raise_signal(number)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(error), unwinding_on_signals():
            Future()
            time.sleep(60)
    finally:
        signal.signal(signal.SIGINT, before)


def test_the_programs_own_handlers_and_nohup_are_left_alone():
    received = []
    signal.signal(signal.SIGTERM, lambda number, frame: received.append(number))
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with unwinding_on_signals():
            signal.raise_signal(signal.SIGHUP)
            signal.raise_signal(signal.SIGTERM)
        assert received == [signal.SIGTERM] and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)


def test_a_run_in_a_thread_and_with_stderr_closed(monkeypatch):
    closed = io.StringIO()
    closed.close()
    monkeypatch.setattr(sys, "stderr", closed)
    boards = []
    thread = threading.Thread(target=lambda: boards.append(polygon.run(**SMALL)))
    thread.start()
    thread.join()
    assert boards[0][0]["status"] == "ok" and sys.stderr is closed


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["closed", "pipe", "terminal"])
def test_a_lost_stderr_does_not_end_a_run(processes, clean, loss):
    """The pipe's reader and the terminal go away while the run is held up in a fit."""
    ours, its = os.openpty() if loss == "terminal" else os.pipe()
    words = [POLYGON, *map(str, GATED_RUN), "--format", "json"]
    if loss == "closed":
        words = ["sh", "-c", 'exec "$@" 2>&- <&-', "sh", *words]
    Path("hold").touch()
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=its) as run:
        try:
            until(lambda: Path("held").exists() or run.poll() is not None)
        finally:
            os.close(ours)
            os.close(its)
            os.remove("hold")
        printed, _ = run.communicate()
    assert run.returncode == 0
    assert (scores(json.loads(printed)), bits()) == clean
