"""Reading and writing `heartbeats/`, by which any reader tells a live run from a stopped one.

Each heartbeat promises the next within some seconds. A run that breaks its promise has stopped.
"""

import hashlib
import os
import socket
from datetime import UTC, datetime, timedelta

import psutil

from .grouping import group_by
from .records import Heartbeat
from .store import Store

_GRACE = timedelta(seconds=60)  # For a busy client, a slow store and clocks that differ.


def write_heartbeat(store: Store, run: str, next_within: float | None) -> None:
    """Say that this process works on a run; with no promise of a next, that it has stopped."""
    heartbeat = Heartbeat(
        run=run,
        time=datetime.now(UTC),
        next_within=next_within,
        machine=_this_machine(),
        process=os.getpid(),
    )
    store.append("heartbeats", run, [heartbeat.to_dict()])


def last_heartbeats(store: Store) -> dict[str, Heartbeat]:
    """The last heartbeat of each run that has any. A stop counts as last, whatever the clock."""
    heartbeats = map(Heartbeat.from_dict, store.rows("heartbeats"))
    return {
        run: max(own, key=lambda heartbeat: (heartbeat.next_within is None, heartbeat.time))
        for run, own in group_by(heartbeats, lambda heartbeat: heartbeat.run).items()
    }


def is_live(last: Heartbeat) -> bool:
    """Whether the run is still going. On its own machine, a kill shows at once."""
    if last.next_within is None:
        return False
    if last.machine and last.machine == _this_machine() and not _exists(last.process):
        return False
    return datetime.now(UTC) < last.time + timedelta(seconds=last.next_within) + _GRACE


def _this_machine() -> str | None:
    """A digest that processes share only if they see the same process ids.

    The start of process 1 tells apart two containers of one name. Where it is hidden, so are the
    processes of other users, and there is no digest.
    """
    try:
        started = psutil.Process(1).create_time()
    except psutil.Error:
        return None
    return hashlib.sha256(f"{socket.gethostname()} {started}".encode()).hexdigest()[:12]


def _exists(process: int) -> bool:
    try:
        return bool(psutil.Process(process).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True
