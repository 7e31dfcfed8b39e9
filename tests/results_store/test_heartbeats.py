"""A reader on any machine tells a live run from a stopped one."""

import socket
import subprocess
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from types import SimpleNamespace

import pytest

from polygon.engine import liveness
from polygon.results_store.heartbeats import is_live, last_heartbeats, write_heartbeat
from polygon.results_store.store import Store


@pytest.fixture
def store():
    return Store("polygon-results", create=True)


def test_a_killed_run_shows_at_once_here_and_when_overdue_elsewhere(store, monkeypatch):
    write_heartbeat(store, "run", 30)
    last = last_heartbeats(store)["run"]
    assert is_live(last)
    with subprocess.Popen(["true"]) as ended:
        killed = replace(last, process=ended.pid)
    assert not is_live(killed)

    monkeypatch.setattr(socket, "gethostname", lambda: "elsewhere")
    assert is_live(replace(killed, time=last.time - timedelta(seconds=60)))
    assert not is_live(replace(killed, time=last.time - timedelta(seconds=91)))


def test_a_run_that_is_left_by_an_error_says_so(store):
    with pytest.raises(KeyboardInterrupt), liveness.Liveness(store, "run"):
        assert is_live(last_heartbeats(store)["run"])
        raise KeyboardInterrupt
    assert not is_live(last_heartbeats(store)["run"])


def test_twelve_hours_keep_every_promise_in_few_files(store, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    written = []
    monkeypatch.setattr(liveness, "time", clock)
    monkeypatch.setattr(liveness, "write_heartbeat", lambda *given: written.append((now, given[2])))
    now = 0
    with liveness.Liveness(store, "run") as run:
        while now < 12 * 3600:
            now += 1
            run.beat_if_due()
    assert len(written) < 200
    for (time, promised), (following, _) in pairwise(written):
        assert following - time <= promised + 1 <= 301
