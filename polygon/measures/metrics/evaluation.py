"""One fitted rule, with the test rows on which its metrics are worked out.

All that is here is in the distribution's own terms: the replicate's symmetry is undone, so
class 1 is the unit's class 1 in every replicate.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...methods.fitted import Answers, Fitted, Undefined
from ...tasks.arrays import Array
from ...tasks.distribution import BATCH_NUMBERS
from ...tasks.losses import Conditional
from ...tasks.samples import Batch, Draw
from ...tasks.simulators.simulator import Simulator
from ...tasks.streams import Stream

# The fewest test rows. Most metrics are not linear in them, so with few they would be biased.
POINTS = 2048


@dataclass(frozen=True)
class Evaluation:
    """`draw` holds one replicate, and `fitted` is its rule."""

    draw: Draw
    fitted: Fitted

    @property
    def classes(self) -> int:
        return self.draw.distribution.classes

    @property
    def points(self) -> int:
        return max(self.draw.points, POINTS)

    @property
    def stream_of_pair(self) -> Stream:
        """The randomness that replicates 2j and 2j + 1 have in common."""
        stream = self.draw.stream
        return replace(stream, key=f"{stream.key} in pairs", first=stream.first // 2, count=1)

    @cached_property
    def rows(self) -> "Rows":
        """The replicate's own test rows. Their two halves are independent."""
        if isinstance(self.draw.distribution, Simulator):  # It has one set, in random order.
            return Rows(self, self.draw, ("metrics",), self.points)
        return Rows(self, self.draw, ("metrics 0", "metrics 1"), self.points // 2)

    @cached_property
    def rows_of_pair(self) -> "Rows":
        distribution = self.draw.distribution
        if isinstance(distribution, Simulator) and not distribution.has_one_law:
            raise Undefined("the simulator may draw another law for each replicate")
        source = replace(self.draw, stream=self.stream_of_pair)
        return Rows(self, source, ("pair",), self.draw.points)

    def seeded(self, purpose: str) -> AbstractContextManager[None]:
        """Meanwhile, users' code draws the same numbers whichever other metrics are measured."""
        address = f"{self.draw.samples.seeds[0]} {purpose}"
        return self.fitted.seeded(zlib.crc32(address.encode()))


class Rows:
    """Weighted test rows, on a net for each of `purposes`, and the rule's answers there.

    Each kind of answer costs one call of the rule, when it is first needed. Inputs that are too
    many to hold at once are made again for each kind, and cost a call for each batch.
    """

    def __init__(
        self, evaluation: Evaluation, source: Draw, purposes: Sequence[str], points: int
    ) -> None:
        # A copy, as a cycle of references would keep the rule in memory after its replicate.
        self._evaluation = replace(evaluation)
        self._symmetry = evaluation.draw.symmetry
        self._source = source if source.literal else replace(source, literal=True)
        self._purposes = purposes
        self._points = points
        self._known: dict[str, Array | Exception] = {}
        self._laws: list[tuple[Any, Array]] = []  # The truth and the weights of each batch.
        self._held: tuple[Array, Answers] | None = None

    @cached_property
    def weights(self) -> Array:
        """They sum to 1."""
        return np.concatenate([part / len(self._purposes) for _, part in self._all_laws()])

    @cached_property
    def truth(self) -> Any:
        """The law of y at each row: a column for each class, or a `Conditional`."""
        parts = [truth for truth, _ in self._all_laws()]
        if self._evaluation.classes:
            return np.concatenate([part[0] for part in parts])
        mean = np.concatenate([part.mean[0] for part in parts])
        spread = np.concatenate([np.broadcast_to(p.spread, p.mean.shape)[0] for p in parts])
        return Conditional(mean, spread, parts[0].noise)

    @cached_property
    def X(self) -> Array:
        return np.concatenate([X[0] for X, _ in self._questions()])

    @property
    def predicted(self) -> Array:
        return self._answers("predicted", self._own_labels)

    @property
    def probabilities(self) -> Array:
        return self._answers("probabilities", self._own_columns)

    @property
    def scores(self) -> Array:
        """Probabilities, or else decision values."""
        return self._answers("scores", self._own_columns)

    def _answers(self, kind: str, undo: Callable[[Array, Array], Array]) -> Array:
        if kind not in self._known:
            try:
                self._known[kind] = self._ask(kind, undo)
            except Exception as error:  # Other metrics need not ask again to meet it.
                self._known[kind] = error
        known = self._known[kind]
        if isinstance(known, Exception):
            raise known
        return known

    def _ask(self, kind: str, undo: Callable[[Array, Array], Array]) -> Array:
        parts = []
        for number, (X, answers) in enumerate(self._questions()):
            with self._evaluation.seeded(f"{self._purposes[0]}, batch {number}"):
                parts.append(undo(getattr(answers, kind)[None], X)[0])
        return np.concatenate(parts)

    def _own_labels(self, labels: Array, X: Array) -> Array:
        return self._symmetry.labels_undone().show_labels(labels, X)

    def _own_columns(self, columns: Array, X: Array) -> Array:
        return np.asarray(self._symmetry.labels_undone().show_truth(columns, X))

    def _all_laws(self) -> list[tuple[Any, Array]]:
        if not self._laws:
            for _ in self._questions():
                pass
        return self._laws

    def _questions(self) -> Iterator[tuple[Array, Answers]]:
        """The inputs of each call of the rule, with its answers to come."""
        if self._held:
            yield self._held
            return
        laws = []
        waiting: list[Array] = []
        fits_in_one_call = True
        for batch in self._batches():
            laws.append((batch.truth, batch.weights))
            if waiting and batch.X.size + sum(X.size for X in waiting) > BATCH_NUMBERS:
                fits_in_one_call = False
                yield self._question(waiting)
                waiting = []
            waiting.append(batch.X)
        self._laws = laws
        last = self._question(waiting)
        if fits_in_one_call:
            self._held = last
        yield last

    def _question(self, parts: list[Array]) -> tuple[Array, Answers]:
        X = np.concatenate(parts, 1)
        return X, self._evaluation.fitted.answers(self._symmetry.show_inputs(X)[0])

    def _batches(self) -> Iterator[Batch]:
        for purpose in self._purposes:
            yield from self._source.test_batches(purpose, self._points)
