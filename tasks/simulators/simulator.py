"""A distribution of which only samples can be had, with or without their truth."""

from collections.abc import Callable, Iterator
from math import ceil
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..arrays import Array, one_hot
from ..distribution import Distribution, check_size
from ..errors import UnitError
from ..layout import Layout
from ..losses import Conditional
from ..noise import Observed
from ..streams import Stream
from .coding import Coded, Coder, find_coding
from .design import Design, choose_design
from .evidence import truth_fits_labels
from .output import Output
from .source import Source
from .trials import Trials, counts_first

_TEST_ROWS = 1024  # By default, at least so many where the next two limits allow.
_MOST_TEST_CALLS = 32
_MOST_TEST_NUMBERS = 2**23
_SURVEY_ROWS = 8192  # From which classes and levels are found, within the next two limits.
_MOST_SURVEY_CALLS = 128
_MOST_SURVEY_NUMBERS = 2**22


class Simulated(NamedTuple):
    """A block's training and test rows. The test rows are in random order."""

    X: Array
    y: Array
    test: Coded
    layout: Layout | None


class Simulator(Distribution):
    """Building one calls the function with fixed seeds, to learn its columns, classes and habits.

    `points` is the number of test rows, or 0 to choose it. `once` calls the function that it is
    given, unless another process has done so for this distribution, and returns what it gave.
    """

    def __init__(
        self,
        source: Source,
        kind: str,
        n: int,
        points: int,
        classes: int | tuple[Any, ...],
        once: Callable[[Callable[[], str]], str],
    ) -> None:
        self.source = source
        self.n = n
        self.coding = find_coding(self._survey(source.sides), kind, classes)
        self.dim = self.coding.dim
        self.layout = self.coding.layout
        self.classes = len(self.coding.classes)
        self.knows_truth = self.coding.gives_truth
        width = self.layout.encoded_width if self.layout else self.dim
        self.test_rows = points or _default_test_rows(n, width)
        check_size(n, width)
        check_size(self.test_rows, width, "points")
        self._test_calls = ceil(self.test_rows / n)
        self._pool = n * (1 + self._test_calls)  # A multiple of n, which groups of rows may need.
        uses_law_rng = source.uses_law_rng(n)
        self.design = Design[once(lambda: self._examine(uses_law_rng).name)]
        self.has_one_law = self.design is Design.SEPARATE and not uses_law_rng

    def simulate(self, stream: Stream) -> Simulated:
        """The training and test rows of each replicate of the stream."""
        code = Coder(self.coding)
        training = []
        tests = []
        for seed in (stream.uniforms("simulator") * 2**53).astype(np.int64).tolist():
            order = np.random.default_rng([seed, 1])
            draw = self._separate if self.design is Design.SEPARATE else self._split
            train, test = draw(seed, code, order)
            self._fill_rare_gaps(train.X, test.X)
            training.append(train)
            tests.append(test)
        X, y, _ = _join(training, stack=True)
        return Simulated(X, y, _join(tests, stack=True), code.layout)

    def law_at(self, test: Coded) -> Any:
        """The law of y at some test rows: the truth, or else all mass on the y that was drawn."""
        if self.classes:
            return one_hot(test.y, self.classes).astype(float) if test.truth is None else test.truth
        mean = test.y if test.truth is None else test.truth
        return Conditional(mean, test.y - mean, Observed())

    def fixed_calls(self) -> list[Coded]:
        """One call for each side, which no seed or setting of a run changes."""
        code = Coder(self.coding)
        return [code(self.source.once(self.n, 0, test)) for test in self.source.sides]

    def draw(self, stream: Stream, n: int) -> tuple[Array, Array]:
        assert n == self.n, "a simulator is built for one sample size"
        return self.simulate(stream)[:2]

    def truth(self, X: Array) -> NoReturn:
        raise UnitError("a simulator's law is known only at the rows that it draws")

    def label(self, X: Array, u: Array) -> NoReturn:
        self.truth(X)

    def _separate(self, seed: int, code: Coder, order: np.random.Generator) -> tuple[Coded, Coded]:
        rng = self.source.start(seed)
        train = code(self.source.draw(self.n, rng, seed, test=False))
        calls = (self.source.draw(self.n, rng, seed, test=True) for _ in range(self._test_calls))
        test = _join([code(output) for output in calls])
        return train, test.take(order.permutation(len(test.y))[: self.test_rows])

    def _split(self, seed: int, code: Coder, order: np.random.Generator) -> tuple[Coded, Coded]:
        counts = None
        if self.design is Design.SPLIT_BY_CLASS:
            counts = np.bincount(code(self.source.once(self.n, seed + 1, False)).y)
        pool = code(self.source.once(self._pool, seed, test=False))
        shuffled = order.permutation(self._pool)
        if counts is not None:
            shuffled = counts_first(shuffled, pool.y, counts)
        train = pool.take(np.sort(shuffled[: self.n]))  # In the order that the function gives.
        others = order.permutation(shuffled[self.n :])
        if self.source.names_test:
            del pool
            pool = code(self.source.once(self._pool, seed, test=True))
            others = _without_copies(others, pool.X, train.X)
        return train, pool.take(np.resize(others, self.test_rows))

    def _fill_rare_gaps(self, train: Array, test: Array) -> None:
        """Gaps so rare that the layout knows of none get the training mean, as others do."""
        if self.layout and (self.layout.has_missing_numbers or self.layout.has_categories):
            return
        for X in (train, test):
            if np.isnan(X.sum()):
                means = np.nansum(train, 0) / np.maximum((~np.isnan(train)).sum(0), 1)
                np.copyto(X, means, where=np.isnan(X))

    def _survey(self, sides: tuple[bool, ...]) -> Iterator[Output]:
        """Enough calls, with fixed seeds, for all but the rarest labels to turn up."""
        for seed in range(min(ceil(_SURVEY_ROWS / self.n), _MOST_SURVEY_CALLS)):
            for test in sides:
                output = self.source.once(self.n, seed, test)
                check_size(self.n, output.numbers.shape[1])
                yield output
            if (seed + 1) * output.numbers.size >= _MOST_SURVEY_NUMBERS:
                return

    def _examine(self, uses_law_rng: bool) -> Design:
        """Check the truth and choose a design, which takes some hundreds of calls."""
        self._check_truth()
        code = Coder(self.coding)
        trials = Trials(self.source, code, self.n, self._pool, self.dim, self.classes)
        return choose_design(trials, uses_law_rng)

    def _check_truth(self) -> None:
        if not self.knows_truth:
            return
        code = Coder(self.coding)
        calls = (code(output) for output in self._survey(self.source.sides[-1:]))
        labelled = _join([call._replace(X=call.X[:, :0].copy()) for call in calls])
        if truth_fits_labels(labelled, self.classes):
            return
        meaning = "the mean of y at each row"
        if self.classes:
            labels = list(self.coding.classes)
            meaning = f"the probabilities of {labels}, in that order, which classes=[...] changes"
            if self.classes == 2:
                meaning = f"the probability of {labels[1]!r}, or {meaning}"
        raise UnitError(f"the simulator's y does not follow its truth, which must be {meaning}")


def _default_test_rows(n: int, dim: int) -> int:
    calls = min(ceil(_TEST_ROWS / n), _MOST_TEST_CALLS, _MOST_TEST_NUMBERS // (n * dim))
    return n * max(calls, 1)


def _join(parts: list[Coded], stack: bool = False) -> Coded:
    """The parts end to end, or with `stack` along a new first axis."""

    def join(arrays: list[Any]) -> Array:
        if stack:
            return np.asarray(arrays[0][None]) if len(arrays) == 1 else np.stack(arrays)
        return np.concatenate(arrays)

    X = np.ascontiguousarray(join([part.X for part in parts]))
    truth = None if parts[0].truth is None else join([part.truth for part in parts])
    return Coded(X, join([part.y for part in parts]), truth)


def _without_copies(rows: Array, X: Array, train: Array) -> Array:
    """Two calls with one seed may give a row in different places, and it must not be tested on.

    Where inputs repeat within a call, they are discrete, and a repeat is only chance.
    """
    keys = np.nansum(X, 1)
    if len(np.unique(keys)) < len(keys):
        return rows
    return np.asarray(rows[~np.isin(keys[rows], np.nansum(train, 1))])
