"""Settle how a table is to be validated: which rows stay together, and which come later."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..tasks.arrays import Array
from . import copies
from .columns import Column
from .giveaways import without_giveaways
from .likeness import codes_of, groups_of
from .subjects import Subjects, find_subjects
from .subsets import first_rows, with_rows, without_inputs
from .table import Table
from .time_order import Order, find_orders, find_shared_orders, times_of

FEWEST_GROUPS = 3
FEWEST_TIMES = 4


@dataclass(frozen=True, eq=False)
class Design:
    """How the rows depend on one another. With neither `groups` nor `times`, they do not."""

    groups: Array | None = None  # For each row, from 0. A group is never split.
    times: Array | None = None  # For each row, the rank of its time.
    group: str | None = None  # The column that names the groups.
    time: str | None = None  # The column that gives the times. None is the order of the file.
    copies: int = 0  # Rows that repeat another, exactly or nearly.
    notes: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        if self.times is not None:
            return "forward"
        return "independent" if self.groups is None else "grouped"

    @property
    def digest(self) -> str:
        """What tells two designs of one table apart."""
        parts = [part.tobytes() for part in (self.groups, self.times) if part is not None]
        return hashlib.sha256(b"".join([self.kind.encode(), *parts])).hexdigest() if parts else ""

    def summary(self) -> dict[str, str | int | None]:
        return {
            "kind": self.kind,
            "group": self.group,
            "groups": None if self.groups is None else int(self.groups.max()) + 1,
            "time": self.time,
            "copies": self.copies,
        }


@dataclass(frozen=True)
class _Dependence:
    """What a table shows of how its rows arose. `design` has its sure subjects and its copies."""

    table: Table
    design: Design
    subjects: list[Subjects]
    orders: list[Order]


def settle(table: Table, independent: bool) -> tuple[Table, Design]:
    """The table without the inputs that would leak, and its design.

    If the table leaves either unclear, the error names every column that is in doubt.
    """
    if table.target_column in (table.group, table.time):
        raise InputError(f"{table.target!r} is the target; --group and --time take another column")
    table, questions = without_giveaways(table)
    if independent or table.time or table.group:
        _stop_for(questions, table)
        return table, Design() if independent else _as_told(table)

    found = _find_dependence(table)
    if _is_unclear(found.subjects, found.orders, found.design):
        questions += _ask(table, found.subjects, found.orders)
    _stop_for(questions, table)
    if found.orders:
        return found.table, _forward(found.design, found.table, found.orders[0].column)
    return found.table, found.design


def independent_rows(table: Table, independent: bool) -> Table:
    """The table for a study that draws rows at random: no leaks, and one of each set of copies.

    Subjects and series are refused, unless the rows are declared `independent`.
    """
    table, questions = without_giveaways(table)
    if independent:
        _stop_for(questions, table)
        return table

    found = _find_dependence(table)
    signs = [f"with the same {one.column.name!r}" for one in found.subjects]
    for order in found.orders:
        signs.append(f"close in {order.column.name!r}" if order.column else "close in the file")
    if signs:
        questions.append(
            f"Rows {' or '.join(signs)} seem to belong together, and drawing them at random would "
            "flatter a method. Use `assess`, or pass --independent (independent=True) if new rows "
            "will be drawn just as these were."
        )
    _stop_for(questions, table)
    if found.design.groups is None:
        return table
    distinct = first_rows(found.design.groups)
    note = f"{len(table.y) - len(distinct):,} rows repeat another, beyond chance, and were left out"
    return replace(with_rows(table, distinct), notes=(*table.notes, note))


def _stop_for(questions: list[str], table: Table) -> None:
    if questions:
        raise InputError(f"{table.name}: {' '.join(questions)}")


def _as_told(table: Table) -> Design:
    """The design that the table's `time` or `group` calls for."""
    exact = copies.exact_copies(table)
    if table.group:
        return _with_copies(_by_subject(table.group), exact)
    return _forward(_with_copies(Design(), exact), table, table.time)


def _find_dependence(table: Table) -> _Dependence:
    exact = copies.exact_copies(table)
    is_copy = np.zeros(len(table.y), bool)
    if exact is not None:
        is_copy = ~np.isin(np.arange(len(exact)), first_rows(exact))
    subjects = find_subjects(table, is_copy)
    design = Design()
    if len(subjects) == 1 and subjects[0].certain:
        column = subjects[0].column
        design = _by_subject(column)
        table = _without_subject(table, column)
    design = _with_copies(design, exact)
    if not design.group:
        design = _with_copies(design, copies.near_copies(table), "all but repeat")
    return _Dependence(table, design, subjects, _orders(table, design, subjects))


def _without_subject(table: Table, column: Column) -> Table:
    """A new subject's label says nothing, so it is no input."""
    if column not in table.columns or column.name in table.kept or len(table.columns) == 1:
        return table
    note = (
        f"column {column.name!r} names subjects and was left out; --keep {column.name!r} keeps it"
    )
    return replace(without_inputs(table, [column.name], "identifier"), notes=(*table.notes, note))


def _by_subject(column: Column) -> Design:
    groups = groups_of(column.values)
    count = int(groups.max()) + 1
    if count < FEWEST_GROUPS:
        raise InputError(
            f"column {column.name!r} has {count} group(s), and an error on new groups takes at "
            f"least {FEWEST_GROUPS}; choose another --group, or pass --independent"
        )
    note = (
        f"rows with the same {column.name!r} were kept together ({count:,} groups), "
        "so the errors are those on new groups"
    )
    return Design(groups, group=column.name, notes=(note,))


def _with_copies(design: Design, sets: Array | None, verb: str = "repeat") -> Design:
    """The design, with the groups that share one of these sets of copies made one."""
    if sets is None:
        return design
    before = np.arange(len(sets)) if design.groups is None else design.groups
    first_of_set = np.unique(sets, return_index=True)[1]
    groups = copies.linked(int(before.max()) + 1, before, before[first_of_set[sets]])[before]
    # Rows that most subjects share are common cases, which a new subject will have too.
    joins_too_many = design.group and 2 * groups.max() < before.max()
    if groups.max() == before.max() or joins_too_many:
        return design
    count = len(sets) - len(first_of_set)
    note = f"{count:,} rows {verb} another, beyond chance, and were kept together with it"
    most = max(count, design.copies)
    return replace(design, groups=groups, copies=most, notes=(*design.notes, note))


def _orders(table: Table, design: Design, subjects: list[Subjects]) -> list[Order]:
    """The time orders that remain once the groups, sure or not, are allowed for."""
    groups = subjects[0].groups if subjects and not design.group else design.groups
    if groups is None:
        return find_orders(table)
    orders = find_orders(with_rows(table, first_rows(groups)))
    if not orders:
        return find_shared_orders(table, groups)
    # They were found on one row of each group, and are needed for all.
    whole = {column.name: column for column in (*table.columns, *table.left_out, *table.dropped)}
    return [replace(o, column=whole[o.column.name]) if o.column else o for o in orders]


def _is_unclear(subjects: list[Subjects], orders: list[Order], design: Design) -> bool:
    if len(subjects) > 1 or len(orders) > 1:
        return True
    if not all(one.certain for one in subjects) or not all(one.certain for one in orders):
        return True
    if not (design.group and orders):
        return False
    # Later rows can be of new subjects only if the subjects come and go.
    assert design.groups is not None
    times = _time_ranks(orders[0].column, len(design.groups))
    is_late = times > np.median(times)
    return bool(np.isin(design.groups[~is_late], design.groups[is_late]).mean() > 0.5)


def _ask(table: Table, subjects: list[Subjects], orders: list[Order]) -> list[str]:
    sentences = ["It is unclear which rows belong together, and the errors depend on it."]
    for one in subjects:
        name = one.column.name
        sentences.append(
            f"{name!r} may name subjects ({one.count:,} in {len(table.y):,} rows): "
            f"pass --group {name!r} for the error on new ones."
        )
    for column in (order.column for order in orders if order.column):
        gaps = ", once every row has one," if column.missing else ""
        sentences.append(
            f"{column.name!r} may be the time, as rows that are close in it are alike: "
            f"pass --time {column.name!r}{gaps} for the error on later rows."
        )
    if any(order.column is None for order in orders):
        sentences.append(
            "Neighbouring rows are alike: pass --time with a column that numbers them, "
            "for the error on later rows."
        )
    sentences.append("Pass --independent if new rows will be drawn just as these were.")
    return sentences


def _time_ranks(column: Column | None, rows: int) -> Array:
    if column is None:
        return np.arange(rows)
    times = times_of(column)
    if times is None:
        raise InputError(
            f"the order of column {column.name!r} cannot be told; "
            "--time takes numbers, or dates such as 2020-01-31"
        )
    if gaps := int(np.isnan(times).sum()):
        raise InputError(f"{gaps:,} row(s) have no time in {column.name!r}; fill them in")
    return codes_of(times)


def _forward(design: Design, table: Table, column: Column | None) -> Design:
    times = _time_ranks(column, len(table.y))
    name = column.name if column else None
    if times.max() + 1 < FEWEST_TIMES:
        raise InputError(
            f"column {name!r} has {times.max() + 1} distinct time(s), and validating forward "
            f"takes at least {FEWEST_TIMES}; choose another --time, or pass --independent"
        )
    order = f"the order of {name!r}" if name else "the file's order, as neighbours are alike"
    note = f"rows were validated forward in {order}, so the errors are those on the next rows"
    return replace(design, times=times, time=name, notes=(*design.notes, note))
