"""A distribution: one law of (x, y)."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .arrays import Array, by_class
from .errors import UnitError
from .layout import Layout
from .losses import Conditional, Loss
from .noise import Noise, Normal
from .streams import Stream

T = TypeVar("T")
L = TypeVar("L")
# Limits that keep the rows of one replicate within a worker's memory.
MAX_DIM = 100_000
MAX_CELLS = 20_000_000  # Rows times inputs.
NARROW = 200  # Up to so many inputs, all the nodes of an integral are made at once.
BATCH_NUMBERS = 2**21  # With more, a batch of one replicate holds at most so many numbers.


class Moments(NamedTuple):
    """First and second moments of the inputs x and the regression function f."""

    mean_x: Array
    cov_x: Array
    mean_f: float
    cov_xf: Array
    var_f: float


class Distribution(ABC):
    """Subclass `Classification` or `Regression`. By default x is uniform on the unit cube.

    `inputs`, `posterior`, `mean` and `spread` get the rows of one replicate, or, where
    `blockwise` is set, arrays with any number of leading axes.
    """

    dim: int
    classes = 0
    blockwise = False
    knows_truth = True  # If not, all that is known of the law of y at a test row is its label.
    centre: Any = 0.5  # The point about which a symmetry reflects the inputs.
    cells = 0  # If x is one column of whole numbers from 0, how many values it takes.
    layout: Layout | None = None  # If the inputs have names, categories or gaps.
    _sealed = False
    latent = 0  # How many uniforms beyond `dim` go into one x.

    def __init_subclass__(cls, *, sealed: bool = False) -> None:
        """A `sealed` family's closed forms hold for its own law only."""
        changed = vars(cls).keys() & {"inputs", "posterior", "mean", "spread"}
        if cls._sealed and changed:
            raise UnitError(
                f"{cls.__name__} overrides {min(changed)} of a family with exact risks; "
                "subclass Classification or Regression, and call that family from there"
            )
        cls._sealed = cls._sealed or sealed

    def inputs(self, u: Array) -> Array:
        """Turn uniforms, `dim + latent` to a row, into inputs, `dim` to a row."""
        return u

    @abstractmethod
    def truth(self, X: Array) -> Any:
        """The law of y at each x of a block."""

    @abstractmethod
    def label(self, X: Array, u: Array) -> Array:
        """Draw y at each x of a block, from one uniform each."""

    def place(self, u: Array) -> Array:
        """Turn the uniforms of a whole block into inputs, by `inputs`."""
        return self._apply(self.inputs, u, (self.dim,))

    def draw(self, stream: Stream, n: int) -> tuple[Array, Array]:
        """A sample of n rows for each replicate of the stream."""
        X = self.place(stream.uniforms("x", self.dim + self.latent, n).swapaxes(1, 2))
        return X, self.label(X, stream.uniforms("y", n))

    def nodes(self, stream: Stream, purpose: str, points: int) -> tuple[Array, Array | float]:
        """Inputs and weights whose weighted sums are unbiased for means over x."""
        return self.place(stream.net(purpose, points, self.dim + self.latent)), 1 / points

    def node_batches(
        self, stream: Stream, purpose: str, points: int
    ) -> Iterator[tuple[Array, Array | float]]:
        """`nodes` in batches of bounded size. Where they are cut does not depend on the block."""
        batches = 1
        while self.dim > NARROW and points // batches * self.dim > BATCH_NUMBERS:
            batches *= 2
        if batches == 1:
            yield self.nodes(stream, purpose, points)
            return
        for batch in range(batches):
            inputs, weights = self.nodes(stream, f"{purpose}, batch {batch}", points // batches)
            yield inputs, weights / batches

    def bayes_risk(self, loss: Loss) -> float | None:
        """The Bayes risk in closed form, if there is one."""
        return None

    def strata(self) -> Any:
        """The law of y in each of the strata over which `box_masses` divides a box."""
        return None

    def box_masses(self, lower: Array, upper: Array) -> Array | None:
        """The probability of x in each box together with each stratum, if it is known."""
        return None

    def halfspace_masses(self, normal: Array, offset: Array) -> Array | None:
        """P(x . normal + offset > 0 and y = k) for each class k, if it is known."""
        return None

    def quadric_masses(self, matrix: Array, normal: Array, offset: Array) -> Array | None:
        """P(x' matrix x + x . normal + offset > 0 and y = k) for each class k, if it is known."""
        return None

    def moments(self) -> Moments | None:
        """The moments that give an affine rule an exact squared risk, if they are known."""
        return None

    def _apply(
        self, function: Callable[[Array], Any], X: Array, *row_shapes: tuple[int, ...]
    ) -> Array:
        """Call `function` on a block, and check its values unless the family is `blockwise`.

        `row_shapes` are the shapes that the value for one row may have.
        """
        if self.blockwise:
            return np.asarray(function(X))
        values = np.array([function(rows.copy()) for rows in X], dtype=float)
        if values.ndim == 1 and () in row_shapes:
            values = np.broadcast_to(values[:, None], X.shape[:2])
        shapes = [(X.shape[1], *shape) for shape in row_shapes]
        if values.shape[1:] not in shapes:
            wanted = " or ".join(map(str, shapes))
            raise UnitError(f"the unit gave values of shape {values.shape[1:]}, not {wanted}")
        if not np.isfinite(values).all():
            raise UnitError("the unit gave NaN or infinite values")
        return values


class Classification(Distribution):
    classes = 2

    @abstractmethod
    def posterior(self, X: Array) -> Array:
        """P(y = k | x) with a column for each class; for two classes, P(y = 1 | x) will do."""

    def truth(self, X: Array) -> Array:
        row_shapes = [(self.classes,), ()] if self.classes == 2 else [(self.classes,)]
        p = self._apply(self.posterior, X, *row_shapes)
        if p.ndim < X.ndim:
            p = by_class([1 - p, p])
        if not self.blockwise and (p.min() < -1e-9 or np.abs(p.sum(-1) - 1).max() > 1e-6):
            raise UnitError("the unit's probabilities must lie in [0, 1] and sum to 1")
        return p

    def label(self, X: Array, u: Array) -> Array:
        posterior = self.truth(X)
        y = np.zeros(u.shape, np.intp)
        for k in range(self.classes - 1):
            u = u - posterior[..., k]
            y += u > 0
        return y


class Regression(Distribution):
    """y = mean(x) + spread(x) * noise."""

    noise: Noise = Normal()
    sd = 1.0

    @abstractmethod
    def mean(self, X: Array) -> Array:
        """The regression function."""

    def spread(self, X: Array) -> Array:
        """The standard deviation of y given x; `sd` everywhere by default."""
        return np.full(X.shape[:-1], self.sd)

    def truth(self, X: Array) -> Conditional:
        mean = self._apply(self.mean, X, ())
        spread = self._apply(self.spread, X, ())
        return Conditional(mean, np.abs(spread), self.noise)

    def label(self, X: Array, u: Array) -> Array:
        mean, spread, noise = self.truth(X)
        return np.asarray(mean + spread * noise.quantile(u))

    def bayes_risk(self, loss: Loss) -> float | None:
        if type(self).spread is not Regression.spread:
            return None
        return float(loss.least(Conditional(np.zeros(()), np.abs(self.sd), self.noise)))


def check_size(rows: int, dim: int, name: str = "n") -> None:
    """Refuse rows that would take Polygon itself past a worker's memory."""
    if dim > MAX_DIM:
        raise UnitError(f"the unit has {dim:,} inputs, and the limit is {MAX_DIM:,}")
    if rows * dim > MAX_CELLS:
        raise UnitError(
            f"the unit has {rows:,} rows by {dim:,} inputs, "
            f"but {name} * dim may be at most {MAX_CELLS:,}"
        )


def cached_per_distribution(
    function: Callable[[Distribution, L], T],
) -> Callable[[Distribution, L], T]:
    """Cache a function of a distribution and a loss, for as long as the distribution lives.

    The result is not kept on the distribution, whose attributes are part of its unit's version.
    The key is the id, since a user's data class may have no hash.
    """
    known: dict[int, dict[L, T]] = {}

    def call(distribution: Distribution, loss: L) -> T:
        key = id(distribution)
        if key not in known:
            known[key] = {}
            weakref.finalize(distribution, known.pop, key)
        if loss not in known[key]:
            known[key][loss] = function(distribution, loss)
        return known[key][loss]

    return wraps(function)(call)
