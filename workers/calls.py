"""What a client sends to a worker."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

INLINE_BYTES = 50_000  # A larger shipment, a parcel, goes to each worker once, not with every task.


@dataclass(frozen=True)
class Session:
    """What all the calls of one run share."""

    id: str
    timeout: float  # Seconds for one fit.
    memory: int  # Bytes for one child.
    preload: tuple[str, ...]  # Modules that are safe to import before forking.
    embedded: bool  # Whether the workers are threads of the client.


@dataclass(frozen=True)
class Call:
    """`function(*objects, *arguments)`, where the objects arrive as shipments."""

    function: str  # module:name
    keys: tuple[str, ...]  # The fingerprints of the shipments.
    arguments: tuple[Any, ...]
    isolation_key: tuple[str, ...]  # Calls share a child only if this is equal.
    versions: dict[str, str]  # What the worker must have installed.


@dataclass(frozen=True)
class ParcelsWanted:
    """The answer of a worker that has not yet had the large shipments of a call."""


def _define_run_on_worker() -> Callable[..., tuple[Any, bytes | str]]:
    """Define the function that Dask runs.

    Dask sends a nested function by value. So the scheduler needs no Polygon, and a worker that
    lacks it can say so.
    """

    def run_on_worker(
        request: bytes, *payloads: bytes | None, dask_worker: Any = None
    ) -> tuple[Any, bytes | str]:
        """Make a pickled call. Return the worker's name, and the pickled result or its problem.

        Users' code runs in children, so whatever is raised here is the worker's fault.
        """
        from distributed import get_worker

        name = (dask_worker or get_worker()).name
        try:
            function, *arguments = pickle.loads(request)
            return name, pickle.dumps(function(*arguments, *payloads))
        except InterruptedError:  # The task was cancelled, or the worker is leaving.
            raise
        except ModuleNotFoundError as error:
            return name, f"lacks {error.name}; install Polygon and its libraries on every worker"
        except Exception as error:
            if type(error).__name__ == "WorkerFault":  # The class itself may not be importable.
                return name, str(error)
            advice = "check its working folder, its temporary folder and its installation"
            return name, f"cannot run tasks ({type(error).__name__}: {error}); {advice}"

    return run_on_worker


run_on_worker = _define_run_on_worker()
