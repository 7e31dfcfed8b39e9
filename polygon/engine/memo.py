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
        self.asked = np.zeros(0, bool)  # Here, failed, queued or on their way.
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
                self.columns[name] = np.zeros(len(self.have), values.dtype)
            np.copyto(self.columns[name][span], values, where=new)
        self.have[span] = True
        self.asked[span] = True
        if span.start <= self.first_missing:
            rest = self.have[self.first_missing :]
            self.first_missing += len(rest) if rest.all() else int(rest.argmin())

    def unasked(self, first: int, stop: int) -> list[tuple[int, int]]:
        """The start and stop of each run of replicates in a range that is not yet asked for."""
        self.reserve(stop)
        first = max(first, self.first_missing)
        asked = np.concatenate([[True], self.asked[first:stop], [True]])
        edges = (first + np.flatnonzero(np.diff(asked))).tolist()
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
        self.past_failures = False  # Whether work at a point goes on after an exception.
        self.given_up: dict[str, str] = {}  # Why, for each metric that has hung or crashed.
        self._points: dict[str, _Replicates] = defaultdict(_Replicates)

    def add(self, block: Block) -> None:
        if block.failure is None:
            self._points[block.params].add(block)
        else:
            self.failures.setdefault(block.params, {}).setdefault(block.first, block.failure)
            self._points[block.params].reserve(block.first + 1)
            self._points[block.params].asked[block.first] = True

    def failure(self, point: str, count: int, first: int = 0) -> Failure | None:
        """The earliest failure among the first `count` replicates that no success has mended."""
        return next(iter(self._unmended(point, count, first)), None)

    def outcomes(self, point: str, count: int, first: int = 0) -> Array:
        """Whether each replicate failed, up to `count` or to a failure that ends the point."""
        failed = np.zeros(min(self._end(point, count, first) + 1, count), bool)
        failed[[failure.replicate for failure in self._unmended(point, len(failed))]] = True
        return failed[first:]

    def has_tried(self, point: str, count: int, first: int = 0) -> bool:
        """Whether each of the replicates in `outcomes` has succeeded or failed."""
        failed = self.outcomes(point, count, first)
        known = self._points[point]
        known.reserve(count)
        return bool((known.have[first : first + len(failed)] | failed).all())

    def has(self, point: str, count: int, first: int = 0) -> bool:
        """Whether the first `count` replicates are all here."""
        known = self._points[point]
        known.reserve(count)
        return known.first_missing >= count or bool(known.have[first:count].all())

    def first(self, point: str, count: int, first: int = 0) -> Columns:
        """The measurements of the first `count` replicates."""
        if count <= first:
            return {}
        return {name: column[first:count] for name, column in self._points[point].columns.items()}

    def ask(self, point: str, count: int, start: int = 0) -> None:
        """Queue whichever of the first `count` replicates are neither here nor on their way."""
        if self.has(point, count, start):
            return
        known = self._points[point]
        end = self._end(point, count, start)
        for first, stop in known.unasked(start, end):
            self.queue.append(Span(point, first, stop))
            self.queued += stop - first
        known.asked[start:end] = True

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

    def clear_queue(self) -> None:
        """Forget what has been asked for and not yet sent."""
        for span in self.queue:
            self._forget(span)
        self.queue.clear()
        self.queued = 0

    def put_back(self, spans: list[Span]) -> None:
        """Queue again what a task did not finish. Nothing stays queued past a point's end."""
        if any(span.point in self.failures for span in spans):
            spans = [*spans, *self.queue]
            self.clear_queue()
        for span in reversed(spans):
            self._forget(span)
            point, first, stop = span
            known = self._points[point]
            for start, end in reversed(known.unasked(first, self._end(point, stop))):
                self.queue.appendleft(Span(point, start, end))
                self.queued += end - start
                known.asked[start:end] = True

    def _forget(self, span: Span) -> None:
        """Count the span's replicates as not asked for, unless they have succeeded or failed."""
        known = self._points[span.point]
        known.asked[span.first : span.stop] = known.have[span.first : span.stop]
        known.asked[list(self.failures.get(span.point, ()))] = True

    def _unmended(self, point: str, count: int, first: int = 0) -> list[Failure]:
        have = self._points[point].have
        failures = self.failures.get(point, {})
        return [failures[r] for r in sorted(failures) if first <= r < count and not have[r]]

    def _end(self, point: str, count: int, first: int = 0) -> int:
        """The first replicate not worth computing: `count`, or a failure that ends the point."""
        for failure in self._unmended(point, count, first):
            if not (self.past_failures and failure.cause == "exception"):
                return failure.replicate
        return count
