"""Piecewise-constant laws on a free tree of up to 16 leaves, for x uniform on the cube.

Node k has the children 2k and 2k + 1. It cuts its box at the share `cut` of one input, and adds
`step` to the level above the cut and takes it off below. Leaves of equal level are one region.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...tasks.arrays import Array
from ...tasks.piecewise import PiecewiseClasses, PiecewiseMean, Regions
from ...tasks.space import Domain, Shape
from .common import (
    Described,
    Target,
    active_inputs,
    constant_trait,
    counted,
    flipped,
    label_traits,
    numbered,
    target_traits,
    wide_family,
)

NODES = 15


class _Leaf(NamedTuple):
    lower: Array
    upper: Array
    level: float


class _Tree:
    """The leaves that the parameters give, with levels kept within `limit` of 0."""

    def __init__(self, dim: int, shape: Mapping[str, float], start: float, limit: float) -> None:
        self.active = active_inputs(dim, shape["idle"])
        self._shape = shape
        self._limit = limit
        leaves = self._grow(1, _Leaf(np.zeros(dim), np.ones(dim), start))
        lower = np.array([leaf.lower for leaf in leaves])
        upper = np.array([leaf.upper for leaf in leaves])
        self.regions = Regions(lower[:-1], upper[:-1])
        self.levels = np.array([leaf.level for leaf in leaves])
        self.volumes = (upper - lower).prod(1)
        self.inputs_cut = int((lower > 0).any(0).sum())

    def _grow(self, node: int, box: _Leaf) -> list[_Leaf]:
        if node > NODES:
            level = min(max(round(box.level, 12), -self._limit), self._limit)
            return [box._replace(level=level)]
        # Plain, the levels of the tree take the inputs in turn.
        turn = round(self._shape[f"input{node}"] * (self.active + 1) / 2)
        axis = (node.bit_length() - 1 + turn) % self.active
        cut = box.lower[axis] + self._shape[f"cut{node}"] * (box.upper[axis] - box.lower[axis])
        step = self._shape[f"step{node}"]
        below = _Leaf(box.lower, box.upper.copy(), box.level - step)
        above = _Leaf(box.lower.copy(), box.upper, box.level + step)
        below.upper[axis] = cut
        above.lower[axis] = cut
        leaves = self._grow(2 * node, below) + self._grow(2 * node + 1, above)
        if len({leaf.level for leaf in leaves}) == 1:
            return [box._replace(level=leaves[0].level)]
        return leaves

    def phrase(self) -> str:
        if len(self.levels) == 1:
            return "y does not depend on x"
        return f"{len(self.levels)} boxes, cut along {counted(self.inputs_cut, 'input')}"


class TreeClasses(Described, PiecewiseClasses):
    """P(y = 1) is a half plus the leaf's level, which `imbalance` lowers."""

    def __init__(self, dim: int, shape: Mapping[str, float]) -> None:
        self.tree = _Tree(dim, shape, start=-shape["imbalance"] / 2, limit=0.5)
        self.active = self.tree.active
        self.flip = shape["noise"]
        super().__init__(self.tree.regions, flipped(0.5 + self.tree.levels, self.flip))

    def inputs_used(self) -> int:
        return self.tree.inputs_cut

    def traits(self) -> list[str]:
        tree = self.tree
        traits = [tree.phrase()]
        if (mixed := tree.volumes[np.abs(tree.levels) < 0.5].sum()) >= 0.01:
            traits.append(f"the classes mix in {mixed:.0%} of the volume")
        return traits + label_traits(self.flip, 0.5 + float(tree.volumes @ tree.levels))


class TreeMean(Described, PiecewiseMean):
    def __init__(self, dim: int, shape: Mapping[str, float]) -> None:
        tree = _Tree(dim, shape, start=0.0, limit=np.inf)
        self.tree = tree
        self.active = tree.active
        self.target = Target(tree.levels, shape["noise"], shape["imbalance"], tree.volumes)
        super().__init__(tree.regions, self.target(tree.levels), self.target.sd)

    def inputs_used(self) -> int:
        return self.tree.inputs_cut

    def traits(self) -> list[str]:
        if self.target.is_constant:
            return [constant_trait(self.target)]
        return [f"a mean that is constant on {self.tree.phrase()}", *target_traits(self.target)]


def _space() -> dict[str, Domain]:
    """Plain, it is one cut through the middle of the first input."""
    space: dict[str, Domain] = {}
    for node in range(1, NODES + 1):
        space |= numbered(
            node,
            input=Shape(-1, 1, plain=0),
            cut=Shape(0.1, 0.9, plain=0.5),
            step=Shape(-1, 1, plain=0.5 if node == 1 else 0),
        )
    return space


@wide_family("wide-tree", "classification", _space())
def wide_tree(dim: int = 2, **shape: float) -> TreeClasses:
    """Class probabilities that are constant on the leaves of any tree of depth 4."""
    return TreeClasses(dim, shape)


@wide_family("wide-steps", "regression", _space())
def wide_steps(dim: int = 2, **shape: float) -> TreeMean:
    """A mean that is constant on the leaves of any tree of depth 4."""
    return TreeMean(dim, shape)
