"""Whatever a method or a unit does wrong, it costs only its own rows."""

import json
import re
import shlex
import signal
from pathlib import Path

import psutil
import pytest
from command_line import polygon_cli, rows_of, write
from processes import all_end
from users_code import scores

import polygon

FAULTY = """
    import ctypes, os, random, signal, subprocess, sys, time
    from pathlib import Path

    import numpy as np
    import polygon

    def method(function):
        return polygon.register(function.__name__, function, kind="classification")

    def tally(name, word="."):
        with open(name, "a") as file:
            print(word, file=file)

    @method
    def healthy(X, y, rng):
        np.log(np.zeros(1))  # An error, had another method's `np.seterr` reached it.
        centres = np.array([X[y == k].mean(0) for k in (0, 1)]) + np.random.normal(0, 0.01)
        return lambda Z: np.linalg.norm(Z[:, None] - centres, axis=2).argmin(1)

    @method
    def floods(X, y, rng):
        os.write(1, b"noise" * 100_000)
        print("noise" * 100_000, file=sys.stderr)
        return healthy(X, y, rng)

    @method
    def meddles(X, y, rng):
        rule = healthy(X, y, rng)
        X[:], y[:] = 0, 0
        return rule

    @method
    def forks(X, y, rng):
        if pid := os.fork():
            os.waitpid(pid, os.WNOHANG)
            return healthy(X, y, rng)
        sys.exit()

    @method
    def spawns(X, y, rng):
        tally("spawned", subprocess.Popen(["sleep", "600"]).pid)
        os._exit(3)

    @method
    def global_state(X, y, rng):
        np.seterr(all="raise")
        np.linalg.norm = random.seed = None
        os.chdir("/")
        return lambda Z: np.zeros(len(Z), int)

    @method
    def raises(X, y, rng):
        return {}["missing"]

    @method
    def raises_seldom(X, y, rng):
        if rng.random() < 0.2:
            raise ArithmeticError(f"unlucky at {X.sum()!r}")
        return healthy(X, y, rng)

    @method
    def exits(X, y, rng):
        sys.exit(0)

    @method
    def hard_exit(X, y, rng):
        os._exit(0)

    @method
    def segfaults(X, y, rng):
        ctypes.string_at(0)

    @method
    def killed(X, y, rng):
        os.kill(os.getpid(), signal.SIGKILL)

    @method
    def hangs(X, y, rng):
        tally("hung", os.getpid())
        ctypes.PyDLL(None).sleep(600)  # Inside C, holding the interpreter's lock.
        ctypes.PyDLL(None).sleep(600)

    @method
    def hogs(X, y, rng):
        held = np.ones(75_000_000)
        return healthy(X, y, rng)

    @method
    def nan(X, y, rng):
        return lambda Z: np.full(len(Z), np.nan)

    @method
    def wrong_shape(X, y, rng):
        return lambda Z: np.zeros(3, int)

    @method
    def unknown_label(X, y, rng):
        return lambda Z: np.full(len(Z), 7)

    @polygon.unit("broken", kind="classification", dim=1, space={"p": [0.1, 0.9]})
    def broken(X, p):
        if p > 0.5:
            raise LookupError("no such law")
        return np.full(len(X), p)
"""
UNIT = "model-b:g=0.2"
RUN = "run", "--load", "faulty.py", "--replicates", 30
HEALTHY = "healthy", "fisher", "naive-bayes"
RUDE = "floods", "meddles", "forks"
FAULTS = {
    "raises": ("exception", "KeyError: 'missing'"),
    "raises_seldom": ("exception", "ArithmeticError: unlucky"),
    "exits": ("exit", "sys.exit(0)"),
    "hard_exit": ("exit", "exit code 0"),
    "spawns": ("exit", "exit code 3"),
    "segfaults": ("crash", "Segmentation fault"),
    "killed": ("killed", "signal 9"),
    "hangs": ("timeout", "over 4 s"),
    "hogs": ("memory", "over 500 MB"),
    "nan": ("exception", "NaN"),
    "wrong_shape": ("exception", "wrong shape (3,)"),
    "unknown_label": ("exception", "unknown label 7"),
    "global_state": ("exception", "NoneType"),
}


def naming(methods):
    return [word for method in methods for word in ("--method", method)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    write(folder / "faulty.py", FAULTY)
    return folder


@pytest.fixture(scope="module")
def night(folder):
    """One run with every fault in it, and the healthy methods among and after them."""
    methods = naming([HEALTHY[0], *FAULTS, *RUDE, *HEALTHY[1:]])
    limits = "--timeout", 4, "--memory", "500MB", "--workers", 2
    words = *RUN, "--unit", UNIT, *methods, *limits, "--format", "json"
    done = polygon_cli(*words, cwd=folder, code=1)
    done.rows = {row["method"]: row for row in json.loads(done.stdout)}
    return done


@pytest.fixture(scope="module")
def clean(folder):
    words = *RUN, "--unit", UNIT, *naming(HEALTHY), "--store", "clean", "--workers", 1
    return scores(rows_of(*words, cwd=folder))


def test_healthy_methods_score_as_in_a_clean_run(night, clean):
    assert scores(night.rows[name] for name in HEALTHY) == clean
    assert {status for *_, status in clean.values()} == {"ok"}


@pytest.mark.parametrize("name", RUDE)
def test_a_rude_method_scores_as_its_polite_twin(night, clean, name):
    assert scores(night.rows.values())[UNIT, name] == clean[UNIT, "healthy"]
    assert "noise" not in night.stderr


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_recorded_with_its_cause_and_sample(night, name):
    row, (cause, words) = night.rows[name], FAULTS[name]
    failure = row["failure"]
    assert (row["status"], row["rank"], row["score"]) == ("failed", None, None)
    assert failure["cause"] == cause and words in failure["message"]
    assert failure["params"] == {"g": 0.2}
    y = polygon.sample(UNIT, replicate=failure["replicate"]).y
    assert failure["class_counts"] == [(y == 0).sum(), (y == 1).sum()]
    assert f"{name} on {UNIT}" in night.stderr


@pytest.mark.parametrize("name", ["raises", "exits", "segfaults", "hangs"])
def test_a_traceback_holds_the_users_frames_and_none_of_ours(night, name):
    traceback = night.rows[name]["failure"]["traceback"]
    assert re.search(rf'faulty.py", line \d+,? in {name}', traceback)
    assert str(Path(polygon.__file__).parent) not in traceback


def test_a_hang_is_given_up_after_a_second_try_and_no_process_outlives_the_run(night, folder):
    hung, spawned = ((folder / name).read_text().split() for name in ("hung", "spawned"))
    assert (len(set(hung)), len(hung), len(spawned)) == (2, 2, 1)
    assert all_end([psutil.Process(int(p)) for p in hung + spawned if psutil.pid_exists(int(p))])


def replay_command(stderr, method):
    (line,) = re.findall(rf"repeat it: polygon (.* --method {method} .*)", stderr)
    return shlex.split(line)


def test_the_printed_command_repeats_the_very_replicate(night, folder):
    again = polygon_cli(*replay_command(night.stderr, "raises_seldom"), cwd=folder, code=1)
    assert night.rows["raises_seldom"]["failure"]["message"] in again.stderr
    polygon_cli(*replay_command(night.stderr, "segfaults"), cwd=folder, code=-signal.SIGSEGV)


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_replay_has_the_bits_of_the_stored_replicate(night, folder):
    polygon.load(folder / "faulty.py")
    query = "select risk from replicates where method = 'healthy' and replicate = 17"
    stored = polygon.sql(query, folder / "polygon-results")[0]["risk"]
    assert polygon.replay(UNIT, "healthy", replicate=17)[0]["risk"] == stored


def test_status_and_the_leaderboard_show_the_failures(night, folder):
    (run,) = polygon.status(folder / "polygon-results")
    assert (run["state"], run["failed"]) == ("finished", len(FAULTS))
    assert run["finished"] == run["total"] == len(night.rows)
    board = polygon.leaderboard(folder / "polygon-results")
    assert scores(board) == scores(night.rows.values())
    assert {row["method"] for row in board.rows[-len(FAULTS) :]} == {*FAULTS}


def test_a_unit_that_raises_fails_alone_and_its_failures_are_grouped(folder, clean):
    words = *RUN, "--unit", "broken", "--unit", UNIT, *naming(HEALTHY[:2]), "--store", "unit"
    done = polygon_cli(*words, "--format", "json", cwd=folder, code=1)
    rows = json.loads(done.stdout)
    assert scores(row for row in rows if row["unit"] == UNIT).items() < clean.items()
    assert [row["failure"]["params"] for row in rows if row["failure"]] == [{"p": 0.9}] * 2
    assert done.stderr.count("Traceback") == done.stderr.count("repeat it") == 1
    assert "in broken" in done.stderr and str(Path(polygon.__file__).parent) not in done.stderr
    again = polygon_cli(*replay_command(done.stderr, r"\w+"), cwd=folder, code=1)
    assert "LookupError: no such law" in again.stderr


LIMITED = """
    import os, time
    import numpy as np
    import polygon

    def tried(name):
        open(name, "a").write(".")
        return lambda Z: np.zeros(len(Z), int)

    @polygon.register("slow", kind="classification")
    def slow(X, y, rng):
        rule = tried("slow")
        return lambda Z: time.sleep(0 if os.path.exists("table") else 600) or rule(Z)

    @polygon.register("large", kind="classification")
    def large(X, y, rng):
        rule = tried("large")
        if not os.path.exists("table"):
            held = np.ones(40_000_000)
            time.sleep(600)  # Until it is seen, so that the count of fits does not rest on timing.
        return rule

    @polygon.register("wrong", kind="classification")
    def wrong(X, y, rng):
        tried("wrong")
        raise ValueError

    class Table:
        def __setstate__(self, state):
            open("table").close()

    TABLE = Table()
    TABLE.name = "read on loading"

    @polygon.register("unloadable", kind="classification")
    def unloadable(X, y, rng):
        return TABLE and tried("unloadable")
"""


def test_a_failure_is_tried_again_only_if_something_may_have_changed():
    polygon.load(write("limited.py", LIMITED))

    def causes(methods, **limits):
        board = polygon.run(UNIT, methods, replicates=2, **limits)
        assert scores(board).items() <= scores(polygon.leaderboard()).items()
        return {row["method"]: row["failure"] and row["failure"]["cause"] for row in board}

    def tries():
        return {name: len(Path(name).read_text()) for name in ("slow", "large", "wrong")}

    failed = {"slow": "timeout", "wrong": "exception", "unloadable": "load"}
    assert causes([*failed], timeout=1.5) == failed
    assert causes("large", memory="300MB") == {"large": "memory"}
    failed["large"] = "memory"
    assert causes(["slow", "large"], timeout=1, memory="300MB").items() < failed.items()
    assert tries() == {"slow": 2, "large": 2, "wrong": 2}  # A limit is tried in a second child.
    write("table", "")
    assert causes([*failed], workers=1) == dict.fromkeys(failed) | {"wrong": "exception"}
    # Two replicates, the first again for its time, and both again to see that they are
    # reproducible. An exception is retried.
    assert tries() == {"slow": 7, "large": 7, "wrong": 3}
    assert causes("slow", timeout=1) == {"slow": None}


def test_a_hang_that_a_short_trial_missed_displaces_its_score():
    first_two = [polygon.sample(UNIT, replicate=number).X.sum() for number in (0, 1)]

    @polygon.register("hangs-later", kind="classification")
    def hangs_later(X, y):
        while X.sum() not in first_two:
            pass
        return lambda Z: Z[:, 0] > 2

    assert not polygon.run(UNIT, "hangs-later", replicates=2).failed
    assert polygon.run(UNIT, "hangs-later", timeout=0.2).failed
    assert polygon.leaderboard()[0]["status"] == "failed"
