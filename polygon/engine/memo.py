"""What a run knows of a series: its replicates, its failures, and what is waiting to be sent."""

from collections import defaultdict, deque

import numpy as np

from ..results_store.replicates import Block
from ..results_store.store import Row
from ..tasks.arrays import Array
from .blocks import Span
from .series import Series


class _Replicates:
    """What is known at one point. Blocks may arrive in any order, or twice."""

    def __init__(self) -> None:
        self.columns: dict[str, Array] = {}
        self.have = self.asked = np.zeros(0, bool)
        self.whole = 0  # The replicates before this one are all here.

    def reserve(self, count: int) -> None:
        if count > len(self.have):
            size = max(count, 2 * len(self.have))
            self.have, self.asked = _longer(self.have, size), _longer(self.asked, size)
            self.columns = {name: _longer(column, size) for name, column in self.columns.items()}

    def add(self, block: Block) -> None:
        span = slice(block.first, block.first + len(block))
        self.reserve(span.stop)
        new = ~self.have[span]  # What a search has seen never changes under it.
        for name, values in block.measurements.items():
            if name not in self.columns:
                self.columns[name] = np.zeros(len(self.have))
            np.copyto(self.columns[name][span], values, where=new)
        self.have[span] = self.asked[span] = True
        if span.start <= self.whole:
            rest = self.have[self.whole :]
            self.whole += len(rest) if rest.all() else int(rest.argmin())


def _longer(values: Array, size: int) -> Array:
    return np.concatenate([values, np.zeros(size - len(values), values.dtype)])


class Memo:
    """The replicates of a series that are known, failed, or waiting to be sent."""

    def __init__(self, series: Series) -> None:
        self.series = series
        self.labels = series.labels
        self.failures: dict[str, dict[int, Row]] = {}  # By point and replicate.
        self.queue: deque[Span] = deque()
        self.queued = 0
        self.pace: float | None = None  # Seconds per replicate in this run.
        self._points: dict[str, _Replicates] = defaultdict(_Replicates)

    def add(self, block: Block) -> None:
        if block.failure is None:
            self._points[block.params].add(block)
        else:
            self.failures.setdefault(block.params, {}).setdefault(block.first, block.failure)

    def failure(self, point: str, count: int) -> Row | None:
        """The earliest failure among the first `count` replicates that no success has mended."""
        have = self._points[point].have
        for replicate, failure in sorted(self.failures.get(point, {}).items()):
            if replicate < count and not have[replicate : replicate + 1].any():
                return failure
        return None

    def has(self, point: str, count: int) -> bool:
        return self._points[point].whole >= count

    def first(self, point: str, count: int) -> dict[str, Array]:
        return {name: column[:count] for name, column in self._points[point].columns.items()}

    def ask(self, point: str, count: int) -> None:
        """Queue whichever of the first `count` replicates are neither here nor on their way."""
        known = self._points[point]
        if known.whole < count:
            known.reserve(count)
            asked = np.concatenate([[True], known.asked[known.whole : count], [True]])
            edges = (known.whole + np.flatnonzero(np.diff(asked))).tolist()
            self.queue.extend((point, a, b) for a, b in zip(edges[::2], edges[1::2], strict=True))
            self.queued += int((~asked).sum())
            known.asked[:count] = True

    def take(self, count: int, spans: int) -> list[Span]:
        """Up to `count` replicates off the queue, in at most `spans` spans."""
        taken: list[Span] = []
        while self.queue and count and len(taken) < spans:
            point, first, stop = self.queue.popleft()
            if stop - first > count:
                self.queue.appendleft((point, first + count, stop))
                stop = first + count
            taken.append((point, first, stop))
            count, self.queued = count - (stop - first), self.queued - (stop - first)
        return taken

    def put_back(self, spans: list[Span]) -> None:
        """Queue again what a task did not finish, short of any failure."""
        for point, first, stop in reversed(spans):
            if failure := self.failure(point, stop):
                stop = failure["replicate"]
            first += int(self._points[point].have[first:stop].sum())  # Tasks work in order.
            if first < stop:
                self.queue.appendleft((point, first, stop))
                self.queued += stop - first
