"""A task of the schedule: blocks of replicates, and what the schedule learns from their timing."""

import resource
import time
from itertools import count
from typing import Any, NamedTuple

from ..workers.errors import Fault
from .blocks import Measured, run_blocks

_LEAST_CPU_SECONDS = 0.005  # Less says nothing of how cores are shared.
_tasks_in_this_process = count()


class Timing(NamedTuple):
    """How a task fared, besides the times of its replicates."""

    # What went on loading and warming up, if this was the first task of its child.
    start_seconds: float | None = None
    # Wall time over CPU time, if it waited for nothing but a core.
    slowdown: float | None = None


def run_task(*arguments: Any) -> list[Measured | Fault | Timing]:
    """What `run_blocks` returns for these arguments, and then the task's timing."""
    blocked_before = _times_blocked()
    cpu_before = time.process_time()
    started = time.perf_counter()
    parts = run_blocks(*arguments)
    elapsed = time.perf_counter() - started
    cpu = time.process_time() - cpu_before

    slowdown = None
    if _times_blocked() == blocked_before and cpu > _LEAST_CPU_SECONDS:
        slowdown = elapsed / cpu
    start_seconds = None
    if next(_tasks_in_this_process) == 0:
        useful = sum(part.columns["seconds"].sum() for part in parts if isinstance(part, Measured))
        start_seconds = float(cpu_before + elapsed - useful)  # CPU time counts from the fork.
    return [*parts, Timing(start_seconds, slowdown)]


def _times_blocked() -> int:
    """How often this process has given up its core, as to sleep or to read."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
