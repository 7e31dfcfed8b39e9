"""What a run knows of a series: its replicates, its failures, and what is waiting to be sent."""

from collections import defaultdict, deque

import numpy as np

from ..measures.blocks import Span
from ..measures.measure import Columns
from ..records import Failure
from ..results_store.replicates import Block
from ..tasks.arrays import Array
from .series import Series


class _Replicates:
    """What is known at one point. Blocks may arrive in any order, or twice."""

    def __init__(self) -> None:
        self.columns: Columns = {}
        self.have = np.zeros(0, bool)
        self.asked = np.zeros(0, bool)  # Here, queued or on their way.
        self.first_missing = 0

    def reserve(self, count: int) -> None:
        if count > len(self.have):
            size = max(count, 2 * len(self.have))
            self.have = _padded(self.have, size)
            self.asked = _padded(self.asked, size)
            self.columns = {name: _padded(column, size) for name, column in self.columns.items()}

    def add(self, block: Block) -> None:
        span = slice(block.first, block.first + len(block))
        self.reserve(span.stop)
        new = ~self.have[span]  # What a search has seen never changes under it.
        for name, values in block.measurements.items():
            if name not in self.columns:
                self.columns[name] = np.zeros(len(self.have))
            np.copyto(self.columns[name][span], values, where=new)
        self.have[span] = True
        self.asked[span] = True
        if span.start <= self.first_missing:
            rest = self.have[self.first_missing :]
            self.first_missing += len(rest) if rest.all() else int(rest.argmin())

    def unasked(self, count: int) -> list[tuple[int, int]]:
        """The start and stop of each run of the first `count` replicates not yet asked for."""
        self.reserve(count)
        asked = np.concatenate([[True], self.asked[self.first_missing : count], [True]])
        edges = (self.first_missing + np.flatnonzero(np.diff(asked))).tolist()
        return list(zip(edges[::2], edges[1::2], strict=True))


def _padded(values: Array, size: int) -> Array:
    return np.concatenate([values, np.zeros(size - len(values), values.dtype)])


class Memo:
    """The replicates of a series that are known, failed, or waiting to be sent."""

    def __init__(self, series: Series) -> None:
        self.series = series
        self.labels = series.labels
        self.failures: dict[str, dict[int, Failure]] = {}  # By point and replicate.
        self.queue: deque[Span] = deque()
        self.queued = 0  # The replicates in the queue.
        self.pace: float | None = None  # Seconds per replicate in this run.
        self._points: dict[str, _Replicates] = defaultdict(_Replicates)

    def add(self, block: Block) -> None:
        if block.failure is None:
            self._points[block.params].add(block)
        else:
            self.failures.setdefault(block.params, {}).setdefault(block.first, block.failure)

    def failure(self, point: str, count: int) -> Failure | None:
        """The earliest failure among the first `count` replicates that no success has mended."""
        have = self._points[point].have
        failures = self.failures.get(point, {})
        for replicate in sorted(failures):
            mended = replicate < len(have) and have[replicate]
            if replicate < count and not mended:
                return failures[replicate]
        return None

    def has(self, point: str, count: int) -> bool:
        """Whether the first `count` replicates are all here."""
        return self._points[point].first_missing >= count

    def first(self, point: str, count: int) -> Columns:
        """The measurements of the first `count` replicates."""
        return {name: column[:count] for name, column in self._points[point].columns.items()}

    def ask(self, point: str, count: int) -> None:
        """Queue whichever of the first `count` replicates are neither here nor on their way."""
        if self.has(point, count):
            return
        known = self._points[point]
        for first, stop in known.unasked(count):
            self.queue.append(Span(point, first, stop))
            self.queued += stop - first
        known.asked[:count] = True

    def take(self, count: int, spans: int) -> list[Span]:
        """Up to `count` replicates off the queue, in at most `spans` spans."""
        taken: list[Span] = []
        while self.queue and count and len(taken) < spans:
            point, first, stop = self.queue.popleft()
            if stop - first > count:
                self.queue.appendleft(Span(point, first + count, stop))
                stop = first + count
            taken.append(Span(point, first, stop))
            count -= stop - first
            self.queued -= stop - first
        return taken

    def put_back(self, spans: list[Span]) -> None:
        """Queue again what a task did not finish, short of any failure."""
        for point, first, stop in reversed(spans):
            if failure := self.failure(point, stop):
                stop = failure.replicate
            first += int(self._points[point].have[first:stop].sum())  # Tasks work in order.
            if first < stop:
                self.queue.appendleft(Span(point, first, stop))
                self.queued += stop - first
