"""The replicates of one series at one point that have been measured, or have failed."""

from bisect import bisect_left, bisect_right, insort

import numpy as np

from ..measures.measure import Columns
from ..records import Failure
from ..results_store.replicates import Block
from ..tasks.arrays import Array
from .ranges import Ranges


class Known:
    """Blocks may arrive in any order, or twice. A success mends a failure."""

    def __init__(self) -> None:
        self.measured = Ranges()
        self.tried = Ranges()  # Measured or failed.
        self._blocks: dict[int, Block] = {}  # By their first replicates. They do not overlap.
        self._firsts: list[int] = []
        self._failures: dict[int, Failure] = {}

    def add(self, block: Block) -> int:
        """Keep a block, and count its new measurements. What a job has seen never changes."""
        stop = block.first + len(block)
        self.tried.add(block.first, stop)
        if block.failure:
            self._failures.setdefault(block.first, block.failure)
            return 0
        parts = [block.part(*gap) for gap in self.measured.gaps(block.first, stop)]
        for part in parts:
            self._blocks[part.first] = part
            insort(self._firsts, part.first)
        self.measured.add(block.first, stop)
        return sum(map(len, parts))

    def columns(self, first: int, stop: int) -> Columns:
        """The measurements of a range, all of which must be here."""
        if first >= stop:
            return {}
        left = bisect_right(self._firsts, first) - 1
        right = bisect_left(self._firsts, stop)
        start = self._firsts[left]
        if right - left > 1:  # They stay joined, as the next round will ask for them again.
            blocks = [self._blocks.pop(key) for key in self._firsts[left:right]]
            self._blocks[start] = _joined(blocks)
            self._firsts[left:right] = [start]
        return dict(self._blocks[start].part(first, stop).measurements)

    def failures(self, first: int, stop: int) -> list[Failure]:
        """Those in a range that no success has mended, in order."""
        numbers = sorted(number for number in self._failures if first <= number < stop)
        return [self._failures[number] for number in numbers if number not in self.measured]

    def final_failure(self, first: int, stop: int, past_exceptions: bool) -> Failure | None:
        """The failure, if any, after which the rest of a range is not worth computing."""
        for failure in self.failures(first, stop):
            if not (past_exceptions and failure.cause == "exception"):
                return failure
        return None

    def end(self, first: int, stop: int, past_exceptions: bool) -> int:
        """Where work on a range ends: at its `stop`, or just after its final failure."""
        if not self._failures:
            return stop
        failure = self.final_failure(first, stop, past_exceptions)
        return failure.replicate + 1 if failure else stop

    def outcomes(self, first: int, stop: int) -> Array:
        """Whether each replicate failed, up to `stop` or to a hang or crash."""
        end = self.end(first, stop, past_exceptions=True)
        failed = np.zeros(max(end - first, 0), bool)
        failed[[failure.replicate - first for failure in self.failures(first, end)]] = True
        return failed


def _joined(blocks: list[Block]) -> Block:
    """Consecutive blocks as one. A column that some lack, such as a note, is 0 there."""
    examples: Columns = {}
    for block in blocks:
        examples.update(block.measurements)
    columns = {}
    for name, example in examples.items():
        parts = [
            block.measurements[name]
            if name in block.measurements
            else np.zeros(len(block), example.dtype)
            for block in blocks
        ]
        columns[name] = np.concatenate(parts)
    return Block(blocks[0].params, blocks[0].first, columns)
