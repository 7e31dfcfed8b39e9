"""The rules by which a worker counts as frozen or faulty, on a clock of the test's own."""

import shutil
from types import SimpleNamespace

import pytest

from polygon.workers import blame, roster
from polygon.workers.child import describe
from polygon.workers.errors import ClusterError, Fault, fault_of_exit
from polygon.workers.survey import Silences, Survey, Worker

A, B, C = "tcp://10.0.0.1:1", "tcp://10.0.0.1:2", "tcp://10.0.0.2:1"


def facts(last_seen, status="running"):
    return {"last_seen": last_seen, "status": status}


def test_silence_is_counted_by_looks_and_needs_no_common_clock():
    silences = Silences()
    assert silences.update({A: facts(500), B: facts(400)}, 1) == {A: 0, B: 100}
    assert silences.update({A: facts(500), B: facts(400)}, 2) == {A: 2, B: 102}
    assert silences.update({A: facts(900, "paused"), B: facts(901)}, 1) == {A: 3, B: 0}


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1000.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(roster, "time", clock)
    return clock


def roster_of(*addresses, **survey):
    said = []
    workers = roster.Roster(said.append, embedded=False)
    workers.update(Survey({address: Worker(address, 4) for address in addresses}, **survey))
    return workers, said


def fail_trials(workers, clock, seconds):
    for _ in range(10 * seconds):
        clock.now += 0.1
        for address in workers.due_for_trial():
            workers.set_aside(address, "lacks R", in_trial=True)
        workers.check_hope()


def test_a_faulty_worker_is_named_once_and_is_used_again_when_mended(clock):
    workers, said = roster_of(A, B)
    for _ in range(50):  # All the tasks that it had.
        workers.set_aside(A, "lacks R")
    fail_trials(workers, clock, 3600)
    assert (workers.well, workers.threads) == ([B], 4)
    assert said == [f"Set aside: the worker at {A} lacks R"]
    workers.readmit(A)
    assert workers.threads == 8 and workers.all_well


@pytest.mark.parametrize(("queued", "patience"), [(False, 7), (True, 14 * 60)])
def test_a_run_with_no_well_worker_waits_a_while_and_then_stops(clock, queued, patience):
    workers, _ = roster_of(A, more_to_come=queued)
    workers.set_aside(A, "lacks R")
    fail_trials(workers, clock, patience)
    with pytest.raises(ClusterError, match=f"no worker can do the work: the worker at {A} lacks R"):
        fail_trials(workers, clock, patience // 4 + 1)


def test_rare_passing_faults_never_stop_a_run(clock):
    workers, _ = roster_of(A)
    for _ in range(100):
        workers.set_aside(A, "has run out of file descriptors")
        workers.check_hope()
        workers.readmit(A)
        clock.now += 600
    assert workers.well == [A]


def caused_by(cause):
    error = ValueError("cannot fit")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("fault", "is_doubtful"),
    [
        (describe(PermissionError()), True),
        (describe(ModuleNotFoundError()), True),
        (describe(shutil.SameFileError()), True),
        (describe(caused_by(FileNotFoundError())), True),
        (describe(caused_by(KeyError())), False),
        (Fault("crash", "signal 11", '  File "library.py", line 1 in <module>\n'), True),
        (Fault("timeout", "took over 600 s", '  File "library.py", line 1 in <module>\n'), True),
        (fault_of_exit(-4), True),
        (fault_of_exit(-9), True),
        (fault_of_exit(-11), False),
        (describe(ValueError("OSError: singular")), False),
        (Fault("timeout", "took over 600 s"), False),
    ],
)
def test_which_faults_another_worker_must_confirm(fault, is_doubtful):
    assert (blame.doubtful_fault(fault) is fault) == is_doubtful
    assert (blame.doubtful_fault(["a block", fault]) is fault) == is_doubtful


def test_a_worker_that_has_run_the_code_is_asked_before_any_other():
    assert blame.next_witnesses([A], [A, B, C], proven={A, B}) == [B]


def test_another_machine_is_asked_first_and_three_workers_at_most():
    assert blame.next_witnesses([A], [A, B, C]) == [C]
    assert blame.next_witnesses([A, C], [A, B, C]) == [B]
    assert blame.next_witnesses([A, B, C], [A, B, C, "tcp://10.0.0.3:1"]) == []
