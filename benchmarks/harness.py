"""Timing whole processes, and printing tables."""

import compileall
import json
import os
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

import polygon as package
from polygon.output.results import Results

HERE = Path(__file__).resolve().parent
POLYGON = Path(sys.executable).with_name("polygon")


@dataclass
class Timed:
    seconds: float
    output: str
    megabytes: float  # The peak of the process itself: for Polygon, client and embedded cluster.

    @property
    def rows(self):
        return json.loads(self.output)


def compile_package():
    """Write bytecode as pip does. Under PYTHONDONTWRITEBYTECODE, no process would keep it."""
    folder = Path(package.__file__).parent
    links = [path for path in folder.iterdir() if path.is_symlink()]
    for part in (folder, *links):
        compileall.compile_dir(part, quiet=2)


def timed(*command):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        peak = []
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors)
        threading.Thread(target=_watch, args=(process, peak), daemon=True).start()
        status = os.waitpid(process.pid, 0)[1]
        seconds = time.perf_counter() - started
        output.seek(0), errors.seek(0)
        if status:
            raise RuntimeError(f"{command} failed:\n{errors.read()}")
        return Timed(seconds, output.read(), max(peak, default=0) / 1e6)


def _watch(process, peak):
    with suppress(psutil.Error):
        while True:
            peak.append(process.memory_info().rss)
            time.sleep(0.1)


def polygon(*words):
    return timed(POLYGON, *words, "--format", "json")


def fresh(*words):
    """A command on an empty store of its own."""
    with tempfile.TemporaryDirectory() as store:
        return polygon(*words, "--store", store)


def show(rows):
    rounded = [
        {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in row.items()}
        for row in rows
    ]
    print(Results(rounded).format("markdown"), end="\n\n", flush=True)
