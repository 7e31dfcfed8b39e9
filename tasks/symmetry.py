"""The random symmetry of each replicate, which keeps a unit from being won without learning.

A method sees the inputs reflected and permuted, the classes rotated and y's sign flipped.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .arrays import Array
from .distribution import Distribution
from .layout import Layout
from .losses import Conditional
from .streams import Stream


@dataclass(frozen=True)
class Symmetry:
    """x is shown as (signs * x + offsets)[order]."""

    signs: Array  # (replicates, dim)
    offsets: Array
    order: Array
    # (replicates, cells or 1). Added to a class, modulo `classes`. In regression, 1 negates y.
    label_shifts: Array
    classes: int
    is_identity: bool

    @classmethod
    def draw(
        cls, distribution: Distribution, stream: Stream, literal: bool, relabel: bool = True
    ) -> "Symmetry":
        """A random symmetry for each replicate, or with `literal` the identity.

        Without `relabel` it moves the inputs only.
        """
        dim = distribution.dim
        cells = distribution.cells
        classes = distribution.classes
        width = 2 * dim + max(cells, 1)
        u = np.zeros((stream.count, width)) if literal else stream.uniforms("symmetry", width)
        reflected = (u[:, :dim] > 0.5) & (cells == 0)  # The number of a cell is never reflected.
        signs = np.where(reflected, -1.0, 1.0)
        order = _shuffle(u[:, dim : 2 * dim], distribution.layout)
        label_shifts = (u[:, 2 * dim :] * (classes or 2)).astype(np.intp)
        if not relabel:
            label_shifts[:] = 0
        offsets = distribution.centre * (1 - signs)
        return cls(signs, offsets, order, label_shifts, classes, is_identity=literal)

    @property
    def label_signs(self) -> Array:
        """In regression, the factor of 1 or -1 on y, in the shape of `label_shifts`."""
        return _signs(self.label_shifts)

    def show_inputs(self, X: Array) -> Array:
        """The inputs as a method sees them."""
        if self.is_identity:
            return np.ascontiguousarray(X.swapaxes(1, 2)).swapaxes(1, 2)
        replicate = np.arange(len(X))[:, None]
        columns = X.swapaxes(1, 2)[replicate, self.order]
        columns *= self.signs[replicate, self.order, None]
        columns += self.offsets[replicate, self.order, None]
        return np.ascontiguousarray(columns).swapaxes(1, 2)

    def show_labels(self, y: Array, X: Array | None) -> Array:
        """The labels at the distribution's own inputs X, as a method sees them."""
        label_shifts = self._shifts_at(X)
        if not self.classes:
            return np.asarray(y * _signs(label_shifts))
        shifted = y + label_shifts
        # This is `shifted % classes`, without the cost of an integer division.
        return np.asarray(shifted - self.classes * (shifted >= self.classes))

    def show_truth(self, truth: Any, X: Array | None = None) -> Any:
        """The law of the labels as shown, at the inputs X or in each stratum."""
        label_shifts = self._shifts_at(X)
        if not self.classes:
            return Conditional(truth.mean * _signs(label_shifts), truth.spread, truth.noise)
        if self.is_identity and truth.ndim == 3:
            return truth
        columns = np.moveaxis(truth if truth.ndim == 3 else truth[None], -1, 0)
        shown = columns
        for shift in range(1, self.classes):
            shown = np.where(label_shifts == shift, np.roll(columns, shift, 0), shown)
        return np.moveaxis(shown, 0, -1)

    def labels_undone(self) -> "Symmetry":
        """A symmetry that shows labels, once shown by this one, as the distribution's own."""
        if self.is_identity:
            return self
        return replace(self, label_shifts=-self.label_shifts % (self.classes or 2))

    def undo_boxes(self, lower: Array, upper: Array) -> tuple[Array, Array]:
        """Boxes of shown inputs, as boxes of the distribution's own."""
        replicate = np.arange(len(lower))[:, None]
        back = self.order.argsort(1)
        signs = self.signs[..., None]
        offsets = self.offsets[..., None]
        one, other = (
            (np.ascontiguousarray(edge.swapaxes(1, 2)[replicate, back]) - offsets) * signs
            for edge in (lower, upper)
        )
        return np.minimum(one, other).swapaxes(1, 2), np.maximum(one, other).swapaxes(1, 2)

    def undo_affine(self, weights: Array, bias: Array) -> tuple[Array, Array]:
        """An affine function of shown inputs, as one of the distribution's own."""
        weights = np.take_along_axis(weights, self.order.argsort(1), 1)
        return weights * self.signs, bias + (weights * self.offsets).sum(1)

    def undo_quadratic(
        self, matrix: Array, weights: Array, bias: Array
    ) -> tuple[Array, Array, Array]:
        """x' matrix x + weights . x + bias of shown inputs, as that of the distribution's own."""
        replicate = np.arange(len(matrix))[:, None, None]
        back = self.order.argsort(1)
        matrix = matrix[replicate, back[:, :, None], back[:, None]]
        weights, bias = self.undo_affine(weights, bias)
        pull = (matrix @ self.offsets[..., None])[..., 0]
        matrix = matrix * self.signs[:, :, None] * self.signs[:, None]
        return matrix, weights + 2 * pull * self.signs, bias + (pull * self.offsets).sum(1)

    def _shifts_at(self, X: Array | None) -> Array:
        if X is None or self.label_shifts.shape[1] == 1:
            return self.label_shifts
        return np.take_along_axis(self.label_shifts, X[..., 0].astype(np.intp), 1)


def _shuffle(u: Array, layout: Layout | None) -> Array:
    """A random order of the inputs. With a layout, each takes the place of one of its own type."""
    if layout is None:
        return u.argsort(1, kind="stable")
    numbers: dict[tuple[Any, ...], int] = {}
    types = [(column.dtype, column.levels, column.gaps) for column in layout.inputs]
    groups = np.array([numbers.setdefault(own, len(numbers)) for own in types])
    order = np.empty(u.shape, np.intp)
    order[:, groups.argsort(kind="stable")] = (groups + u).argsort(1, kind="stable")
    return order


def _signs(label_shifts: Array) -> Array:
    """1 for a shift of 0, and -1 for a shift of 1."""
    return np.asarray(1 - 2 * label_shifts)
