"""Processes that a test starts and ends: `polygon` in the background, and Dask's own commands."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from command_line import POLYGON

DASK = str(Path(sys.executable).with_name("dask"))
_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def until(condition, seconds=90):
    """Wait for a condition, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition was never met"
        time.sleep(0.05)
    return value


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def all_end(processes):
    return until(lambda: not any(map(is_alive, processes)))


class Started:
    """A command that runs in `folder`, with its output in files there."""

    def __init__(self, words, folder, env):
        Path(folder).mkdir(exist_ok=True)
        number = len(list(Path(folder).glob("*.out")))
        self._out, self._err = (Path(folder, f"{number}.{e}").resolve() for e in ("out", "err"))
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = psutil.Popen(
                [*map(str, words)],
                cwd=folder,
                env=os.environ | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                # A shell's background job, which pytest may be, hands down an ignored SIGINT.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    @property
    def stderr(self):
        return self._err.read_text()

    def meets(self, condition):
        """Wait for a condition, which the command must live to see."""

        def met():
            value = condition()
            assert value or self.process.poll() is None, self.stderr
            return value

        return until(met)

    def family(self):
        return [self.process, *self.process.children(recursive=True)]

    def ends(self, code=0):
        assert self.process.wait(120) == code, self.stderr
        return self._out.read_text()

    def rows(self):
        return json.loads(self.ends())

    def kill(self):
        if self.process.poll() is None:
            for process in self.family():
                with suppress(psutil.NoSuchProcess):
                    # It ends by itself, once it has removed a nanny's semaphores from /dev/shm.
                    if "resource_tracker" not in " ".join(process.cmdline()):
                        process.kill()
            self.process.wait()


class Processes:
    """Whatever it starts, it ends on leaving."""

    def __init__(self, folder):
        self.folder, self.started = Path(folder), []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for started in self.started:
            started.kill()

    def start(self, *words, folder=".", env=None):
        self.started.append(Started(words, folder, env))
        return self.started[-1]

    def polygon(self, *words, **options):
        return self.start(POLYGON, *words, "--format", "json", **options)

    def scheduler(self, *words, env=None):
        """A scheduler on a free port, which its `address` gives."""
        file = self.folder / f"scheduler-{len(self.started)}.json"
        words = DASK, "scheduler", *_LOOPBACK, "--port", 0, "--scheduler-file", file, *words
        started = self.start(*words, folder=self.folder / "scheduler", env=env)
        started.meets(lambda: file.exists() and file.read_text().endswith("}"))
        started.address = json.loads(file.read_text())["address"]
        return started

    def worker(self, scheduler, *words, threads=1, nanny=False, env=None):
        """A worker that has joined, in a folder of its own."""
        words += "--nthreads", threads, "--nanny" if nanny else "--no-nanny"
        folder = self.folder / f"worker-{len(self.started)}"
        words = DASK, "worker", scheduler.address, *_LOOPBACK, "--local-directory", folder, *words
        started = self.start(*words, folder=folder, env=env)
        started.meets(lambda: "Registered to" in started.stderr)
        return started
