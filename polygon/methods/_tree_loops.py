"""The tree's loops, compiled on import so that compiling never counts as fitting."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from ..tasks.arrays import Array

AXIS, LEFT, LEAF = range(3)  # The fields of a node. Its right child follows its left.


def _compiled(signature: str) -> Callable[[Callable[..., Any]], Any]:
    """Compile now, through numba's cache on disk if that works: it only saves time."""

    def compile_now(function: Callable[..., Any]) -> Any:
        try:
            return njit(signature, cache=True, error_model="numpy")(function)
        except Exception:  # No folder is writable, the disk is full, or a cached file is damaged.
            return njit(signature, error_model="numpy")(function)

    return compile_now


# It is compiled into `grow`, and cached with it.
@njit(error_model="numpy")  # type: ignore[untyped-decorator]
def _best_split(
    columns: Array, order: Array, y: Array, start: int, stop: int, counts: Array, left: Array
) -> tuple[float, int, int]:
    """The gain, input and position of a leaf's best split; a gain of -1 if it has none.

    Rows times Gini impurity is rows - sum(counts^2) / rows, so only the sums of squares matter.
    Fills `counts` with the leaf's class counts.
    """
    counts[:] = 0
    for i in range(start, stop):
        counts[y[order[0, i]]] += 1
    rows, squares = stop - start, 0
    for count in counts:
        squares += count * count
    if squares == rows * rows:
        return -1.0, 0, 0
    best, best_axis, best_at = -1.0, 0, 0
    for axis in range(len(columns)):
        left[:] = 0
        below, above = 0, squares
        for i in range(start + 1, stop):
            row = order[axis, i - 1]
            k = y[row]
            below += 2 * left[k] + 1
            above -= 2 * (counts[k] - left[k]) - 1
            left[k] += 1
            purity = below / (i - start) + above / (stop - i)
            if purity > best and columns[axis, row] < columns[axis, order[axis, i]]:
                best, best_axis, best_at = purity, axis, i
    return max(best - squares / rows, 0.0) if best > 0 else -1.0, best_axis, best_at


@_compiled("(f8[:, :, ::1], i8[:, :, ::1], i8[:, ::1], i8, i8)")
def grow(columns: Array, orders: Array, y: Array, classes: int, leaves: int) -> tuple[Array, ...]:
    """Grow a tree for each replicate. A leaf's rows are one span of every input's `order`."""
    replicates, dim, n = columns.shape
    lower, upper = np.zeros((replicates, leaves, dim)), np.zeros((replicates, leaves, dim))
    shares = np.zeros((replicates, leaves, classes))
    nodes, cuts = (
        np.zeros((replicates, 2 * leaves, 3), np.int64),
        np.zeros((replicates, 2 * leaves)),
    )
    start, stop = np.zeros(leaves, np.int64), np.zeros(leaves, np.int64)
    node, axes, ats = (
        np.zeros(leaves, np.int64),
        np.zeros(leaves, np.int64),
        np.zeros(leaves, np.int64),
    )
    gains, spare = np.zeros(leaves), np.zeros(n, np.int64)
    counts, left = np.zeros(classes, np.int64), np.zeros(classes, np.int64)
    for r in range(replicates):
        x, order = columns[r], orders[r]
        lower[r, 0], upper[r, 0] = -np.inf, np.inf
        start[0], stop[0], node[0], old = 0, n, 0, 0
        for new in range(1, leaves + 1):
            for leaf in range(old, new, max(new - 1 - old, 1)):  # The two made by the last split.
                gains[leaf], axes[leaf], ats[leaf] = _best_split(
                    x, order, y[r], start[leaf], stop[leaf], counts, left
                )
                for k in range(classes):
                    shares[r, leaf, k] = counts[k] / (stop[leaf] - start[leaf])
            old = int(gains[:new].argmax())
            if new == leaves or gains[old] < 0:
                break
            axis, at = axes[old], ats[old]
            last, following = x[axis, order[axis, at - 1]], x[axis, order[axis, at]]
            cut = (last + following) / 2 if (last + following) / 2 < following else last
            for j in range(dim):
                kept, moved = start[old], 0
                for i in range(start[old], stop[old]):
                    row = order[j, i]
                    order[j, kept], spare[moved] = row, row
                    goes_left = x[axis, row] <= cut
                    kept, moved = kept + goes_left, moved + 1 - goes_left
                for i in range(moved):
                    order[j, kept + i] = spare[i]
                lower[r, new, j], upper[r, new, j] = lower[r, old, j], upper[r, old, j]
            upper[r, old, axis] = lower[r, new, axis] = cuts[r, node[old]] = cut
            nodes[r, node[old], AXIS], nodes[r, node[old], LEFT] = axis, 2 * new - 1
            node[old], node[new] = 2 * new - 1, 2 * new
            nodes[r, node[old], LEAF], nodes[r, node[new], LEAF] = old, new
            start[new], stop[new], stop[old] = at, stop[old], at
    return lower, upper, shares, nodes, cuts


@_compiled("(f8[:, :, ::1], i8[:, :, ::1], f8[:, ::1])")
def descend(columns: Array, nodes: Array, cuts: Array) -> Array:
    """The leaf of each row."""
    leaves = np.zeros((columns.shape[0], columns.shape[2]), np.int64)
    for r in range(columns.shape[0]):
        for i in range(columns.shape[2]):
            at = 0
            while nodes[r, at, LEFT]:
                at = nodes[r, at, LEFT] + (columns[r, nodes[r, at, AXIS], i] > cuts[r, at])
            leaves[r, i] = nodes[r, at, LEAF]
    return leaves
