"""A table with fewer rows or fewer inputs."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..tasks.arrays import Array
from .columns import Column
from .table import Table


def without_inputs(table: Table, names: Collection[str], reason: str) -> Table:
    """The table with these inputs among those that are left out."""
    stay = [place for place, column in enumerate(table.columns) if column.name not in names]
    leave = [replace(column, reason=reason) for column in table.columns if column.name in names]
    if not leave:
        return table
    return replace(
        table,
        X=np.ascontiguousarray(table.X[:, stay]),
        columns=tuple(table.columns[place] for place in stay),
        left_out=(*table.left_out, *leave),
    )


def with_rows(table: Table, rows: Array) -> Table:
    """These rows, in this order. The columns keep the levels and means of the whole table."""

    def cut(column: Column) -> Column:
        times = None if column.times is None else column.times[rows]
        return replace(column, values=column.values[rows], times=times)

    return replace(
        table,
        X=table.X[rows],
        y=table.y[rows],
        columns=tuple(map(cut, table.columns)),
        target_column=cut(table.target_column),
        left_out=tuple(map(cut, table.left_out)),
        dropped=tuple(map(cut, table.dropped)),
    )


def first_rows(groups: Array) -> Array:
    """The first row of each group, in the table's order."""
    return np.sort(np.unique(groups, return_index=True)[1])


def other_columns(table: Table) -> tuple[Column, ...]:
    """Every column but the target. One that is no input may still say how the rows arose."""
    return (*table.columns, *table.left_out, *table.dropped)
