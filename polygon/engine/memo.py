"""What a run has of a series: replicates that are known, waiting to be sent, or on their way.

A replicate counts only once a job needs it. One that was computed ahead is held back until then,
and so is its failure, so neither the store nor any count shows what was guessed.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable

from ..measures.blocks import Span
from ..results_store.replicates import Block
from .known import Known
from .pace import Pace
from .ranges import Ranges
from .series import Series

_SPANS_IN_A_TASK = 500


class _Point:
    """The state of each replicate at one point."""

    def __init__(self) -> None:
        self.known = Known()
        self.needed = Ranges()
        self.sent = Ranges()  # In a task that is still relied on.
        self.held_back: list[Block] = []

    def open(self, first: int, stop: int) -> list[tuple[int, int]]:
        """The parts of a range that are neither tried nor on their way."""
        untried = self.known.tried.gaps(first, stop)
        return [gap for part in untried for gap in self.sent.gaps(*part)]


class Memo:
    """`use` is called once with each new block that a job needs, so that it can be stored."""

    def __init__(self, series: Series, use: Callable[["Memo", Block], None]) -> None:
        self.series = series
        self.labels = series.labels
        self.pace = Pace()
        self.measured = 0  # How many replicates are here.
        self.queued = 0  # How many are needed, and not yet sent.
        self.has_failures = False
        self.past_failures = False  # Whether a task goes on after an exception.
        self.may_guess = True
        self.given_up: dict[str, str] = {}  # Why, for each metric that has hung or crashed.
        self._use = use
        self._points: dict[str, _Point] = defaultdict(_Point)
        self._queue: OrderedDict[str, Ranges] = OrderedDict()  # By point.

    def at(self, point: str) -> Known:
        return self._points[point].known

    def add_stored(self, block: Block) -> None:
        """Take in a block that the store already has."""
        self._add(block)

    def add_computed(self, block: Block) -> None:
        """Take in a new block. What is needed of it is used, and the rest is held back.

        Of a replicate that was sent twice, the first outcome stands.
        """
        for first, stop in self.at(block.params).tried.gaps(block.first, block.first + len(block)):
            part = block.part(first, stop)
            self._add(part)
            self._dequeue(Span(block.params, first, stop))
            self._use_if_needed(part)

    def need(self, span: Span) -> None:
        """Queue whichever of the replicates are neither tried nor on their way."""
        state = self._points[span.point]
        state.needed.add(span.first, span.stop)
        held_back = state.held_back
        state.held_back = []
        for block in held_back:
            self._use_if_needed(block)
        self._enqueue(span)

    def forget_needs(self) -> None:
        """Empty the queue. What is on its way will be held back, unless it is needed again."""
        self._queue.clear()
        self.queued = 0
        for state in self._points.values():
            state.needed = Ranges()

    def take(self, seconds: float) -> list[Span]:
        """So many seconds' worth off the queue; one replicate if the pace is unknown."""
        taken: list[Span] = []
        while self._queue and len(taken) < _SPANS_IN_A_TASK:
            point, queued = next(iter(self._queue.items()))
            span = self._cut(Span(point, *queued.lowest()), seconds, at_least_one=not taken)
            if span is None:
                break
            self._dequeue(span)
            self._points[point].sent.add(span.first, span.stop)
            taken.append(span)
            seconds -= self.pace.of([span])
        return taken

    def take_ahead(self, within: Span, seconds: float) -> Span | None:
        """So many seconds' worth of a span that no job needs yet; None if all of it is in hand."""
        state = self._points[within.point]
        for part in state.open(within.first, within.stop):
            for first, stop in state.needed.gaps(*part):
                span = self._cut(Span(within.point, first, stop), seconds, at_least_one=True)
                assert span
                state.sent.add(span.first, span.stop)
                return span
        return None

    def put_back(self, spans: list[Span]) -> None:
        """Stop relying on a task. What it has not delivered, and is needed, goes first."""
        for point, first, stop in reversed(spans):
            state = self._points[point]
            state.sent.remove(first, stop)
            if state.known.tried.covers(first, stop):
                continue
            for part in state.needed.within(first, stop):
                self._enqueue(Span(point, *part))
            if point in self._queue:
                self._queue.move_to_end(point, last=False)

    def awaits_any(self, spans: Iterable[Span]) -> bool:
        """Whether a job is waiting for any of these replicates."""
        return any(
            not self.at(point).tried.covers(*part)
            for point, first, stop in spans
            for part in self._points[point].needed.within(first, stop)
        )

    def needs_all(self, spans: Iterable[Span]) -> bool:
        return all(self._points[point].needed.covers(first, stop) for point, first, stop in spans)

    def _add(self, block: Block) -> None:
        self.measured += self.at(block.params).add(block)
        if block.failure:
            self.has_failures = True

    def _use_if_needed(self, block: Block) -> None:
        state = self._points[block.params]
        stop = block.first + len(block)
        if state.needed.covers(block.first, stop):
            self._use(self, block)
            return
        for part in state.needed.within(block.first, stop):
            self._use(self, block.part(*part))
        for part in state.needed.gaps(block.first, stop):
            state.held_back.append(block.part(*part))

    def _cut(self, span: Span, seconds: float, at_least_one: bool) -> Span | None:
        """As much of a span's start as takes these seconds."""
        count = int(seconds / self.pace.at(span.point)) if self.pace else 0
        if count < 1 and not at_least_one:
            return None
        return span._replace(stop=min(span.stop, span.first + max(count, 1)))

    def _enqueue(self, span: Span) -> None:
        for part in self._points[span.point].open(span.first, span.stop):
            queued = self._queue.setdefault(span.point, Ranges())
            self.queued += sum(stop - first for first, stop in queued.gaps(*part))
            queued.add(*part)

    def _dequeue(self, span: Span) -> None:
        if queued := self._queue.get(span.point):
            self.queued -= sum(stop - first for first, stop in queued.within(span.first, span.stop))
            queued.remove(span.first, span.stop)
            if not queued:
                del self._queue[span.point]
