"""A simulator's classes, levels and gaps: found once, from fixed seeds, and then used as codes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, total, two_columns
from ..errors import UnitError
from ..layout import Input, Layout
from .output import Labels, Output

MAX_CLASSES = 100
MAX_LEVELS = 1_000
_ROUNDING = 1e-6


class Coded(NamedTuple):
    """Rows as numbers. `truth` has a column for each class, or is the mean of y."""

    X: Array
    y: Array
    truth: Array | None

    def take(self, rows: Array) -> "Coded":
        truth = None if self.truth is None else self.truth.take(rows, 0)
        return Coded(self.X.take(rows, 0), self.y.take(rows), truth)

    def rows(self, index: tuple[slice, ...]) -> "Coded":
        truth = None if self.truth is None else self.truth[index]
        return Coded(self.X[index], self.y[index], truth)


@dataclass(frozen=True)
class Coding:
    """How one distribution's output becomes numbers."""

    dim: int
    names: tuple[Any, ...]
    layout: Layout | None  # None for an array without gaps.
    classes: tuple[Any, ...]  # Empty in regression.
    gives_truth: bool


def find_coding(outputs: Iterable[Output], kind: str, classes: int | tuple[Any, ...]) -> Coding:
    """The coding of some calls. `classes` are the labels or their number, or 0 if not declared."""
    calls = iter(outputs)
    first = next(calls)
    dim = first.numbers.shape[1]
    gaps = np.zeros(dim, bool)
    dtypes = list(first.dtypes)
    levels: dict[int, _Levels] = {}
    labels = _Levels()
    for output in chain([first], calls):
        _require_same_columns(output, dim, first.names)
        missing = np.asarray(np.isnan(output.numbers).any(0))
        for index, column in output.labelled.items():
            levels.setdefault(index, _Levels()).add(column)
            missing[index] = None in column.values
        gaps |= missing
        if output.dtypes != first.dtypes or output.labelled:
            _merge_dtypes(dtypes, output, levels)
        if kind == "classification":
            labels.add(Labels(output.y.tolist(), output.declared_classes))

    layout = None
    if first.names or gaps.any():
        names = first.names or [column.name for column in Layout.of_numbers(dim).inputs]
        inputs = [
            _input(name, dtypes[index] if dtypes else "float64", levels.get(index), gaps[index])
            for index, name in enumerate(names)
        ]
        layout = Layout(tuple(inputs), named=bool(first.names))
    found = _classes(labels.in_order(), classes, first.truth) if kind == "classification" else ()
    return Coding(dim, first.names, layout, found, first.truth is not None)


@dataclass
class _Levels:
    """The labels that a column has held or declared so far."""

    met: set[Any] = field(default_factory=set)
    longest_declared: tuple[Any, ...] = ()

    def add(self, column: Labels) -> None:
        self.met.update(column.values, column.declared)
        self.met.discard(None)
        self.longest_declared = max(self.longest_declared, column.declared, key=len)

    def in_order(self) -> tuple[Any, ...]:
        """As they were declared, or else sorted."""
        if self.met == set(self.longest_declared):
            return self.longest_declared
        try:
            return tuple(sorted(self.met))
        except TypeError:
            return tuple(sorted(self.met, key=repr))


def _merge_dtypes(dtypes: list[str], output: Output, levels: dict[int, _Levels]) -> None:
    """A column's type may change with its gaps, as from whole numbers to floats."""
    for index, dtype in enumerate(output.dtypes):
        if index in output.labelled:
            dtypes[index] = dtype
        elif index not in levels and dtype != dtypes[index]:
            dtypes[index] = "float64"


def _input(name: Any, dtype: str, levels: _Levels | None, gaps: bool) -> Input:
    if levels is None or not levels.met:
        return Input(name, "float64" if levels else dtype, gaps=bool(gaps))
    if len(levels.met) > MAX_LEVELS:
        raise UnitError(
            f"the simulator's column {name!r} has over {MAX_LEVELS:,} levels; "
            "merge some, or leave it out if it names the rows"
        )
    return Input(name, dtype, levels.in_order(), bool(gaps))


def _classes(
    met: tuple[Any, ...], declared: int | tuple[Any, ...], truth: Array | None
) -> tuple[Any, ...]:
    if isinstance(declared, tuple):
        return declared
    if len(met) > MAX_CLASSES:
        raise UnitError(
            f"the simulator's y has over {MAX_CLASSES} classes; "
            "if it is an amount, give kind='regression'"
        )
    count = declared or (truth.shape[1] if truth is not None and truth.ndim == 2 else 0)
    count = count or max(len(met), 2)
    if len(met) == count:
        return met
    for usual in (range(count), range(1, count + 1), (-1, 1)):  # A rare class has not turned up.
        if len(usual) == count and set(met) <= set(usual):
            return tuple(usual)
    raise UnitError(
        f"the simulator's y has the labels {list(met)}, but {count} classes are expected; "
        "list them all with classes=[...]"
    )


def _require_same_columns(output: Output, dim: int, names: tuple[Any, ...]) -> None:
    if output.numbers.shape[1] != dim or output.names != names:
        raise UnitError(
            f"the simulator's columns differ from call to call ({dim} inputs, and then "
            f"{output.numbers.shape[1]} or other names); return the same ones each time, "
            "and categories as they are, not as dummies"
        )


class Coder:
    """Turns output into numbers. It notes the levels that are too rare to be in the coding."""

    def __init__(self, coding: Coding) -> None:
        self._coding = coding
        self._class_codes = {label: code for code, label in enumerate(coding.classes)}
        self._level_codes: dict[int, dict[Any, int]] = {}
        if coding.layout and coding.layout.has_categories:
            for index, column in enumerate(coding.layout.inputs):
                if column.levels:
                    self._level_codes[index] = {v: code for code, v in enumerate(column.levels)}

    @property
    def layout(self) -> Layout | None:
        """The layout of all that it has coded."""
        layout = self._coding.layout
        if layout is None or not self._level_codes:
            return layout
        inputs = list(layout.inputs)
        for index, codes in self._level_codes.items():
            rare = tuple(codes)[len(inputs[index].levels) :]
            inputs[index] = replace(inputs[index], rare_levels=rare)
        return Layout(tuple(inputs))

    def __call__(self, output: Output) -> Coded:
        coding = self._coding
        _require_same_columns(output, coding.dim, coding.names)
        X = output.numbers
        for index in self._level_codes.keys() | output.labelled.keys():
            X[:, index] = self._column(output, index)
        if (output.truth is not None) != coding.gives_truth:
            raise UnitError("the simulator gives the truth in some calls only; give it in all")
        if coding.classes:
            return Coded(X, self._labels(output.y), self._posterior(output.truth))
        if output.truth is not None and output.truth.ndim > 1:
            raise UnitError(
                f"the simulator's truth has shape {output.truth.shape}, not one mean for each row"
            )
        return Coded(X, _amounts(output.y, "y"), output.truth)

    def _column(self, output: Output, index: int) -> Array | Sequence[float]:
        if index not in self._level_codes:
            return _amounts(output.labelled[index].values, f"column {output.names[index]!r}")
        if index in output.labelled:
            values = output.labelled[index].values
        else:
            values = [None if np.isnan(v) else v for v in output.numbers[:, index].tolist()]
        codes = self._level_codes[index]
        return [np.nan if v is None else codes.setdefault(v, len(codes)) for v in values]

    def _labels(self, y: Array) -> Array:
        try:
            return np.fromiter(map(self._class_codes.__getitem__, y.tolist()), np.intp, len(y))
        except KeyError as error:
            raise UnitError(
                f"the simulator gave the label {error}, which is not among its classes "
                f"{list(self._coding.classes)}; list them all with classes=[...]"
            ) from None

    def _posterior(self, truth: Array | None) -> Array | None:
        if truth is None:
            return None
        classes = len(self._coding.classes)
        if truth.ndim == 1 and classes == 2:
            truth = two_columns(truth)
        if truth.shape[1:] != (classes,):
            raise UnitError(
                f"the simulator's truth has shape {truth.shape}, "
                f"but needs a column for each of the {classes} classes"
            )
        if truth.min() < -_ROUNDING or np.abs(total(truth) - 1).max() > _ROUNDING:
            raise UnitError(
                "the simulator's truth must be probabilities, which lie in [0, 1] and sum to 1"
            )
        return np.minimum(np.maximum(truth, 0), 1)


def _amounts(values: Any, what: str) -> Array:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise UnitError(f"the simulator's {what} holds labels, but numbers are expected") from None
