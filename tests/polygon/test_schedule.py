"""The real schedule on a simulated cluster. Every time here is simulated, so none is noisy."""

import json
import os
import re
import tempfile
from dataclasses import replace
from typing import NamedTuple

import pyarrow.parquet as pq
import pytest
from command_line import rows_of
from users_code import scores

import polygon
from benchmarks.loopback import dask_cluster, sleeper_words
from benchmarks.simulated import Machine, Tally, Values, simulated
from polygon.engine.job import Job, Need
from polygon.engine.options import Options
from polygon.engine.question import Question
from polygon.engine.rounds import Rounds
from polygon.engine.run import Run
from polygon.records import Outcome
from polygon.registry import METHODS
from polygon.studies.selection import pairs

METHOD = "tree:leaves=5"
# All trees give the values of one, which are computed once.
VALUES = Values(lambda series: METHODS.pick(METHOD) if is_tree(series) else None)
POINT = '{"g": 0.2}'
# One thread makes no guess and sends nothing twice.
ALONE = Machine(1, fit=0.01)


class Ran(NamedTuple):
    rows: list
    stored: list
    tally: Tally


def is_tree(series):
    return str(series.method_label).startswith("tree:")


def timed(machine):
    """Only the trees are slow. Whatever else a search measures is not."""

    def fit(series):
        return machine.fit if is_tree(series) else 1e-5

    return machine if callable(machine.fit) else replace(machine, fit=fit)


def stored_in(store):
    """Every row in the files, so that one which is stored twice shows."""
    names = ["series", "params", "replicate", "risk", "failure"]
    rows = pq.read_table(f"{store}/replicates", columns=names).to_pydict()
    return sorted(zip(*rows.values(), strict=True), key=lambda row: row[:3])


def run(machine, methods=METHOD, store=None, **options):
    store = store or tempfile.mkdtemp(dir=".")
    options = {"precision": 0.01, "progress": False} | options
    with simulated(timed(machine), VALUES) as tally:
        results = polygon.run("model-b", methods, store=store, scheduler="simulated", **options)
    names = "method", "score", "lower", "upper", "worst", "replicates", "status"
    rows = [{name: row[name] for name in names} for row in results.rows]
    failures = [(one["params"], one["replicate"], one["cause"]) for one in results.failures]
    return Ran(rows + failures, stored_in(store), tally)


def execute(machine, steps, store="store", **job):
    """Run one job, whose steps are made from its series."""
    with simulated(timed(machine), VALUES) as tally:
        one = Run("run", Options(store=store, scheduler="simulated", progress=False))
        ((unit, method),) = pairs("model-b", METHOD)
        series = one.plan.add(unit, method)
        (score,) = one.execute([Job(Question("score", unit, method), steps(series), **job)])
    return score, tally


def used_of(ran):
    return ran.rows[0]["replicates"]


@pytest.mark.parametrize(
    "machine",
    [Machine(128), Machine(16, fit=0.05, slow_threads=3), Machine(1000, fit=0.3, slow_threads=100)],
)
def test_guesses_and_work_sent_twice_change_no_result_row_or_count(machine, capsys):
    plain = run(ALONE, progress=True)
    plain_count = re.findall(r"[\d,]+ replicates computed", capsys.readouterr().err)[-1]
    busy = run(machine, progress=True)
    assert plain.tally.computed[METHOD] == used_of(plain) < busy.tally.computed[METHOD]
    assert busy.rows == plain.rows
    assert busy.stored == plain.stored
    assert plain_count in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.slow
def test_real_workers_with_idle_threads_and_a_slow_one_give_the_same_bits():
    words = *sleeper_words(0.2), "--precision", 0.05
    plain = rows_of(*words, "--store", "plain", "--workers", 1, env=os.environ | {"SLOWNESS": "0"})
    with dask_cluster([23], slow_threads=1) as cluster:
        busy = rows_of(*words, "--store", "busy", "--scheduler", cluster.address)
    assert scores(busy) == scores(plain)
    assert stored_in("busy") == stored_in("plain")


@pytest.mark.parametrize("fault", [("exception", 0), ("crash", 0), ("timeout", 120)])
@pytest.mark.parametrize("fit", [1.0, 0.05])
def test_a_failure_that_was_only_guessed_at_leaves_no_trace(fault, fit):
    plain = run(ALONE)
    used = {row[1:3] for row in plain.stored}

    def beyond(series, point, replicate):
        return None if (point, replicate) in used else fault

    guessing = run(Machine(128, fit=fit, fault=beyond), store="store")
    assert guessing.tally.faults > 0
    assert (guessing.rows, guessing.stored) == (plain.rows, plain.stored)
    assert guessing.tally.seconds < 60  # It does not wait for a hang.
    finer = run(ALONE, store="store", precision=0.008)
    assert finer.rows == run(ALONE, precision=0.008).rows


@pytest.mark.parametrize("fault", [("exception", 0), ("timeout", 120)])
def test_the_failure_reported_is_the_same_whichever_arrives_first(fault):
    def now_and_then(series, point, replicate):
        is_late = series.method_label == METHOD and replicate > 20
        return (
            fault if is_late and (replicate + round(40 * json.loads(point)["g"])) % 7 == 0 else None
        )

    machines = [ALONE, Machine(128), Machine(16, fit=0.05, slow_threads=5)]
    first, *others = [run(replace(machine, fault=now_and_then)).rows for machine in machines]
    assert first[0]["status"] == "failed"
    assert all(rows == first for rows in others)


def test_a_method_that_always_hangs_costs_one_timeout():
    ran = run(Machine(128, fault=lambda series, point, replicate: ("timeout", 120)))
    assert ran.rows[0]["status"] == "failed"
    assert ran.tally.seconds < 125


def test_a_hint_is_computed_ahead_and_is_not_stored_until_it_is_needed():
    def steps(series):
        hint = Need(series, POINT, 500_000, first=500_000, likely=500_040)
        yield [Need(series, POINT, 1)]
        _, nothing = yield [Need(series, POINT, 2, likely=2), hint]
        assert nothing == {}
        (fresh,) = yield [Need(series, POINT, 500_030, first=500_000, likely=500_030)]
        assert fresh["risk"].tolist() == VALUES.of(series, POINT, 500_000, 500_030)["risk"].tolist()
        return Outcome(status="ok")

    _, tally = execute(Machine(128, fit=10.0), steps, expected=lambda: 1000)
    assert [row[2] for row in stored_in("store")] == [0, 1, *range(500_000, 500_030)]
    assert tally.seconds < 21  # Two fits, one after the other, and not three.


def test_guesses_that_hang_make_way_for_needed_work():
    def hang(series, point, replicate):
        return ("timeout", 120) if replicate >= 1000 else None

    def steps(series):
        yield [Need(series, POINT, 1)]
        yield [Need(series, POINT, 2), Need(series, POINT, 1000, first=1000, likely=2000)]
        yield [Need(series, POINT, 2 + 3 * 64, likely=1)]
        return Outcome(status="ok")

    score, tally = execute(Machine(64, fault=hang), steps)
    assert score.status == "ok" and tally.faults > 32
    assert tally.seconds < (2 + 3) + 2  # Five fits in a row, and under two of waiting.


def test_two_threads_compute_nothing_that_is_not_used():
    ran = run(Machine(2, fit=0.01), methods=[METHOD, "tree:leaves=3"])
    assert sum(ran.tally.computed.values()) == len(ran.stored)


def test_one_score_keeps_most_of_128_threads_busy():
    ran = run(Machine(128), precision=0.005)
    assert ran.tally.seconds < used_of(ran) / 128 + 7


def test_many_scores_keep_256_threads_busy():
    ran = run(
        Machine(256), methods=[f"tree:leaves={leaves}" for leaves in range(3, 8)], precision=0.005
    )
    used = sum(row["replicates"] for row in ran.rows)
    assert used / (256 * ran.tally.seconds) > 0.8


@pytest.mark.parametrize("trouble", [{}, {"child_start": 3.0}, {"cores": 2}])
def test_a_quick_method_starts_few_children_and_loses_nothing_by_more_threads(trouble):
    few, many = (
        run(Machine(threads, fit=0.005, **trouble), precision=0.005) for threads in (4, 128)
    )
    assert many.tally.seconds < 1.2 * few.tally.seconds
    assert many.tally.children < 48


@pytest.mark.parametrize(("threads", "fit"), [(128, 1.0), (32, 0.1), (16, 0.05)])
def test_one_slow_thread_costs_little(threads, fit):
    even, uneven = (
        run(Machine(threads, fit=fit, slow_threads=slow), precision=0.005) for slow in (0, 1)
    )
    assert uneven.tally.seconds < 1.2 * even.tally.seconds


def test_a_result_wakes_only_the_job_that_waits_for_it(monkeypatch):
    woken = []
    advance = Rounds._advance
    monkeypatch.setattr(Rounds, "_advance", lambda *words: woken.append(1) or advance(*words))
    methods = [f"tree:leaves={leaves}" for leaves in range(2, 12)]
    ran = run(Machine(64), methods=methods, precision=None, replicates=4)
    assert len(woken) <= ran.tally.tasks + len(methods)


def seconds_in(text):
    number, unit = re.search(r"about ([\d.]+) (s|min|h) left", text).groups()
    return float(number) * {"s": 1, "min": 60, "h": 3600}[unit]


def test_the_cost_is_told_after_the_first_fit_and_counts_jobs_not_yet_started(capsys):
    methods = [f"tree:leaves={leaves}" for leaves in range(2, 14)]
    ran = run(Machine(2, fit=0.5), methods, precision=None, replicates=10, progress=True)
    of_method, of_run, *later, _ = capsys.readouterr().err.splitlines()
    fits = sum(row["replicates"] for row in ran.rows)
    assert re.fullmatch(r"tree: about [\d,]+ fits to go at 0.5 s each, or .* 2 threads.", of_method)
    assert seconds_in(of_run) == pytest.approx(fits * 0.5 / 2, rel=0.15)
    assert "--replicates 5 would take half as long" in of_run
    assert max(ran.tally.expected) == pytest.approx(fits * 0.5, rel=0.05)
    assert len(later) > 5
    for line in later:
        elapsed = float(re.search(r"in ([\d.]+) s", line)[1])
        assert seconds_in(line) == pytest.approx(ran.tally.seconds - elapsed, rel=0.1, abs=3)


def test_the_estimate_of_searches_is_near_their_cost_and_names_what_is_dear(capsys):
    def fit(series):
        return {METHOD: 1.0, "histogram": 0.05}.get(series.method_label, 1e-5)

    ran = run(Machine(16, fit=fit), [METHOD, "histogram"], precision=0.005, progress=True)
    lines = capsys.readouterr().err.splitlines()
    *_, told = (line for line in lines if line.startswith("The run has"))
    assert "--precision 0.01 " in told and "--method tree" in told
    assert 1 / 2.5 < seconds_in(told) / ran.tally.seconds < 2.5
    for line in lines[:-1]:
        if elapsed := re.search(r"computed in ([\d.]+) s", line):
            assert 1 / 2 < (float(elapsed[1]) + seconds_in(line)) / ran.tally.seconds < 2


def test_the_estimate_leaves_out_what_is_stored(capsys):
    methods = [f"tree:leaves={leaves}" for leaves in range(2, 14)]
    run(ALONE, methods[1:], store="store", precision=None, replicates=10)
    ran = run(Machine(1), methods, store="store", precision=None, replicates=10, progress=True)
    told = capsys.readouterr().err.splitlines()[1]
    assert seconds_in(told) == pytest.approx(ran.tally.seconds, rel=0.2)
