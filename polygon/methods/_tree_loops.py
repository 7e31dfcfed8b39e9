"""The tree's loops, compiled on import so that compiling never counts as fitting."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from ..tasks.arrays import Array

AXIS, LEFT, LEAF = range(3)  # The fields of a node. Its right child follows its left.
_NEARLY = 1 - 1e-12  # So that rounding never makes a cut look worse than it is.


def _compiled(signature: str) -> Callable[[Callable[..., Any]], Any]:
    """Compile now, through numba's cache on disk if that works: it only saves time."""

    def compile_now(function: Callable[..., Any]) -> Any:
        try:
            return njit(signature, cache=True, error_model="numpy")(function)
        except Exception:  # No folder is writable, the disk is full, or a cached file is damaged.
            return njit(signature, error_model="numpy")(function)

    return compile_now


# These are compiled into `grow`, and cached with it. Numbers of rows are unsigned, since numba
# tests every signed index for whether it counts from the end.
_inner = njit(error_model="numpy")


@_inner  # type: ignore[untyped-decorator]
def _best_split(
    columns: Array, order: Array, y: Array, start: int, stop: int, counts: Array, left: Array
) -> tuple[float, int, int]:
    """The gain, input and position of a leaf's best split; a gain of -1 if it has none.

    Rows times Gini impurity is rows - sum(counts^2) / rows, so only the sums of squares matter.
    `counts` are the leaf's class counts.
    """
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
        in_order = order[axis, start:stop]
        if len(counts) == 2:
            purity, at = _cut_two_classes(columns[axis], in_order, y, counts[1], best)
        else:
            purity, at = _cut_any_classes(columns[axis], in_order, y, counts, left, squares, best)
        if purity > best:
            best = purity
            best_axis = axis
            best_at = start + at
    gain = max(best - squares / rows, 0.0) if best > 0 else -1.0
    return gain, best_axis, best_at


@_inner  # type: ignore[untyped-decorator]
def _cut_any_classes(
    x: Array, order: Array, y: Array, counts: Array, left: Array, squares: int, best: float
) -> tuple[float, int]:
    """The purity and position of the best cut of one input, if that is purer than `best`."""
    rows = len(order)
    left[:] = 0
    below = 0
    above = squares
    best_at = 0
    for i in range(1, rows):
        k = y[order[i - 1]]
        below += 2 * left[k] + 1
        above -= 2 * (counts[k] - left[k]) - 1
        left[k] += 1
        purity = below / i + above / (rows - i)
        if purity > best and x[order[i - 1]] < x[order[i]]:
            best = purity
            best_at = i
    return best, best_at


@_inner  # type: ignore[untyped-decorator]
def _cut_two_classes(x: Array, order: Array, y: Array, ones: int, best: float) -> tuple[float, int]:
    """`_cut_any_classes`, where one running count is enough and few cuts need a division.

    A cut gains 2 lead^2 / (rows * i * (rows - i)) over the purity of the whole.
    """
    rows = len(order)
    whole = (ones**2 + (rows - ones) ** 2) / rows
    needed = (best * _NEARLY - whole) * rows / 2
    left = 0
    best_at = 0
    for i in range(1, rows):
        left += y[order[np.uint64(i - 1)]]
        lead = float(left * rows - ones * i)
        if lead * lead < needed * (i * (rows - i)):
            continue
        right = ones - left
        below = left**2 + (i - left) ** 2
        above = right**2 + (rows - i - right) ** 2
        purity = below / i + above / (rows - i)
        if purity > best and x[order[i - 1]] < x[order[i]]:
            best = purity
            best_at = i
            needed = (best * _NEARLY - whole) * rows / 2
    return best, best_at


@_inner  # type: ignore[untyped-decorator]
def _partition(order: Array, goes_left: Array, spare: Array) -> None:
    """Put the rows that go left first, and keep the order on each side."""
    kept = np.uint64(0)
    moved = np.uint64(0)
    for row in order:
        # Write the row to both sides and advance one, which needs no branch.
        order[kept] = row
        spare[moved] = row
        kept += goes_left[row]
        moved += np.uint64(1) - goes_left[row]
    for i in range(moved):
        order[kept + np.uint64(i)] = spare[i]


@_compiled("(f8[:, :, ::1], u8[:, :, ::1], i8[:, ::1], i8, i8)")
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
    spare = np.zeros(n, np.uint64)
    goes_left = np.zeros(n, np.uint64)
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
                counts[:] = 0
                for row in order[0, start[leaf] : stop[leaf]]:
                    counts[y[r, row]] += 1
                for k in range(classes):
                    shares[r, leaf, k] = counts[k] / (stop[leaf] - start[leaf])
                if new < leaves:
                    gains[leaf], axes[leaf], positions[leaf] = _best_split(
                        x, order, y[r], start[leaf], stop[leaf], counts, left
                    )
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
            for i in range(start[old], stop[old]):
                goes_left[order[axis, i]] = i < at
            for j in range(dim):
                if j != axis:
                    _partition(order[j, start[old] : stop[old]], goes_left, spare)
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
