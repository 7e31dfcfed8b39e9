"""Getting a Dask client: of a cluster within this process, or of a scheduler elsewhere."""

import logging
import warnings
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

from .errors import ClusterError
from .scratch import Scratch

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 10
_BATCHING_SECONDS = 0.001
# One worker with no dashboard needs little watching, and that would take time from the fits.
_EMBEDDED_SETTINGS = {
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
}


def start_embedded(threads: int, stack: ExitStack) -> "Client":
    """Start a cluster within this process. `stack` shuts it down."""
    try:
        return _start(threads, stack)
    except RuntimeError as error:
        raise ClusterError(
            f"cannot start the embedded cluster ({error}); check Dask's "
            "configuration, such as its TLS certificates"
        ) from error


def _start(threads: int, stack: ExitStack) -> "Client":
    import dask
    from distributed import Client, LocalCluster

    secure = dask.config.get("distributed.comm.require-encryption")
    scratch = Scratch()  # So that Dask's folders are removed even if this process is killed.
    stack.callback(scratch.remove)
    # Threads are enough, as the work is in children, and need no `__main__` guard.
    with dask.config.set(_EMBEDDED_SETTINGS, temporary_directory=str(scratch.folder)):
        cluster = LocalCluster(
            n_workers=1,
            threads_per_worker=threads,
            processes=False,
            memory_limit=None,
            silence_logs=logging.CRITICAL,
            host="127.0.0.1",
            protocol="tls://" if secure else "tcp://",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        )
    stack.enter_context(cluster)
    client = Client(cluster, set_as_default=False)
    stack.callback(client.close)
    # Dask holds messages back for up to 10 ms, to batch them. Each round of a search would wait.
    scheduler: Any = cluster.scheduler
    streams: list[Any] = [client.scheduler_comm, *scheduler.stream_comms.values()]
    for stream in streams:
        stream.interval = _BATCHING_SECONDS
    return client


def connect(address: str, stack: ExitStack) -> "Client":
    """Connect to a running scheduler. `stack` closes the connection."""
    from distributed import Client

    log = logging.getLogger("distributed.client")  # We report a lost scheduler, in one line.
    stack.callback(log.setLevel, log.level)
    log.setLevel(logging.CRITICAL)
    # A client that fails to start must be closed too, or it holds up the exit of Python.
    client = Client.__new__(Client)
    stack.callback(_close, client)
    try:
        with warnings.catch_warnings(action="ignore"):  # Each task checks versions itself.
            Client.__init__(client, address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        raise ClusterError(
            f"cannot reach the scheduler at {address} ({error}); check the address, "
            "that `dask scheduler` is running, and any TLS settings"
        ) from error
    return client


def check(client: Any) -> None:
    if getattr(client, "status", None) != "running" or client.asynchronous:
        raise ClusterError("client= takes a running, synchronous distributed.Client")


def _close(client: "Client") -> None:
    with suppress(AttributeError, OSError):  # It never started, or its scheduler is gone.
        client.close()
