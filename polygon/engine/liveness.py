"""A run's heartbeats in the store, from which `status` tells whether it is still going."""

import time
from contextlib import suppress
from typing import Self

from ..results_store.errors import StoreError
from ..results_store.heartbeats import write_heartbeat
from ..results_store.store import Store

SHORTEST_WAIT = 30  # Seconds. The wait grows with the run, so that a long one makes few files.
_LONGEST_WAIT = 300


class Liveness:
    """Writes a heartbeat on entering, and a last one if the run is left unfinished."""

    def __init__(self, store: Store, run: str) -> None:
        self._store = store
        self._run = run
        self._started = time.monotonic()
        self._due = self._started

    def __enter__(self) -> Self:
        self.beat_if_due()
        return self

    def __exit__(self, error_class: type[BaseException] | None, *details: object) -> None:
        if error_class:
            with suppress(StoreError):  # The store may be what has stopped the run.
                write_heartbeat(self._store, self._run, None)

    def beat_if_due(self) -> None:
        now = time.monotonic()
        if now >= self._due:
            wait = min(max((now - self._started) / 20, SHORTEST_WAIT), _LONGEST_WAIT)
            write_heartbeat(self._store, self._run, wait)
            self._due = now + wait
