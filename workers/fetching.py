"""Bringing the replies of finished tasks to the client, from within its event loop.

Dask's own gathering has five slots and no timeout. A frozen worker would hold up each batch in
which it has a reply, and then all others.
"""

import asyncio
import queue
from collections import defaultdict
from collections.abc import Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from distributed import Future

_SLOTS = 5
_PATIENCE_SECONDS = 2


class Fetcher:
    """Puts each watched task's key in `replies`, with its reply or Dask's error; at times twice."""

    def __init__(self, client: Any) -> None:
        self.replies: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._client = client
        self._ready: list[Future[Any]] = []
        self._slots = asyncio.Semaphore(_SLOTS)
        self._running: set[asyncio.Task[None]] = set()

    async def watch(self, future: "Future[Any]") -> None:
        """Wait for a task to end, and have its reply fetched with others that are ready."""
        try:
            error = await future.exception()
        except Exception as lost:
            error = lost
        if error is None and future.status == "finished":
            self._enqueue(future)
        else:
            self.replies.put((str(future.key), error or ConnectionError("the task was lost")))

    def spawn(self, coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run a coroutine until it ends or `stop` is called."""
        task = asyncio.create_task(coroutine)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    def stop(self) -> None:
        for task in self._running:
            task.cancel()

    def _enqueue(self, future: "Future[Any]") -> None:
        if not self._ready:
            self.spawn(self._fetch_ready())
        self._ready.append(future)

    async def _fetch_ready(self) -> None:
        """Fetch all that is ready in one request, and if that is slow, in one for each worker."""
        async with self._slots:
            batch = self._ready
            self._ready = []
            request = self.spawn(self._fetch(batch))
            await asyncio.wait([request], timeout=_PATIENCE_SECONDS)
        if request.done():
            return
        with suppress(OSError, AttributeError):  # The run reports a lost scheduler.
            holders = await self._client.scheduler.who_has(keys=[future.key for future in batch])
            by_holder = defaultdict(list)
            for future in batch:
                by_holder[tuple(holders.get(future.key, ()))].append(future)
            if len(by_holder) > 1:
                for futures in by_holder.values():
                    self.spawn(self._fetch(futures))

    async def _fetch(self, futures: list["Future[Any]"]) -> None:
        wanted = {str(future.key): future for future in futures if not future.cancelled()}
        if not wanted:
            return
        try:
            response = await self._client.scheduler.gather(keys=list(wanted))
        except Exception as error:
            for key in wanted:
                self.replies.put((key, error))
            return
        for key, future in wanted.items():
            if response["status"] == "OK":
                self.replies.put((key, response["data"][key]))
            elif key in response["keys"]:
                self.replies.put((key, ConnectionError("its worker has left")))
            else:
                self._enqueue(future)
