"""Reading what one call of a simulator returns. Whatever is malformed is refused by name."""

import sys
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import UnitError
from ..layout import CATEGORY, ORDERED


class Labels(NamedTuple):
    """A column that does not hold numbers."""

    values: list[Any]  # None is a gap.
    declared: tuple[Any, ...]  # The categories of its type, if it has any.


class Output(NamedTuple):
    """The rows of one call."""

    numbers: Array  # (rows, dim). The columns that are in `labelled` hold NaN.
    labelled: dict[int, Labels]
    names: tuple[Hashable, ...]  # Empty for an array.
    dtypes: tuple[str, ...]
    y: Array
    declared_classes: tuple[Any, ...]
    truth: Array | None


class _Column(NamedTuple):
    dtype: str
    content: Array | Labels


def read_output(returned: Any, rows: int) -> Output:
    """Check `X, y` or `X, y, truth`, of which `rows` rows were asked for."""
    if not isinstance(returned, tuple | list) or len(returned) not in (2, 3):
        what = type(returned).__name__
        if isinstance(returned, tuple | list):
            what = f"{len(returned)} values"
        raise UnitError(f"a simulator must return X, y or X, y, truth, but it returned {what}")
    numbers, labelled, names, dtypes = _read_inputs(returned[0])
    if len(numbers) != rows:
        raise UnitError(
            f"the simulator was asked for {rows} rows, but its X has shape {numbers.shape}"
        )
    if not numbers.shape[1]:
        raise UnitError("the simulator's X has no columns")
    if np.isinf(numbers).any():
        raise UnitError("the simulator's X holds an infinity; a gap is written as NaN")
    y = _read_target(returned[1], rows)
    declared = getattr(getattr(returned[1], "dtype", None), "categories", ())
    truth = _read_truth(returned[2], rows) if len(returned) == 3 else None
    return Output(numbers, labelled, names, dtypes, y, tuple(declared), truth)


def _read_inputs(X: Any) -> tuple[Array, dict[int, Labels], tuple[Hashable, ...], tuple[str, ...]]:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(X, pandas.Series):
        X = X.to_frame("x1" if X.name is None else X.name)
    if pandas and isinstance(X, pandas.DataFrame):
        names = tuple(X.columns)
        dtypes = list(X.dtypes)
        if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
            spelt = {dtype: str(dtype) for dtype in set(dtypes)}
            numbers = X.to_numpy(float, copy=True)
            return numbers, {}, _distinct(names), tuple(spelt[dtype] for dtype in dtypes)
        rows = len(X)
        columns = [_from_pandas(name, series) for name, series in X.items()]
    elif isinstance(X, Mapping) or hasattr(X, "schema"):
        table = _as_arrow(X)
        names = tuple(table.column_names)
        rows = len(table)
        columns = [_from_arrow(*named) for named in zip(names, table.columns, strict=True)]
    else:
        return _as_matrix(X), {}, (), ()

    numbers = np.full((rows, len(columns)), np.nan)
    labelled = {}
    for index, (_, content) in enumerate(columns):
        if isinstance(content, Labels):
            labelled[index] = content
        else:
            numbers[:, index] = content
    return numbers, labelled, _distinct(names), tuple(column.dtype for column in columns)


def _distinct(names: tuple[Hashable, ...]) -> tuple[Hashable, ...]:
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise UnitError(f"the simulator's X has two columns named {twice!r}")
    return names


def _as_matrix(X: Any) -> Array:
    try:
        if np.ma.isMaskedArray(X):
            X = np.ma.filled(X.astype(float), np.nan)
        # A copy, as the simulator may fill the same array again in its next call.
        matrix = np.array(X.toarray() if hasattr(X, "toarray") else X, dtype=float)
    except (TypeError, ValueError) as error:
        raise UnitError(
            f"the simulator's X is not an array of numbers ({error}); "
            "return a data frame if some inputs are categories"
        ) from None
    if matrix.ndim not in (1, 2):
        raise UnitError(f"the simulator's X has shape {matrix.shape}, not (rows, inputs)")
    return matrix[:, None] if matrix.ndim == 1 else matrix


def _from_pandas(name: Hashable, series: Any) -> _Column:
    dtype = series.dtype
    if dtype.kind in "biuf":
        return _Column(str(dtype), series.to_numpy(float, na_value=np.nan))
    if dtype.kind not in "OUS":
        raise _unreadable(name, dtype)
    values = series.to_numpy(object, na_value=None).tolist()
    if dtype.name == CATEGORY:
        labels = Labels(values, tuple(dtype.categories.tolist()))
        return _Column(ORDERED if dtype.ordered else CATEGORY, labels)
    if all(map(_is_number_or_gap, values)):
        return _Column("float64", np.array(values, float))
    return _Column(str(dtype), Labels(values, ()))


def _is_number_or_gap(value: Any) -> bool:
    return value is None or (isinstance(value, Real) and not isinstance(value, bool))


def _as_arrow(X: Any) -> Any:
    import pyarrow as pa

    try:
        return pa.table(X)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise UnitError(f"the simulator's X is not a table ({error})") from None


def _from_arrow(name: str, column: Any) -> _Column:
    import pyarrow as pa

    kind = column.type
    if pa.types.is_dictionary(kind):
        ordered = column.chunk(0).dictionary.to_pylist() if kind.ordered else []
        return _Column(ORDERED if ordered else CATEGORY, Labels(column.to_pylist(), tuple(ordered)))
    if "string" in str(kind) and not pa.types.is_nested(kind):
        return _Column("str", Labels(column.to_pylist(), ()))
    if pa.types.is_boolean(kind) or pa.types.is_integer(kind):
        dtype = str(kind)
    elif pa.types.is_floating(kind) or pa.types.is_null(kind):
        dtype = "float64"
    else:
        raise _unreadable(name, kind)
    return _Column(dtype, column.cast(pa.float64(), safe=False).to_numpy())


def _unreadable(name: Hashable, dtype: Any) -> UnitError:
    return UnitError(f"the simulator's column {name!r} holds {dtype}, neither numbers nor labels")


def _read_target(given: Any, rows: int) -> Array:
    y = np.array(given)
    if y.shape not in ((rows,), (rows, 1)):
        raise UnitError(f"the simulator was asked for {rows} rows, but its y has shape {y.shape}")
    y = y.reshape(rows)
    if y.dtype.kind == "f":
        has_gaps = not np.isfinite(y).all()
    else:
        has_gaps = y.dtype == object and any(map(_is_gap, y))
    if has_gaps or np.ma.is_masked(given):
        raise UnitError("the simulator's y holds NaN, an infinity or a gap; each row needs its y")
    return y


def _is_gap(value: Any) -> bool:
    """None, NaN or pandas's NA, which is not even equal to itself."""
    is_itself = value == value
    return value is None or not (isinstance(is_itself, bool | np.bool_) and is_itself)


def _read_truth(given: Any, rows: int) -> Array:
    meaning = "the third value is the posterior, or the mean of y, at each row"
    try:
        truth = np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise UnitError(f"the simulator's truth is not an array of numbers; {meaning}") from None
    if truth.ndim == 0:
        truth = np.full(rows, truth)
    if truth.ndim > 2 or len(truth) != rows:
        raise UnitError(
            f"the simulator was asked for {rows} rows, but its truth has shape {truth.shape}; "
            + meaning
        )
    if not np.isfinite(truth).all():
        raise UnitError("the simulator's truth holds None, NaN or an infinity")
    return truth[:, 0] if truth.shape[1:] == (1,) else truth
