"""A table as a unit, and methods made ready for it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import InputError
from ..methods.encoding import Prepared
from ..methods.method import Method
from ..specs import Configured
from ..tasks.distribution import MAX_CELLS
from ..tasks.rows import Rows
from ..tasks.unit import Unit
from .columns import Column
from .table import Table


def unit_name(table: Table) -> str:
    return f"{table.name}/{table.target}".replace(":", " ").strip()


def level_codes(table: Table) -> tuple[tuple[float, ...], ...]:
    """For each input, the codes that get a 0/1 column; none for a number."""
    codes = tuple(_codes(column) for column in table.columns)
    cells = len(table.y) * encoded_width(codes)
    if cells > MAX_CELLS:
        raise InputError(
            f"with a column for each level the table has {cells:,} cells, and the limit is "
            f"{MAX_CELLS:,}; --drop the columns with most levels"
        )
    return codes


def _codes(column: Column) -> tuple[float, ...]:
    """Every level but the first, and -1 for a missing one. A lone level keeps its column."""
    if not column.levels:
        return ()
    codes = list(range(1, len(column.levels)))
    if column.missing:
        codes.append(-1)
    return tuple(codes) or (0,)


def encoded_width(codes: Sequence[tuple[float, ...]]) -> int:
    """The number of inputs after encoding."""
    return sum(max(len(own), 1) for own in codes)


def real_unit(table: Table, loss: str = "") -> Configured[Unit]:
    """The table as a unit whose samples are its rows, and whose true risk is unknown."""
    family = partial(Rows, table.X, table.y, len(table.classes))
    unit = Unit(
        name=unit_name(table),
        kind=table.kind,
        family=family,
        space={},
        n=len(table.y),
        loss=loss,
        literal=True,
        classes=len(table.classes),
    )
    return Configured.unchanged(unit)


def prepared(method: Configured[Method], table: Table) -> Configured[Method]:
    """The method behind the encoding and imputation that the table needs."""
    return replace(method, value=_prepared(method.value, table))


def _prepared(method: Method, table: Table) -> Method:
    learner = method.learner
    codes = level_codes(table)
    numeric = [index for index, own in enumerate(codes) if not own]
    imputes = bool(np.isnan(table.X[:, numeric]).any())
    ready = Prepared(learner, codes, learner.wants_standardised_inputs, imputes)
    fallback = _prepared(method.fallback, table) if method.fallback else None
    return replace(method, learner=ready, fallback=fallback)
