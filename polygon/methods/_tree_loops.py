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
    rows = stop - start
    squares = 0
    for count in counts:
        squares += count * count
    if squares == rows * rows:
        return -1.0, 0, 0
    best = -1.0
    best_axis = 0
    best_at = 0
    for axis in range(len(columns)):
        left[:] = 0
        below = 0
        above = squares
        for i in range(start + 1, stop):
            row = order[axis, i - 1]
            k = y[row]
            below += 2 * left[k] + 1
            above -= 2 * (counts[k] - left[k]) - 1
            left[k] += 1
            purity = below / (i - start) + above / (stop - i)
            if purity > best and columns[axis, row] < columns[axis, order[axis, i]]:
                best = purity
                best_axis = axis
                best_at = i
    gain = max(best - squares / rows, 0.0) if best > 0 else -1.0
    return gain, best_axis, best_at


@_compiled("(f8[:, :, ::1], i8[:, :, ::1], i8[:, ::1], i8, i8)")
def grow(columns: Array, orders: Array, y: Array, classes: int, leaves: int) -> tuple[Array, ...]:
    """Grow a tree for each replicate. A leaf's rows are one span of every input's `order`.

    Returns the leaves' lower and upper corners and class shares, and the nodes and their cuts.
    Each split keeps the left part as leaf `old` and makes the right part leaf `new`.
    """
    replicates, dim, n = columns.shape
    lower = np.zeros((replicates, leaves, dim))
    upper = np.zeros((replicates, leaves, dim))
    shares = np.zeros((replicates, leaves, classes))
    nodes = np.zeros((replicates, 2 * leaves, 3), np.int64)
    cuts = np.zeros((replicates, 2 * leaves))
    start = np.zeros(leaves, np.int64)
    stop = np.zeros(leaves, np.int64)
    node = np.zeros(leaves, np.int64)
    axes = np.zeros(leaves, np.int64)
    positions = np.zeros(leaves, np.int64)
    gains = np.zeros(leaves)
    spare = np.zeros(n, np.int64)
    counts = np.zeros(classes, np.int64)
    left = np.zeros(classes, np.int64)
    for r in range(replicates):
        x = columns[r]
        order = orders[r]
        lower[r, 0] = -np.inf
        upper[r, 0] = np.inf
        start[0] = 0
        stop[0] = n
        node[0] = 0
        old = 0
        for new in range(1, leaves + 1):
            for leaf in range(old, new, max(new - 1 - old, 1)):  # The two made by the last split.
                gains[leaf], axes[leaf], positions[leaf] = _best_split(
                    x, order, y[r], start[leaf], stop[leaf], counts, left
                )
                for k in range(classes):
                    shares[r, leaf, k] = counts[k] / (stop[leaf] - start[leaf])
            old = int(gains[:new].argmax())
            if new == leaves or gains[old] < 0:
                break
            axis = axes[old]
            at = positions[old]
            last = x[axis, order[axis, at - 1]]
            following = x[axis, order[axis, at]]
            cut = (last + following) / 2
            if not cut < following:  # Between adjacent floats, the middle can round up.
                cut = last
            for j in range(dim):
                kept = start[old]
                moved = 0
                for i in range(start[old], stop[old]):
                    row = order[j, i]
                    # Write the row to both sides and advance one, which needs no branch.
                    order[j, kept] = row
                    spare[moved] = row
                    goes_left = x[axis, row] <= cut
                    kept += goes_left
                    moved += 1 - goes_left
                for i in range(moved):
                    order[j, kept + i] = spare[i]
                lower[r, new, j] = lower[r, old, j]
                upper[r, new, j] = upper[r, old, j]
            upper[r, old, axis] = lower[r, new, axis] = cuts[r, node[old]] = cut
            nodes[r, node[old], AXIS] = axis
            nodes[r, node[old], LEFT] = 2 * new - 1
            node[old] = 2 * new - 1
            node[new] = 2 * new
            nodes[r, node[old], LEAF] = old
            nodes[r, node[new], LEAF] = new
            start[new] = at
            stop[new] = stop[old]
            stop[old] = at
    return lower, upper, shares, nodes, cuts


@_compiled("(f8[:, :, ::1], i8[:, :, ::1], f8[:, ::1])")
def descend(columns: Array, nodes: Array, cuts: Array) -> Array:
    """The leaf of each row."""
    leaves = np.zeros((columns.shape[0], columns.shape[2]), np.int64)
    for r in range(columns.shape[0]):
        for i in range(columns.shape[2]):
            at = 0
            while nodes[r, at, LEFT]:
                goes_right = columns[r, nodes[r, at, AXIS], i] > cuts[r, at]
                at = nodes[r, at, LEFT] + goes_right
            leaves[r, i] = nodes[r, at, LEAF]
    return leaves
