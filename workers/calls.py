"""What a client sends to a worker."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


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


def _define_run_on_worker() -> Callable[..., bytes | str]:
    """Define the function that Dask runs.

    Dask sends a nested function by value. So the scheduler needs no Polygon, and a worker that
    lacks it can say so.
    """

    def run_on_worker(request: bytes, *payloads: bytes) -> bytes | str:
        """Make a pickled call. Return its pickled result, or as text why this worker cannot."""
        from distributed import get_worker

        try:
            function, *arguments = pickle.loads(request)
            return pickle.dumps(function(*arguments, *payloads))
        except ModuleNotFoundError as error:
            problem = f"lacks {error.name}; install Polygon and its libraries on every worker"
        except RuntimeError as error:
            problem = str(error)
        return f"the worker at {get_worker().address} {problem}"

    return run_on_worker


run_on_worker = _define_run_on_worker()
