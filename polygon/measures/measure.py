"""A measure: a function that says what to record of each replicate in a block."""

from collections.abc import Callable
from typing import TypeAlias

from ..methods.method import Method
from ..tasks.arrays import Array
from ..tasks.samples import Draw

# By name: one value for each replicate, or one for them all.
Measurements: TypeAlias = dict[str, Array | float]
# By name: one value for each replicate.
Columns: TypeAlias = dict[str, Array]
Measure: TypeAlias = Callable[[Draw, Method], Measurements]
