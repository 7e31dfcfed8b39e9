"""A table as a unit."""

from functools import partial

from ..errors import InputError
from ..specs import Configured
from ..tasks.distribution import MAX_CELLS
from ..tasks.layout import Input, Layout
from ..tasks.rows import Rows
from ..tasks.unit import Unit
from .columns import Column
from .table import Table


def unit_name(table: Table) -> str:
    return f"{table.name}/{table.target}".replace(":", " ").strip()


def layout_of(table: Table) -> Layout:
    """The table's inputs as a unit describes them."""
    inputs = map(_input, table.columns)
    layout = Layout(tuple(inputs), real=True)
    cells = len(table.y) * layout.encoded_width
    if cells > MAX_CELLS:
        raise InputError(
            f"with a column for each level the table has {cells:,} cells, and the limit is "
            f"{MAX_CELLS:,}; --drop the columns with most levels"
        )
    return layout


def _input(column: Column) -> Input:
    dtype = column.dtype
    has_gaps = column.missing > 0
    if dtype == "str" and [level.casefold() for level in column.levels] == ["false", "true"]:
        return Input(column.name, "object" if has_gaps else "bool", (False, True), has_gaps)
    return Input(column.name, dtype, column.levels, has_gaps)


def real_unit(table: Table, loss: str = "", design: str = "") -> Configured[Unit]:
    """The table as a unit whose samples are its rows, and whose true risk is unknown.

    Errors under different designs answer different questions, so `design` is part of its version.
    """
    family = partial(Rows, table.X, table.y, len(table.classes), layout_of(table))
    unit = Unit(
        name=unit_name(table),
        kind=table.kind,
        family=family,
        space={},
        n=len(table.y),
        loss=loss,
        literal=True,
        version=design,
        classes=len(table.classes),
    )
    return Configured.unchanged(unit)
