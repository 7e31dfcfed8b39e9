"""A table as a unit, and methods made ready for it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import InputError
from ..methods.adapters import Factory
from ..methods.method import Method
from ..specs import Configured
from ..tables import Table
from ..tasks.rows import Rows
from ..tasks.unit import MAX_CELLS, Unit
from .preparing import Prepared


def unit_name(table: Table) -> str:
    return f"{table.name}/{table.target}".replace(":", " ").strip()


def levels(table: Table) -> tuple[tuple[float, ...], ...]:
    """For each input, the codes that get a 0/1 column; -1 is a missing category."""
    codes = [
        (*range(1, len(column.levels)), *[-1] * bool(column.missing)) or (0,)
        if column.levels
        else ()
        for column in table.columns
    ]
    if (cells := len(table.y) * width(codes)) > MAX_CELLS:
        raise InputError(
            f"with a column for each level the table has {cells:,} cells, and the limit is "
            f"{MAX_CELLS:,}; --drop the columns with most levels"
        )
    return tuple(codes)


def width(codes: Sequence[tuple[float, ...]]) -> int:
    return sum(max(len(own), 1) for own in codes)


def real_unit(table: Table, loss: str = "") -> Configured[Unit]:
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
    """Only the built-in methods from scikit-learn get standardised inputs."""
    learner, codes = method.value.learner, levels(table)
    imputes = any(np.isnan(table.X[:, j]).any() for j, own in enumerate(codes) if not own)
    ready = Prepared(learner, codes, isinstance(learner, Factory), imputes)
    return replace(method, value=replace(method.value, learner=ready))
